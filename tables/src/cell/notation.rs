//! How one column's cells are to be read.

use std::sync::Arc;

use hedgerow_core::data::{DateOrder, DecimalMark, Unit};

use super::{Clue, Clues, moment, number, truth_and_clue};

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
    /// Further words for a missing value, each with its value if it is a number.
    pub(crate) missing: Arc<[(String, Option<f64>)]>,
}

impl Notation {
    /// The value of a trimmed cell, if it has one. A cell that does not [fit](Self::fits) has one
    /// too, so that the clues, and the count of values, do not depend on the notation.
    pub(crate) fn read(&self, text: &[u8], mut note: impl FnMut(Clue)) -> Option<f64> {
        if !text.iter().any(u8::is_ascii_digit) {
            let infinity = fast_float2::parse(text).ok().filter(|x: &f64| x.is_infinite());
            let truth = || truth_and_clue(text).map(|(truth, clue)| (truth.into(), clue));
            let (value, clue) = infinity.map(|x| (x, Clue::Number)).or_else(truth)?;
            note(clue);
            return Some(value);
        }
        let text = str::from_utf8(text).ok()?;
        number::parse(text, self.decimal_mark, &mut note)
            .or_else(|| moment::parse(text, self, note))
    }

    pub(crate) fn is_missing(&self, text: &[u8]) -> bool {
        self.missing.iter().any(|(word, number)| {
            text.eq_ignore_ascii_case(word.as_bytes())
                || number.is_some() && self.read(text, |_| {}) == *number
        })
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
