//! The parts of a schema for which XGBoost has no field, kept as JSON in one of its attributes.

use std::collections::BTreeMap;

use hedgerow_core::data::{Categories, Reading, Schema, SurvivalColumns};
use hedgerow_core::{Error, Model, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};

use crate::models::description::describe;
use crate::models::syntax::{Value, json};

const ATTRIBUTE: &str = "hedgerow_schema";

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Notes {
    feature_names: Option<Vec<String>>,
    /// Pairs of a feature's position and its categories.
    categories: Vec<(usize, Vec<String>)>,
    label_name: Option<String>,
    classes: Option<Vec<String>>,
    /// What a sparse row's absent values are, if not missing.
    absent: Option<u32>,
    #[serde(deserialize_with = "from_text")]
    survival_columns: Option<SurvivalColumns>,
    #[serde(deserialize_with = "from_text")]
    readings: BTreeMap<String, Reading>,
}

fn from_text<'de, D: Deserializer<'de>, T: DeserializeOwned>(from: D) -> Result<T, D::Error> {
    serde_json::from_str(&String::deserialize(from)?).map_err(serde::de::Error::custom)
}

impl Notes {
    /// Removes the notes from a model's attributes.
    pub(super) fn take_from(attributes: &mut BTreeMap<String, String>) -> Result<Self> {
        let Some(text) = attributes.remove(ATTRIBUTE) else { return Ok(Self::default()) };
        json::parse(text.as_bytes())
            .map_err(|cause| Error::model(format!("its attribute {ATTRIBUTE} is damaged: {cause}")))
    }

    /// The whole schema. XGBoost's own fields win, since they may have been changed there.
    pub(super) fn complete(
        self,
        n_features: usize,
        feature_names: Vec<String>,
        mut categorical: BTreeMap<usize, Categories>,
    ) -> Schema {
        for (feature_idx, names) in self.categories {
            if !matches!(categorical.get(&feature_idx), Some(Categories::Named(_))) {
                categorical.insert(feature_idx, Categories::Named(names));
            }
        }
        let names = if feature_names.is_empty() { self.feature_names } else { Some(feature_names) };
        Schema::numeric(n_features)
            .with_feature_names(names)
            .with_categorical(categorical)
            .with_label(self.label_name, self.classes)
            .with_survival_columns(self.survival_columns)
            .with_readings(self.readings)
            .with_absent_as_zero(self.absent == Some(0))
    }
}

/// The model's attributes, with notes of all its schema but the parts `held` in XGBoost's own fields.
pub(super) fn attributes<'a>(model: &'a Model, held: &[&str]) -> BTreeMap<&'a str, String> {
    let mut notes = describe(model.schema());
    notes.retain(|(key, _)| !held.contains(key));
    let own = model.attributes().iter().filter(|&(name, _)| name != ATTRIBUTE);
    let mut attributes: BTreeMap<_, _> = own.map(|(name, text)| (&**name, text.clone())).collect();
    if !notes.is_empty() {
        let text = String::from_utf8_lossy(&Value::object(notes).into_json()).into_owned();
        attributes.insert(ATTRIBUTE, text);
    }
    attributes
}
