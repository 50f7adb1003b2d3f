//! Scores a block of 512 rows with bitwise operations, a bit for each row.
//!
//! First, each distinct threshold of each feature gets the [`Mask`] of the rows at or above it. A
//! tree is then a list of splits. All rows start in part 0, and each split moves the rows of one
//! part that go right into a new part, until each part is a leaf:
//!
//! ```text
//!   x >= 5  is 0110     split part 0 by x:   part 0 = 1001  part 1 = 0110
//!   y >= 2  is 1100     split part 1 by y:   part 0 = 1001  part 1 = 0010  part 2 = 0100
//! ```
//!
//! A split takes a few vector instructions for all the rows, whatever the tree's shape. Missing
//! values are one more mask, and a set of categories is the exclusive or of the masks at the edges
//! of its runs. Last, the parts become each row's leaf number, and the leaves' values are added.
//!
//! A tree may have up to 32,768 leaves. The traversal predictor is the reference in tests.

mod grid;
mod mask;
mod plan;
mod thresholds;

use std::ops::Range;

use ndarray::parallel::prelude::*;
use ndarray::{ArrayViewMut1, ArrayViewMut2, Axis};

use super::batch::{PredictInput, Value, add_leaves};
use super::nodes::{Condition, Node};
use super::traversal::{FlatTree, TraversalPredictor};
use mask::{BLOCK_ROWS, MAX_PARTS, Mask};
use plan::{MaskSplit, MaskSplits, Plan};
use thresholds::Thresholds;

/// How many small trees have their leaves added in one pass over the margins.
const TREES_PER_PASS: usize = 4;

/// Approximate costs in cycles, to compare with those of the traversal predictor.
const CYCLES_PER_SPLIT: usize = 10;
const CYCLES_PER_EDGE: usize = 2;
const CYCLES_PER_LEAF_VALUE: usize = 3;
/// With more masks than this a block outgrows the cache, and a split waits for memory.
const CACHED_MASKS: usize = 16_384;
const CYCLES_PER_UNCACHED_SPLIT: usize = 50;

#[derive(Debug)]
pub(super) struct BitmaskPredictor<T> {
    features: Vec<u32>,
    thresholds: Thresholds,
    trees: Vec<BitmaskTree<T>>,
    /// The most masks and parts that any tree needs.
    n_masks: usize,
    n_parts: usize,
}

#[derive(Debug)]
struct BitmaskTree<T> {
    plan: Plan,
    n_splits: usize,
    n_edges: usize,
    outputs: Range<usize>,
    /// For each output, the value of each leaf number.
    values: Vec<T>,
}

impl<T: Value> BitmaskPredictor<T> {
    /// Converts the trees of a traversal predictor, or returns `None` if one has too many leaves.
    pub(super) fn new(traversal: &TraversalPredictor<T>) -> Option<Self> {
        let most_leaves = traversal.trees.iter().map(|tree| tree.nodes.len().div_ceil(2)).max()?;
        if most_leaves > MAX_PARTS {
            return None;
        }
        let mut by_slot = vec![Vec::new(); traversal.features.len()];
        for (_, node) in traversal.trees.iter().flat_map(|tree| splits(traversal, tree)) {
            match node.condition(&traversal.sets) {
                Condition::AtLeast(threshold) => by_slot[node.slot()].push(threshold),
                Condition::OneOf(set) => by_slot[node.slot()].extend(set.edges()),
            }
        }
        let thresholds = Thresholds::new(by_slot)?;
        let trees =
            traversal.trees.iter().map(|tree| BitmaskTree::new(traversal, tree, &thresholds));
        let trees: Vec<_> = trees.collect::<Option<_>>()?;
        Some(Self {
            features: traversal.features.clone(),
            n_masks: trees.iter().map(|tree| tree.plan.n_masks()).max()?,
            n_parts: trees.iter().map(|tree| tree.plan.n_parts()).max()?,
            thresholds,
            trees,
        })
    }

    /// The approximate cost of `input`, in cycles.
    pub(super) fn cycles(&self, input: &PredictInput<'_>) -> usize {
        let is_cached = self.n_masks + self.n_parts <= CACHED_MASKS;
        let per_split = if is_cached { CYCLES_PER_SPLIT } else { CYCLES_PER_UNCACHED_SPLIT };
        let of_tree = |tree: &BitmaskTree<T>| {
            tree.n_splits * per_split
                + tree.n_edges * CYCLES_PER_EDGE
                + BLOCK_ROWS * CYCLES_PER_LEAF_VALUE
        };
        let per_block = self.trees[input.trees.clone()].iter().map(of_tree).sum::<usize>()
            + self.thresholds.cycles(input.features.is_sparse());
        per_block.saturating_mul(input.features.n_rows().div_ceil(BLOCK_ROWS))
    }

    pub(super) fn add_margins(&self, input: &PredictInput<'_>, mut margins: ArrayViewMut2<'_, T>) {
        let selection = input.features.select(&self.features);
        let mut trees: Vec<&BitmaskTree<T>> = self.trees[input.trees.clone()].iter().collect();
        // Each output's trees keep their order, which is all that its sum depends on.
        if trees.iter().all(|tree| tree.outputs.len() == 1) {
            trees.sort_by_key(|tree| tree.outputs.start);
        }
        let runs = trees.chunk_by(|a, b| a.outputs == b.outputs && a.is_small() && b.is_small());
        let groups: Vec<_> = runs.flat_map(|run| run.chunks(TREES_PER_PASS)).collect();

        let scratch = || (vec![Mask::NONE; self.n_masks], vec![Mask::NONE; self.n_parts]);
        let blocks = margins.axis_chunks_iter_mut(Axis(0), BLOCK_ROWS).into_par_iter().enumerate();
        let blocks = blocks.filter(|_| !input.features.is_cancelled());
        blocks.for_each_init(scratch, |(masks, parts), (block_idx, mut margins)| {
            let first_row = block_idx * BLOCK_ROWS;
            let rows = first_row..first_row + margins.nrows();
            self.thresholds.fill(&selection, rows, masks);
            let has_missing = self.thresholds.has_missing(masks);
            let (mut leaves, mut tables) =
                ([[0; BLOCK_ROWS]; TREES_PER_PASS], [[T::default(); 256]; TREES_PER_PASS]);
            for &group in &groups {
                for (tree, leaves) in group.iter().zip(&mut leaves) {
                    tree.plan.find_leaves(masks, has_missing, parts, leaves);
                }
                for (offset, output_idx) in group[0].outputs.clone().enumerate() {
                    let margins = margins.column_mut(output_idx - input.first_output);
                    add_group(group, offset, &leaves, &mut tables, margins);
                }
            }
        });
    }
}

/// Adds to each of `margins` the value at `offset` of its row's leaf in each tree, in order.
#[inline(always)]
fn add_group<T: Value>(
    group: &[&BitmaskTree<T>],
    offset: usize,
    leaves: &[[u32; BLOCK_ROWS]; TREES_PER_PASS],
    // A byte cannot index past one of these, so its look-ups need no check.
    tables: &mut [[T; 256]; TREES_PER_PASS],
    mut margins: ArrayViewMut1<'_, T>,
) {
    let Some(margins) = margins.as_slice_mut().filter(|_| group.len() == TREES_PER_PASS) else {
        for (tree, leaves) in group.iter().zip(leaves) {
            let values = tree.values_at(offset);
            add_leaves(margins.view_mut(), leaves, |leaf| values[leaf]);
        }
        return;
    };
    for (table, values) in tables.iter_mut().zip(group.iter().map(|tree| tree.values_at(offset))) {
        table[..values.len()].copy_from_slice(values);
    }
    for (row, margin) in margins.iter_mut().take(BLOCK_ROWS).enumerate() {
        for (table, leaves) in tables.iter().zip(leaves) {
            *margin += table[usize::from(leaves[row] as u8)];
        }
    }
}

impl<T: Value> BitmaskTree<T> {
    /// The value of each leaf number, for the tree's output at `offset`.
    fn values_at(&self, offset: usize) -> &[T] {
        let n_numbers = self.values.len() / self.outputs.len();
        &self.values[offset * n_numbers..][..n_numbers]
    }

    /// Whether the tree's leaf numbers fit in a byte.
    fn is_small(&self) -> bool {
        self.values_at(0).len() <= 256
    }

    fn new(
        traversal: &TraversalPredictor<T>,
        tree: &FlatTree,
        thresholds: &Thresholds,
    ) -> Option<Self> {
        let (mut sets, mut inner, mut last) =
            (Vec::<Vec<u32>>::new(), MaskSplits::default(), MaskSplits::default());
        // Each node's part, and the node that each leaf number has reached so far.
        let (mut parts, mut positions) = (vec![0; tree.nodes.len()], vec![[tree.nodes.start; 2]]);
        for (position, node) in splits(traversal, tree) {
            let slot = node.slot();
            let present = match node.condition(&traversal.sets) {
                Condition::AtLeast(threshold) => thresholds.at_least(slot, threshold),
                Condition::OneOf(set) => {
                    sets.push(set.edges().map(|edge| thresholds.at_least(slot, edge)).collect());
                    (thresholds.n_masks() + sets.len() - 1) as u32
                }
            };
            let missing = match node.sends_missing_right() {
                true => thresholds.missing(slot),
                false => Thresholds::NO_ROWS,
            };
            let (part, left) = (parts[position - tree.nodes.start], node.left() as usize);
            let children = [left, left + 1];
            if children.iter().all(|&child| traversal.nodes[child].is_leaf_at(child)) {
                last.extend([(MaskSplit { part, present }, missing)]);
                positions[part as usize] = children;
            } else {
                inner.extend([(MaskSplit { part, present }, missing)]);
                parts[left - tree.nodes.start..][..2]
                    .copy_from_slice(&[part, positions.len() as u32]);
                positions[part as usize] = [left; 2];
                positions.push([left + 1; 2]);
            }
        }
        let positions = positions.as_flattened();
        let of_output = |offset| positions.iter().map(move |&at| traversal.value(tree, at, offset));
        Some(Self {
            n_splits: tree.nodes.len() / 2,
            n_edges: sets.iter().map(Vec::len).sum(),
            plan: Plan::new(thresholds.n_masks(), sets, inner, last)?,
            outputs: tree.outputs.clone(),
            values: (0..tree.outputs.len()).flat_map(of_output).collect(),
        })
    }
}

/// A tree's nodes that are not leaves, with their positions, parents first.
fn splits<'a, T>(
    traversal: &'a TraversalPredictor<T>,
    tree: &FlatTree,
) -> impl Iterator<Item = (usize, &'a Node)> {
    let nodes = tree.nodes.clone().map(|position| (position, &traversal.nodes[position]));
    nodes.filter(|(position, node)| !node.is_leaf_at(*position))
}
