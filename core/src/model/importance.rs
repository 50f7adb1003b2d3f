//! Feature importance, by XGBoost's five measures.

use std::collections::BTreeMap;

use super::trained::Model;
use crate::data::Schema;
use crate::params::ParamValue;
use crate::plugin::{PlacedTree, Structure};
use crate::{Error, Result};

/// A measure of a feature's importance, over all the splits on it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ParamValue)]
#[non_exhaustive]
pub enum Importance {
    /// The number of splits; in a linear model, the coefficient.
    #[default]
    Weight,
    /// The mean gain.
    Gain,
    /// The mean cover.
    Cover,
    /// The sum of the gains.
    TotalGain,
    /// The sum of the covers.
    TotalCover,
}

impl Model {
    /// The importance of each feature that some tree splits on, by its position in the schema.
    ///
    /// A tree model has one number per feature, taken over all trees and ignoring dropout weights.
    /// A linear model has only [`Importance::Weight`]: each feature's coefficient for each output.
    /// A model of very many features leaves out those that its training data lacked.
    pub fn importance(&self, measure: Importance) -> Result<BTreeMap<usize, Vec<f64>>> {
        let name = self.booster.name();
        match self.booster.structure() {
            Structure::Trees(trees) => {
                let score = |(idx, usage): (usize, Usage)| (idx, vec![usage.score(measure)]);
                Ok(usages(&trees, self.schema()).into_iter().map(score).collect())
            }
            Structure::Linear(coefficients) if measure == Importance::Weight => {
                let of_feature = |(at, feature_idx): (usize, u32)| {
                    let values = coefficients.outputs().iter().map(|beta| f64::from(beta[at]));
                    (feature_idx as usize, values.collect())
                };
                Ok(coefficients.features().enumerate().map(of_feature).collect())
            }
            Structure::Linear(_) => Err(Error::model(format!(
                "a {name} model has no splits, and so no gain or cover; its importance is weight"
            ))),
            Structure::Opaque => Err(Error::model(format!("a {name} model has no importances"))),
        }
    }
}

/// Totals over the splits on one feature.
#[derive(Default)]
struct Usage {
    n_splits: f64,
    gain: f64,
    cover: f64,
}

impl Usage {
    fn score(&self, measure: Importance) -> f64 {
        match measure {
            Importance::Weight => self.n_splits,
            Importance::Gain => self.gain / self.n_splits,
            Importance::Cover => self.cover / self.n_splits,
            Importance::TotalGain => self.gain,
            Importance::TotalCover => self.cover,
        }
    }
}

fn usages(trees: &[PlacedTree<'_>], schema: &Schema) -> BTreeMap<usize, Usage> {
    let mut usages = BTreeMap::<usize, Usage>::new();
    for PlacedTree { tree, .. } in trees {
        for (node, _) in tree.walk() {
            let Some(branch) = tree.branch(node) else { continue };
            let usage =
                usages.entry(schema.source_of(branch.split.feature_idx as usize)).or_default();
            usage.n_splits += 1.0;
            usage.gain += f64::from(branch.gain);
            usage.cover += f64::from(tree.cover(node));
        }
    }
    usages
}
