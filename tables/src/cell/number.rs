//! Parses formatted numbers: `1.234,5`, `($1,200)`, `12 %`, `−3`.
//!
//! A number is rewritten in plain form and then parsed, so that it gets exactly the value that it
//! would have in a machine-written file.

use hedgerow_core::data::{DecimalMark, Unit};

use super::decimals::DecimalBuffer;
use super::plain::PlainNumber;
use super::tokens::{is_digits, is_space};
use super::type_hints::{CURRENCIES, TypeHint};

/// Parses `text`, and passes each of its hints to `note`. The mark in an ambiguous number such as
/// `1,234` is a thousands separator only if `decimal_mark` is the other mark.
pub(super) fn parse(
    text: &str,
    decimal_mark: Option<DecimalMark>,
    mut note: impl FnMut(TypeHint),
) -> Option<f64> {
    let is_numeral = |c: char| c.is_ascii_digit() || c == '.' || c == ',';
    let (start, end) = (text.find(is_numeral)?, text.rfind(is_numeral)? + 1);
    let affixes = Affixes::of(&text[..start], &text[end..])?;
    let (mantissa, exponent) = match text[start..end].split_once(['e', 'E']) {
        Some((mantissa, exponent)) => (mantissa, Some(exponent.parse::<i128>().ok()?)),
        None => (&text[start..end], None),
    };
    let Digits { whole, mark, fraction, separator } = Digits::of(mantissa)?;
    let is_ambiguous = exponent.is_none() && separator.is_none() && is_ambiguous(whole, fraction);
    let is_thousands = is_ambiguous && decimal_mark.is_some() && mark != decimal_mark;

    let mut plain = String::with_capacity(mantissa.len() + 8);
    plain.extend(whole.chars().filter(char::is_ascii_digit));
    plain.extend([if is_thousands { "" } else { "." }, fraction]);
    let exponent = exponent.unwrap_or(0).saturating_sub(if affixes.is_percent { 2 } else { 0 });
    if exponent != 0 {
        plain += &format!("e{exponent}");
    }
    let size: f64 = fast_float2::parse(plain).ok()?;
    let value = if affixes.is_negative { -size } else { size };

    match value {
        _ if affixes.is_percent => note(TypeHint::Unit(Unit::Percent)),
        0.0 => {}
        1.0 if !is_ambiguous => note(TypeHint::One),
        _ => note(TypeHint::Number),
    }
    affixes.currency.map(TypeHint::Currency).into_iter().for_each(&mut note);
    mark.map(if is_ambiguous { TypeHint::AmbiguousMark } else { TypeHint::RequiresMark })
        .into_iter()
        .for_each(&mut note);
    if let Some(separator @ ('.' | ',')) = separator {
        note(TypeHint::RequiresMark(if separator == '.' {
            DecimalMark::Comma
        } else {
            DecimalMark::Point
        }));
        note(TypeHint::Thousands);
    }
    Some(value)
}

/// Whether a single mark between these digits could be a thousands separator too.
fn is_ambiguous(whole: impl AsRef<[u8]>, fraction: impl AsRef<[u8]>) -> bool {
    matches!(fraction.as_ref(), [b'0'..=b'9', b'0'..=b'9', b'0'..=b'9'])
        && matches!(whole.as_ref(), [b'1'..=b'9', rest @ ..] if rest.len() < 3)
}

/// The sign, percent sign and currency before and after a number's digits.
#[derive(Default)]
struct Affixes {
    is_negative: bool,
    is_percent: bool,
    currency: Option<&'static str>,
}

impl Affixes {
    fn of(before: &str, after: &str) -> Option<Self> {
        let mut affixes = Self::default();
        let (mut n_signs, mut n_units, mut n_open) = (0, 0, 0);
        for (mut rest, is_before) in [(before, true), (after, false)] {
            let has_space = rest.contains(is_space);
            while let Some(c) = rest.chars().next() {
                let mut len = c.len_utf8();
                match (c, is_before) {
                    ('+', true) => n_signs += 1,
                    ('-' | '−' | '–' | '－', _) | ('(', true) => {
                        (affixes.is_negative, n_signs) = (true, n_signs + 1);
                        n_open += i32::from(c == '(');
                    }
                    (')', false) => n_open -= 1,
                    ('%', _) => (affixes.is_percent, n_units) = (true, n_units + 1),
                    _ if is_space(c) => {}
                    _ => {
                        let currency =
                            CURRENCIES.into_iter().find(|&sign| rest.starts_with(sign))?;
                        if !has_space && currency.chars().all(char::is_alphabetic) {
                            return None;
                        }
                        (affixes.currency, n_units) = (Some(currency), n_units + 1);
                        len = currency.len();
                    }
                }
                if n_signs > 1 || n_units > 1 || n_open < 0 {
                    return None;
                }
                rest = &rest[len..];
            }
        }
        (n_open == 0).then_some(affixes)
    }
}

/// The parts of a mantissa.
struct Digits<'a> {
    /// The integer part, with its thousands separators.
    whole: &'a str,
    separator: Option<char>,
    mark: Option<DecimalMark>,
    fraction: &'a str,
}

impl<'a> Digits<'a> {
    fn of(text: &'a str) -> Option<Self> {
        // A mark that occurs twice is a thousands separator.
        let is_single = |&at: &usize| !text.as_bytes()[..at].contains(&text.as_bytes()[at]);
        let (whole, mark, fraction) = match text.rfind(['.', ',']).filter(is_single) {
            Some(at) if text[at..].starts_with('.') => {
                (&text[..at], Some(DecimalMark::Point), &text[at + 1..])
            }
            Some(at) if at + 1 == text.len() => return None,
            Some(at) => (&text[..at], Some(DecimalMark::Comma), &text[at + 1..]),
            None => (text, None, ""),
        };
        let separator = whole.chars().find(|c| !c.is_ascii_digit());
        let is_valid = (fraction.is_empty() || is_digits(fraction))
            && separator.is_none_or(|separator| is_grouped(whole, separator));
        is_valid.then_some(Self { whole, separator, mark, fraction })
    }
}

/// Whether `separator` groups the digits in threes or, for Indian commas, in twos and a last three.
fn is_grouped(whole: &str, separator: char) -> bool {
    let Some((first, rest)) = whole.split_once(separator) else { return false };
    let are_of = |len| {
        let mut groups = rest.rsplit(separator).enumerate();
        groups.all(|(idx, group)| is_digits(group) && group.len() == if idx == 0 { 3 } else { len })
    };
    (matches!(separator, '.' | ',' | '\'' | '’') || separator.is_whitespace())
        && is_digits(first)
        && !first.starts_with('0')
        && (first.len() <= 3 && are_of(3) || separator == ',' && first.len() <= 2 && are_of(2))
}

/// A bit set of classes of plain numbers. All numbers of a class give the same hints, so only the
/// first of each class in a column takes the slow path that records them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct NumberClasses(u8);

impl NumberClasses {
    const AMBIGUOUS_POINT: Self = Self(1 << 6);
    /// The class of unambiguous fractions other than 0 and 1. Once it has been seen, no plain
    /// number can change the column's inferred type.
    const FRACTION: Self = Self(1 << 5);

    /// The class of a plain number.
    #[inline]
    pub(crate) fn of(PlainNumber { text, value, is_whole }: PlainNumber<'_>) -> Self {
        let point = if is_whole { None } else { text.iter().position(|&byte| byte == b'.') };
        let n_signs = usize::from(matches!(text, [b'+' | b'-', ..]));
        if point.is_some_and(|at| is_ambiguous(&text[n_signs..at], &text[at + 1..])) {
            return Self::AMBIGUOUS_POINT;
        }
        let size = 2 - 2 * u8::from(value == 0.0) - u8::from(value == 1.0);
        Self(1 << (size + 3 * u8::from(point.is_some())))
    }

    pub(crate) fn is_ambiguous_point(self) -> bool {
        self == Self::AMBIGUOUS_POINT
    }

    pub(crate) fn add(&mut self, other: Self) {
        self.0 |= other.0;
    }

    /// Whether `number` would give no hint beyond those of the classes in this set.
    #[inline]
    pub(crate) fn covers(self, number: PlainNumber<'_>) -> bool {
        self.0 & Self::FRACTION.0 != 0 || self.0 & Self::of(number).0 != 0
    }

    /// True if none of `decimals`, whose values are `values`, can change the column's inferred
    /// type.
    #[inline]
    pub(crate) fn covers_all(self, decimals: &DecimalBuffer, values: &[f64]) -> bool {
        if self.0 & Self::FRACTION.0 != 0 {
            return true;
        }
        let lacks = |value: f64| !self.covers(PlainNumber { text: &[], value, is_whole: true });
        let [lacks_zero, lacks_one, lacks_others] = [0.0, 1.0, 2.0].map(lacks);
        let is_new = |value: f64| {
            let (is_zero, is_one) = (value == 0.0, value == 1.0);
            (is_zero & lacks_zero) | (is_one & lacks_one) | (!is_zero & !is_one & lacks_others)
        };
        let has_new = |values: &[f64]| values.iter().fold(false, |any, &value| any | is_new(value));
        decimals.are_whole() && !((lacks_zero | lacks_one | lacks_others) && has_new(values))
    }
}
