//! Converts a tree from XGBoost's representation: parallel arrays with an item for each node.

use std::collections::BTreeMap;

use hedgerow_core::tree::{Branch, Rule, Split, Tree, TreeParts};
use hedgerow_core::{Error, Result};
use hedgerow_support::limits;
use serde::de::{self, Visitor};
use serde::{Deserialize, Deserializer};

use crate::models::common::parse_number;

/// The left child of a leaf.
pub(super) const NO_CHILD: i32 = -1;

/// One tree's arrays, under XGBoost's names. Those that a file lacks are empty.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Nodes {
    pub(super) tree_param: BTreeMap<String, String>,
    pub(super) left_children: Vec<i32>,
    /// For a vector leaf, its row of `leaf_weights`.
    pub(super) right_children: Vec<i32>,
    pub(super) split_indices: Vec<u32>,
    /// A threshold, or the value of a scalar leaf.
    pub(super) split_conditions: Vec<f32>,
    pub(super) default_left: Vec<Flag>,
    pub(super) loss_changes: Vec<f32>,
    pub(super) sum_hessian: Vec<f32>,
    /// Before 3.2, also the values of vector leaves.
    pub(super) base_weights: Vec<f32>,
    pub(super) leaf_weights: Option<Vec<f32>>,
    /// Whether each split is categorical.
    pub(super) split_type: Vec<Flag>,
    /// The categorical nodes. The next two fields give the start and length of each one's codes in
    /// `categories`.
    pub(super) categories_nodes: Vec<u32>,
    pub(super) categories_segments: Vec<usize>,
    pub(super) categories_sizes: Vec<usize>,
    pub(super) categories: Vec<u32>,
}

impl Nodes {
    /// Converts the tree, keeping its node numbers. Nodes that pruning left unreachable become
    /// empty leaves.
    pub(super) fn to_tree(&self) -> Result<Tree> {
        let (n_nodes, width) = self.checked_size()?;
        let mut parts = TreeParts::zeros(n_nodes, width);
        if self.base_weights.len() == parts.weights.len() {
            parts.weights.copy_from_slice(&self.base_weights);
        }
        let mut pending = vec![Tree::ROOT];
        while let Some(node) = pending.pop() {
            // `Tree::try_from` reports a node that is out of range or reached twice.
            if parts.branches.get(node).is_none_or(Option::is_some) {
                continue;
            }
            parts.covers[node] = self.sum_hessian.get(node).copied().unwrap_or(0.0);
            if self.left_children[node] == NO_CHILD {
                parts.values[node * width..][..width].copy_from_slice(self.leaf(node, width)?);
            } else {
                let branch = self.branch(node)?;
                pending.extend(branch.children);
                parts.branches[node] = Some(branch);
            }
        }
        parts.try_into()
    }

    /// Validates the arrays' lengths, and returns the number of nodes and the width of a leaf.
    fn checked_size(&self) -> Result<(usize, usize)> {
        let param =
            |name| self.tree_param.get(name).map(|text| parse_number(name, text)).transpose();
        let n_nodes = param("num_nodes")?.unwrap_or(self.left_children.len());
        let width = param("size_leaf_vector")?.unwrap_or(1).max(1);
        limits::check("values in a leaf", width, limits::MAX_OUTPUTS)?;
        let or_absent = |len| if len == 0 { n_nodes } else { len };
        let lengths = [
            ("left_children", self.left_children.len()),
            ("right_children", self.right_children.len()),
            ("split_indices", self.split_indices.len()),
            ("split_conditions", self.split_conditions.len()),
            ("default_left", self.default_left.len()),
            ("loss_changes", or_absent(self.loss_changes.len())),
            ("sum_hessian", or_absent(self.sum_hessian.len())),
            ("split_type", or_absent(self.split_type.len())),
        ];
        if let Some((name, len)) = lengths.into_iter().find(|&(_, len)| len != n_nodes) {
            return Err(Error::model(format!("a tree of {n_nodes} nodes has {len} {name}")));
        }
        if n_nodes == 0 {
            return Err(Error::model("a tree has no nodes"));
        }
        let n_values = self.leaf_weights.as_ref().unwrap_or(&self.base_weights).len();
        if width > 1 && n_values / width < n_nodes.div_ceil(2) {
            return Err(Error::model(format!(
                "a tree of {n_nodes} nodes has only {n_values} values for leaves of {width}"
            )));
        }
        // Overlapping category sets could take memory quadratic in the file's size.
        let mut sizes = self.categories_sizes.iter();
        if sizes.try_fold(self.categories.len(), |left, &size| left.checked_sub(size)).is_none() {
            return Err(Error::model("a tree's categories_sizes add up to more than it has"));
        }
        Ok((n_nodes, width))
    }

    fn leaf(&self, node: usize, width: usize) -> Result<&[f32]> {
        let values = match &self.leaf_weights {
            _ if width == 1 => self.split_conditions.get(node..=node),
            Some(rows) => usize::try_from(self.right_children[node])
                .ok()
                .and_then(|row| rows.chunks_exact(width).nth(row)),
            None => self.base_weights.chunks_exact(width).nth(node),
        };
        values.ok_or_else(|| Error::model(format!("a tree has no values for its leaf {node}")))
    }

    fn branch(&self, node: usize) -> Result<Branch> {
        let child = |child: i32| {
            let problem = || format!("node {node} of a tree has the child {child}");
            usize::try_from(child).map_err(|_| Error::model(problem()))
        };
        let children = [child(self.left_children[node])?, child(self.right_children[node])?];
        let rule = match self.split_conditions[node] {
            _ if self.split_type.get(node).is_some_and(|flag| flag.0) => {
                let problem = || format!("a tree has no categories for its node {node}");
                Rule::RightCategories(self.codes(node).ok_or_else(|| Error::model(problem()))?)
            }
            // The exporter writes minus infinity as `f32::MIN`. The two agree on every value that
            // XGBoost accepts.
            f32::MIN => Rule::Below(f32::NEG_INFINITY),
            threshold => Rule::Below(threshold),
        };
        let split = Split::new(self.split_indices[node], rule, self.default_left[node].0);
        Ok(Branch::new(split, children, self.loss_changes.get(node).copied().unwrap_or(0.0)))
    }

    fn codes(&self, node: usize) -> Option<Vec<u32>> {
        let position = self.categories_nodes.binary_search(&(node as u32)).ok()?;
        let from_start = self.categories.get(*self.categories_segments.get(position)?..)?;
        let mut codes = from_start.get(..*self.categories_sizes.get(position)?)?.to_vec();
        codes.sort_unstable();
        codes.dedup();
        Some(codes)
    }
}

/// A boolean, which XGBoost writes as `true` or `false` up to 1.5, and as 1 or 0 since.
#[derive(Clone, Copy)]
pub(super) struct Flag(pub(super) bool);

impl<'de> Deserialize<'de> for Flag {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(FlagVisitor)
    }
}

struct FlagVisitor;

impl Visitor<'_> for FlagVisitor {
    type Value = Flag;

    fn expecting(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("0 or 1")
    }

    fn visit_bool<E: de::Error>(self, value: bool) -> Result<Flag, E> {
        Ok(Flag(value))
    }

    fn visit_i64<E: de::Error>(self, value: i64) -> Result<Flag, E> {
        match value {
            0 | 1 => Ok(Flag(value == 1)),
            _ => Err(E::invalid_value(de::Unexpected::Signed(value), &self)),
        }
    }
}
