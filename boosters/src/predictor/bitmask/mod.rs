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
//! of its runs. The lowest splits make no parts: they only set bits of their rows' leaf numbers.
//! Last, the parts become each row's leaf number, and the leaves' values are added.
//!
//! A tree may have up to 32,768 leaves. The traversal predictor is the reference in tests.

mod grid;
mod mask;
mod plan;
mod thresholds;
mod tree;

use ndarray::parallel::prelude::*;
use ndarray::{ArrayViewMut1, ArrayViewMut2, Axis};

use super::batch::{PredictInput, Value, add_leaves};
use super::nodes::Condition;
use super::traversal::TraversalPredictor;
use mask::{BLOCK_ROWS, MAX_PARTS, Mask};
use thresholds::Thresholds;
use tree::{BitmaskTree, splits};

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
    trees: Vec<BitmaskTree>,
    /// For each tree and output, the value of each leaf number, and then 256 spare values.
    values: Vec<T>,
    /// The most masks and parts that any tree needs.
    n_masks: usize,
    n_parts: usize,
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
        let mut values = Vec::new();
        let convert = |tree| BitmaskTree::new(traversal, tree, &thresholds, &mut values);
        let trees: Vec<_> = traversal.trees.iter().map(convert).collect::<Option<_>>()?;
        values.extend([T::default(); 256]);
        Some(Self {
            features: traversal.features.clone(),
            n_masks: trees.iter().map(|tree| tree.plan.n_masks()).max()?,
            n_parts: trees.iter().map(|tree| tree.plan.n_parts()).max()?,
            thresholds,
            trees,
            values,
        })
    }

    /// The approximate cost of `input`, in cycles.
    pub(super) fn cycles(&self, input: &PredictInput<'_>) -> usize {
        let is_cached = self.n_masks + self.n_parts <= CACHED_MASKS;
        let per_split = if is_cached { CYCLES_PER_SPLIT } else { CYCLES_PER_UNCACHED_SPLIT };
        let of_tree = |tree: &BitmaskTree| {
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
        let mut trees: Vec<&BitmaskTree> = self.trees[input.trees.clone()].iter().collect();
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
            let mut leaves = [[0; BLOCK_ROWS]; TREES_PER_PASS];
            for &group in &groups {
                for (tree, leaves) in group.iter().zip(&mut leaves) {
                    tree.plan.find_leaves(masks, has_missing, parts, leaves);
                }
                for (offset, output_idx) in group[0].outputs.clone().enumerate() {
                    let margins = margins.column_mut(output_idx - input.first_output);
                    add_group(group, &self.values, offset, &leaves, margins);
                }
            }
        });
    }
}

/// Adds to each of `margins` the value at `offset` of its row's leaf in each tree, in order.
#[inline(always)]
fn add_group<T: Value>(
    group: &[&BitmaskTree],
    values: &[T],
    offset: usize,
    leaves: &[[u32; BLOCK_ROWS]; TREES_PER_PASS],
    mut margins: ArrayViewMut1<'_, T>,
) {
    let values_of = |tree: &BitmaskTree| &values[tree.first_value + offset * tree.n_numbers..];
    let Some(margins) = margins.as_slice_mut().filter(|_| group.len() == TREES_PER_PASS) else {
        for (tree, leaves) in group.iter().zip(leaves) {
            let values = values_of(tree);
            add_leaves(margins.view_mut(), leaves, |leaf| values[leaf]);
        }
        return;
    };
    // A byte cannot index past one of these, so its look-ups need no check.
    let tables: [&[T]; TREES_PER_PASS] = std::array::from_fn(|idx| &values_of(group[idx])[..256]);
    for (row, margin) in margins.iter_mut().take(BLOCK_ROWS).enumerate() {
        for (table, leaves) in tables.iter().zip(leaves) {
            *margin += table[usize::from(leaves[row] as u8)];
        }
    }
}
