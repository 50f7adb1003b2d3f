//! The category encoder of XGBoost 3.1 and later: what each code stood for in the training frame.

use hedgerow_core::data::Categories;
use hedgerow_core::{Error, Result};
use serde::Deserialize;

/// XGBoost's numbers for the types of integer that UBJSON holds under a signed marker.
const U16: u32 = 12;
const U32: u32 = 14;
const U64: u32 = 16;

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
    pub(super) fn named_features(&self) -> Result<Vec<(usize, Categories)>> {
        let mut features = Vec::new();
        for (feature_idx, column) in self.enc.iter().enumerate() {
            let problem = || format!("the categories of feature {feature_idx} are not sound text");
            let names = column.names().ok_or_else(|| Error::model(problem()))?;
            if !names.is_empty() {
                features.push((feature_idx, Categories::Named(names)));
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
