//! Parses the text of one cell as a number, a date, a boolean, a missing value or a string.
//!
//! Most cells are unambiguous. A few, such as `1,234` and `01/02/2024`, depend on their column's
//! [`Notation`]. Parsing a cell records [`TypeHint`]s, from which `infer` chooses that notation.

mod datetime;
mod decimals;
mod names;
mod notation;
mod number;
mod plain;
mod tokens;
mod type_hints;

#[cfg(any(feature = "arrow", feature = "xlsx"))]
pub(crate) use datetime::SECONDS_PER_DAY;
pub(crate) use datetime::format_time;
pub(crate) use decimals::DecimalBuffer;
pub(crate) use hedgerow_support::quoted;
pub(crate) use names::{folded, is_same_name};
pub(crate) use notation::{MissingMarker, Notation};
pub(crate) use number::NumberClasses;
pub(crate) use plain::PlainNumber;
use tokens::is_digits;
pub(crate) use tokens::{
    Cell, END_OF_FILE, category_name, classify, is_one_of, missing_or_string, missing_token,
    parse_boolean, trimmed, without_zero_fraction,
};
pub(crate) use type_hints::{DateOrders, HintExample, TypeHint, TypeHints};

/// Whether a trimmed cell is a number, a date or a time in some notation, and so is unlikely to be
/// a column's name.
pub(crate) fn is_value(text: &[u8]) -> bool {
    let mut is_yes_no = false;
    let value = Notation::default().read(text, |hint| is_yes_no |= hint.is_yes_no());
    value.is_some() && !is_yes_no
}

/// The text after the number in a string such as `12.5 kg`.
pub(crate) fn unit_of_measure(string: &str) -> Option<&str> {
    let (number, unit) = string.split_at(string.find(|c: char| c.is_alphabetic() || c == '°')?);
    number::parse(number.trim_end(), None, |_| {}).map(|_| unit)
}

/// Whether a string starts with a numeric date that has a four-digit year.
pub(crate) fn starts_like_a_date(string: &str) -> bool {
    let date = string.split([' ', 'T']).next().unwrap_or_default();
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
        assert_eq!(classify(b"12 kg"), Cell::String);
    }

    #[test]
    fn strings_with_digits_are_not_taken_for_values() {
        let strings = [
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
        for string in strings {
            assert!(!is_value(string.as_bytes()), "{string}");
        }
    }
}
