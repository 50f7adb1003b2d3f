//! What a booster has learned, as plain data: the form that exports, dumps and importances read.

use crate::tree::Tree;

/// The function from features to margins that a booster stands for.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Structure<'a> {
    /// A weighted sum of trees, in the order in which they are added.
    Trees(Vec<PlacedTree<'a>>),
    /// For each output, a coefficient for each feature and then the bias.
    Linear(&'a [Vec<f32>]),
    /// Something else, which only the booster itself can score.
    Opaque,
}

/// A tree, and its place in a booster.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct PlacedTree<'a> {
    /// The tree.
    pub tree: &'a Tree,
    /// The round that grew it.
    pub round: usize,
    /// The output that it adds to; the first of them, if its leaves are vectors.
    pub output_idx: usize,
    /// What its leaves are multiplied by: 1, but for dropout.
    pub weight: f32,
}

impl<'a> PlacedTree<'a> {
    /// A tree in this place.
    pub fn new(tree: &'a Tree, round: usize, output_idx: usize, weight: f32) -> Self {
        Self { tree, round, output_idx, weight }
    }
}
