//! What dart saves: the trees, and a weight for each.

use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};

use crate::ensemble::GbTree;
use crate::predictor::Predictor;

/// A weighted sum of trees.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Dart {
    pub(super) gbtree: GbTree,
    /// What each tree's leaves are multiplied by, from 0 to 1.
    pub(super) weights: Vec<f32>,
    /// The predictor of all the trees, compiled on first use.
    #[serde(skip)]
    predictor: OnceLock<Arc<Predictor>>,
}

impl From<GbTree> for Dart {
    fn from(gbtree: GbTree) -> Self {
        let weights = vec![1.0; gbtree.all_trees().len()];
        Self::new(gbtree, weights)
    }
}

impl Dart {
    pub(crate) fn new(gbtree: GbTree, weights: Vec<f32>) -> Self {
        Self { gbtree, weights, predictor: OnceLock::new() }
    }

    pub(super) fn predictor(&self) -> &Predictor {
        self.predictor.get_or_init(|| {
            let trees = self.gbtree.trees_of(0..self.gbtree.count_rounds());
            Arc::new(Predictor::mapped(trees, |tree_idx, value| self.weights[tree_idx] * value))
        })
    }

    pub(super) fn weights_mut(&mut self) -> &mut Vec<f32> {
        self.predictor.take();
        &mut self.weights
    }
}
