//! Boosted trees: the saved model. Its trainer and its predictor each have a file of their own.

mod predictor;
mod trainer;

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use hedgerow_core::data::AlignedFeatures;
use hedgerow_core::params::ParamReader;
use hedgerow_core::plugin::{Booster, BoosterTrainer, Shape};
use hedgerow_core::tree::Tree;
use hedgerow_core::{Error, Result, register_booster};
use ndarray::ArrayViewMut2;
use serde::{Deserialize, Serialize};

use predictor::Predictor;
use trainer::{GbTreeParams, GbTreeTrainer};

register_booster!("gbtree", GbTree, GbTreeParams);

/// A sum of trees, stored by round and then by output.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct GbTree {
    trees: Vec<Tree>,
    /// The output that each tree adds to; the first of them, if its leaves are vectors.
    outputs: Vec<usize>,
    /// How many trees there were after each round.
    round_ends: Vec<usize>,
    /// The predictor of all the trees, compiled on first use.
    #[serde(skip)]
    predictor: OnceLock<Arc<Predictor>>,
}

impl GbTree {
    fn push_round(&mut self, trees: impl IntoIterator<Item = (Tree, usize)>) {
        for (tree, output_idx) in trees {
            self.trees.push(tree);
            self.outputs.push(output_idx);
        }
        self.round_ends.push(self.trees.len());
        self.predictor.take();
    }

    /// The trees of some rounds, each with its output.
    fn trees_of(&self, rounds: Range<usize>) -> impl Iterator<Item = (&Tree, usize)> + Clone {
        let start = |round: usize| round.checked_sub(1).map_or(0, |last| self.round_ends[last]);
        (start(rounds.start)..start(rounds.end)).map(|idx| (&self.trees[idx], self.outputs[idx]))
    }
}

impl Booster for GbTree {
    fn n_rounds(&self) -> usize {
        self.round_ends.len()
    }

    fn add_margins(
        &self,
        features: &AlignedFeatures<'_>,
        rounds: Range<usize>,
        margins: ArrayViewMut2<'_, f32>,
    ) -> Result<()> {
        let compile = || Arc::new(Predictor::new(self.trees_of(rounds.clone())));
        if rounds.len() == self.n_rounds() {
            self.predictor.get_or_init(compile).add_margins(features, margins);
        } else {
            compile().add_margins(features, margins);
        }
        Ok(())
    }

    fn keep_rounds(&mut self, rounds: &[usize]) -> Result<()> {
        let mut kept = Self::default();
        for &round in rounds {
            kept.push_round(self.trees_of(round..round + 1).map(|(tree, idx)| (tree.clone(), idx)));
        }
        *self = kept;
        Ok(())
    }

    fn check(&self, shape: Shape) -> Result<()> {
        let n_trees = self.trees.len();
        let rounds_cover_trees =
            self.round_ends.is_sorted() && self.round_ends.last().copied().unwrap_or(0) == n_trees;
        if !rounds_cover_trees || self.outputs.len() != n_trees {
            return Err(Error::model("the trees do not match their rounds and outputs"));
        }
        for (tree, &output_idx) in self.trees.iter().zip(&self.outputs) {
            if output_idx.saturating_add(tree.width()) > shape.n_outputs {
                return Err(Error::model("a tree is for an output that the model lacks"));
            }
            tree.check(shape.n_features)?;
        }
        Ok(())
    }

    fn trees(&self) -> &[Tree] {
        &self.trees
    }

    fn trainer(&self, params: &ParamReader, shape: Shape) -> Result<Box<dyn BoosterTrainer>> {
        Ok(Box::new(GbTreeTrainer::new(self.clone(), params, shape)?))
    }
}
