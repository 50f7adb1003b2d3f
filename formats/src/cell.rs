//! What the text of one cell means.

/// A value that is missing in any column.
const GAPS: [&str; 11] =
    ["", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "\\N"];
/// A value that is missing among numbers, in either case, but is a category among text.
const GAPS_AMONG_NUMBERS: [&str; 9] = ["na", "n/a", "nan", "-nan", "null", "none", "?", "-", "."];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Cell {
    Number(f64),
    Gap,
    GapAmongNumbers,
    Word,
}

/// The meaning of a trimmed cell.
pub(crate) fn classify(text: &[u8]) -> Cell {
    let is = |word: &&str| text.eq_ignore_ascii_case(word.as_bytes());
    match fast_float2::parse::<f64, _>(text) {
        Ok(number) if !number.is_nan() => Cell::Number(number),
        _ if is_gap(text) => Cell::Gap,
        _ if GAPS_AMONG_NUMBERS.iter().any(is) => Cell::GapAmongNumbers,
        _ if is(&"true") => Cell::Number(1.0),
        _ if is(&"false") => Cell::Number(0.0),
        _ => Cell::Word,
    }
}

/// What a word for true or false says.
pub(crate) fn truth(text: &[u8]) -> Option<bool> {
    let is = |word: &&str| text.eq_ignore_ascii_case(word.as_bytes());
    let is_true = ["true", "yes", "t", "y"].iter().any(is);
    (is_true || ["false", "no", "f", "n"].iter().any(is)).then_some(is_true)
}

pub(crate) fn is_gap(text: &[u8]) -> bool {
    GAPS.iter().any(|gap| gap.as_bytes() == text)
}

/// A category's name without the `.0` that data frames add to whole numbers beside gaps.
pub(crate) fn without_zero_fraction(name: &str) -> &str {
    let is_whole = |text: &&str| is_digits(text.strip_prefix('-').unwrap_or(text));
    name.strip_suffix(".0").filter(is_whole).unwrap_or(name)
}

/// What a word is, if it is a quantity in a notation that is not read, and so no category.
pub(crate) fn unread_quantity(word: &str) -> Option<&'static str> {
    if is_date_or_time(word) {
        return Some("a date or a time");
    }
    let is_sign = |c: char| "$€£¥₹%()-−".contains(c) || c.is_whitespace();
    let digits = word.trim_start_matches('+').trim_matches(is_sign);
    let digits = digits.split_once(['e', 'E']).map_or(digits, |(mantissa, exponent)| {
        if is_digits(exponent.trim_start_matches(['+', '-'])) { mantissa } else { digits }
    });
    let mut groups = digits.split(|c: char| ",.'’".contains(c) || c.is_whitespace());
    groups.all(is_digits).then_some("a number with a decimal comma, separators or a symbol")
}

fn is_date_or_time(word: &str) -> bool {
    const MONTHS: [&str; 12] =
        ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
    let is_short_number = |part: &str| is_digits(part) && part.len() <= 4;
    let first = word.split([' ', 'T']).next().unwrap_or_default();
    let has_parts = |separator: char, counts: &[usize]| {
        first.split(separator).all(is_short_number)
            && counts.contains(&first.split(separator).count())
    };
    let parts = || word.split([' ', '-', '/', ',', '.']).filter(|part| !part.is_empty()).take(3);
    let is_month = |part: &str| {
        part.get(..3).is_some_and(|start| MONTHS.iter().any(|m| m.eq_ignore_ascii_case(start)))
    };
    has_parts('-', &[3])
        || has_parts('/', &[3])
        || has_parts(':', &[2, 3])
        || has_parts('.', &[3]) && first.rsplit('.').next().is_some_and(|year| year.len() == 4)
        || parts().any(is_month) && parts().filter(|part| is_short_number(part)).count() == 2
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Text from a file as a message shows it: quoted, escaped and cut short.
pub(crate) fn quoted(text: impl AsRef<[u8]>) -> String {
    const MAX_LEN: usize = 60;
    let text = text.as_ref();
    let shown = String::from_utf8_lossy(&text[..text.len().min(MAX_LEN)]);
    format!("{shown:?}{}", if text.len() > MAX_LEN { "…" } else { "" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cells_are_classified() {
        assert_eq!(classify(b"-1.5e3"), Cell::Number(-1500.0));
        assert_eq!(classify(b"-Inf"), Cell::Number(f64::NEG_INFINITY));
        assert_eq!(classify(b"TRUE"), Cell::Number(1.0));
        assert_eq!(classify(b"NaN"), Cell::Gap);
        assert_eq!(classify(b"None"), Cell::GapAmongNumbers);
        assert_eq!(classify(b"12 kg"), Cell::Word);
    }

    #[test]
    fn quantities_in_other_notations_are_not_taken_for_categories() {
        for number in ["1,5", "1,234.50", "1 234", "$12", "12 €", "45%", "(7)", "−3", "1,5E-03"]
        {
            assert!(unread_quantity(number).unwrap().contains("number"), "{number}");
        }
        for date in ["2024-01-05", "2024-01-05T10:00", "5/1/24", "05.01.2024", "9:30", "5 Jan 24"] {
            assert!(unread_quantity(date).unwrap().contains("date"), "{date}");
        }
        for category in ["18-24", "65+", "A1", "(0, 10]", "36 months", "May", "-"] {
            assert_eq!(unread_quantity(category), None, "{category}");
        }
    }
}
