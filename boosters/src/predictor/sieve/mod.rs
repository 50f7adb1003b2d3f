//! Scores a block of 512 rows with bitwise operations, a bit for each row.
//!
//! First, each distinct threshold of each feature gets the [`Mask`] of the rows at or above it. A
//! tree is then a list of splits. All rows start in part 0, and each split moves the rows of one
//! part that go right into a new part, until each part is a leaf:
//!
//! ```text
//!   x >= 5  is 0110     cut part 0 by x:   part 0 = 1001  part 1 = 0110
//!   y >= 2  is 1100     cut part 1 by y:   part 0 = 1001  part 1 = 0010  part 2 = 0100
//! ```
//!
//! A split takes a few vector instructions for all the rows, whatever the tree's shape. Missing
//! values are one more mask, and a set of categories is the exclusive or of the masks at the edges
//! of its runs. Last, the parts become each row's leaf number, and the leaves' values are added.
//!
//! A tree may have up to 32,768 leaves. The traversal predictor is the reference in tests.

mod cuts;
mod grid;
mod mask;
mod thresholds;

use std::ops::Range;

use ndarray::parallel::prelude::*;
use ndarray::{ArrayViewMut1, ArrayViewMut2, Axis};

use super::batch::{Job, Value, add_leaves};
use super::nodes::{Node, Test};
use super::walker::{FlatTree, Walker};
use cuts::{Cut, Cuts, Plan};
use mask::{BLOCK_ROWS, MAX_PARTS, Mask};
use thresholds::Thresholds;

/// How many small trees have their leaves added in one pass over the margins.
const TEAM: usize = 4;

/// Approximate costs in cycles, to compare with those of the traversal predictor.
const CYCLES_PER_CUT: usize = 10;
const CYCLES_PER_EDGE: usize = 2;
const CYCLES_PER_LEAF_VALUE: usize = 3;
/// With more masks than this a block outgrows the cache, and a cut waits for memory.
const CACHED_MASKS: usize = 16_384;
const CYCLES_PER_UNCACHED_CUT: usize = 50;

#[derive(Debug)]
pub(super) struct Sieve<T> {
    features: Vec<u32>,
    thresholds: Thresholds,
    trees: Vec<CutTree<T>>,
    /// The most masks and parts that any tree needs.
    n_masks: usize,
    n_parts: usize,
}

#[derive(Debug)]
struct CutTree<T> {
    plan: Plan,
    n_cuts: usize,
    n_edges: usize,
    outputs: Range<usize>,
    /// For each output, the value of each leaf number.
    values: Vec<T>,
}

impl<T: Value> Sieve<T> {
    /// Converts the trees of a traversal predictor, or returns `None` if one has too many leaves.
    pub(super) fn new(walker: &Walker<T>) -> Option<Self> {
        let most_leaves = walker.trees.iter().map(|tree| tree.nodes.len().div_ceil(2)).max()?;
        if most_leaves > MAX_PARTS {
            return None;
        }
        let mut by_slot = vec![Vec::new(); walker.features.len()];
        for (_, node) in walker.trees.iter().flat_map(|tree| splits(walker, tree)) {
            match node.test(&walker.sets) {
                Test::AtLeast(threshold) => by_slot[node.slot()].push(threshold),
                Test::OneOf(set) => by_slot[node.slot()].extend(set.edges()),
            }
        }
        let thresholds = Thresholds::new(by_slot)?;
        let trees = walker.trees.iter().map(|tree| CutTree::new(walker, tree, &thresholds));
        let trees: Vec<_> = trees.collect::<Option<_>>()?;
        Some(Self {
            features: walker.features.clone(),
            n_masks: trees.iter().map(|tree| tree.plan.n_masks()).max()?,
            n_parts: trees.iter().map(|tree| tree.plan.n_parts()).max()?,
            thresholds,
            trees,
        })
    }

    /// The approximate cost of `input`, in cycles.
    pub(super) fn cycles(&self, job: &Job<'_>) -> usize {
        let is_cached = self.n_masks + self.n_parts <= CACHED_MASKS;
        let per_cut = if is_cached { CYCLES_PER_CUT } else { CYCLES_PER_UNCACHED_CUT };
        let of_tree = |tree: &CutTree<T>| {
            tree.n_cuts * per_cut
                + tree.n_edges * CYCLES_PER_EDGE
                + BLOCK_ROWS * CYCLES_PER_LEAF_VALUE
        };
        let per_block = self.trees[job.trees.clone()].iter().map(of_tree).sum::<usize>()
            + self.thresholds.cycles(job.features.is_sparse());
        per_block.saturating_mul(job.features.n_rows().div_ceil(BLOCK_ROWS))
    }

    pub(super) fn add_margins(&self, job: &Job<'_>, mut margins: ArrayViewMut2<'_, T>) {
        let selection = job.features.select(&self.features);
        let mut trees: Vec<&CutTree<T>> = self.trees[job.trees.clone()].iter().collect();
        // Each output's trees keep their order, which is all that its sum depends on.
        if trees.iter().all(|tree| tree.outputs.len() == 1) {
            trees.sort_by_key(|tree| tree.outputs.start);
        }
        let runs = trees.chunk_by(|a, b| a.outputs == b.outputs && a.is_small() && b.is_small());
        let teams: Vec<_> = runs.flat_map(|run| run.chunks(TEAM)).collect();

        let scratch = || (vec![Mask::NONE; self.n_masks], vec![Mask::NONE; self.n_parts]);
        let blocks = margins.axis_chunks_iter_mut(Axis(0), BLOCK_ROWS).into_par_iter().enumerate();
        blocks.for_each_init(scratch, |(masks, parts), (block_idx, mut margins)| {
            let first_row = block_idx * BLOCK_ROWS;
            let rows = first_row..first_row + margins.nrows();
            self.thresholds.fill(&selection, rows, masks);
            let has_gaps = self.thresholds.has_gaps(masks);
            let (mut leaves, mut tables) = ([[0; BLOCK_ROWS]; TEAM], [[T::default(); 256]; TEAM]);
            for &team in &teams {
                for (tree, leaves) in team.iter().zip(&mut leaves) {
                    tree.plan.find_leaves(masks, has_gaps, parts, leaves);
                }
                for (offset, output_idx) in team[0].outputs.clone().enumerate() {
                    let margins = margins.column_mut(output_idx - job.first_output);
                    add_team(team, offset, &leaves, &mut tables, margins);
                }
            }
        });
    }
}

/// Adds to each of `margins` the value at `offset` of its row's leaf in each tree, in order.
#[inline(always)]
fn add_team<T: Value>(
    team: &[&CutTree<T>],
    offset: usize,
    leaves: &[[u32; BLOCK_ROWS]; TEAM],
    // A byte cannot index past one of these, so its look-ups need no check.
    tables: &mut [[T; 256]; TEAM],
    mut margins: ArrayViewMut1<'_, T>,
) {
    let Some(margins) = margins.as_slice_mut().filter(|_| team.len() == TEAM) else {
        for (tree, leaves) in team.iter().zip(leaves) {
            let values = tree.values_at(offset);
            add_leaves(margins.view_mut(), leaves, |leaf| values[leaf]);
        }
        return;
    };
    for (table, values) in tables.iter_mut().zip(team.iter().map(|tree| tree.values_at(offset))) {
        table[..values.len()].copy_from_slice(values);
    }
    for (row, margin) in margins.iter_mut().take(BLOCK_ROWS).enumerate() {
        for (table, leaves) in tables.iter().zip(leaves) {
            *margin += table[usize::from(leaves[row] as u8)];
        }
    }
}

impl<T: Value> CutTree<T> {
    /// The value of each leaf number, for the tree's output at `offset`.
    fn values_at(&self, offset: usize) -> &[T] {
        let n_numbers = self.values.len() / self.outputs.len();
        &self.values[offset * n_numbers..][..n_numbers]
    }

    /// Whether the tree's leaf numbers fit in a byte.
    fn is_small(&self) -> bool {
        self.values_at(0).len() <= 256
    }

    fn new(walker: &Walker<T>, tree: &FlatTree, thresholds: &Thresholds) -> Option<Self> {
        let (mut sets, mut inner, mut last) =
            (Vec::<Vec<u32>>::new(), Cuts::default(), Cuts::default());
        // Each node's part, and the node that each leaf number has reached so far.
        let (mut parts, mut positions) = (vec![0; tree.nodes.len()], vec![[tree.nodes.start; 2]]);
        for (position, node) in splits(walker, tree) {
            let slot = node.slot();
            let present = match node.test(&walker.sets) {
                Test::AtLeast(threshold) => thresholds.at_least(slot, threshold),
                Test::OneOf(set) => {
                    sets.push(set.edges().map(|edge| thresholds.at_least(slot, edge)).collect());
                    (thresholds.n_masks() + sets.len() - 1) as u32
                }
            };
            let missing = match node.sends_gaps_right() {
                true => thresholds.gaps(slot),
                false => Thresholds::NO_ROWS,
            };
            let (part, left) = (parts[position - tree.nodes.start], node.left() as usize);
            let children = [left, left + 1];
            if children.iter().all(|&child| walker.nodes[child].is_leaf_at(child)) {
                last.extend([(Cut { part, present }, missing)]);
                positions[part as usize] = children;
            } else {
                inner.extend([(Cut { part, present }, missing)]);
                parts[left - tree.nodes.start..][..2]
                    .copy_from_slice(&[part, positions.len() as u32]);
                positions[part as usize] = [left; 2];
                positions.push([left + 1; 2]);
            }
        }
        let positions = positions.as_flattened();
        let of_output = |offset| positions.iter().map(move |&at| walker.value(tree, at, offset));
        Some(Self {
            n_cuts: tree.nodes.len() / 2,
            n_edges: sets.iter().map(Vec::len).sum(),
            plan: Plan::new(thresholds.n_masks(), sets, inner, last)?,
            outputs: tree.outputs.clone(),
            values: (0..tree.outputs.len()).flat_map(of_output).collect(),
        })
    }
}

/// A tree's nodes that are not leaves, with their positions, parents first.
fn splits<'a, T>(
    walker: &'a Walker<T>,
    tree: &FlatTree,
) -> impl Iterator<Item = (usize, &'a Node)> {
    let nodes = tree.nodes.clone().map(|position| (position, &walker.nodes[position]));
    nodes.filter(|(position, node)| !node.is_leaf_at(*position))
}
