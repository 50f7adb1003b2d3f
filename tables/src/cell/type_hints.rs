//! Type hints: the evidence that cells give about their column's type and notation.

use hedgerow_core::data::{DateOrder, DecimalMark, Unit};
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize};

/// Known currency signs. An alphabetic one needs a space before the number, since `EUR1` is more
/// likely a code.
pub(super) const CURRENCIES: [&str; 35] = [
    "US$", "R$", "A$", "C$", "$", "€", "£", "¥", "￥", "₹", "₩", "₽", "₺", "₪", "₫", "₴", "₦", "₱",
    "฿", "USD", "EUR", "GBP", "JPY", "CNY", "INR", "CHF", "CAD", "AUD", "SEK", "NOK", "DKK", "PLN",
    "kr", "zł", "Kč",
];

/// One fact about a cell that bears on its column's type or notation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum TypeHint {
    /// A number with no unit, other than 0 and 1. Zero suits any column, so it gives no hint.
    Number,
    One,
    Unit(Unit),
    Currency(#[serde(deserialize_with = "currency")] Currency),
    Boolean,
    YesOrNo,
    TOrF,
    /// A number that is valid only with this decimal mark: `0.5`, `1,234,567`.
    RequiresMark(DecimalMark),
    /// `1.234` or `1,234`, where the mark may be a decimal mark or a thousands separator.
    AmbiguousMark(DecimalMark),
    /// A point or a comma that can only be a thousands separator.
    Thousands,
    /// A date whose meaning depends on the date order, with the orders in which it is valid.
    DateOrders(DateOrders),
    /// An order-dependent date that is written with points, as `01.02.2024`.
    DottedDate,
}

type Currency = &'static str;

fn currency<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Currency, D::Error> {
    let name = String::deserialize(deserializer)?;
    CURRENCIES
        .into_iter()
        .find(|&known| known == name)
        .ok_or_else(|| D::Error::custom("no currency"))
}

impl TypeHint {
    /// Whether the hint comes from text such as `yes` or `F`, which is a boolean only if its whole
    /// column is boolean.
    pub(crate) fn is_yes_no(self) -> bool {
        matches!(self, Self::YesOrNo | Self::TOrF)
    }
}

/// A set of date orders.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct DateOrders(u8);

impl DateOrders {
    pub(crate) const EACH: [DateOrder; 3] =
        [DateOrder::DayMonthYear, DateOrder::MonthDayYear, DateOrder::YearMonthDay];

    pub(crate) fn such_that(is_in: impl Fn(DateOrder) -> bool) -> Self {
        Self(Self::EACH.into_iter().filter(|&order| is_in(order)).map(|o| 1 << o as u8).sum())
    }

    pub(crate) fn has(self, order: DateOrder) -> bool {
        self.0 & (1 << order as u8) != 0
    }

    pub(crate) fn iter(self) -> impl Iterator<Item = DateOrder> {
        Self::EACH.into_iter().filter(move |&order| self.has(order))
    }

    pub(crate) fn only(self) -> Option<DateOrder> {
        self.iter().next().filter(|_| self.0.is_power_of_two())
    }
}

/// A hint, with the first cell that gave it. Error messages quote that cell.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct HintExample {
    pub(crate) hint: TypeHint,
    pub(crate) row: usize,
    pub(crate) text: Box<[u8]>,
}

/// The distinct hints from consecutive rows of a column, in order of first appearance.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct TypeHints(Vec<HintExample>);

impl TypeHints {
    pub(crate) fn note(&mut self, hint: TypeHint, row: usize, text: &[u8]) {
        if !self.has(hint) {
            self.0.push(HintExample { hint, row, text: text.into() });
        }
    }

    /// Merges the hints of `later` rows, which start at `first_row`.
    pub(crate) fn append(&mut self, later: &Self, first_row: usize) {
        later.iter().for_each(|first| self.note(first.hint, first_row + first.row, &first.text));
    }

    pub(crate) fn has(&self, hint: TypeHint) -> bool {
        self.iter().any(|example| example.hint == hint)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &HintExample> {
        self.0.iter()
    }

    /// The first `Some` that `pick` returns, trying the hints in order of appearance.
    pub(crate) fn first<T>(&self, pick: impl Fn(TypeHint) -> Option<T>) -> Option<T> {
        self.iter().find_map(|example| pick(example.hint))
    }
}
