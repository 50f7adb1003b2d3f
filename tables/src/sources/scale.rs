//! Interprets the stored integers of a Parquet or Arrow column as integers, decimals or times.

use arrow_schema::{DataType, TimeUnit};
use hedgerow_core::data::Unit;

use crate::batch::{Value, Values};

#[derive(Clone, Copy)]
pub(super) enum Scale {
    Whole,
    /// A decimal, with the stored value that means 1.
    Decimal(f64),
    /// A time, with the number of ticks in a day for dates, and otherwise in a second.
    Time(Unit, f64),
}

impl Scale {
    /// The scale of decimals with `n_digits` after the point.
    pub(super) fn decimal(n_digits: i32) -> Self {
        // The power is parsed, because `powi` may round differently on different platforms.
        Self::Decimal(format!("1e{n_digits}").parse().unwrap_or(f64::NAN))
    }

    pub(super) fn time(unit: Unit, tick: TimeUnit) -> Self {
        Self::Time(
            unit,
            match tick {
                TimeUnit::Second => 1.0,
                TimeUnit::Millisecond => 1e3,
                TimeUnit::Microsecond => 1e6,
                TimeUnit::Nanosecond => 1e9,
            },
        )
    }

    pub(super) fn values(self, counts: impl Iterator<Item = i128> + Clone) -> Values<'static> {
        let narrow = counts.clone().map(|count| count as i64);
        match self {
            Self::Decimal(_) => self.fractions(counts.map(|count| count as f64)),
            Self::Time(unit, per_unit) => Values::Times { ticks: narrow.collect(), unit, per_unit },
            Self::Whole if counts.clone().all(|count| i64::try_from(count).is_ok()) => {
                Values::Integers(narrow.collect())
            }
            Self::Whole => Values::Mixed(counts.map(Value::Integer).collect()),
        }
    }

    /// Converts decimals that are stored as big-endian two's complement integers of any length.
    pub(super) fn big_endian(self, counts: impl Iterator<Item: AsRef<[u8]>>) -> Values<'static> {
        self.fractions(counts.map(|bytes| {
            let bytes = bytes.as_ref();
            let sign = if bytes.first().is_some_and(|&byte| byte >= 0x80) { -1.0 } else { 0.0 };
            bytes.iter().fold(sign, |sum, &byte| sum * 256.0 + f64::from(byte))
        }))
    }

    fn fractions(self, counts: impl Iterator<Item = f64>) -> Values<'static> {
        let per_one = if let Self::Decimal(per_one) = self { per_one } else { 1.0 };
        Values::Doubles(counts.map(|count| count / per_one).collect())
    }
}

/// Whether a file's column of this type is categorical. A dictionary of floats or dates is only
/// compression.
pub(super) fn is_categorical(data_type: &DataType) -> bool {
    let DataType::Dictionary(_, levels) = data_type else { return false };
    levels.is_integer() || levels.is_string()
}
