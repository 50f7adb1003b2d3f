//! The constraints that a model was trained under, which hold when it is trained further.

use serde::{Deserialize, Serialize};

use crate::Params;
use crate::data::Schema;
use crate::params::ParamValue;

const MONOTONE: &str = "monotone_constraints";
const INTERACTION: &str = "interaction_constraints";

/// Limits on the shape of a model, by the positions of its features.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Constraints {
    /// For each feature up to the last that has a direction: 1, -1 or 0.
    pub monotone: Vec<i32>,
    /// The groups of features that may meet on one path. With none, any may.
    pub interaction: Vec<Vec<u32>>,
}

impl Constraints {
    /// Whether there are no constraints.
    pub fn is_empty(&self) -> bool {
        self.monotone.is_empty() && self.interaction.is_empty()
    }

    /// These constraints as training parameters.
    pub fn to_params(&self) -> Params {
        let monotone = (!self.monotone.is_empty()).then(|| format!("{:?}", self.monotone));
        let interaction = (!self.interaction.is_empty()).then(|| format!("{:?}", self.interaction));
        let pairs = [(MONOTONE, monotone), (INTERACTION, interaction)];
        pairs.into_iter().filter_map(|(name, text)| Some((name, text?))).collect()
    }

    /// Replaces each kind of constraint that `params` set.
    pub fn update(&mut self, params: &Params) {
        if let Some(mut signs) = parsed::<Vec<i32>>(params, MONOTONE) {
            signs.truncate(signs.iter().rposition(|&sign| sign != 0).map_or(0, |last| last + 1));
            self.monotone = signs;
        }
        if let Some(groups) = parsed(params, INTERACTION) {
            self.interaction = groups;
        }
    }

    /// Converts the constraints in `params` from a table's column positions to feature indices. The
    /// two differ by the columns that were [left out](Schema::left_out).
    pub fn renumber(mut params: Params, schema: &Schema) -> Params {
        if schema.left_out().is_empty() {
            return params;
        }
        if let Some(signs) = parsed::<Vec<i32>>(&params, MONOTONE) {
            params.push(MONOTONE, format!("{:?}", schema.without_left_out(signs)));
        }
        if let Some(groups) = parsed::<Vec<Vec<usize>>>(&params, INTERACTION) {
            let features = |group: Vec<usize>| -> Vec<usize> {
                group.into_iter().filter_map(|position| schema.feature_at(position)).collect()
            };
            params.push(
                INTERACTION,
                format!("{:?}", Vec::from_iter(groups.into_iter().map(features))),
            );
        }
        params
    }
}

/// Parses one parameter. A bad value gives `None`, and the plugin that reads it reports the error.
fn parsed<T: ParamValue>(params: &Params, name: &str) -> Option<T> {
    T::parse(params.get(name)?.trim())
}
