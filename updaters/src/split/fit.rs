//! A node's sums with the weight and score that they give, and the monotone constraints on them.

use hedgerow_core::gradients::Sums;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

/// A node's sums, and its weight and score as a leaf.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct NodeFit {
    #[serde(with = "SerdeSums")]
    pub(crate) sums: Sums,
    pub(crate) weight: f32,
    pub(crate) score: f32,
    /// The range of weights that monotone constraints allow the node and its descendants.
    pub(super) bounds: [f32; 2],
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Sums")]
struct SerdeSums {
    g: i64,
    h: i64,
}

/// A node's fit for each of its tree's outputs.
pub(crate) type NodeFits = SmallVec<[NodeFit; 1]>;

pub(super) const UNBOUNDED: [f32; 2] = [f32::NEG_INFINITY, f32::INFINITY];

/// Whether two children's weights break a monotone constraint of this `sign`.
pub(super) fn violates(sign: i8, [left, right]: &[NodeFit; 2]) -> bool {
    sign > 0 && left.weight > right.weight || sign < 0 && left.weight < right.weight
}

/// Narrows two children's ranges of weights, so that no descendant can break a monotone constraint.
pub(super) fn keep_in_order(sign: i8, [left, right]: &mut [NodeFit; 2]) {
    let middle = (left.weight + right.weight) / 2.0;
    let (lower, higher) = if sign > 0 { (left, right) } else { (right, left) };
    if sign != 0 {
        (lower.bounds[1], higher.bounds[0]) = (middle, middle);
    }
}
