//! The list of trees that gbtree saves. dart saves the same list, with a weight for each tree.
//!
//! [`crate::gbtree`] makes this type a booster.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use hedgerow_core::data::AlignedFeatures;
use hedgerow_core::plugin::{PlacedTree, Shape, Structure};
use hedgerow_core::tree::Tree;
use hedgerow_core::{Error, Result};
use hedgerow_support::memory;
use ndarray::Array2;
use serde::{Deserialize, Serialize};

use crate::error::cannot_average;
use crate::predictor::Predictor;

/// A tree, and the first output that it adds to.
pub(crate) type GrownTree = (Tree, usize);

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
    pub(crate) fn from_rounds(rounds: Vec<Vec<GrownTree>>) -> Self {
        let mut model = Self::default();
        rounds.into_iter().for_each(|trees| model.push_round(trees));
        model
    }

    /// The model whose margins are the mean of those of `members`, which have `n_rounds` each.
    ///
    /// Their trees are gathered round by round, like a forest of `num_parallel_tree`, with scaled
    /// leaves. So the mean can be sliced, explained and exported like any other model.
    pub(crate) fn mean_of(members: &[Structure<'_>], n_rounds: usize) -> Result<Self> {
        let (share, mut rounds) = (1.0 / members.len() as f32, vec![Vec::new(); n_rounds]);
        for member in members {
            let Structure::Trees(trees) = member else { return Err(cannot_average()) };
            for placed in trees {
                let mut tree = placed.tree.clone();
                tree.scale(placed.weight * share);
                let round = rounds.get_mut(placed.round).ok_or_else(cannot_average)?;
                round.push((tree, placed.output_idx));
            }
        }
        rounds.iter_mut().for_each(|trees| trees.sort_by_key(|&(_, output_idx)| output_idx));
        Ok(Self::from_rounds(rounds))
    }

    pub(crate) fn count_rounds(&self) -> usize {
        self.round_ends.len()
    }

    pub(crate) fn all_trees(&self) -> &[Tree] {
        &self.trees
    }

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
        (0..self.count_rounds()).flat_map(of_round).map(place).collect()
    }

    pub(crate) fn predictor(&self) -> &Predictor {
        self.predictor
            .get_or_init(|| Arc::new(Predictor::new(self.trees_of(0..self.count_rounds()))))
    }

    pub(crate) fn last_round(&self) -> Range<usize> {
        self.count_rounds().saturating_sub(1)..self.count_rounds()
    }

    pub(crate) fn copy_round(&self, round: usize) -> Vec<GrownTree> {
        self.trees_of(round..round + 1).map(|(tree, output)| (tree.clone(), output)).collect()
    }

    /// How many trees the last round has for each output, or 1 if there is none.
    pub(crate) fn last_forest_size(&self) -> usize {
        self.trees_of(self.last_round()).filter(|&(_, output_idx)| output_idx == 0).count().max(1)
    }

    /// The leaf that each row reaches in each tree of some `rounds`.
    pub(crate) fn find_leaves(
        &self,
        features: &AlignedFeatures<'_>,
        rounds: Range<usize>,
    ) -> Result<Array2<f32>> {
        let (trees, n_rows) = (self.span(rounds), features.n_rows());
        let zeros = memory::try_zeroed(n_rows.saturating_mul(trees.len()))?;
        let mut leaves =
            Array2::from_shape_vec((n_rows, trees.len()), zeros).map_err(Error::other)?;
        let finder = self.leaf_finder.get_or_init(|| Arc::new(Predictor::of_leaves(&self.trees)));
        finder.add_margins(features, trees.clone(), trees.start, leaves.view_mut())?;
        Ok(leaves)
    }

    /// Checks trees that came from a file against the model's `shape`.
    pub(crate) fn validate(&self, shape: Shape) -> Result<()> {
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
}
