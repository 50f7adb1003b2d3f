//! Serialises a schema as JSON, for model formats that have no fields for parts of it.

use std::collections::BTreeMap;

use hedgerow_core::data::{Categories, LevelType, Schema};

use super::syntax::Value;

pub(super) const FEATURE_NAMES: &str = "feature_names";
/// The key for pairs of a feature's index and its category names.
pub(super) const CATEGORIES: &str = "categories";

/// The non-empty parts of a schema, each with its key.
pub(super) fn describe(schema: &Schema) -> Vec<(&'static str, Value<'_>)> {
    let named = schema.categorical_features().filter_map(|(idx, categories)| match categories {
        Categories::Named(names) => Some(Value::list([Value::count(idx), Value::texts(names)])),
        _ => None,
    });
    let named: Vec<_> = named.collect();
    let level_types = schema.categorical_features().map(|(idx, _)| (idx, schema.level_type(idx)));
    let level_types: BTreeMap<_, _> =
        level_types.filter(|(_, level_type)| *level_type != LevelType::Text).collect();
    let class_type = Some(schema.class_type()).filter(|level_type| *level_type != LevelType::Text);
    let parts = [
        (FEATURE_NAMES, schema.feature_names().map(Value::texts)),
        (CATEGORIES, (!named.is_empty()).then(|| Value::list(named))),
        ("label_name", schema.label_name().map(Value::text)),
        ("classes", schema.classes().map(Value::texts)),
        ("survival_columns", schema.survival_columns().and_then(as_text)),
        ("readings", Some(schema.readings()).filter(|all| !all.is_empty()).and_then(as_text)),
        ("level_types", Some(&level_types).filter(|all| !all.is_empty()).and_then(as_text)),
        ("ordered", Some(schema.ordered()).filter(|all| !all.is_empty()).and_then(as_text)),
        ("class_type", class_type.as_ref().and_then(as_text)),
        ("positive_class", schema.named_positive_class().map(Value::text)),
        ("missing", unless_empty(schema.missing())),
        ("offset_columns", unless_empty(schema.offset_columns())),
        ("left_out", Some(schema.left_out()).filter(|all| !all.is_empty()).and_then(as_text)),
        ("zero_is_absent", schema.zero_is_absent().then(|| Value::count(1))),
        ("absent", schema.absent_is_zero().then(|| Value::count(0))),
    ];
    parts.into_iter().filter_map(|(key, part)| Some((key, part?))).collect()
}

fn unless_empty(texts: &[String]) -> Option<Value<'_>> {
    (!texts.is_empty()).then(|| Value::texts(texts))
}

/// Serialises a part that only hedgerow reads, as JSON within a string.
pub(super) fn as_text<'a>(part: &impl serde::Serialize) -> Option<Value<'a>> {
    serde_json::to_string(part).ok().map(Value::text)
}
