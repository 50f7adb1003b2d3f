//! Lists the categories of a text column, and encodes its strings as category codes.

use std::collections::BTreeSet;

use hedgerow_core::Result;
use hedgerow_core::data::LevelType;
use hedgerow_support::{limits, threads};
use rustc_hash::{FxHashMap, FxHashSet};

use super::column::ColumnPlan;
use crate::cell::quoted;
use crate::parse::{Block, KnownLevels, ParsedRows, SeenCells};

/// Replaces each chunk's own string codes by codes for the whole column. Returns the name of each
/// code: first the column's levels, and then any other strings in byte order.
pub(crate) fn encode_categories(
    rows: &mut ParsedRows,
    slot: usize,
    column: &ColumnPlan,
    known: Option<KnownLevels<'_>>,
) -> Result<Vec<String>> {
    if let Some((row, string)) = rows.strings(slot).filter(|w| str::from_utf8(w.1).is_err()).min() {
        let string = quoted(string);
        return Err(rows.error(row, format!("{column} holds {string}; save the file as UTF-8")));
    }
    let others = others(column, rows.strings(slot).map(|(_, string)| string), known)?;
    let names = [column.levels.clone(), others].concat();
    let codes: FxHashMap<&str, usize> = names.iter().map(String::as_str).zip(0..).collect();
    let recoded = threads::map(&rows.blocks, |Block { chunks, .. }| {
        let mut recoding = vec![f32::NAN; chunks[slot].strings.len()];
        for (text, entry) in &chunks[slot].strings {
            recoding[entry.code] = codes[name_of(text, known)] as f32;
        }
        let recode = |&local: &f32| {
            if local.is_nan() {
                local
            } else {
                recoding.get(local as usize).copied().unwrap_or(f32::NAN)
            }
        };
        chunks[slot].values.iter().map(recode).collect()
    });
    rows.blocks
        .iter_mut()
        .zip(recoded)
        .for_each(|(block, values)| block.chunks[slot].values = values);
    Ok(names)
}

/// The distinct `strings` that are not yet among the column's levels, in byte order.
pub(super) fn others<'a>(
    column: &ColumnPlan,
    strings: impl Iterator<Item = &'a [u8]>,
    known: Option<KnownLevels<'a>>,
) -> Result<Vec<String>> {
    let listed: FxHashSet<&str> = column.levels.iter().map(String::as_str).collect();
    let others: BTreeSet<&str> = strings
        .map(|string| name_of(string, known))
        .filter(|name| !listed.contains(name))
        .collect();
    if listed.len() + others.len() > limits::MAX_CATEGORIES {
        let what = format!("different values in {column}");
        limits::check(&what, listed.len() + others.len(), limits::MAX_CATEGORIES)?;
    }
    Ok(others.into_iter().map(str::to_owned).collect())
}

/// The type that all `levels` share. A level is a number only if formatting that number gives the
/// same text, so `007` is not.
pub(super) fn level_type(levels: &[String], seen: SeenCells) -> LevelType {
    fn are<T: std::str::FromStr + ToString>(levels: &[String]) -> bool {
        levels.iter().all(|level| level.parse::<T>().is_ok_and(|value| value.to_string() == *level))
    }
    match () {
        () if levels.is_empty() || seen.typed_strings => LevelType::Text,
        () if seen.typed_booleans && are::<bool>(levels) => LevelType::Boolean,
        () if are::<i64>(levels) => LevelType::Integer,
        () if are::<f64>(levels)
            && !levels.iter().any(|level| level.contains(char::is_alphabetic)) =>
        {
            LevelType::Float
        }
        () => LevelType::Text,
    }
}

/// The category that a UTF-8 string stands for: the model's matching level, or else the string
/// itself.
fn name_of<'a>(string: &'a [u8], known: Option<KnownLevels<'a>>) -> &'a str {
    let string = str::from_utf8(string).unwrap_or_default();
    known.and_then(|known| known.find(string)).unwrap_or(string)
}
