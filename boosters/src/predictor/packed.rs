//! Scores one row at a time, with nodes of eight bytes and five instructions a step.
//!
//! The row is first copied to the stack twice. In the first copy a missing value is NaN, which
//! fails every comparison and so goes left. In the second it is infinity, which goes right. A node
//! reads the copy that matches its default direction, and so needs no test for missing values.
//!
//! This form takes numeric splits on the first 2,048 features, scalar leaves, and trees small
//! enough for 16-bit positions. The traversal predictor takes all other trees, and is the reference
//! in tests.

#![allow(unsafe_code)]

use std::array::from_fn;
use std::ops::Range;

use hedgerow_core::plugin::Row;

use super::batch::Value;
use super::nodes::Condition;
use super::traversal::{FlatTree, SHALLOW, TraversalPredictor};

/// The number of trees that are traversed together, each with its position in a register.
const LANES: usize = 10;
const MAX_CELLS: usize = 4096;

#[derive(Debug)]
pub(super) struct PackedPredictor<T> {
    groups: Vec<Group<T>>,
    /// One more than the highest feature that is used, and at least 1.
    n_features: usize,
}

#[derive(Debug)]
struct Group<T> {
    /// Invariant: the `roots` are positions here, as is each node's `left`, and `left + 1` unless
    /// its threshold is NaN. Its `cell` is below twice `n_features`.
    nodes: Vec<Node>,
    values: Vec<T>,
    /// Spare lanes repeat the last tree.
    roots: [u16; LANES],
    outputs: [u32; LANES],
    depth: usize,
}

#[derive(Clone, Copy, Debug)]
#[repr(align(8))]
struct Node {
    threshold: f32,
    cell: u16,
    /// The left child. The right child follows it, and a leaf is its own left child.
    left: u16,
}

impl<T: Value> PackedPredictor<T> {
    /// Packs the trees of a traversal predictor, or returns `None` if they exceed this form's
    /// limits.
    pub(super) fn new(traversal: &TraversalPredictor<T>) -> Option<Self> {
        let n_features = traversal.features.last().map_or(1, |&last| last as usize + 1);
        if 2 * n_features > MAX_CELLS {
            return None;
        }
        let groups =
            traversal.trees.chunks(LANES).map(|trees| Group::new(traversal, trees, n_features));
        Some(Self { groups: groups.collect::<Option<_>>()?, n_features })
    }

    pub(super) fn add_row_margins(&self, row: Row<'_>, trees: Range<usize>, margins: &mut [T]) {
        // Clearing the largest buffer would take longer than scoring a narrow row.
        match 2 * self.n_features {
            ..=128 => self.add_row::<128>(row, trees, margins),
            129..=1024 => self.add_row::<1024>(row, trees, margins),
            _ => self.add_row::<MAX_CELLS>(row, trees, margins),
        }
    }

    #[inline(never)]
    fn add_row<const N_CELLS: usize>(&self, row: Row<'_>, trees: Range<usize>, margins: &mut [T]) {
        let mut room = [f32::NAN; N_CELLS];
        let cells = &mut room[..2 * self.n_features];
        copy_twice(row, cells);
        for group_idx in trees.start / LANES..trees.end.div_ceil(LANES) {
            let (group, first_tree) = (&self.groups[group_idx], group_idx * LANES);
            // SAFETY: `cells` is twice as long as the `n_features` that the group was made for.
            let leaves = unsafe { group.leaves(cells) };
            let mut add = |lane: usize| {
                margins[group.outputs[lane] as usize] += group.values[leaves[lane]];
            };
            match trees.start.saturating_sub(first_tree)..LANES.min(trees.end - first_tree) {
                // A full group is a separate case so that its loop is unrolled.
                Range { start: 0, end: LANES } => (0..LANES).for_each(&mut add),
                lanes => lanes.for_each(add),
            }
        }
    }
}

/// Copies a row into each half of `cells`, which starts as NaNs. In the second half, missing values
/// become infinity.
#[inline(always)]
fn copy_twice(row: Row<'_>, cells: &mut [f32]) {
    let (missing_left, missing_right) = cells.split_at_mut(cells.len() / 2);
    match row {
        Row::Dense(values) => missing_left.iter_mut().zip(values).for_each(|(cell, &x)| *cell = x),
        Row::Sparse { indices, values } => {
            for (&feature_idx, &value) in indices.iter().zip(values) {
                if let Some(cell) = missing_left.get_mut(feature_idx as usize) {
                    *cell = value;
                }
            }
        }
    }
    for (cell, &mut value) in missing_right.iter_mut().zip(missing_left) {
        *cell = if value.is_nan() { f32::INFINITY } else { value };
    }
}

impl<T: Value> Group<T> {
    fn new(
        traversal: &TraversalPredictor<T>,
        trees: &[FlatTree],
        n_features: usize,
    ) -> Option<Self> {
        let (mut nodes, mut values, mut roots) = (Vec::new(), Vec::new(), Vec::new());
        for tree in trees {
            let root = nodes.len();
            let packed = |position: usize| u16::try_from(root + position - tree.nodes.start).ok();
            roots.push(packed(tree.nodes.start).filter(|_| tree.outputs.len() == 1)?);
            for position in tree.nodes.clone() {
                let node = &traversal.nodes[position];
                let Condition::AtLeast(threshold) = node.condition(&traversal.sets) else {
                    return None;
                };
                values.push(traversal.value(tree, position, 0));
                nodes.push(if node.is_leaf_at(position) {
                    Node { threshold: f32::NAN, cell: 0, left: packed(position)? }
                } else {
                    let copy = usize::from(node.sends_missing_right()) * n_features;
                    let cell = (copy + traversal.features[node.slot()] as usize) as u16;
                    Node { threshold, cell, left: packed(node.left() as usize)? }
                });
            }
        }
        let is_valid = |node: &Node| {
            let last_child = usize::from(node.left) + usize::from(!node.threshold.is_nan());
            last_child < nodes.len() && usize::from(node.cell) < 2 * n_features
        };
        let tree_of = |lane: usize| lane.min(trees.len() - 1);
        nodes.iter().all(is_valid).then_some(Self {
            roots: from_fn(|lane| roots[tree_of(lane)]),
            outputs: from_fn(|lane| trees[tree_of(lane)].outputs.start as u32),
            depth: trees.iter().map(|tree| tree.depth).max()?,
            nodes,
            values,
        })
    }

    /// The position of the row's leaf in each tree.
    ///
    /// # Safety
    ///
    /// `cells` must be at least twice as long as the `n_features` that was given to `new`.
    #[inline(always)]
    unsafe fn leaves(&self, cells: &[f32]) -> [usize; LANES] {
        let mut positions = self.roots.map(usize::from);
        let mut n_levels_left = self.depth;
        loop {
            let before = positions;
            for _ in 0..n_levels_left.min(SHALLOW) {
                for position in &mut positions {
                    // SAFETY: `new` checked the invariant of `nodes`, by which every step lands on
                    // a node, and every node names one of the cells that the caller vouches for.
                    let (node, value) = unsafe {
                        let node = self.nodes.get_unchecked(*position);
                        (node, *cells.get_unchecked(usize::from(node.cell)))
                    };
                    *position = usize::from(node.left) + usize::from(value >= node.threshold);
                }
            }
            n_levels_left = n_levels_left.saturating_sub(SHALLOW);
            if n_levels_left == 0 || positions == before {
                return positions;
            }
        }
    }
}
