//! Cells that are words: missing values, booleans and category names.

use std::borrow::Cow;

use unicode_normalization::{UnicodeNormalization, is_nfc};

use super::clues::Clue;
use super::plain::Plain;

/// How raw text spells a missing value, in any column.
const MISSING_WORDS: [&str; 13] =
    ["NA", "N/A", "n/a", "N/a", "#N/A", "#NA", "<NA>", "NaN", "nan", "NULL", "Null", "null", "\\N"];
/// A value that is missing among numbers, in either case, but is a category among text.
const MISSING_AMONG_NUMBERS: [&str; 18] = [
    "na", "n/a", "n.a.", "#n/a", "nan", "-nan", "nat", "null", "(null)", "none", "nil", "missing",
    "?", "-", "--", "–", "—", ".",
];
/// False and true, as programs and spreadsheets write them, and then as people answer.
const TRUTHS: [([&str; 2], Clue); 8] = [
    (["false", "true"], Clue::Boolean),
    (["falsch", "wahr"], Clue::Boolean),
    (["faux", "vrai"], Clue::Boolean),
    (["falso", "verdadero"], Clue::Boolean),
    (["falso", "vero"], Clue::Boolean),
    (["no", "yes"], Clue::YesOrNo),
    (["n", "y"], Clue::YesOrNo),
    (["f", "t"], Clue::TOrF),
];

/// Ctrl-Z, with which `copy` and other Windows tools end a text file.
pub(crate) const END_OF_FILE: u8 = 0x1a;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Cell {
    Number(f64),
    Missing,
    MissingAmongNumbers,
    Word,
}

/// The meaning of a trimmed cell that a program wrote.
pub(crate) fn classify(text: &[u8]) -> Cell {
    if let Some(number) = Plain::of(text, 0..text.len()) {
        return Cell::Number(number.value);
    }
    match truth_and_clue(text) {
        Some((truth, Clue::Boolean)) => Cell::Number(truth.into()),
        _ => missing_or_word(text),
    }
}

/// The meaning of a trimmed cell that is no number.
pub(crate) fn missing_or_word(text: &[u8]) -> Cell {
    match text {
        _ if text.is_empty() || missing_word(text).is_some() => Cell::Missing,
        _ if is_one_of(text, &MISSING_AMONG_NUMBERS) => Cell::MissingAmongNumbers,
        _ => Cell::Word,
    }
}

/// Which of the usual spellings of a missing value this is, as a number below 16.
pub(crate) fn missing_word(text: &[u8]) -> Option<usize> {
    MISSING_WORDS.iter().position(|word| word.as_bytes() == text)
}

/// Whether `text` is one of `words`, in any case.
pub(crate) fn is_one_of(text: &[u8], words: &[&str]) -> bool {
    words.iter().any(|word| text.eq_ignore_ascii_case(word.as_bytes()))
}

/// What a word for true or false says.
pub(crate) fn truth(text: &[u8]) -> Option<bool> {
    truth_and_clue(text).map(|(truth, _)| truth)
}

pub(super) fn truth_and_clue(text: &[u8]) -> Option<(bool, Clue)> {
    let (words, clue) = TRUTHS.iter().find(|(words, _)| is_one_of(text, words))?;
    Some((is_one_of(text, &words[1..]), *clue))
}

/// A cell without the spaces round it, those that do not break or have no width included.
pub(crate) fn trimmed(text: &[u8]) -> &[u8] {
    let text = text.strip_suffix(&[END_OF_FILE]).unwrap_or(text).trim_ascii();
    if [text.first(), text.last()].into_iter().flatten().all(u8::is_ascii) {
        return text;
    }
    str::from_utf8(text).map_or(text, |text| text.trim_matches(is_space).as_bytes())
}

pub(crate) fn is_space(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{feff}')
}

/// The category that raw text stands for. Programs differ in how they compose an accented letter.
pub(crate) fn category_name(text: &[u8]) -> Cow<'_, [u8]> {
    match str::from_utf8(text) {
        Ok(text) if !text.is_ascii() && !is_nfc(text) => {
            text.nfc().collect::<String>().into_bytes().into()
        }
        _ => without_zero_fraction(text).into(),
    }
}

/// A category's name without the `.0` that data frames add to whole numbers beside missing values.
pub(crate) fn without_zero_fraction(name: &[u8]) -> &[u8] {
    let is_whole = |text: &&[u8]| is_digits(text.strip_prefix(b"-").unwrap_or(text));
    name.strip_suffix(b".0").filter(is_whole).unwrap_or(name)
}

pub(super) fn is_digits(text: impl AsRef<[u8]>) -> bool {
    !text.as_ref().is_empty() && text.as_ref().iter().all(u8::is_ascii_digit)
}
