//! What a booster has learned, as plain data: the form that exports, dumps and importances read.

use super::coefficients::Coefficients;
use crate::tree::Tree;

/// The function from features to margins that a booster stands for.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Structure<'a> {
    /// A weighted sum of trees, in the order in which they are added.
    Trees(Vec<PlacedTree<'a>>),
    /// A weighted sum of the features, and a bias.
    Linear(Coefficients<'a>),
    /// Something else, which only the booster itself can score.
    Opaque,
}

/// A tree, with its round, output and weight in a booster.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct PlacedTree<'a> {
    /// The tree.
    pub tree: &'a Tree,
    /// The round that grew the tree.
    pub round: usize,
    /// The output that the tree adds to, or the first of them if its leaves are vectors.
    pub output_idx: usize,
    /// What the tree's leaves are multiplied by. It is 1 except under dropout.
    pub weight: f32,
}

impl<'a> PlacedTree<'a> {
    /// A tree of this round, output and weight.
    pub fn new(tree: &'a Tree, round: usize, output_idx: usize, weight: f32) -> Self {
        Self { tree, round, output_idx, weight }
    }
}
