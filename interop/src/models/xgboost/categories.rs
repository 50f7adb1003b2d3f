//! Reads and writes the category encoder of XGBoost 3.1 and later, which maps each code to its
//! category in the training frame.

use std::collections::BTreeMap;

use hedgerow_core::data::{Categories, LevelType, Schema};
use hedgerow_core::{Error, Result};
use serde::Deserialize;

use super::version::Version;
use crate::models::syntax::{Value, Width};

/// XGBoost's ids for integer types. UBJSON stores unsigned integers as signed ones.
const U16: u32 = 12;
const U32: u32 = 14;
const I64: u32 = 15;
const U64: u32 = 16;
/// The first release that measures category names in bytes. Earlier ones may count characters and
/// then cut bytes, which garbles non-ASCII names but leaves the codes valid.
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
    /// The id of the integer type, or `None` for strings.
    r#type: Option<u32>,
    /// The offset in `values` of each string, and the end of the last.
    offsets: Vec<usize>,
    /// The integer categories, or the bytes of the strings.
    values: Vec<i64>,
}

impl Encoder {
    /// The categories of each feature that has any.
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

    /// The type of each feature whose categories are not text.
    pub(super) fn level_types(&self) -> BTreeMap<usize, LevelType> {
        let integers = self.enc.iter().enumerate().filter(|(_, column)| column.r#type.is_some());
        let named = integers.filter(|(_, column)| !column.values.is_empty());
        named.map(|(feature_idx, _)| (feature_idx, LevelType::Integer)).collect()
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

/// The encoder for a schema. `None` unless every categorical feature has names, as XGBoost
/// requires.
pub(super) fn encoder(schema: &Schema) -> Option<Value<'_>> {
    let mut categorical = schema.categorical_features().peekable();
    categorical.peek()?;
    if !categorical
        .all(|(_, levels)| matches!(levels, Categories::Named(names) if !names.is_empty()))
    {
        return None;
    }
    let features: Vec<_> = (0..schema.n_features()).map(|idx| Levels::of(schema, idx)).collect();
    let segments = running_totals(features.iter().map(Levels::len));
    let sorted = Value::integers(Width::I32, features.iter().flat_map(Levels::codes_by_value));
    Some(Value::object([
        ("enc", Value::list(features.into_iter().map(Levels::into_column))),
        ("feature_segments", Value::Integers(Width::I32, segments)),
        ("sorted_idx", sorted),
    ]))
}

/// One feature's categories, in a type that XGBoost has. XGBoost matches categories only within a
/// type, and has none for floats and booleans, which are written as strings.
enum Levels<'a> {
    Integers(Vec<i64>),
    Texts(&'a [String]),
}

impl<'a> Levels<'a> {
    fn of(schema: &'a Schema, feature_idx: usize) -> Self {
        let Some(Categories::Named(names)) = schema.categories(feature_idx) else {
            return Self::Texts(&[]);
        };
        let integer =
            |name: &String| name.parse().ok().filter(|value: &i64| value.to_string() == *name);
        // Models of format 1 did not record the type of their levels.
        let may_be_integers =
            schema.level_type(feature_idx) == LevelType::Integer || schema.is_format_1();
        let integers = names.iter().map(integer).collect::<Option<_>>();
        integers.filter(|_| may_be_integers).map_or(Self::Texts(names), Self::Integers)
    }

    fn len(&self) -> usize {
        match self {
            Self::Integers(values) => values.len(),
            Self::Texts(names) => names.len(),
        }
    }

    /// The codes, sorted by category for XGBoost's binary search, which compares strings as signed
    /// bytes.
    fn codes_by_value(&self) -> Vec<u32> {
        let mut codes: Vec<u32> = (0..self.len() as u32).collect();
        match self {
            Self::Integers(values) => codes.sort_by_key(|&code| values[code as usize]),
            Self::Texts(names) => codes.sort_by(|&a, &b| {
                signed_bytes(&names[a as usize]).cmp(signed_bytes(&names[b as usize]))
            }),
        }
        codes
    }

    fn into_column(self) -> Value<'a> {
        match self {
            Self::Integers(values) => {
                let values = Value::Integers(Width::I64, values);
                Value::object([("type", Value::Integer(I64.into())), ("values", values)])
            }
            Self::Texts(names) => {
                let offsets = match names {
                    [] => Vec::new(),
                    _ => running_totals(names.iter().map(String::len)),
                };
                let bytes = names.iter().flat_map(|name| signed_bytes(name));
                let values = Value::integers(Width::I8, bytes);
                Value::object([
                    ("offsets", Value::Integers(Width::I32, offsets)),
                    ("values", values),
                ])
            }
        }
    }
}

fn signed_bytes(name: &str) -> impl Iterator<Item = i8> {
    name.bytes().map(u8::cast_signed)
}

/// Zero, and then the total after each of `lengths`.
fn running_totals(lengths: impl Iterator<Item = usize>) -> Vec<i64> {
    hedgerow_support::offsets::starts(lengths).into_iter().map(|total| total as i64).collect()
}
