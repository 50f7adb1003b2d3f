//! Numbers the words of a text column.

use std::collections::BTreeSet;

use hedgerow_core::{Result, limits};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::cell::{quoted, without_zero_fraction};
use crate::columns::Column;
use crate::rows::Rows;

/// Gives the words of a text column the same codes in every piece, and returns their names: first
/// those that the model knows, in its order, and then the rest in the order of their bytes.
pub(crate) fn number_words(
    rows: &mut Rows,
    slot: usize,
    column: &Column<'_>,
) -> Result<Vec<String>> {
    if let Some((row, word)) = rows.words(slot).filter(|w| str::from_utf8(w.1).is_err()).min() {
        let word = quoted(word);
        return Err(rows.error(row, format!("{column} holds {word}; save the file as UTF-8")));
    }
    let names = names(column, rows.words(slot).map(|(_, word)| word))?;
    let known: FxHashSet<&str> = column.known.iter().map(String::as_str).collect();
    let codes: FxHashMap<&str, usize> = names.iter().map(String::as_str).zip(0..).collect();
    rows.blocks.par_iter_mut().for_each(|block| {
        let piece = &mut block.pieces[slot];
        let mut recoding = vec![f32::NAN; piece.words.len()];
        for (text, word) in std::mem::take(&mut piece.words) {
            recoding[word.code] = codes[name_of(&text, &known)] as f32;
        }
        for value in piece.values.iter_mut().filter(|value| !value.is_nan()) {
            *value = recoding.get(*value as usize).copied().unwrap_or(f32::NAN);
        }
    });
    Ok(names)
}

/// The column's known names, and then those of its other `words`.
pub(super) fn names<'a>(
    column: &Column<'_>,
    words: impl Iterator<Item = &'a [u8]>,
) -> Result<Vec<String>> {
    let known: FxHashSet<&str> = column.known.iter().map(String::as_str).collect();
    let unseen: BTreeSet<&str> =
        words.map(|word| name_of(word, &known)).filter(|name| !known.contains(name)).collect();
    let what = format!("different values in {column}");
    limits::check(&what, known.len() + unseen.len(), limits::MAX_CATEGORIES)?;
    Ok(column.known.iter().cloned().chain(unseen.into_iter().map(str::to_owned)).collect())
}

/// The category that a word of valid UTF-8 stands for.
fn name_of<'a>(word: &'a [u8], known: &FxHashSet<&str>) -> &'a str {
    let word = str::from_utf8(word).unwrap_or_default();
    if known.contains(word) { word } else { without_zero_fraction(word) }
}
