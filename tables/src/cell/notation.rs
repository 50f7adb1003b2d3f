//! How one column's cells are to be read.

use std::collections::BTreeMap;
use std::sync::Arc;

use hedgerow_core::data::{DateOrder, DecimalMark, Unit};

use super::clues::{Clue, Clues};
use super::moment::{self, SECONDS_PER_DAY};
use super::number;
use super::words::truth_and_clue;

/// The default reads what programs write, and leaves all else in doubt.
#[derive(Clone, Debug, Default)]
pub(crate) struct Notation {
    pub(crate) unit: Option<Unit>,
    pub(crate) currency: Option<&'static str>,
    /// With none, a point starts a fraction and a comma is in doubt.
    pub(crate) decimal_mark: Option<DecimalMark>,
    /// Whether, with no decimal mark, `1.234` is in doubt too.
    pub(crate) doubts_points: bool,
    pub(crate) date_order: Option<DateOrder>,
    /// Whether `no` and `T` are booleans, and not stray words among numbers.
    pub(crate) takes_answers: bool,
    /// Whether the caller or the model gave the decimal mark. A typed string's is never guessed.
    pub(crate) is_mark_stated: bool,
    /// Whether `NA` and its like are categories, since the column leaves its missing values blank.
    pub(crate) keeps_missing_words: bool,
    pub(crate) markers: Arc<[Marker]>,
    /// Words that the model reads as numbers.
    pub(crate) codes: BTreeMap<String, u32>,
}

/// A word or a number that the user has named as a missing value.
#[derive(Clone, Debug)]
pub(crate) struct Marker {
    pub(crate) word: String,
    pub(crate) number: Option<f64>,
}

impl Marker {
    pub(crate) fn new(word: &str) -> Self {
        Self { word: word.to_owned(), number: fast_float2::parse(word).ok() }
    }
}

impl Notation {
    /// The value of a trimmed cell, if it has one. A cell that does not [fit](Self::fits) has one
    /// too, so that the clues, and the count of values, do not depend on the notation.
    pub(crate) fn read(&self, text: &[u8], mut note: impl FnMut(Clue)) -> Option<f64> {
        if !self.codes.is_empty()
            && let Some(&code) = str::from_utf8(text).ok().and_then(|word| self.codes.get(word))
        {
            note(Clue::Number);
            return Some(code.into());
        }
        if !text.iter().any(u8::is_ascii_digit) {
            let infinity = fast_float2::parse(text).ok().filter(|x: &f64| x.is_infinite());
            let truth = || truth_and_clue(text).map(|(truth, clue)| (truth.into(), clue));
            let (value, clue) = infinity.map(|x| (x, Clue::Number)).or_else(truth)?;
            note(clue);
            return Some(value);
        }
        let text = str::from_utf8(text).ok()?;
        number::parse(text, self.decimal_mark, &mut note).or_else(|| {
            let (number, unit) = moment::parse(text, self.date_order, &mut note)?;
            Some(self.read_time(number, unit, note))
        })
    }

    /// Days or seconds, in the column's own unit. A timestamp at midnight is a date, since data
    /// frames and spreadsheets keep their dates so.
    pub(crate) fn read_time(&self, number: f64, unit: Unit, mut note: impl FnMut(Clue)) -> f64 {
        let (number, unit) = match unit {
            Unit::Timestamp if number % SECONDS_PER_DAY == 0.0 => {
                (number / SECONDS_PER_DAY, Unit::Date)
            }
            _ => (number, unit),
        };
        note(Clue::Unit(unit));
        match (unit, self.unit) {
            (Unit::Date, Some(Unit::Timestamp)) => number * SECONDS_PER_DAY,
            (Unit::Timestamp, Some(Unit::Date)) => number / SECONDS_PER_DAY,
            _ => number,
        }
    }

    pub(crate) fn marks_text(&self, text: &[u8]) -> bool {
        self.markers.iter().any(|Marker { word, number }| {
            text.eq_ignore_ascii_case(word.as_bytes())
                || number.is_some() && self.read(text, |_| {}) == *number
        })
    }

    #[inline]
    pub(crate) fn marks_number(&self, number: f64) -> bool {
        // A 32-bit column holds -99.9 only roughly.
        let is_it =
            |own: f64| own == number || own.fract() != 0.0 && f64::from(own as f32) == number;
        self.markers.iter().any(|marker| marker.number.is_some_and(is_it))
    }

    /// Whether a cell that gave this clue is read without a guess.
    pub(crate) fn fits(&self, clue: Clue) -> bool {
        let is_dated = |unit| matches!(unit, Unit::Date | Unit::Timestamp);
        match clue {
            Clue::Number | Clue::One | Clue::Boolean => self.unit.is_none(),
            Clue::Unit(unit) => {
                self.unit.is_some_and(|own| own == unit || is_dated(own) && is_dated(unit))
            }
            Clue::Currency(currency) => self.currency.is_none_or(|own| own == currency),
            Clue::YesOrNo | Clue::TOrF => self.unit.is_none() && self.takes_answers,
            Clue::Needs(mark) => mark == self.decimal_mark.unwrap_or(DecimalMark::Point),
            Clue::Lone(mark) => {
                self.decimal_mark.is_some() || mark == DecimalMark::Point && !self.doubts_points
            }
            Clue::Orders(orders) => {
                self.date_order.or(orders.only()).is_some_and(|o| orders.has(o))
            }
            Clue::Thousands | Clue::DottedDate => true,
        }
    }

    /// Whether this mark sets off thousands.
    pub(crate) fn groups_by(&self, mark: DecimalMark) -> bool {
        self.decimal_mark.is_some_and(|own| own != mark)
    }

    /// Whether cells that gave these clues have the same values in `other`.
    pub(crate) fn reads_as(&self, other: &Self, clues: &Clues) -> bool {
        let agrees_on = |unit| (self.unit == Some(unit)) == (other.unit == Some(unit));
        clues.iter().all(|example| match example.clue {
            Clue::Lone(mark) => self.groups_by(mark) == other.groups_by(mark),
            Clue::Orders(orders) => orders.only().is_some() || self.date_order == other.date_order,
            Clue::Unit(Unit::Date) => agrees_on(Unit::Timestamp),
            Clue::Unit(Unit::Timestamp) => agrees_on(Unit::Date),
            _ => true,
        })
    }
}
