//! What Parquet and Arrow share, so that a value is read alike from either.
//!
//! Every flat type but strings is a number, as it would be in CSV: a date in days, and a time, a
//! duration or a timestamp in seconds, whatever unit the file keeps it in.

use std::fmt::Display;

use arrow_schema::TimeUnit;
use hedgerow_core::data::Unit;
use hedgerow_core::{Error, Result, limits};

use crate::cell::{self, Clue, Notation};
use crate::columns::{Column, Heading};
use crate::container::Key;
use crate::piece::{Kind, Piece};

/// Ticks in a second.
pub(crate) const MILLIS: f64 = 1e3;
pub(crate) const MICROS: f64 = 1e6;
pub(crate) const NANOS: f64 = 1e9;
pub(crate) const SECONDS_PER_DAY: f64 = 86_400.0;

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
        match self {
            Self::Whole => push(piece, count, count),
            Self::Decimal(per_one) => push(piece, count / per_one, count / per_one),
            Self::Date(per_day) => push_moment(piece, count / per_day, Unit::Date),
            Self::Timestamp(per_second) => push_moment(piece, count / per_second, Unit::Timestamp),
            Self::Time(per_second) => push_moment(piece, count / per_second, Unit::Time),
        }
    }
}

/// An empty piece for `column`, which is at `slot` among those that are read.
pub(crate) fn piece(column: &Column<'_>, slot: usize, notations: &[Notation]) -> Piece {
    Piece::in_notation(column.kind, notations.get(slot).cloned().unwrap_or_default(), 0)
}

/// Adds a number, or its `spelling` to a column of categories.
#[inline]
pub(crate) fn push(piece: &mut Piece, number: f64, spelling: impl Display) {
    // A 32-bit column holds -99.9 only roughly.
    let is_it = |own: f64| own == number || (own.fract() != 0.0 && f64::from(own as f32) == number);
    let is_missing = || piece.notation.missing.iter().any(|(_, own)| own.is_some_and(is_it));
    match piece.kind {
        _ if number.is_nan() || is_missing() => piece.push_gap(),
        Kind::Text => piece.push_text(spelling.to_string().as_bytes()),
        Kind::Unknown | Kind::Numbers => piece.push_number(number),
    }
}

/// Adds days or seconds, and leaves the clue that the same cell would in CSV.
fn push_moment(piece: &mut Piece, number: f64, unit: Unit) {
    let clue = Clue::Unit(unit);
    if piece.kind != Kind::Text && !piece.clues.has(clue) {
        piece.clues.note(clue, piece.values.len(), number.to_string().as_bytes());
        // The file's type leaves no doubt, even if a model knows nothing of it.
        if !piece.notation.fits(clue) {
            piece.notation.unit = Some(unit);
        }
    }
    let number = match (unit, piece.notation.unit) {
        (Unit::Date, Some(Unit::Timestamp)) => number * SECONDS_PER_DAY,
        (Unit::Timestamp, Some(Unit::Date)) => number / SECONDS_PER_DAY,
        _ => number,
    };
    push(piece, number, number);
}

/// Adds a string as a cell of CSV, so that dates and answers are understood. But a number that was
/// stored as a string is a code, such as `007`, and stays text.
pub(crate) fn push_string(piece: &mut Piece, text: &[u8]) {
    let kind = piece.kind;
    if kind == Kind::Unknown && !piece.words.contains_key(text) && is_number(text) {
        piece.kind = Kind::Text;
    }
    piece.push_text(text);
    piece.kind = kind;
}

fn is_number(text: &[u8]) -> bool {
    let (text, mut is_moment) = (cell::trimmed(text), false);
    let value = Notation::default().read(text, |clue| {
        is_moment |= matches!(clue, Clue::Unit(Unit::Date | Unit::Timestamp | Unit::Time));
    });
    value.is_some() && !is_moment && cell::truth(text).is_none()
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

/// Fills a key's column. Its type follows from its text, as in CSV.
pub(crate) fn repeat(mut piece: Piece, value: &str, n_rows: usize) -> Piece {
    (0..n_rows).for_each(|_| piece.push_text(value.as_bytes()));
    piece
}
