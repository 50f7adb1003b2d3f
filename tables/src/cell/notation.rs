//! A column's notation (decimal mark, date order, unit, missing markers), and parsing a cell by it.

use std::collections::BTreeMap;
use std::sync::Arc;

use hedgerow_core::data::{DateOrder, DecimalMark, Unit};

use super::datetime::{self, SECONDS_PER_DAY};
use super::number;
use super::tokens::boolean_and_hint;
use super::type_hints::{TypeHint, TypeHints};

/// How one column's cells are parsed. The default accepts machine-written values, and treats
/// locale-dependent ones as ambiguous.
#[derive(Clone, Debug, Default)]
pub(crate) struct Notation {
    pub(crate) unit: Option<Unit>,
    pub(crate) currency: Option<&'static str>,
    /// If `None`, a point is the decimal mark and `1,234` is ambiguous.
    pub(crate) decimal_mark: Option<DecimalMark>,
    /// Whether `1.234` is ambiguous too while `decimal_mark` is `None`.
    pub(crate) is_point_ambiguous: bool,
    pub(crate) date_order: Option<DateOrder>,
    /// Whether `no` and `T` are booleans, and not stray strings among numbers.
    pub(crate) accepts_yes_no: bool,
    /// Whether the caller or the model gave the decimal mark. It is never guessed for typed
    /// strings.
    pub(crate) is_mark_stated: bool,
    /// Whether tokens such as `NA` are categories, because the column leaves its missing values
    /// blank.
    pub(crate) keeps_missing_tokens: bool,
    pub(crate) markers: Arc<[MissingMarker]>,
    /// Strings that the model reads as numbers, such as LightGBM's ordered categories.
    pub(crate) codes: BTreeMap<String, u32>,
}

/// A string or a number that the user has declared to mean a missing value.
#[derive(Clone, Debug)]
pub(crate) struct MissingMarker {
    pub(crate) text: String,
    pub(crate) number: Option<f64>,
}

impl MissingMarker {
    pub(crate) fn new(text: &str) -> Self {
        Self { text: text.to_owned(), number: fast_float2::parse(text).ok() }
    }
}

impl Notation {
    /// Parses a trimmed cell as a number, and passes each of its hints to `note`.
    ///
    /// A cell that does not [fit](Self::fits) the notation still gets a value, so that the hints
    /// and the count of values are the same under every notation.
    pub(crate) fn read(&self, text: &[u8], mut note: impl FnMut(TypeHint)) -> Option<f64> {
        if !self.codes.is_empty()
            && let Some(&code) = str::from_utf8(text).ok().and_then(|string| self.codes.get(string))
        {
            note(TypeHint::Number);
            return Some(code.into());
        }
        if !text.iter().any(u8::is_ascii_digit) {
            let infinity = fast_float2::parse(text).ok().filter(|x: &f64| x.is_infinite());
            let boolean = || boolean_and_hint(text).map(|(boolean, hint)| (boolean.into(), hint));
            let (value, hint) = infinity.map(|x| (x, TypeHint::Number)).or_else(boolean)?;
            note(hint);
            return Some(value);
        }
        let text = str::from_utf8(text).ok()?;
        number::parse(text, self.decimal_mark, &mut note).or_else(|| {
            let (number, unit) = datetime::parse(text, self.date_order, &mut note)?;
            Some(self.read_time(number, unit, note))
        })
    }

    /// Converts days or seconds to the column's unit. A timestamp at midnight counts as a date,
    /// because data frames and spreadsheets store dates that way.
    pub(crate) fn read_time(&self, number: f64, unit: Unit, mut note: impl FnMut(TypeHint)) -> f64 {
        let (number, unit) = match unit {
            Unit::Timestamp if number % SECONDS_PER_DAY == 0.0 => {
                (number / SECONDS_PER_DAY, Unit::Date)
            }
            _ => (number, unit),
        };
        note(TypeHint::Unit(unit));
        match (unit, self.unit) {
            (Unit::Date, Some(Unit::Timestamp)) => number * SECONDS_PER_DAY,
            (Unit::Timestamp, Some(Unit::Date)) => number / SECONDS_PER_DAY,
            _ => number,
        }
    }

    /// Whether a trimmed cell is one of the column's missing markers.
    pub(crate) fn marks_text(&self, text: &[u8]) -> bool {
        self.markers.iter().any(|MissingMarker { text: marker, number }| {
            text.eq_ignore_ascii_case(marker.as_bytes())
                || number.is_some() && self.read(text, |_| {}) == *number
        })
    }

    /// Whether a number is one of the column's missing markers.
    #[inline]
    pub(crate) fn marks_number(&self, number: f64) -> bool {
        // A marker such as -99.9 must also match its rounded value in a 32-bit column.
        let matches = |marked: f64| {
            marked == number || marked.fract() != 0.0 && f64::from(marked as f32) == number
        };
        self.markers.iter().any(|marker| marker.number.is_some_and(matches))
    }

    /// Whether a cell that gave `hint` can be read in this notation without guessing.
    pub(crate) fn fits(&self, hint: TypeHint) -> bool {
        let is_dated = |unit| matches!(unit, Unit::Date | Unit::Timestamp);
        match hint {
            TypeHint::Number | TypeHint::One | TypeHint::Boolean => self.unit.is_none(),
            TypeHint::Unit(unit) => self
                .unit
                .is_some_and(|expected| expected == unit || is_dated(expected) && is_dated(unit)),
            TypeHint::Currency(currency) => {
                self.currency.is_none_or(|expected| expected == currency)
            }
            TypeHint::YesOrNo | TypeHint::TOrF => self.unit.is_none() && self.accepts_yes_no,
            TypeHint::RequiresMark(mark) => mark == self.decimal_mark.unwrap_or(DecimalMark::Point),
            TypeHint::AmbiguousMark(mark) => {
                self.decimal_mark.is_some()
                    || mark == DecimalMark::Point && !self.is_point_ambiguous
            }
            TypeHint::DateOrders(orders) => {
                self.date_order.or(orders.only()).is_some_and(|o| orders.has(o))
            }
            TypeHint::Thousands | TypeHint::DottedDate => true,
        }
    }

    /// Whether `mark` is the thousands separator.
    pub(crate) fn groups_by(&self, mark: DecimalMark) -> bool {
        self.decimal_mark.is_some_and(|decimal| decimal != mark)
    }

    /// Whether cells that gave `type_hints` have the same values in this notation and in `other`.
    pub(crate) fn reads_as(&self, other: &Self, type_hints: &TypeHints) -> bool {
        let agrees_on = |unit| (self.unit == Some(unit)) == (other.unit == Some(unit));
        type_hints.iter().all(|example| match example.hint {
            TypeHint::AmbiguousMark(mark) => self.groups_by(mark) == other.groups_by(mark),
            TypeHint::DateOrders(orders) => {
                orders.only().is_some() || self.date_order == other.date_order
            }
            TypeHint::Unit(Unit::Date) => agrees_on(Unit::Timestamp),
            TypeHint::Unit(Unit::Timestamp) => agrees_on(Unit::Date),
            _ => true,
        })
    }
}
