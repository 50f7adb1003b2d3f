//! Cells that are not numbers or dates: missing-value tokens, booleans and category names.

use std::borrow::Cow;

use unicode_normalization::{UnicodeNormalization, is_nfc};

use super::plain::PlainNumber;
use super::type_hints::TypeHint;

/// Tokens that mean a missing value in any column of raw text.
const MISSING_TOKENS: [&str; 13] =
    ["NA", "N/A", "n/a", "N/a", "#N/A", "#NA", "<NA>", "NaN", "nan", "NULL", "Null", "null", "\\N"];
/// Tokens that, in any case, mean a missing value in a numeric column but a category in a text
/// column.
const MISSING_AMONG_NUMBERS: [&str; 18] = [
    "na", "n/a", "n.a.", "#n/a", "nan", "-nan", "nat", "null", "(null)", "none", "nil", "missing",
    "?", "-", "--", "–", "—", ".",
];
/// Pairs of tokens for false and true: first those that programs and spreadsheets write, and then
/// yes-or-no answers.
const BOOLEANS: [([&str; 2], TypeHint); 8] = [
    (["false", "true"], TypeHint::Boolean),
    (["falsch", "wahr"], TypeHint::Boolean),
    (["faux", "vrai"], TypeHint::Boolean),
    (["falso", "verdadero"], TypeHint::Boolean),
    (["falso", "vero"], TypeHint::Boolean),
    (["no", "yes"], TypeHint::YesOrNo),
    (["n", "y"], TypeHint::YesOrNo),
    (["f", "t"], TypeHint::TOrF),
];

/// Ctrl-Z, with which `copy` and other Windows tools end a text file.
pub(crate) const END_OF_FILE: u8 = 0x1a;

/// What a cell is, before its column's type is known.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Cell {
    Number(f64),
    Missing,
    MissingAmongNumbers,
    String,
}

/// Classifies a trimmed, machine-written cell.
pub(crate) fn classify(text: &[u8]) -> Cell {
    if let Some(number) = PlainNumber::of(text, 0..text.len()) {
        return Cell::Number(number.value);
    }
    match boolean_and_hint(text) {
        Some((boolean, TypeHint::Boolean)) => Cell::Number(boolean.into()),
        _ => missing_or_string(text),
    }
}

/// Classifies a trimmed cell that is known not to be a number.
pub(crate) fn missing_or_string(text: &[u8]) -> Cell {
    match text {
        _ if text.is_empty() || missing_token(text).is_some() => Cell::Missing,
        _ if is_one_of(text, &MISSING_AMONG_NUMBERS) => Cell::MissingAmongNumbers,
        _ => Cell::String,
    }
}

/// The index of `text` in [`MISSING_TOKENS`]. It is below 16, so a `u16` can hold a set of them.
pub(crate) fn missing_token(text: &[u8]) -> Option<usize> {
    MISSING_TOKENS.iter().position(|token| token.as_bytes() == text)
}

/// Whether `text` is one of `tokens`, ignoring ASCII case.
pub(crate) fn is_one_of(text: &[u8], tokens: &[&str]) -> bool {
    tokens.iter().any(|token| text.eq_ignore_ascii_case(token.as_bytes()))
}

/// Parses a token for true or false.
pub(crate) fn parse_boolean(text: &[u8]) -> Option<bool> {
    boolean_and_hint(text).map(|(boolean, _)| boolean)
}

pub(super) fn boolean_and_hint(text: &[u8]) -> Option<(bool, TypeHint)> {
    let (tokens, hint) = BOOLEANS.iter().find(|(tokens, _)| is_one_of(text, tokens))?;
    Some((is_one_of(text, &tokens[1..]), *hint))
}

/// A cell without its surrounding spaces, including no-break and zero-width ones.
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

/// The category name for raw text, normalised to NFC because programs encode accents differently.
pub(crate) fn category_name(text: &[u8]) -> Cow<'_, [u8]> {
    match str::from_utf8(text) {
        Ok(text) if !text.is_ascii() && !is_nfc(text) => {
            text.nfc().collect::<String>().into_bytes().into()
        }
        _ => without_zero_fraction(text).into(),
    }
}

/// Strips the `.0` that data frames add to integers in a column with missing values.
pub(crate) fn without_zero_fraction(name: &[u8]) -> &[u8] {
    let is_whole = |text: &&[u8]| is_digits(text.strip_prefix(b"-").unwrap_or(text));
    name.strip_suffix(b".0").filter(is_whole).unwrap_or(name)
}

pub(super) fn is_digits(text: impl AsRef<[u8]>) -> bool {
    !text.as_ref().is_empty() && text.as_ref().iter().all(u8::is_ascii_digit)
}
