//! What Parquet and Arrow share, so that a value is read alike from either.
//!
//! Strings are text and every other flat type is a number: a date in days, and a time, a duration
//! or a timestamp in seconds, whatever unit the file keeps it in.

use std::fmt::Display;

use arrow_schema::TimeUnit;
use hedgerow_core::{Error, Result, limits};

use crate::columns::{Column, Heading};
use crate::container::Key;
use crate::piece::{Kind, Piece};

/// Ticks in a second.
pub(crate) const MILLIS: f64 = 1e3;
pub(crate) const MICROS: f64 = 1e6;
pub(crate) const NANOS: f64 = 1e9;

pub(crate) fn per_second(unit: TimeUnit) -> f64 {
    match unit {
        TimeUnit::Second => 1.0,
        TimeUnit::Millisecond => MILLIS,
        TimeUnit::Microsecond => MICROS,
        TimeUnit::Nanosecond => NANOS,
    }
}

/// What a column's whole numbers count, and how many of them make one, a day or a second.
#[derive(Clone, Copy)]
pub(crate) enum Scale {
    Whole,
    Decimal(f64),
    Date(f64),
    Timestamp(f64),
    /// A time of day, or a duration.
    Time(f64),
}

impl Scale {
    /// For decimals with so many digits after the point.
    pub(crate) fn decimal(n_digits: i32) -> Self {
        // Parsed, since `powi` may round differently from one platform to the next.
        Self::Decimal(format!("1e{n_digits}").parse().unwrap_or(f64::NAN))
    }

    #[inline]
    pub(crate) fn push(self, piece: &mut Piece, whole: i128) {
        match self {
            Self::Whole => push(piece, whole as f64, whole),
            _ => self.push_count(piece, whole as f64),
        }
    }

    /// Adds a two's complement integer of any length.
    pub(crate) fn push_big_endian(self, piece: &mut Piece, bytes: &[u8]) {
        let sign = if bytes.first().is_some_and(|&byte| byte >= 0x80) { -1.0 } else { 0.0 };
        self.push_count(piece, bytes.iter().fold(sign, |sum, &byte| sum * 256.0 + f64::from(byte)));
    }

    #[inline]
    fn push_count(self, piece: &mut Piece, count: f64) {
        let number = match self {
            Self::Whole => count,
            Self::Decimal(n) | Self::Date(n) | Self::Timestamp(n) | Self::Time(n) => count / n,
        };
        push(piece, number, number);
    }
}

/// Adds a number, or its `spelling` to a column of categories.
#[inline]
pub(crate) fn push(piece: &mut Piece, number: f64, spelling: impl Display) {
    match piece.kind {
        _ if number.is_nan() => piece.push_gap(),
        Kind::Text => piece.push_text(spelling.to_string().as_bytes()),
        Kind::Unknown | Kind::Numbers => piece.push_number(number),
    }
}

/// How to read strings, in a column that was to be read as `kind`.
pub(crate) fn of_strings(kind: Kind) -> Kind {
    if kind == Kind::Unknown { Kind::Text } else { kind }
}

pub(crate) fn unread(column: &Column<'_>, what: &str) -> Error {
    let argument = column.argument();
    Error::data(format!("{column} holds {what}, which cannot be read; pass --ignore {argument}"))
}

/// The columns that a file has from the names of its folders.
pub(crate) struct Keys {
    n_stored: usize,
    values: Vec<String>,
}

impl Keys {
    /// The heading of a file that stores the columns `names`. A key that it stores is left to it.
    pub(crate) fn after(mut names: Vec<String>, keys: &[Key]) -> Result<(Heading, Self)> {
        limits::check("columns", names.len(), limits::MAX_FEATURES)?;
        if names.is_empty() {
            return Err(Error::data("it has no columns"));
        }
        let (n_stored, mut values) = (names.len(), Vec::new());
        for (key, value) in keys {
            if !names.contains(key) {
                names.push(key.clone());
                values.push(value.clone());
            }
        }
        Ok((Heading::named(names), Self { n_stored, values }))
    }

    /// What every row holds in `column`, if it is a key.
    pub(crate) fn value(&self, column: &Column<'_>) -> Option<&str> {
        Some(&self.values[column.position.checked_sub(self.n_stored)?])
    }
}

/// A key's column. Its type follows from its text, as in CSV.
pub(crate) fn repeated(value: &str, kind: Kind, n_rows: usize) -> Piece {
    let mut piece = Piece::new(kind, 0);
    (0..n_rows).for_each(|_| piece.push_text(value.as_bytes()));
    piece
}
