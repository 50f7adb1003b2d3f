//! Reads the document that XGBoost saves as JSON or UBJSON, in every layout since 1.0.
//!
//! The fields have XGBoost's names, and the numbers in a `*_param` object are strings.

use std::collections::BTreeMap;

use hedgerow_core::data::Categories;
use hedgerow_core::params::ParamValue;
use hedgerow_core::tree::Tree;
use hedgerow_core::{Error, Result};
use hedgerow_support::quoted;
use serde::Deserialize;

use super::categories::Encoder;
use super::learner::{Booster, Ensemble, Learner, unknown_booster};
use super::nodes::Nodes;
use super::objective::Objective;
use super::version::{LATEST, Version};
use crate::models::common::parse_number;

#[derive(Deserialize)]
pub(super) struct Document {
    learner: Option<SavedLearner>,
    version: Option<Version>,
    /// A snapshot nests the document here, beside training settings that are ignored.
    #[serde(rename = "Model")]
    snapshot_of: Option<Box<Document>>,
}

#[derive(Deserialize)]
struct SavedLearner {
    #[serde(default)]
    attributes: BTreeMap<String, String>,
    #[serde(default)]
    feature_names: Vec<String>,
    #[serde(default)]
    feature_types: Vec<String>,
    gradient_booster: GradientBooster,
    learner_model_param: LearnerModelParam,
    objective: Objective,
}

#[derive(Deserialize)]
struct LearnerModelParam {
    base_score: String,
    num_feature: String,
    num_class: Option<String>,
    num_target: Option<String>,
}

#[derive(Deserialize)]
struct GradientBooster {
    name: String,
    model: Option<BoosterModel>,
    /// Up to 3.2, dart wraps a whole gbtree.
    gbtree: Option<Box<GradientBooster>>,
    /// Dart's weights, up to 3.3.
    weight_drop: Option<Vec<f32>>,
}

/// The union of the fields of all boosters.
#[derive(Default, Deserialize)]
#[serde(default)]
struct BoosterModel {
    gbtree_model_param: BTreeMap<String, String>,
    trees: Vec<ReadTree>,
    tree_info: Vec<u32>,
    iteration_indptr: Vec<usize>,
    cats: Encoder,
    /// Dart's weights, from 3.4.
    weight_drop: Option<Vec<f32>>,
    weights: Vec<f32>,
    boosted_rounds: u32,
}

/// A tree that is converted as soon as it is parsed, so that only one tree's arrays are held at a
/// time.
#[derive(Deserialize)]
#[serde(try_from = "Nodes")]
struct ReadTree(Tree);

impl TryFrom<Nodes> for ReadTree {
    type Error = Error;

    fn try_from(nodes: Nodes) -> Result<Self> {
        nodes.to_tree().map(Self)
    }
}

impl Document {
    pub(super) fn into_learner(self) -> Result<Learner> {
        if let Some(document) = self.snapshot_of {
            return document.into_learner();
        }
        let saved = self.learner.ok_or_else(|| Error::model("it has no key \"learner\""))?;
        let LearnerModelParam { base_score, num_feature, num_class, num_target } =
            saved.learner_model_param;
        let count =
            |name, text: Option<String>| text.map_or(Ok(1), |text| parse_number(name, &text));
        let no_scores = || format!("base_score is {}; expected numbers", quoted(&base_score));
        let (booster, encoder) = saved.gradient_booster.into_booster()?;
        let types = saved.feature_types.iter().enumerate();
        let coded = types.filter(|(_, kind)| *kind == "c").map(|(idx, _)| (idx, Categories::Codes));
        let version = self.version.filter(|version| version[0] > 0).unwrap_or(LATEST);
        Ok(Learner {
            version,
            objective: saved.objective,
            base_score: Vec::parse(&base_score).ok_or_else(|| Error::model(no_scores()))?,
            n_features: parse_number("num_feature", &num_feature)?,
            n_outputs: count("num_class", num_class)?.max(count("num_target", num_target)?).max(1),
            feature_names: saved.feature_names,
            categorical: coded.chain(encoder.named_features(version)?).collect(),
            level_types: encoder.level_types(),
            attributes: saved.attributes,
            booster,
        })
    }
}

impl GradientBooster {
    fn into_booster(self) -> Result<(Booster, Encoder)> {
        let model =
            self.model.or(self.gbtree.and_then(|gbtree| gbtree.model)).ok_or_else(|| {
                Error::model("it holds settings but no model; use save_model, not save_config")
            })?;
        let booster = match self.name.as_str() {
            "gblinear" => {
                Booster::Linear { weights: model.weights, n_rounds: model.boosted_rounds }
            }
            "gbtree" | "dart" => {
                let param = |name| {
                    let text = model.gbtree_model_param.get(name);
                    text.map_or(Ok(0), |text| parse_number::<usize>(name, text))
                };
                let (n_stated, n_trees) = (param("num_trees")?, model.trees.len());
                if n_stated != n_trees {
                    let problem = format!("num_trees is {n_stated}, but it has {n_trees} trees");
                    return Err(Error::model(problem));
                }
                Booster::Trees(Ensemble {
                    forest_size: param("num_parallel_tree")?,
                    trees: model.trees.into_iter().map(|ReadTree(tree)| tree).collect(),
                    outputs: model.tree_info,
                    round_bounds: model.iteration_indptr,
                    weights: self.weight_drop.or(model.weight_drop),
                })
            }
            name => return Err(unknown_booster(name)),
        };
        Ok((booster, model.cats))
    }
}
