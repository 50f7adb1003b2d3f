//! The `gbtree` booster: boosted trees. The saved trees are in [`crate::ensemble`].

mod forester;
mod trainer;

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use hedgerow_core::data::AlignedFeatures;
use hedgerow_core::params::ParamReader;
use hedgerow_core::plugin::{
    Booster, BoosterTrainer, Capabilities, ExplainJob, PlacedTree, Row, RowScorer, SavedBooster,
    Shape, Structure,
};
use hedgerow_core::tree::Tree;
use hedgerow_core::{Error, Result, register_booster};
use hedgerow_support::memory;
use ndarray::{Array2, ArrayViewMut2, ArrayViewMut3};
use serde::{Deserialize, Serialize};

use crate::predictor::Predictor;
use forester::GrownTree;
pub(crate) use forester::{ForestParams, Forester};
use trainer::GbTreeParams;

register_booster!("gbtree", GbTree, GbTreeParams);

/// A sum of trees, stored by round, then by output, then by place in the forest.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct GbTree {
    trees: Vec<Tree>,
    /// The output that each tree adds to; the first of them, if its leaves are vectors.
    outputs: Vec<usize>,
    /// How many trees there were after each round.
    round_ends: Vec<usize>,
    /// The predictor of all the trees, compiled on first use.
    #[serde(skip)]
    predictor: OnceLock<Arc<Predictor>>,
    /// The predictor of leaf numbers, compiled on first use.
    #[serde(skip)]
    leaf_finder: OnceLock<Arc<Predictor>>,
}

impl GbTree {
    pub(crate) fn push_round(&mut self, trees: Vec<GrownTree>) {
        for (tree, output_idx) in trees {
            self.trees.push(tree);
            self.outputs.push(output_idx);
        }
        self.round_ends.push(self.trees.len());
        self.predictor.take();
        self.leaf_finder.take();
    }

    /// A tree, and the first output that it adds to.
    pub(crate) fn tree(&self, tree_idx: usize) -> (&Tree, usize) {
        (&self.trees[tree_idx], self.outputs[tree_idx])
    }

    /// The positions of some rounds' trees.
    pub(crate) fn span(&self, rounds: Range<usize>) -> Range<usize> {
        let start = |round: usize| round.checked_sub(1).map_or(0, |last| self.round_ends[last]);
        start(rounds.start)..start(rounds.end)
    }

    /// The trees of some rounds, each with its output.
    pub(crate) fn trees_of(
        &self,
        rounds: Range<usize>,
    ) -> impl Iterator<Item = (&Tree, usize)> + Clone {
        self.span(rounds).map(|tree_idx| self.tree(tree_idx))
    }

    /// Every tree with its round and output, and with the weight `weight_of(tree_idx)`.
    pub(crate) fn placed_trees(&self, weight_of: impl Fn(usize) -> f32) -> Vec<PlacedTree<'_>> {
        let of_round = |round| self.span(round..round + 1).map(move |tree_idx| (round, tree_idx));
        let place = |(round, idx): (usize, usize)| {
            PlacedTree::new(&self.trees[idx], round, self.outputs[idx], weight_of(idx))
        };
        (0..self.n_rounds()).flat_map(of_round).map(place).collect()
    }

    fn predictor(&self) -> &Predictor {
        self.predictor.get_or_init(|| Arc::new(Predictor::new(self.trees_of(0..self.n_rounds()))))
    }

    fn last_round(&self) -> Range<usize> {
        self.n_rounds().saturating_sub(1)..self.n_rounds()
    }

    fn copy_round(&self, round: usize) -> Vec<GrownTree> {
        self.trees_of(round..round + 1).map(|(tree, output)| (tree.clone(), output)).collect()
    }

    /// How many trees the last round has for each output, or 1 if there is none.
    fn last_forest_size(&self) -> usize {
        self.trees_of(self.last_round()).filter(|&(_, output_idx)| output_idx == 0).count().max(1)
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
        self.predictor().add_margins(features, self.span(rounds), 0, margins)
    }

    fn row_scorer(&self) -> Option<&dyn RowScorer> {
        self.predictor().prepare_for_rows();
        Some(self)
    }

    fn leaves(&self, features: &AlignedFeatures<'_>, rounds: Range<usize>) -> Result<Array2<f32>> {
        let (trees, n_rows) = (self.span(rounds), features.n_rows());
        let zeros = memory::try_zeroed(n_rows.saturating_mul(trees.len()))?;
        let mut leaves =
            Array2::from_shape_vec((n_rows, trees.len()), zeros).map_err(Error::other)?;
        let finder = self.leaf_finder.get_or_init(|| Arc::new(Predictor::of_leaves(&self.trees)));
        finder.add_margins(features, trees.clone(), trees.start, leaves.view_mut())?;
        Ok(leaves)
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities::ALL
    }

    fn keep_rounds(&mut self, rounds: &[usize]) -> Result<()> {
        let mut kept = Self::default();
        for &round in rounds {
            kept.push_round(self.copy_round(round));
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

    fn continues_as(&self, name: &str) -> bool {
        name == "dart"
    }

    fn structure(&self) -> Structure<'_> {
        Structure::Trees(self.placed_trees(|_| 1.0))
    }

    fn explain(&self, job: &ExplainJob<'_>, values: ArrayViewMut3<'_, f32>) -> Result<()> {
        crate::explain::explain(&self.structure(), job, values)
    }

    fn average(&self, members: &[Structure<'_>]) -> Result<Box<dyn SavedBooster>> {
        crate::average::average(members, self.n_rounds())
    }

    fn trainer(&self, params: &ParamReader, shape: Shape) -> Result<Box<dyn BoosterTrainer>> {
        trainer::choose(self.clone(), params, shape)
    }
}

impl RowScorer for GbTree {
    fn add_row_margins(
        &self,
        row: Row<'_>,
        rounds: Range<usize>,
        margins: &mut [f32],
    ) -> Result<()> {
        self.predictor().add_row_margins(row, self.span(rounds), margins);
        Ok(())
    }
}
