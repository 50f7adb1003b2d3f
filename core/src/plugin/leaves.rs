//! Simple tree traversal, for any booster or updater that has no faster way.

use std::ops::Range;

use hedgerow_support::memory;
use ndarray::Array2;
use rayon::prelude::*;

use super::structure::Structure;
use crate::data::AlignedFeatures;
use crate::tree::Tree;
use crate::{Error, Result};

const BLOCK_ROWS: usize = 64;

/// The features that some of `trees` split on, ascending: what to
/// [`select`](AlignedFeatures::select) in order to walk them.
pub fn split_features<'a>(trees: impl IntoIterator<Item = &'a Tree>) -> Vec<u32> {
    let branches = |tree: &'a Tree| (0..tree.n_nodes()).filter_map(|node| tree.branch(node));
    let mut features: Vec<u32> =
        trees.into_iter().flat_map(branches).map(|branch| branch.split.feature_idx).collect();
    features.sort_unstable();
    features.dedup();
    features
}

pub(super) fn by_plain_walk(
    structure: &Structure<'_>,
    features: &AlignedFeatures<'_>,
    rounds: Range<usize>,
) -> Result<Array2<f32>> {
    let Structure::Trees(placed) = structure else {
        return Err(Error::model("this booster is not made of trees, so it has no leaves"));
    };
    let chosen = placed.iter().filter(|placed| rounds.contains(&placed.round));
    let trees: Vec<&Tree> = chosen.map(|placed| placed.tree).collect();
    let used = split_features(trees.iter().copied());
    let (selection, n_trees) = (features.select(&used), trees.len());
    let mut leaves = memory::try_zeroed(features.n_rows().saturating_mul(n_trees))?;
    leaves.par_chunks_mut(BLOCK_ROWS * n_trees.max(1)).enumerate().for_each_init(
        || selection.reader(),
        |reader, (block_idx, leaves)| {
            let first_row = block_idx * BLOCK_ROWS;
            let values = reader.read(first_row..first_row + leaves.len() / n_trees);
            for (offset, leaves) in leaves.chunks_exact_mut(n_trees).enumerate() {
                let row = &values[offset * used.len()..];
                let value_of = |idx| row[used.partition_point(|&other| other < idx)];
                for (leaf, tree) in leaves.iter_mut().zip(&trees) {
                    *leaf = tree.leaf(value_of) as f32;
                }
            }
        },
    );
    Array2::from_shape_vec((features.n_rows(), n_trees), leaves).map_err(Error::other)
}
