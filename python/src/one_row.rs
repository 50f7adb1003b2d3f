//! One row of a frame whose cells need no reading. Planning a read takes longer than scoring it.

use hedgerow::formats::Value;
use hedgerow::{Categories, Schema};
use numpy::{PyArray1, PyArrayMethods};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyList, PyString, PyTuple};

use crate::buffers::Buffer;

/// The model's features for `Rows` that are one row of just its columns, in its order, each with a
/// number or one of its levels. For any others it gives nothing, and leaves them to the reader.
pub(crate) fn features(model: &Schema, rows: &Bound<'_, PyAny>) -> Option<Vec<f32>> {
    let (py, field) = (rows.py(), |name| rows.getattr(name).ok());
    let frame = field(intern!(py, "values"))?.cast_into::<PyTuple>().ok()?;
    let (1, columns) = frame.extract::<(usize, Bound<'_, PyList>)>().ok()? else { return None };
    let names = field(intern!(py, "feature_names"))?.cast_into::<PyList>().ok()?;
    let needed = model.feature_names()?;
    let is_named = |(name, needed): (Bound<'_, PyAny>, &String)| {
        name.cast::<PyString>().is_ok_and(|name| name == needed.as_str())
    };
    let is_plain = (names.len(), columns.len()) == (needed.len(), needed.len())
        && names.iter().zip(needed).all(is_named)
        && field(intern!(py, "missing"))?.is_none()
        && field(intern!(py, "base_margin"))?.is_none()
        && model.missing().is_empty()
        && model.readings().is_empty()
        && model.origins().is_empty()
        && model.offset_columns().is_empty();
    let feature = |(feature_idx, column): (usize, Bound<'_, PyAny>)| {
        let value = if let Ok(array) = column.cast::<PyArray1<f32>>() {
            Value::Float(array.get_owned(0)?)
        } else if let Ok(array) = column.cast::<PyArray1<f64>>() {
            Value::Double(array.get_owned(0)?)
        } else {
            return as_feature(
                model,
                feature_idx,
                &Buffer::of(&column).ok()?.into_column()?.get(0),
            );
        };
        as_feature(model, feature_idx, &value)
    };
    is_plain.then(|| columns.iter().enumerate().map(feature).collect())?
}

fn as_feature(model: &Schema, feature_idx: usize, value: &Value<'_>) -> Option<f32> {
    let code = |level: &str| Some(model.find_exact_level(feature_idx, level)? as f32);
    match (model.categories(feature_idx), value) {
        (_, Value::Null) => Some(f32::NAN),
        (None, &Value::Float(number)) => Some(number),
        (None, &Value::Double(number)) => Some(number as f32),
        (None, &Value::Integer(number)) => Some(number as f64 as f32),
        (None, &Value::Boolean(truth)) => Some(truth.into()),
        (Some(Categories::Named(_)), Value::String(level)) => code(str::from_utf8(level).ok()?),
        (Some(Categories::Named(_)), Value::Integer(level)) => code(&level.to_string()),
        _ => None,
    }
}
