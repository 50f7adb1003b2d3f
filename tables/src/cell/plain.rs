//! Parses plain (machine-written) numbers, which make up most of a large table.
//!
//! A general parser branches on each sign and digit, and real data makes those branches hard to
//! predict. So a short decimal is read eight bytes at a time, with no branch on its length:
//!
//!   -12.345,7     whole "12", fraction "345"  ->  -(12 * 1000 + 345) / 1000
//!
//! Both operands of the division are exact, so the result is correctly rounded. Numbers with more
//! than 15 digits or an exponent go to `fast_float2`.

use std::ops::Range;

/// A number other than NaN, written with no grouping, currency or decimal comma.
#[derive(Clone, Copy)]
pub(crate) struct PlainNumber<'a> {
    pub(crate) text: &'a [u8],
    pub(crate) value: f64,
    /// Whether the text is known to have no decimal point.
    pub(super) is_whole: bool,
}

/// Enough bytes for a sign, three 8-byte loads of digits, a point and a terminator.
const WINDOW_LEN: usize = 32;
/// Any integer with this many digits is exact as an `f64`.
const MAX_DIGITS: usize = 15;
pub(super) const POWERS_OF_TEN: [i64; MAX_DIGITS + 1] = {
    let (mut powers, mut idx) = ([1; MAX_DIGITS + 1], 1);
    while idx <= MAX_DIGITS {
        powers[idx] = 10 * powers[idx - 1];
        idx += 1;
    }
    powers
};

impl<'a> PlainNumber<'a> {
    /// Parses `text[field]`, if all of it is a plain number. Bytes after the field may be loaded
    /// too.
    #[inline]
    pub(crate) fn of(text: &'a [u8], field: Range<usize>) -> Option<Self> {
        let short = text[field.start..].first_chunk().and_then(Self::short);
        short.filter(|number| number.text.len() == field.len()).or_else(|| Self::any(&text[field]))
    }

    #[inline(never)]
    fn any(text: &'a [u8]) -> Option<Self> {
        let value = fast_float2::parse::<f64, _>(text).ok()?;
        (!value.is_nan()).then_some(Self { text, value, is_whole: false })
    }

    /// Parses up to eight digits and an optional fraction at the start of `window`.
    #[inline]
    fn short(window: &'a [u8; WINDOW_LEN]) -> Option<Self> {
        let is_negative = window[0] == b'-';
        let mut len = usize::from(is_negative);
        let (mut digits, n_whole) = leading_digits(&window[len..]);
        len += n_whole;
        let (is_whole, mut n_fraction) = (window[len] != b'.', 0);
        if !is_whole {
            len += 1;
            for _ in 0..2 {
                let (more, n_more) = leading_digits(&window[len..]);
                digits = digits.wrapping_mul(POWERS_OF_TEN[n_more]).wrapping_add(more);
                (len, n_fraction) = (len + n_more, n_fraction + n_more);
                if !window[len].is_ascii_digit() {
                    break;
                }
            }
        }
        (1..=MAX_DIGITS).contains(&(n_whole + n_fraction)).then(|| {
            let size = digits as f64 / POWERS_OF_TEN[n_fraction] as f64;
            let value = f64::from_bits(size.to_bits() | u64::from(is_negative) << 63);
            Self { text: &window[..len], value, is_whole }
        })
    }
}

/// The value and the count of the leading digits among the first eight bytes of `text`.
#[inline]
fn leading_digits(text: &[u8]) -> (i64, usize) {
    const EACH_BYTE: u64 = 0x0101_0101_0101_0101;
    let loaded = text.first_chunk().map_or(0, |&bytes| u64::from_le_bytes(bytes));
    // A digit becomes 0 to 9, and adding 118 to any other byte, or the byte itself, sets its top bit.
    let values = loaded ^ (EACH_BYTE * u64::from(b'0'));
    let others = (values.wrapping_add(EACH_BYTE * 118) | values) & (EACH_BYTE * 128);
    let n_digits = others.trailing_zeros() / 8;
    // The shift pads the digits with leading zeros. Adjacent digits then merge into groups of two,
    // four and eight.
    let ones = values.unbounded_shl(64 - 8 * n_digits);
    let twos = (ones.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (twos.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    ((fours.wrapping_mul(10_000 << 32 | 1) >> 32).cast_signed(), n_digits as usize)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_length_of_number_reads_as_the_standard_library_reads_it() {
        let runs = ["98765432109876543210", "00000000000000000001", "99999999999999999999"];
        let mut cells = ["", "-", ".", "1e-3", "+4", "1.2.3", "1:", "1/", "1é", "-inf", "--1"]
            .map(String::from)
            .to_vec();
        for (whole, fraction) in runs.iter().flat_map(|whole| runs.map(|other| (whole, other))) {
            for (n_whole, n_fraction) in (0..20).flat_map(|a| (0..20).map(move |b| (a, b))) {
                let (whole, fraction) = (&whole[..n_whole], &fraction[..n_fraction]);
                cells.extend([format!("{whole}.{fraction}"), format!("-{whole}.{fraction}")]);
                cells.push(format!("-{whole}"));
            }
        }
        for cell in cells {
            let text = format!("{cell},{}", "7".repeat(WINDOW_LEN));
            let read = PlainNumber::of(text.as_bytes(), 0..cell.len());
            let expected = cell.parse().ok().map(|value: f64| (cell.as_bytes(), value.to_bits()));
            assert_eq!(
                read.map(|number| (number.text, number.value.to_bits())),
                expected,
                "{cell}"
            );
        }
    }
}
