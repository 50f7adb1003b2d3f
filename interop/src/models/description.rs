//! A schema as JSON, for formats that have no field for some of it.

use hedgerow_core::data::{Categories, Schema};

use super::syntax::Value;

pub(super) const FEATURE_NAMES: &str = "feature_names";
/// Pairs of a feature's position and the names of its categories.
pub(super) const CATEGORIES: &str = "categories";

/// Each part that the schema has, under its key.
pub(super) fn describe(schema: &Schema) -> Vec<(&'static str, Value<'_>)> {
    let named = schema.categorical_features().filter_map(|(idx, categories)| match categories {
        Categories::Named(names) => Some(Value::list([Value::count(idx), Value::texts(names)])),
        _ => None,
    });
    let named: Vec<_> = named.collect();
    let parts = [
        (FEATURE_NAMES, schema.feature_names().map(Value::texts)),
        (CATEGORIES, (!named.is_empty()).then(|| Value::list(named))),
        ("label_name", schema.label_name().map(Value::text)),
        ("classes", schema.classes().map(Value::texts)),
        ("survival_columns", schema.survival_columns().and_then(as_text)),
        ("readings", Some(schema.readings()).filter(|all| !all.is_empty()).and_then(as_text)),
        ("absent", schema.absent_is_zero().then(|| Value::count(0))),
    ];
    parts.into_iter().filter_map(|(key, part)| Some((key, part?))).collect()
}

/// A part that only hedgerow's table reader has a use for, as a string of JSON.
fn as_text<'a>(part: &impl serde::Serialize) -> Option<Value<'a>> {
    serde_json::to_string(part).ok().map(Value::text)
}
