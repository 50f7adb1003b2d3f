//! Maps the values of one column to a model's category codes, to its origin, or to a part of a date.

use std::sync::Arc;

use crate::schema::{Categories, DatePart, NumberCodes, Schema};
use crate::{Error, Result};

/// How a column's values become the model's. A category that the model lacks becomes NaN.
#[derive(Clone, Debug)]
pub(super) enum Recoding {
    /// The values are already the model's codes. The field is the number of valid codes.
    Codes(usize),
    /// The model's code for each of the data's codes.
    Table(Vec<f32>),
    /// The values are numbers that name the categories, and are not codes. The second field is
    /// the data's origin.
    Numbers(Arc<NumberCodes>, f64),
    /// The values are plain numbers, and the data or the model has an origin for them.
    Shift {
        /// The data's origin less the model's.
        by: f64,
        /// The missing-value markers, as the data stores them.
        markers: Vec<f32>,
    },
    /// The values are dates. They are recoded to the model's, which have this origin, and then to
    /// one of their parts.
    Part(Box<Recoding>, i64, DatePart),
}

impl Recoding {
    /// The recoding from a column of the data to a feature of the model, or `None` if none is
    /// needed. The cost does not depend on how many levels the model has.
    pub(super) fn between(
        (data, column): (&Schema, usize),
        (model, feature_idx): (&Schema, usize),
    ) -> Result<Option<Self>> {
        let (given, origin) = (data.categories(column), data.origin(column));
        if given.is_some() && model.categories(feature_idx).is_none() {
            let feature = model.describe_feature(feature_idx);
            let problem = "is categorical here, but was numeric in training";
            return Err(Error::data(format!("{feature} {problem}")));
        }
        let Some(known) = model.levels(feature_idx) else {
            let codes = data.levels(column).map(|own| Self::Codes(own.names.len()));
            return Ok(codes.or_else(|| Self::shift([origin, model.origin(feature_idx)], model)));
        };
        // Format 1 read any numeric column as codes. That is ambiguous only if the levels are
        // numbers, so other levels keep that behaviour.
        let holds_levels = || {
            data.feature_names().is_some() && !(model.is_format_1 && known.by_number().is_empty())
        };
        Ok(Some(match given {
            Some(Categories::Named(names))
                if !std::ptr::eq(names.as_slice(), known.names) && names != known.names =>
            {
                let code = |name: &String| known.find(name).map_or(f32::NAN, |code| code as f32);
                Self::Table(names.iter().map(code).collect())
            }
            None if holds_levels() || origin != 0 => {
                Self::Numbers(Arc::clone(known.by_number()), origin as f64)
            }
            _ => Self::Codes(known.names.len()),
        }))
    }

    /// The recoding of numbers from one origin to another, with the missing-value markers of
    /// `marking`. `None` if the values can be read as they are.
    pub(super) fn shift([from, to]: [i64; 2], marking: &Schema) -> Option<Self> {
        let (by, markers) = (from as f64 - to as f64, marking.missing_numbers_less(from));
        (from != to || (from != 0 && !markers.is_empty())).then_some(Self::Shift { by, markers })
    }

    #[inline]
    pub(super) fn apply(&self, value: f32) -> f32 {
        let code = match self {
            Self::Codes(n_levels) => position(value).filter(|own| own < n_levels).map(|_| value),
            Self::Table(codes) => position(value).and_then(|own| codes.get(own)).copied(),
            Self::Numbers(codes, origin) => {
                codes.code(shifted(value, *origin)).map(|code| code as f32)
            }
            Self::Shift { by, markers } => Some(shifted(marker_to_nan(value, markers), *by)),
            Self::Part(dates, origin, part) => Some(part.of(dates.apply(value), *origin)),
        };
        code.unwrap_or(f32::NAN)
    }

    /// As [`apply`](Self::apply) for each of `values`, in SIMD if they only need checking.
    pub(super) fn apply_all(&self, values: &mut [f32]) {
        /// Adding this rounds a smaller value to a whole number, and larger ones are whole.
        const ROUNDER: f32 = (1 << 23) as f32;
        let &Self::Codes(n_levels) = self else {
            return values.iter_mut().for_each(|value| *value = self.apply(*value));
        };
        for value in values {
            let is_whole = ((*value + ROUNDER) - ROUNDER == *value) | (*value >= ROUNDER);
            let is_code = is_whole & (*value >= 0.0) & (*value < n_levels as f32);
            *value = if is_code { *value } else { f32::NAN };
        }
    }

    /// Whether each of the data's codes is the model's too.
    pub(super) fn keeps_codes(&self) -> bool {
        match self {
            // A part is a feature beside its date, and changes no column.
            Self::Codes(_) | Self::Part(..) => true,
            Self::Table(codes) => (0..).zip(codes).all(|(own, &new)| own as f32 == new),
            Self::Numbers(..) => false,
            Self::Shift { by, .. } => *by == 0.0,
        }
    }
}

#[inline]
fn shifted(value: f32, by: f64) -> f32 {
    (f64::from(value) + by) as f32
}

/// `code` as an index, if it is a whole number and not negative.
#[inline]
pub(super) fn position(code: f32) -> Option<usize> {
    let whole = code as u32;
    (whole as f32 == code).then_some(whole as usize)
}

#[inline]
pub(super) fn marker_to_nan(value: f32, markers: &[f32]) -> f32 {
    if markers.contains(&value) { f32::NAN } else { value }
}
