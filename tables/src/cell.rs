//! What the text of one cell means.
//!
//! Most cells mean one thing. A few, such as `1,234` and `01/02/2024`, depend on their column's
//! [`Notation`]. Every cell leaves [`Clue`]s, from which `infer` settles that notation.

mod clues;
mod decimals;
mod moment;
mod names;
mod notation;
mod number;
mod plain;

use std::borrow::Cow;

use unicode_normalization::{UnicodeNormalization, is_nfc};

pub(crate) use clues::{Clue, Clues, Example, Orders};
pub(crate) use decimals::Decimals;
pub(crate) use hedgerow_core::quoted;
pub(crate) use moment::{SECONDS_PER_DAY, spell_time};
pub(crate) use names::{folded, is_same_name};
pub(crate) use notation::{Marker, Notation};
pub(crate) use number::Shape;
pub(crate) use plain::Plain;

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

fn truth_and_clue(text: &[u8]) -> Option<(bool, Clue)> {
    let (words, clue) = TRUTHS.iter().find(|(words, _)| is_one_of(text, words))?;
    Some((is_one_of(text, &words[1..]), *clue))
}

/// Whether a trimmed cell is a number, a date or a time in some notation, and so is no name.
pub(crate) fn is_value(text: &[u8]) -> bool {
    let mut is_answer = false;
    let value = Notation::default().read(text, |clue| is_answer |= clue.is_answer());
    value.is_some() && !is_answer
}

/// What follows the number in a word such as `12.5 kg`.
pub(crate) fn unit_of_measure(word: &str) -> Option<&str> {
    let (number, unit) = word.split_at(word.find(|c: char| c.is_alphabetic() || c == '°')?);
    number::parse(number.trim_end(), None, |_| {}).map(|_| unit)
}

/// Whether a word starts as a date in numbers does, with a year of four digits.
pub(crate) fn starts_like_a_date(word: &str) -> bool {
    let date = word.split([' ', 'T']).next().unwrap_or_default();
    let lens = |separator| date.split(separator).map(|part| is_digits(part).then_some(part.len()));
    ['-', '/', '.'].into_iter().any(|separator| {
        let lens: Option<Vec<usize>> = lens(separator).collect();
        matches!(lens.as_deref(), Some([4, 1..=2, 1..=2] | [1..=2, 1..=2, 4]))
    })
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

fn is_digits(text: impl AsRef<[u8]>) -> bool {
    !text.as_ref().is_empty() && text.as_ref().iter().all(u8::is_ascii_digit)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cells_are_classified() {
        assert_eq!(classify(b"-1.5e3"), Cell::Number(-1500.0));
        assert_eq!(classify(b"-Inf"), Cell::Number(f64::NEG_INFINITY));
        assert_eq!(classify(b"TRUE"), Cell::Number(1.0));
        assert_eq!(classify(b"NaN"), Cell::Missing);
        assert_eq!(classify(b"None"), Cell::MissingAmongNumbers);
        assert_eq!(classify(b"12 kg"), Cell::Word);
    }

    #[test]
    fn words_with_digits_are_not_taken_for_values() {
        let words = [
            "18-24",
            "65+",
            "A1",
            "(0, 10]",
            "36 months",
            "May",
            "-",
            "1.2.3",
            "10.0.0.1",
            "1,2,3",
            "12,34,5",
            "--5",
            "(5",
            "5%%",
            "$5%",
            "EUR1",
            "1 2",
            "16:9",
            "May 2024",
            "2024-13-01",
            "30 Feb 2024",
            "1/2-2024",
            "13:00 PM",
            "1e",
            "y",
            "1,234,",
            "0,123,456",
        ];
        for word in words {
            assert!(!is_value(word.as_bytes()), "{word}");
        }
    }
}
