//! A decision tree as plain data: what an updater writes, a file holds and a predictor compiles.

mod parts;
mod split;
mod stored;

use serde::{Deserialize, Serialize};

pub use parts::TreeParts;
pub use split::{Branch, Rule, Split};

use crate::{Error, Result};
use parts::mismatch;
use stored::StoredTree;

/// A binary tree with a value, or a vector of them, at each leaf.
///
/// Nodes are numbered as XGBoost's: the root is 0, and each split takes the next two numbers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "StoredTree", into = "StoredTree")]
pub struct Tree {
    width: usize,
    branches: Vec<Option<Branch>>,
    covers: Vec<f32>,
    /// `width` items for each node.
    weights: Vec<f32>,
    values: Vec<f32>,
}

/// Nodes are identified by number. Like slice indexing, these methods panic on a number that is out
/// of range.
impl Tree {
    /// The root's number.
    pub const ROOT: usize = 0;

    /// A single leaf of `width` zeros.
    pub fn new(width: usize) -> Self {
        let zeros = vec![0.0; width];
        Self {
            width,
            branches: vec![None],
            covers: vec![0.0],
            weights: zeros.clone(),
            values: zeros,
        }
    }

    /// How many values each leaf holds.
    pub fn width(&self) -> usize {
        self.width
    }

    /// One more than the highest node number.
    pub fn n_nodes(&self) -> usize {
        self.branches.len()
    }

    /// A node's split and children, or `None` for a leaf.
    pub fn branch(&self, node: usize) -> Option<&Branch> {
        self.branches[node].as_ref()
    }

    /// What a leaf adds to the margin.
    pub fn value(&self, node: usize) -> &[f32] {
        &self.values[node * self.width..][..self.width]
    }

    /// The best constant for a node's rows, before the learning rate.
    pub fn weight(&self, node: usize) -> &[f32] {
        &self.weights[node * self.width..][..self.width]
    }

    /// The sum of the hessians of a node's rows.
    pub fn cover(&self, node: usize) -> f32 {
        self.covers[node]
    }

    /// Sets a node's cover and weight, and its value to `rate` times that weight.
    pub fn set_fit(&mut self, node: usize, cover: f32, weight: &[f32], rate: f32) {
        self.set_statistics(node, cover, weight);
        let values = &mut self.values[node * self.width..][..self.width];
        values.iter_mut().zip(weight).for_each(|(value, weight)| *value = weight * rate);
    }

    /// Sets a node's cover and weight, and leaves its value alone.
    pub fn set_statistics(&mut self, node: usize, cover: f32, weight: &[f32]) {
        self.covers[node] = cover;
        self.weights[node * self.width..][..self.width].copy_from_slice(weight);
    }

    /// Multiplies every node's value by `factor`.
    pub fn scale(&mut self, factor: f32) {
        self.values.iter_mut().for_each(|value| *value *= factor);
    }

    /// Sets the gain of a node's split, if it has one.
    pub fn set_gain(&mut self, node: usize, gain: f32) {
        if let Some(branch) = &mut self.branches[node] {
            branch.gain = gain;
        }
    }

    /// Makes a node a leaf again. The nodes below it keep their numbers, but become unreachable.
    pub fn unsplit(&mut self, node: usize) {
        self.branches[node] = None;
    }

    /// Splits a leaf, and returns the two new leaves, which hold zeros.
    pub fn split(&mut self, node: usize, split: Split, gain: f32) -> [usize; 2] {
        let children = [self.n_nodes(), self.n_nodes() + 1];
        self.branches[node] = Some(Branch { split, children, gain });
        let n_nodes = self.n_nodes() + 2;
        self.branches.resize(n_nodes, None);
        self.covers.resize(n_nodes, 0.0);
        self.weights.resize(n_nodes * self.width, 0.0);
        self.values.resize(n_nodes * self.width, 0.0);
        children
    }

    /// The leaf that a row reaches, given its value of each feature.
    pub fn leaf(&self, value_of: impl Fn(u32) -> f32) -> usize {
        let mut node = Self::ROOT;
        while let Some(Branch { split, children, .. }) = self.branch(node) {
            node = children[usize::from(!split.goes_left(value_of(split.feature_idx)))];
        }
        node
    }

    /// Each node that the root leads to, with its depth, level by level.
    pub fn walk(&self) -> Vec<(usize, usize)> {
        let mut nodes = vec![(Self::ROOT, 0)];
        let mut next = 0;
        while let Some(&(node, depth)) = nodes.get(next) {
            let children = self.branch(node).into_iter().flat_map(|branch| branch.children);
            nodes.extend(children.map(|child| (child, depth + 1)));
            next += 1;
        }
        nodes
    }

    /// The number of leaves.
    pub fn n_leaves(&self) -> usize {
        self.walk().len().div_ceil(2)
    }

    /// The most splits on the way to a leaf.
    pub fn depth(&self) -> usize {
        self.walk().last().map_or(0, |&(_, depth)| depth)
    }

    /// Checks that the tree's numbers are usable and that it fits a model of `n_features`.
    pub fn check(&self, n_features: usize) -> Result<()> {
        if let Some(value) = self.values.iter().find(|value| !value.is_finite()) {
            return Err(Error::model(format!("a tree holds the value {value}")));
        }
        for Branch { split, .. } in self.branches.iter().flatten() {
            if split.feature_idx as usize >= n_features {
                let feature_idx = split.feature_idx;
                return Err(Error::model(format!(
                    "a tree splits on feature {feature_idx}, but there are {n_features}"
                )));
            }
            let is_valid = match &split.rule {
                Rule::Below(threshold) => !threshold.is_nan(),
                Rule::RightCategories(codes) => {
                    let in_range =
                        |&code: &u32| (code as usize) < hedgerow_support::limits::MAX_CATEGORIES;
                    codes.is_sorted_by(|a, b| a < b) && codes.last().is_none_or(in_range)
                }
            };
            if !is_valid {
                return Err(Error::model(
                    "a tree has a split with an invalid threshold or categories",
                ));
            }
        }
        Ok(())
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
        // With at most one parent per node, and none for the root, no traversal can loop.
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

impl TryFrom<StoredTree> for Tree {
    type Error = Error;

    fn try_from(stored: StoredTree) -> Result<Self> {
        TreeParts::try_from(stored)?.try_into()
    }
}

impl From<Tree> for StoredTree {
    fn from(tree: Tree) -> Self {
        let Tree { width, branches, covers, weights, values } = tree;
        TreeParts { width, branches, covers, weights, values }.into()
    }
}
