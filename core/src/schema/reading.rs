//! How the columns of a table file were parsed. A model keeps this, to parse later files in the
//! same way.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::params::ParamValue;

/// How one column was parsed. Only what could be ambiguous in a later file is recorded, so a column
/// of plain numbers, booleans or text has the default, which no schema stores.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Reading {
    /// The unit of the numbers, if the cells were not plain numbers.
    pub unit: Option<Unit>,
    /// The decimal mark, where the table had commas in its numbers.
    pub decimal_mark: Option<DecimalMark>,
    /// Whether the numbers had thousands separators.
    pub has_thousands: bool,
    /// The order of dates such as `01/02/2024`.
    pub date_order: Option<DateOrder>,
    /// Strings that meant a missing value, besides the usual ones.
    pub missing: Vec<String>,
    /// Strings that map to numbers, as LightGBM's ordered categories map to their codes.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub codes: BTreeMap<String, u32>,
}

/// What a column's numbers stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Unit {
    /// Percentages as fractions: `45%` is 0.45.
    Percent,
    /// Dates as days since 1970.
    Date,
    /// Dates with times, as seconds since 1970 in UTC.
    Timestamp,
    /// Times of day, or durations, as seconds.
    Time,
}

/// The decimal separator.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum DecimalMark {
    /// `1,234.5`
    Point,
    /// `1.234,5`
    Comma,
}

/// The order of the parts of a date that is written in numbers alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum DateOrder {
    /// `31/12/24`
    DayMonthYear,
    /// `12/31/24`
    MonthDayYear,
    /// `24/12/31`
    YearMonthDay,
}

/// The columns that survival times came from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum SurvivalColumns {
    /// A time, and whether the event happened then or the row was censored.
    Event {
        /// The name of the column of times.
        time: String,
        /// The name of the column that says whether the event happened.
        event: String,
        /// The values that mean the event happened. If empty, the column holds booleans.
        event_values: Vec<String>,
    },
    /// The bounds of each time.
    Bounds {
        /// The name of the column of lower bounds.
        lower: String,
        /// The name of the column of upper bounds.
        upper: String,
    },
}

impl SurvivalColumns {
    /// The names of the time and the event, or of the lower and the upper bound.
    pub fn names(&self) -> [&str; 2] {
        match self {
            Self::Event { time, event, .. } => [time, event],
            Self::Bounds { lower, upper } => [lower, upper],
        }
    }
}

impl fmt::Display for SurvivalColumns {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Event { time, event, event_values } if event_values.is_empty() => {
                write!(formatter, "time {time:?}, event {event:?}")
            }
            Self::Event { time, event, event_values } => {
                write!(formatter, "time {time:?}, event where {event:?} is {}", or(event_values))
            }
            Self::Bounds { lower, upper } => write!(formatter, "between {lower:?} and {upper:?}"),
        }
    }
}

impl fmt::Display for Reading {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let marks = self.decimal_mark.map(|mark| match (mark, self.has_thousands) {
            (DecimalMark::Point, false) => "written as 1234.5",
            (DecimalMark::Point, true) => "written as 1,234.5",
            (DecimalMark::Comma, false) => "written as 1234,5",
            (DecimalMark::Comma, true) => "written as 1.234,5",
        });
        let parts = [
            self.unit.map(|unit| unit.to_string()),
            marks.map(str::to_owned),
            self.date_order.map(|order| format!("written as {order}")),
            (!self.missing.is_empty()).then(|| format!("{} is missing", or(&self.missing))),
            (!self.codes.is_empty()).then(|| "numbers, or ordered categories".to_owned()),
        ];
        let parts: Vec<String> = parts.into_iter().flatten().collect();
        formatter.pad(&if parts.is_empty() { "as written".to_owned() } else { parts.join("; ") })
    }
}

impl fmt::Display for Unit {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Percent => "percentages, as fractions",
            Self::Date => "dates, as days since 1970",
            Self::Timestamp => "dates with times, as seconds since 1970",
            Self::Time => "times, as seconds",
        })
    }
}

impl fmt::Display for DateOrder {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::DayMonthYear => "day/month/year",
            Self::MonthDayYear => "month/day/year",
            Self::YearMonthDay => "year/month/day",
        })
    }
}

impl ParamValue for DecimalMark {
    fn parse(text: &str) -> Option<Self> {
        match text {
            "point" | "." => Some(Self::Point),
            "comma" | "," => Some(Self::Comma),
            _ => None,
        }
    }

    fn expected() -> String {
        "point or comma".to_owned()
    }

    fn show(&self) -> String {
        if *self == Self::Point { "point" } else { "comma" }.to_owned()
    }
}

impl ParamValue for DateOrder {
    fn parse(text: &str) -> Option<Self> {
        let orders = [Self::DayMonthYear, Self::MonthDayYear, Self::YearMonthDay];
        orders.into_iter().find(|order| order.show() == text)
    }

    fn expected() -> String {
        "dmy, mdy or ymd".to_owned()
    }

    fn show(&self) -> String {
        match self {
            Self::DayMonthYear => "dmy",
            Self::MonthDayYear => "mdy",
            Self::YearMonthDay => "ymd",
        }
        .to_owned()
    }
}

fn or(values: &[String]) -> String {
    values.iter().map(|value| format!("{value:?}")).collect::<Vec<_>>().join(" or ")
}
