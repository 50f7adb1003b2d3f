//! The arrays of a tree as read from a file, with the file's node numbers.

use super::split::Branch;
use crate::Error;

/// The arrays of a [`Tree`](super::Tree), with an item for each node. `Tree::try_from` checks that
/// they form a tree.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TreeParts {
    /// How many items of `weights` and of `values` each node has.
    pub width: usize,
    /// Each node's split and children, or `None` for a leaf.
    pub branches: Vec<Option<Branch>>,
    /// As [`Tree::cover`](super::Tree::cover).
    pub covers: Vec<f32>,
    /// As [`Tree::weight`](super::Tree::weight).
    pub weights: Vec<f32>,
    /// As [`Tree::value`](super::Tree::value).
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

pub(super) fn mismatch() -> Error {
    Error::model("a tree's arrays do not agree in length")
}
