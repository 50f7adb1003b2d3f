//! Scores one row at a time, with nodes of eight bytes and two loads a step.
//!
//! The row is first copied to the stack twice, as integers that sort as its values do, since those
//! compare in a third of the time. In the first copy a missing value is the lowest integer, and goes
//! left. In the second it is the highest, and goes right. A node reads the copy that matches its
//! default direction, and so needs no test for missing values.
//!
//! This form takes numeric splits on the first 2,048 features, scalar leaves, and trees small
//! enough for 16-bit positions. The traversal predictor takes all other trees, and is the reference
//! in tests.

#![allow(unsafe_code)]

use std::ops::Range;

use hedgerow_core::plugin::Row;
use hedgerow_core::ranking::descending_key;

use super::batch::Value;
use super::nodes::Condition;
use super::traversal::{FlatTree, SHALLOW, TraversalPredictor};

/// The most trees that are traversed together, a level at a time, so that their cache misses overlap.
const MAX_LANES: usize = 64;
const MAX_CELLS: usize = 4096;

#[derive(Debug)]
pub(super) struct PackedPredictor<T> {
    groups: Vec<Group<T>>,
    /// The trees in each group but the last.
    n_lanes: usize,
    /// One more than the highest feature that is used, and at least 1.
    n_features: usize,
}

#[derive(Debug)]
struct Group<T> {
    /// Invariant: the `roots` are positions here, as is each node's `left`, and `left + 1` unless
    /// its `highest_left` is `u32::MAX`. Its `cell` is below twice `n_features`.
    nodes: Vec<Node>,
    values: Vec<T>,
    roots: Vec<u32>,
    outputs: Vec<u32>,
    only_output: Option<usize>,
    depth: usize,
}

/// Three fields in one word, so that one load gets them all.
#[derive(Clone, Copy, Debug)]
struct Node(u64);

impl Node {
    fn new(highest_left: u32, left: u16, cell: u16) -> Self {
        Self(u64::from(highest_left) << 32 | u64::from(left) << 16 | u64::from(cell))
    }

    /// The highest [`key`] that goes left.
    #[inline(always)]
    fn highest_left(self) -> u32 {
        (self.0 >> 32) as u32
    }

    /// The left child. The right child follows it, and a leaf is its own left child.
    #[inline(always)]
    fn left(self) -> usize {
        (self.0 as u32 >> 16) as usize
    }

    #[inline(always)]
    fn cell(self) -> usize {
        usize::from(self.0 as u16)
    }
}

/// An integer that sorts as `value` does, and is the same for both zeros. It is 0 only for NaN.
#[inline(always)]
fn key(value: f32) -> u32 {
    if value.is_nan() { 0 } else { !descending_key(value) }
}

impl<T: Value> PackedPredictor<T> {
    /// Packs the trees of a traversal predictor, or returns `None` if they exceed this form's
    /// limits.
    pub(super) fn new(traversal: &TraversalPredictor<T>) -> Option<Self> {
        let n_features = traversal.features.last().map_or(1, |&last| last as usize + 1);
        if 2 * n_features > MAX_CELLS {
            return None;
        }
        let most_nodes = traversal.trees.iter().map(|tree| tree.nodes.len()).max().unwrap_or(1);
        let n_lanes = ((1 << u16::BITS) / most_nodes).clamp(1, MAX_LANES);
        let groups =
            traversal.trees.chunks(n_lanes).map(|trees| Group::new(traversal, trees, n_features));
        Some(Self { groups: groups.collect::<Option<_>>()?, n_lanes, n_features })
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
        let mut room = [0; N_CELLS];
        let cells = &mut room[..2 * self.n_features];
        copy_twice(row, cells);
        let mut room = [0; MAX_LANES];
        for group_idx in trees.start / self.n_lanes..trees.end.div_ceil(self.n_lanes) {
            let (group, first_tree) = (&self.groups[group_idx], group_idx * self.n_lanes);
            let lanes =
                trees.start.saturating_sub(first_tree)..self.n_lanes.min(trees.end - first_tree);
            let positions = &mut room[lanes.clone()];
            positions.copy_from_slice(&group.roots[lanes.clone()]);
            // SAFETY: these are the group's roots, and `cells` is twice as long as the `n_features`
            // that the group was made for.
            unsafe { group.descend(cells, positions) };
            let values = positions.iter().map(|&leaf| group.values[leaf as usize]);
            if let Some(output) = group.only_output {
                // The sum stays in a register.
                let mut margin = margins[output];
                values.for_each(|value| margin += value);
                margins[output] = margin;
            } else {
                values
                    .zip(&group.outputs[lanes])
                    .for_each(|(value, &idx)| margins[idx as usize] += value);
            }
        }
    }
}

/// Copies a row's keys into each half of `cells`, which starts as zeros. In the second half, missing
/// values become the highest key.
#[inline(always)]
fn copy_twice(row: Row<'_>, cells: &mut [u32]) {
    let (missing_left, missing_right) = cells.split_at_mut(cells.len() / 2);
    match row {
        Row::Dense(values) => {
            missing_left.iter_mut().zip(values).for_each(|(cell, &x)| *cell = key(x))
        }
        Row::Sparse { indices, values } => {
            for (&feature_idx, &value) in indices.iter().zip(values) {
                if let Some(cell) = missing_left.get_mut(feature_idx as usize) {
                    *cell = key(value);
                }
            }
        }
    }
    for (cell, &mut key) in missing_right.iter_mut().zip(missing_left) {
        *cell = if key == 0 { u32::MAX } else { key };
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
            roots.push(packed(tree.nodes.start).filter(|_| tree.outputs.len() == 1)?.into());
            for position in tree.nodes.clone() {
                let node = &traversal.nodes[position];
                let Condition::AtLeast(threshold) = node.condition(&traversal.sets) else {
                    return None;
                };
                values.push(traversal.value(tree, position, 0));
                nodes.push(if node.is_leaf_at(position) {
                    Node::new(u32::MAX, packed(position)?, 0)
                } else {
                    let copy = usize::from(node.sends_missing_right()) * n_features;
                    let cell = (copy + traversal.features[node.slot()] as usize) as u16;
                    Node::new(key(threshold).wrapping_sub(1), packed(node.left() as usize)?, cell)
                });
            }
        }
        let is_valid = |node: &Node| {
            let last_child = node.left() + usize::from(node.highest_left() < u32::MAX);
            last_child < nodes.len() && node.cell() < 2 * n_features
        };
        nodes.iter().all(is_valid).then_some(Self {
            roots,
            outputs: trees.iter().map(|tree| tree.outputs.start as u32).collect(),
            only_output: trees
                .iter()
                .all(|tree| tree.outputs == trees[0].outputs)
                .then(|| trees[0].outputs.start),
            depth: trees.iter().map(|tree| tree.depth).max()?,
            nodes,
            values,
        })
    }

    /// Moves each of `positions` down to the row's leaf.
    ///
    /// # Safety
    ///
    /// The `positions` must be among `nodes`, and `cells` must be at least twice as long as the
    /// `n_features` that was given to `new`.
    #[inline(always)]
    unsafe fn descend(&self, cells: &[u32], positions: &mut [u32]) {
        let nodes = self.nodes.as_slice();
        let step = |position: &mut u32| {
            // SAFETY: `new` checked the invariant of `nodes`, by which every step lands on a node,
            // and every node names one of the cells that the caller vouches for.
            let (node, key) = unsafe {
                let node = *nodes.get_unchecked(*position as usize);
                (node, *cells.get_unchecked(node.cell()))
            };
            *position = node.left() as u32 + u32::from(key > node.highest_left());
        };
        for level in 0..self.depth {
            let is_leaf = |&position: &u32| nodes[position as usize].left() == position as usize;
            if level >= SHALLOW && positions.iter().all(is_leaf) {
                break;
            }
            let (fours, rest) = positions.as_chunks_mut::<4>();
            fours.iter_mut().for_each(|four| four.iter_mut().for_each(step));
            rest.iter_mut().for_each(step);
        }
    }
}
