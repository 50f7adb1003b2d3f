//! Stores the parts of a model for which XGBoost has no field, as JSON in the attribute
//! `hedgerow_schema`.

use std::collections::{BTreeMap, BTreeSet};

use hedgerow_core::data::{Categories, LevelType, Reading, SurvivalColumns};
use hedgerow_core::{Constraints, Error, Model, Result, foreign};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};

use crate::models::schema_json::{as_text, describe};
use crate::models::syntax::{Value, json};

const ATTRIBUTE: &str = "hedgerow_schema";

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Metadata {
    /// The version of hedgerow's model format. Version 1 did not write this field.
    #[serde(default = "first_format")]
    format: u32,
    feature_names: Option<Vec<String>>,
    /// Pairs of a feature's index and its category names.
    categories: Vec<(usize, Vec<String>)>,
    label_name: Option<String>,
    classes: Option<Vec<String>>,
    /// The value of a sparse row's absent entries, if they are not missing.
    absent: Option<u32>,
    #[serde(deserialize_with = "from_text")]
    survival_columns: Option<SurvivalColumns>,
    #[serde(deserialize_with = "from_text")]
    readings: BTreeMap<String, Reading>,
    #[serde(deserialize_with = "from_text")]
    level_types: BTreeMap<usize, LevelType>,
    #[serde(deserialize_with = "from_text")]
    ordered: BTreeSet<usize>,
    #[serde(deserialize_with = "from_text")]
    class_type: LevelType,
    positive_class: Option<String>,
    missing: Vec<String>,
    offset_columns: Vec<String>,
    #[serde(deserialize_with = "from_text")]
    left_out: BTreeMap<usize, String>,
    zero_is_absent: u32,
    /// Written only if it differs from what `foreign::looks_one_based` infers from the trees.
    one_based: Option<u32>,
    #[serde(deserialize_with = "from_text")]
    constraints: Constraints,
}

fn first_format() -> u32 {
    1
}

fn from_text<'de, D: Deserializer<'de>, T: DeserializeOwned>(from: D) -> Result<T, D::Error> {
    serde_json::from_str(&String::deserialize(from)?).map_err(serde::de::Error::custom)
}

impl Metadata {
    /// Removes the metadata from a model's attributes, and parses it.
    pub(super) fn take_from(attributes: &mut BTreeMap<String, String>) -> Result<Self> {
        let Some(text) = attributes.remove(ATTRIBUTE) else { return Ok(Self::default()) };
        json::parse(text.as_bytes())
            .map_err(|cause| Error::model(format!("its attribute {ATTRIBUTE} is damaged: {cause}")))
    }

    /// Applies the metadata to a model that was built from XGBoost's own fields. Those fields take
    /// precedence, since they may have been edited in XGBoost.
    pub(super) fn restore(mut self, model: &mut Model) -> Result<()> {
        let base = model.schema();
        let mut categorical: BTreeMap<_, _> = base
            .categorical_features()
            .map(|(idx, categories)| (idx, categories.clone()))
            .collect();
        let typed = categorical.keys().map(|&idx| (idx, base.level_type(idx)));
        self.level_types.extend(typed.filter(|&(_, level_type)| level_type != LevelType::Text));
        for (feature_idx, names) in self.categories {
            if !matches!(categorical.get(&feature_idx), Some(Categories::Named(_))) {
                categorical.insert(feature_idx, Categories::Named(names));
            }
        }
        let schema = (base.clone())
            .with_feature_names(base.feature_names().map(<[_]>::to_vec).or(self.feature_names))
            .with_categorical(categorical)
            .with_level_types(self.level_types)
            .with_ordered(self.ordered)
            .with_label(self.label_name, self.classes)
            .with_class_type(self.class_type)
            .with_positive_class(self.positive_class)
            .with_survival_columns(self.survival_columns)
            .with_readings(self.readings)
            .with_missing(self.missing)
            .with_offset_columns(self.offset_columns)
            .with_left_out(self.left_out)
            .with_format_1(self.format == 1)
            .with_absent_as_zero(self.absent == Some(0))
            .with_zero_as_absent(self.zero_is_absent == 1);
        model.set_schema(schema)?;
        let is_one_based =
            self.one_based.map_or_else(|| foreign::looks_one_based(model), |flag| flag == 1);
        model.set_schema(model.schema().clone().with_one_based(is_one_based))?;
        model.set_constraints(self.constraints)
    }
}

/// The model's attributes, plus its metadata. `held` lists the keys to omit because XGBoost's own
/// fields hold them.
pub(super) fn attributes<'a>(model: &'a Model, held: &[&str]) -> BTreeMap<&'a str, String> {
    let mut metadata = describe(model.schema());
    metadata.retain(|(key, _)| !held.contains(key));
    let (is_one_based, constraints) = (model.schema().is_one_based(), model.constraints());
    if is_one_based != foreign::looks_one_based(model) {
        metadata.push(("one_based", Value::count(is_one_based.into())));
    }
    let constraints = Some(constraints).filter(|all| !all.is_empty()).and_then(as_text);
    metadata.extend(constraints.map(|text| ("constraints", text)));
    let others = model.attributes().iter().filter(|&(name, _)| name != ATTRIBUTE);
    let mut attributes: BTreeMap<_, _> =
        others.map(|(name, text)| (&**name, text.clone())).collect();
    let is_format_1 = model.schema().is_format_1();
    if is_format_1 || !metadata.is_empty() {
        metadata.push(("format", Value::count(if is_format_1 { 1 } else { 2 })));
        let text = String::from_utf8_lossy(&Value::object(metadata).into_json()).into_owned();
        attributes.insert(ATTRIBUTE, text);
    }
    attributes
}
