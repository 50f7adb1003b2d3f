//! Parts of dates, such as the weekday, on which a model's trees split.
//!
//! They are features of the booster, numbered after the schema's own, and not columns of the input:
//! prediction works them out from the dates. SHAP values and importances credit them to their date.

use std::fmt;
use std::sync::Arc;

use chrono::{Datelike, NaiveDate};
use serde::{Deserialize, Serialize};

use super::{Schema, Unit};
use crate::{Error, Result};

const SECONDS_IN_HOUR: u32 = 3600;
const HOURS_IN_DAY: u32 = 24;
/// The Gregorian calendar repeats after 400 years, which are this many days.
const DAYS_IN_CYCLE: u32 = 146_097;

/// A field of the calendar or the clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum DateField {
    /// From 0 for Monday to 6.
    Weekday,
    /// From 1 to 12.
    Month,
    /// From 1 to 31.
    DayOfMonth,
    /// From 1 to 366.
    DayOfYear,
    /// From 0 to 23, in UTC.
    Hour,
}

/// One field of a feature that holds dates.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct DatePart {
    /// The feature.
    pub feature_idx: usize,
    /// The field.
    pub field: DateField,
    /// Whether the feature counts seconds since 1970, and not days.
    pub counts_seconds: bool,
}

impl DatePart {
    /// A stored value is raised by this share of its size, which is at least half its last bit.
    /// Rounding to 32 bits could otherwise put the stroke of an hour into the hour before.
    pub const ROUNDING: f64 = f32::EPSILON as f64 / 2.0;

    /// The field changes once a *step*: a day, or an hour. This is the length of a step in the
    /// feature's unit, and the number of steps after which the field repeats.
    pub fn cycle(self) -> (f64, u32) {
        let day = if self.counts_seconds { (HOURS_IN_DAY * SECONDS_IN_HOUR).into() } else { 1.0 };
        match self.field {
            DateField::Hour => (day / f64::from(HOURS_IN_DAY), HOURS_IN_DAY),
            DateField::Weekday => (day, 7),
            _ => (day, DAYS_IN_CYCLE),
        }
    }

    /// The field's value at a `step` of the [cycle](Self::cycle) that starts 1970.
    pub fn at_step(self, step: u32) -> f32 {
        let date = || NaiveDate::from_epoch_days(step.cast_signed()).unwrap_or_default();
        let value = match self.field {
            DateField::Weekday => date().weekday().num_days_from_monday(),
            DateField::Month => date().month(),
            DateField::DayOfMonth => date().day(),
            DateField::DayOfYear => date().ordinal(),
            DateField::Hour => step,
        };
        value as f32
    }

    /// The field of a date that is stored as `value`, less an `origin`. NaN if that is not finite.
    pub fn of(self, value: f32, origin: i64) -> f32 {
        let (value, (step_length, n_steps)) = (f64::from(value), self.cycle());
        let time = value + value.abs() * Self::ROUNDING + origin as f64;
        let step = (time / step_length).floor().rem_euclid(n_steps.into());
        if step.is_nan() { f32::NAN } else { self.at_step(step as u32) }
    }
}

impl fmt::Display for DateField {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Weekday => "weekday",
            Self::Month => "month",
            Self::DayOfMonth => "day of month",
            Self::DayOfYear => "day of year",
            Self::Hour => "hour",
        })
    }
}

impl Schema {
    /// The parts of dates that a model's booster has as features, after the schema's own.
    pub fn date_parts(&self) -> &[DatePart] {
        &self.date_parts
    }

    /// Sets the [`date_parts`](Self::date_parts).
    #[must_use]
    pub fn with_date_parts(self, date_parts: Vec<DatePart>) -> Self {
        Self { date_parts, ..self }
    }

    /// Every part that a feature has. There are none unless it was [read](Self::readings) as dates.
    pub fn parts_of_date(&self, feature_idx: usize) -> Vec<DatePart> {
        use DateField::{DayOfMonth, DayOfYear, Hour, Month, Weekday};
        let name = self.feature_names().and_then(|names| names.get(feature_idx));
        let unit = name.and_then(|name| self.readings.get(name)?.unit);
        let (fields, counts_seconds): (&[_], _) = match unit {
            _ if self.categories(feature_idx).is_some() => (&[], false),
            Some(Unit::Date) => (&[Weekday, Month, DayOfMonth, DayOfYear], false),
            Some(Unit::Timestamp) => (&[Weekday, Month, DayOfMonth, DayOfYear, Hour], true),
            _ => (&[], false),
        };
        fields.iter().map(|&field| DatePart { feature_idx, field, counts_seconds }).collect()
    }

    /// The schema's feature that one of the booster's comes from: itself, or a part's date.
    pub fn source_of(&self, feature_idx: usize) -> usize {
        let part = feature_idx.checked_sub(self.n_features).and_then(|at| self.date_parts.get(at));
        part.map_or(feature_idx, |part| part.feature_idx)
    }

    /// The booster's features as a schema: the parts of dates become numeric columns at the end,
    /// named as in `sold (weekday)`.
    #[must_use]
    pub fn with_date_parts_as_columns(mut self) -> Self {
        for DatePart { feature_idx, field, .. } in std::mem::take(&mut self.date_parts) {
            if let Some(names) = self.names.as_mut().map(Arc::make_mut) {
                names.push(format!("{} ({field})", names[feature_idx]));
            }
            self.n_features += 1;
        }
        self
    }

    /// The inverse of [`with_date_parts_as_columns`](Self::with_date_parts_as_columns), given the
    /// `parts` that the last columns are.
    #[must_use]
    pub fn with_last_columns_as(mut self, parts: Vec<DatePart>) -> Self {
        self.n_features = self.n_features.saturating_sub(parts.len());
        if let Some(names) = self.names.as_mut().map(Arc::make_mut) {
            names.truncate(self.n_features);
        }
        self.with_date_parts(parts)
    }

    pub(super) fn check_date_parts(&self) -> Result<()> {
        let is_invalid = |part: &&DatePart| {
            part.feature_idx >= self.n_features || self.categories(part.feature_idx).is_some()
        };
        self.date_parts.iter().find(is_invalid).map_or(Ok(()), |part| {
            let feature = self.describe_feature(part.feature_idx);
            Err(Error::data(format!("{feature} holds no dates, and so has no {}", part.field)))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::DateField::{DayOfMonth, DayOfYear, Hour, Month, Weekday};
    use super::*;

    fn fields(value: f32, origin: i64, counts_seconds: bool) -> [f32; 5] {
        [Weekday, Month, DayOfMonth, DayOfYear, Hour]
            .map(|field| DatePart { feature_idx: 0, field, counts_seconds }.of(value, origin))
    }

    #[test]
    fn known_dates_have_their_fields() {
        // Thursday 29 February 2024, and Sunday 20 July 1969.
        assert_eq!(fields(19_782.0, 0, false), [3.0, 2.0, 29.0, 60.0, 0.0]);
        assert_eq!(fields(-165.0, 0, false), [6.0, 7.0, 20.0, 201.0, 0.0]);
        assert_eq!(fields(3599.0, 19_782 * 86_400 + 22 * 3600, true), [3.0, 2.0, 29.0, 60.0, 22.0]);
        for value in [f32::NAN, f32::INFINITY] {
            assert!(fields(value, 0, true).iter().all(|field| field.is_nan()));
        }
    }

    #[test]
    fn the_stroke_of_an_hour_survives_32_bits() {
        for hour in 475_000..485_000i64 {
            assert_eq!(fields((hour * 3600) as f32, 0, true)[4], (hour % 24) as f32);
        }
    }
}
