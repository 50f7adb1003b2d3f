//! Lists and numbers the words of a text column.

use std::collections::BTreeSet;

use hedgerow_core::Result;
use hedgerow_core::data::LevelType;
use hedgerow_support::{limits, threads};
use rustc_hash::{FxHashMap, FxHashSet};

use super::column::Column;
use crate::cell::quoted;
use crate::parse::{Block, Known, Rows, Seen};

/// Gives the words of a text column the same codes in every chunk, and returns their names: first
/// the column's levels, and then any others in the order of their bytes.
pub(crate) fn number_words(
    rows: &mut Rows,
    slot: usize,
    column: &Column,
    known: Option<Known<'_>>,
) -> Result<Vec<String>> {
    if let Some((row, word)) = rows.words(slot).filter(|w| str::from_utf8(w.1).is_err()).min() {
        let word = quoted(word);
        return Err(rows.error(row, format!("{column} holds {word}; save the file as UTF-8")));
    }
    let others = others(column, rows.words(slot).map(|(_, word)| word), known)?;
    let names = [column.levels.clone(), others].concat();
    let codes: FxHashMap<&str, usize> = names.iter().map(String::as_str).zip(0..).collect();
    let recoded = threads::map(&rows.blocks, |Block { chunks, .. }| {
        let mut recoding = vec![f32::NAN; chunks[slot].words.len()];
        for (text, word) in &chunks[slot].words {
            recoding[word.code] = codes[name_of(text, known)] as f32;
        }
        let recode = |&own: &f32| {
            if own.is_nan() { own } else { recoding.get(own as usize).copied().unwrap_or(f32::NAN) }
        };
        chunks[slot].values.iter().map(recode).collect()
    });
    rows.blocks
        .iter_mut()
        .zip(recoded)
        .for_each(|(block, values)| block.chunks[slot].values = values);
    Ok(names)
}

/// The names of those of `words` that are not yet among a column's levels, in the order of their bytes.
pub(super) fn others<'a>(
    column: &Column,
    words: impl Iterator<Item = &'a [u8]>,
    known: Option<Known<'a>>,
) -> Result<Vec<String>> {
    let listed: FxHashSet<&str> = column.levels.iter().map(String::as_str).collect();
    let others: BTreeSet<&str> =
        words.map(|word| name_of(word, known)).filter(|name| !listed.contains(name)).collect();
    if listed.len() + others.len() > limits::MAX_CATEGORIES {
        let what = format!("different values in {column}");
        limits::check(&what, listed.len() + others.len(), limits::MAX_CATEGORIES)?;
    }
    Ok(others.into_iter().map(str::to_owned).collect())
}

/// The type that all of these levels have. A number must be spelled as it would be given back.
pub(super) fn level_type(levels: &[String], seen: Seen) -> LevelType {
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

/// The category that a word of valid UTF-8 stands for.
fn name_of<'a>(word: &'a [u8], known: Option<Known<'a>>) -> &'a str {
    let word = str::from_utf8(word).unwrap_or_default();
    known.and_then(|known| known.find(word)).unwrap_or(word)
}
