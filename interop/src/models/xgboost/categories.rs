//! The category encoder of XGBoost 3.1 and later: what each code stood for in the training frame.

use hedgerow_core::data::{Categories, Schema};
use hedgerow_core::{Error, Result};
use serde::Deserialize;

use super::learner::Version;
use crate::models::syntax::{Value, Width};

/// XGBoost's numbers for some types of integer. UBJSON holds the unsigned ones as if signed.
const U16: u32 = 12;
const U32: u32 = 14;
const I64: u32 = 15;
const U64: u32 = 16;
/// Earlier releases may measure names in letters and then cut them as bytes. That destroys those
/// which are not ASCII, but the codes still hold.
const MEASURES_BYTES: Version = [3, 4, 0];

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Encoder {
    enc: Vec<Column>,
}

/// One feature's categories, in the order of their codes.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Column {
    /// The type of integer, or nothing for text.
    r#type: Option<u32>,
    /// Where in `values` each text starts, and the last ends.
    offsets: Vec<usize>,
    /// Integers, or the bytes of the texts.
    values: Vec<i64>,
}

impl Encoder {
    /// Each feature that has named categories.
    pub(super) fn named_features(&self, version: Version) -> Result<Vec<(usize, Categories)>> {
        let mut features = Vec::new();
        for (feature_idx, column) in self.enc.iter().enumerate() {
            match column.names() {
                Some(names) if names.is_empty() => {}
                Some(names) => features.push((feature_idx, Categories::Named(names))),
                None if version < MEASURES_BYTES => features.push((feature_idx, Categories::Codes)),
                None => {
                    let problem = format!("the categories of feature {feature_idx} are not text");
                    return Err(Error::model(problem));
                }
            }
        }
        Ok(features)
    }
}

impl Column {
    fn names(&self) -> Option<Vec<String>> {
        let Some(integer_type) = self.r#type else {
            let bytes: Vec<u8> = self.values.iter().map(|&byte| byte as u8).collect();
            let text = |ends: &[usize]| String::from_utf8(bytes.get(ends[0]..ends[1])?.into()).ok();
            return self.offsets.windows(2).map(text).collect();
        };
        let name = |&value: &i64| match integer_type {
            U16 => (value as u16).to_string(),
            U32 => (value as u32).to_string(),
            U64 => value.cast_unsigned().to_string(),
            _ => value.to_string(),
        };
        Some(self.values.iter().map(name).collect())
    }
}

/// The encoder for a schema, which XGBoost takes only if every categorical feature has names.
pub(super) fn encoder(schema: &Schema) -> Option<Value<'_>> {
    let names = |feature_idx| match schema.categories(feature_idx) {
        Some(Categories::Named(names)) => names.as_slice(),
        _ => &[],
    };
    let categorical = || schema.categorical_features().map(|(feature_idx, _)| names(feature_idx));
    if categorical().next().is_none() || categorical().any(<[String]>::is_empty) {
        return None;
    }
    let features = || (0..schema.n_features()).map(names);
    let segments = running_totals(features().map(<[String]>::len));
    Some(Value::object([
        ("enc", Value::list(features().map(column))),
        ("feature_segments", Value::Integers(Width::I32, segments)),
        ("sorted_idx", Value::integers(Width::I32, categorical().flat_map(codes_by_value))),
    ]))
}

/// The names as integers, if that is what they all are. XGBoost matches them only to their own type.
fn as_integers(names: &[String]) -> Option<Vec<i64>> {
    let integer =
        |name: &String| name.parse().ok().filter(|value: &i64| value.to_string() == *name);
    names.iter().map(integer).collect::<Option<_>>().filter(|_| !names.is_empty())
}

fn column(names: &[String]) -> Value<'_> {
    if let Some(values) = as_integers(names) {
        let values = Value::Integers(Width::I64, values);
        return Value::object([("type", Value::Integer(I64.into())), ("values", values)]);
    }
    let offsets = match names {
        [] => Vec::new(),
        _ => running_totals(names.iter().map(String::len)),
    };
    let bytes = names.iter().flat_map(|name| name.bytes()).map(u8::cast_signed);
    let values = Value::integers(Width::I8, bytes);
    Value::object([("offsets", Value::Integers(Width::I32, offsets)), ("values", values)])
}

fn codes_by_value(names: &[String]) -> Vec<u32> {
    let mut codes: Vec<u32> = (0..names.len() as u32).collect();
    match as_integers(names) {
        Some(values) => codes.sort_by_key(|&code| values[code as usize]),
        None => codes.sort_by_key(|&code| &names[code as usize]),
    }
    codes
}

/// Zero, and then the total after each of `lengths`.
fn running_totals(lengths: impl Iterator<Item = usize>) -> Vec<i64> {
    hedgerow_core::bins::starts(lengths).into_iter().map(|total| total as i64).collect()
}
