//! Settles whether a column holds numbers or categories, from all of its rows at once.

use std::collections::BTreeSet;

use hedgerow_core::data::Narrowing;
use hedgerow_core::{Error, Result, Warnings, limits};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::cell::{quoted, unread_quantity, without_zero_fraction};
use crate::columns::{Column, Role};
use crate::piece::Kind;
use crate::rows::Rows;

/// What a column turned out to hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    Numbers,
    Text,
    /// Text, some of which was taken for numbers or gaps, so it must be read again.
    MisreadText,
}

/// Decides what the column in `slot` holds, and refuses one that is numbers but for some words.
pub(crate) fn judge(
    rows: &Rows,
    slot: usize,
    column: &Column<'_>,
    warnings: &Warnings,
) -> Result<Verdict> {
    if column.kind == Kind::Text {
        return Ok(Verdict::Text);
    }
    let Some(first_word) = rows.words(slot).min() else {
        let mut narrowing = Narrowing::default();
        rows.pieces(slot).for_each(|piece| narrowing.merge(&piece.narrowing));
        if let Some(loss) = narrowing.loss() {
            warnings.warn(format!("{column} {loss}"));
        }
        return Ok(Verdict::Numbers);
    };
    let n_numbers: usize = rows.pieces(slot).map(|piece| piece.n_numbers()).sum();
    let n_words: usize = rows.pieces(slot).map(|piece| piece.n_words).sum();
    let distinct: FxHashSet<&[u8]> = rows.words(slot).map(|(_, word)| word).collect();
    // One word, however common, beside numbers is someone's way to write a gap.
    let is_numeric = n_numbers >= n_words || (n_numbers > 0 && distinct.len() == 1);
    if column.kind == Kind::Numbers || is_numeric {
        return Err(not_a_number(rows, column, first_word));
    }
    let is_declared_text = rows.pieces(slot).all(|piece| piece.kind == Kind::Text);
    let is_quantity = |word: &[u8]| str::from_utf8(word).ok().and_then(unread_quantity).is_some();
    if !is_declared_text && 2 * distinct.iter().filter(|w| is_quantity(w)).count() > distinct.len()
    {
        let first = rows.words(slot).filter(|(_, word)| is_quantity(word)).min();
        return Err(not_a_number(rows, column, first.unwrap_or(first_word)));
    }
    if n_numbers > 0 {
        warnings.warn(format!(
            "{column} has numbers in {n_numbers} rows and text in {n_words}, so all are read as \
             text; --categorical confirms that"
        ));
    }
    // Below this, a few rows that all differ say nothing about the column.
    const MANY: usize = 50;
    if column.role == Role::Feature && distinct.len() > MANY.max(n_words / 2) {
        warnings.warn(format!(
            "{column} is text with {} different values in {n_words} rows, too many to learn from \
             as categories; --ignore leaves it out",
            distinct.len()
        ));
    }
    let is_misread = n_numbers > 0 || rows.pieces(slot).any(|piece| piece.has_doubtful_gaps);
    Ok(if is_misread { Verdict::MisreadText } else { Verdict::Text })
}

fn not_a_number(rows: &Rows, column: &Column<'_>, (row, word): (usize, &[u8])) -> Error {
    let problem = match str::from_utf8(word).ok().and_then(unread_quantity) {
        Some(what) => format!("which looks like {what}; write it as a plain number such as 1234.5"),
        None => "where a number was expected; correct it".to_owned(),
    };
    let alternatives = match (column.kind, column.role) {
        (Kind::Unknown, Role::Feature) => format!(
            ", or pass --categorical {0} to read the column as categories, or --ignore {0}",
            column.argument()
        ),
        (Kind::Unknown, _) => {
            format!(", or pass --categorical {} to read the labels as classes", column.argument())
        }
        (_, Role::Feature) => ", or leave it empty if it is missing".to_owned(),
        _ => String::new(),
    };
    rows.error(row, format!("{column} holds {}, {problem}{alternatives}", quoted(word)))
}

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
    let known: FxHashSet<&str> = column.known.iter().map(String::as_str).collect();
    let unseen: BTreeSet<&str> = rows
        .words(slot)
        .map(|(_, word)| name_of(word, &known))
        .filter(|name| !known.contains(name))
        .collect();
    let what = format!("different values in {column}");
    limits::check(&what, known.len() + unseen.len(), limits::MAX_CATEGORIES)?;
    let names: Vec<String> =
        column.known.iter().cloned().chain(unseen.into_iter().map(str::to_owned)).collect();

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

/// The category that a word of valid UTF-8 stands for.
fn name_of<'a>(word: &'a [u8], known: &FxHashSet<&str>) -> &'a str {
    let word = str::from_utf8(word).unwrap_or_default();
    if known.contains(word) { word } else { without_zero_fraction(word) }
}
