//! What cells give away about how their column is written.

use hedgerow_core::data::{DateOrder, DecimalMark, Unit};
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize};

/// Currencies with letters alone need a space between them and the number, since `EUR1` is a code.
pub(super) const CURRENCIES: [&str; 35] = [
    "US$", "R$", "A$", "C$", "$", "€", "£", "¥", "￥", "₹", "₩", "₽", "₺", "₪", "₫", "₴", "₦", "₱",
    "฿", "USD", "EUR", "GBP", "JPY", "CNY", "INR", "CHF", "CAD", "AUD", "SEK", "NOK", "DKK", "PLN",
    "kr", "zł", "Kč",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Clue {
    /// A number with no unit that is neither 0 nor 1. Zero fits any column and leaves no clue.
    Number,
    One,
    Unit(Unit),
    Currency(#[serde(deserialize_with = "currency")] Currency),
    Boolean,
    YesOrNo,
    TOrF,
    /// A number that only this decimal mark explains: `0.5`, `1,234,567`.
    Needs(DecimalMark),
    /// `1.234` or `1,234`, where the mark may start a fraction or set off thousands.
    Lone(DecimalMark),
    /// A point or a comma that surely sets off thousands.
    Thousands,
    /// A date that depends on the order of its parts, and the orders in which it is one.
    Orders(Orders),
    /// Such a date, written as `01.02.2024`.
    DottedDate,
}

type Currency = &'static str;

fn currency<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Currency, D::Error> {
    let name = String::deserialize(deserializer)?;
    CURRENCIES.into_iter().find(|&own| own == name).ok_or_else(|| D::Error::custom("no currency"))
}

impl Clue {
    /// Whether it comes from a word that is a boolean only if its whole column is.
    pub(crate) fn is_answer(self) -> bool {
        matches!(self, Self::YesOrNo | Self::TOrF)
    }
}

/// A set of date orders.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Orders(u8);

impl Orders {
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

/// The first cell that gave a clue.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Example {
    pub(crate) clue: Clue,
    pub(crate) row: usize,
    pub(crate) text: Box<[u8]>,
}

/// The clues in consecutive rows of a column, in the order in which they first came.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Clues(Vec<Example>);

impl Clues {
    pub(crate) fn note(&mut self, clue: Clue, row: usize, text: &[u8]) {
        if !self.has(clue) {
            self.0.push(Example { clue, row, text: text.into() });
        }
    }

    /// Takes in the clues of later rows, the first of which is `first_row`.
    pub(crate) fn append(&mut self, later: &Self, first_row: usize) {
        later.iter().for_each(|its| self.note(its.clue, first_row + its.row, &its.text));
    }

    pub(crate) fn has(&self, clue: Clue) -> bool {
        self.iter().any(|example| example.clue == clue)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &Example> {
        self.0.iter()
    }

    /// What `pick` makes of the earliest clue that it makes anything of.
    pub(crate) fn first<T>(&self, pick: impl Fn(Clue) -> Option<T>) -> Option<T> {
        self.iter().find_map(|example| pick(example.clue))
    }
}
