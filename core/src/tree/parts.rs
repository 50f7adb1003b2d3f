//! A tree from arrays that came from a file, with its nodes numbered as they were there.

use super::{Branch, Tree};
use crate::{Error, Result};

/// What a [`Tree`] is made of, with an item for each node. `Tree::try_from` checks that it is one.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TreeParts {
    /// How many items of `weights` and of `values` each node has.
    pub width: usize,
    /// Nothing for a leaf.
    pub branches: Vec<Option<Branch>>,
    /// As [`Tree::cover`].
    pub covers: Vec<f32>,
    /// As [`Tree::weight`].
    pub weights: Vec<f32>,
    /// As [`Tree::value`].
    pub values: Vec<f32>,
}

impl TreeParts {
    /// `n_nodes` leaves of `width` zeros, to be filled in.
    pub fn zeros(n_nodes: usize, width: usize) -> Self {
        Self {
            width,
            branches: vec![None; n_nodes],
            covers: vec![0.0; n_nodes],
            weights: vec![0.0; n_nodes * width],
            values: vec![0.0; n_nodes * width],
        }
    }
}

impl TryFrom<TreeParts> for Tree {
    type Error = Error;

    fn try_from(parts: TreeParts) -> Result<Self> {
        let TreeParts { width, branches, covers, weights, values } = parts;
        let n_nodes = branches.len();
        let n_values = n_nodes.checked_mul(width).filter(|&n_values| n_values > 0);
        if covers.len() != n_nodes || [weights.len(), values.len()].map(Some) != [n_values; 2] {
            return Err(mismatch());
        }
        // One parent at most for each node and none for the root: then no walk can loop.
        let mut is_taken = vec![false; n_nodes];
        is_taken[Self::ROOT] = true;
        for child in branches.iter().flatten().flat_map(|branch| branch.children) {
            let problem = match is_taken.get_mut(child).map(|seen| std::mem::replace(seen, true)) {
                Some(false) => continue,
                Some(true) => format!("a tree has a cycle or a shared child at node {child}"),
                None => format!("a tree of {n_nodes} nodes has the child {child}"),
            };
            return Err(Error::model(problem));
        }
        Ok(Self { width, branches, covers, weights, values })
    }
}

pub(super) fn mismatch() -> Error {
    Error::model("a tree's arrays do not agree in length")
}
