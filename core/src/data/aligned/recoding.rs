//! Maps the values of one categorical column to a model's codes.

use std::sync::Arc;

use crate::schema::{Categories, NumberCodes, Schema};
use crate::{Error, Result};

/// How a column's values become the model's codes. A value that the model lacks becomes NaN.
#[derive(Clone, Debug)]
pub(super) enum Recoding {
    /// The values are already the model's codes. The field is the number of valid codes.
    Codes(usize),
    /// The model's code for each of the data's codes.
    Table(Vec<f32>),
    /// The values are numbers that name the categories, and are not codes.
    Numbers(Arc<NumberCodes>),
}

impl Recoding {
    /// The recoding from a column of the data to a feature of the model, or `None` if none is
    /// needed. The cost does not depend on how many levels the model has.
    pub(super) fn between(
        (data, column): (&Schema, usize),
        (model, feature_idx): (&Schema, usize),
    ) -> Result<Option<Self>> {
        let given = data.categories(column);
        if given.is_some() && model.categories(feature_idx).is_none() {
            let feature = model.describe_feature(feature_idx);
            let problem = "is categorical here, but was numeric in training";
            return Err(Error::data(format!("{feature} {problem}")));
        }
        let Some(known) = model.levels(feature_idx) else {
            return Ok(data.levels(column).map(|own| Self::Codes(own.names.len())));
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
            None if holds_levels() => Self::Numbers(Arc::clone(known.by_number())),
            _ => Self::Codes(known.names.len()),
        }))
    }

    #[inline]
    pub(super) fn apply(&self, value: f32) -> f32 {
        let code = match self {
            Self::Codes(n_levels) => position(value).filter(|own| own < n_levels).map(|_| value),
            Self::Table(codes) => position(value).and_then(|own| codes.get(own)).copied(),
            Self::Numbers(codes) => codes.code(value).map(|code| code as f32),
        };
        code.unwrap_or(f32::NAN)
    }

    /// Whether each of the data's codes is the model's too.
    pub(super) fn keeps_codes(&self) -> bool {
        match self {
            Self::Codes(_) => true,
            Self::Table(codes) => (0..).zip(codes).all(|(own, &new)| own as f32 == new),
            Self::Numbers(_) => false,
        }
    }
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
