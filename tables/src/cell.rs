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
mod words;

pub(crate) use clues::{Clue, Clues, Example, Orders};
pub(crate) use decimals::Decimals;
pub(crate) use hedgerow_support::quoted;
pub(crate) use moment::{SECONDS_PER_DAY, spell_time};
pub(crate) use names::{folded, is_same_name};
pub(crate) use notation::{Marker, Notation};
pub(crate) use number::Shape;
pub(crate) use plain::Plain;
use words::is_digits;
pub(crate) use words::{
    Cell, END_OF_FILE, category_name, classify, is_one_of, missing_or_word, missing_word, trimmed,
    truth, without_zero_fraction,
};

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
