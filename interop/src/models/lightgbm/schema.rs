//! A LightGBM model's feature names, and what its category codes stand for.

use std::collections::BTreeMap;
use std::fmt;

use hedgerow_core::data::{Categories, Schema};
use hedgerow_core::{Error, Result, limits};
use serde::de::{self, Visitor};
use serde::{Deserialize, Deserializer};

use super::{Fields, Tail};
use crate::models::syntax::json;

pub(super) fn read(header: &Fields<'_>, tail: Tail<'_>) -> Result<Schema> {
    let n_features = header.number::<u32>("max_feature_idx")? as usize + 1;
    limits::check("features", n_features, limits::MAX_FEATURES)?;
    let names: Vec<String> = header.list("feature_names", n_features)?;
    let are_made_up = (0..).zip(&names).all(|(idx, name)| *name == format!("Column_{idx}"));

    // A numeric feature lists its range as `[low:high]`, and a categorical one its codes. One that
    // training found no use for says `none`, and only the parameters tell which kind it was.
    let lists_codes = |&(_, info): &(usize, &str)| !info.starts_with('[') && info != "none";
    let used = header.words("feature_infos").enumerate().filter(lists_codes).map(|(idx, _)| idx);
    let declared = tail.param("categorical_feature").unwrap_or_default().split(',');
    let declared = declared.filter_map(|idx| idx.parse().ok()).filter(|&idx| idx < n_features);
    let mut categorical: BTreeMap<_, _> =
        used.chain(declared).map(|feature_idx| (feature_idx, Categories::Codes)).collect();
    if let Some(text) = tail.line("pandas_categorical:") {
        name_categories(&mut categorical, text)?;
    }
    let schema =
        Schema::numeric(n_features).with_categorical(categorical).with_absent_as_zero(true);
    Ok(schema.with_feature_names(Some(names).filter(|_| !are_made_up)))
}

/// `text` has the categories of each `category` column of the training frame, but not its position.
fn name_categories(categorical: &mut BTreeMap<usize, Categories>, text: &str) -> Result<()> {
    let columns: Option<Vec<Vec<Name>>> = json::parse(text.as_bytes())
        .map_err(|cause| Error::model(format!("pandas_categorical is damaged: {cause}")))?;
    let Some(columns) = columns.filter(|columns| !columns.is_empty()) else { return Ok(()) };
    if columns.len() != categorical.len() {
        return Err(Error::model(format!(
            "pandas_categorical names the categories of {} columns, which cannot be matched to \
             its {} categorical features; delete that line, and give those columns as codes",
            columns.len(),
            categorical.len()
        )));
    }
    for (categories, names) in categorical.values_mut().zip(columns) {
        *categories = Categories::Named(names.into_iter().map(|Name(name)| name).collect());
    }
    Ok(())
}

/// A category, spelled as hedgerow's Python package spells the same value in a frame.
struct Name(String);

impl<'de> Deserialize<'de> for Name {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(NameVisitor).map(Self)
    }
}

struct NameVisitor;

impl Visitor<'_> for NameVisitor {
    type Value = String;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a category")
    }

    fn visit_str<E: de::Error>(self, value: &str) -> Result<String, E> {
        Ok(value.to_owned())
    }

    fn visit_bool<E: de::Error>(self, value: bool) -> Result<String, E> {
        Ok(if value { "True" } else { "False" }.to_owned())
    }

    fn visit_i64<E: de::Error>(self, value: i64) -> Result<String, E> {
        Ok(value.to_string())
    }

    fn visit_f64<E: de::Error>(self, value: f64) -> Result<String, E> {
        Ok(value.to_string())
    }
}
