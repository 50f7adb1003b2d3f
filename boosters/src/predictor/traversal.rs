//! Traverses trees node by node. Several traversals are interleaved to hide the latency of their
//! loads: one row down several trees, or several rows down one tree.

use std::array::from_fn;
use std::ops::Range;

use hedgerow_core::plugin::{Row, split_features};
use hedgerow_core::tree::{Branch, Rule, Tree};
use ndarray::parallel::prelude::*;
use ndarray::{ArrayViewMut2, Axis};

use super::batch::{PredictInput, Value, add_leaves};
use super::categories::CategorySet;
use super::nodes::{BY_FEATURE, BY_SLOT, Node};

/// The number of traversals that are interleaved.
const LANES: usize = 8;
/// The most rows that go through one tree before the next.
const BLOCK_ROWS: usize = 256;
/// Wide rows come in smaller blocks, which stay in the cache.
const BLOCK_CELLS: usize = 32_768;
/// Past this depth, walks are likely to end early enough for it to be worth checking.
pub(super) const SHALLOW: usize = 8;

/// Approximate costs in cycles, to compare with those of the bitmask predictor.
const CYCLES_PER_STEP: usize = 8;
const CYCLES_PER_COPIED_CELL: usize = 4;

#[derive(Debug)]
pub(super) struct TraversalPredictor<T> {
    /// The features that some tree uses, ascending. A feature's *slot* is its position here.
    pub(super) features: Vec<u32>,
    pub(super) trees: Vec<FlatTree>,
    /// Tree after tree, each level by level.
    pub(super) nodes: Vec<Node>,
    pub(super) sets: Vec<CategorySet>,
    /// Each node's value for each of its tree's outputs.
    values: Vec<T>,
}

#[derive(Debug)]
pub(super) struct FlatTree {
    /// The tree's positions in `nodes`, starting with its root.
    pub(super) nodes: Range<usize>,
    pub(super) outputs: Range<usize>,
    first_value: usize,
    pub(super) depth: usize,
}

impl<T: Value> TraversalPredictor<T> {
    /// An empty predictor, with slots for the features of `trees`. Each tree is then added with
    /// `push`.
    pub(super) fn new<'a>(trees: impl IntoIterator<Item = &'a Tree>) -> Self {
        let features = split_features(trees);
        Self { features, trees: vec![], nodes: vec![], sets: vec![], values: vec![] }
    }

    /// Adds a tree, in which a node adds `value_of(node, offset)` to each of the `outputs`.
    pub(super) fn push(
        &mut self,
        tree: &Tree,
        outputs: Range<usize>,
        value_of: impl Fn(usize, usize) -> T,
    ) {
        // A stand-in for the root's sibling keeps the pairs after it at even positions.
        self.nodes.push(Node::leaf(self.nodes.len() as u32));
        let (root, first_value, walk) = (self.nodes.len(), self.values.len(), tree.walk());
        let mut next_child = root as u32 + 1;
        for &(node, _) in &walk {
            self.values.extend((0..outputs.len()).map(|offset| value_of(node, offset)));
            let Some(Branch { split, .. }) = tree.branch(node) else {
                self.nodes.push(Node::leaf(self.nodes.len() as u32));
                continue;
            };
            let slot = self.features.partition_point(|&idx| idx < split.feature_idx);
            let columns = [split.feature_idx, slot as u32];
            let missing_child = next_child + u32::from(!split.missing_left);
            next_child += 2;
            self.nodes.push(match &split.rule {
                Rule::Below(threshold) => Node::numeric(*threshold, columns, missing_child),
                Rule::RightCategories(codes) => {
                    self.sets.push(CategorySet::new(codes));
                    Node::categorical(self.sets.len() as u32 - 1, columns, missing_child)
                }
            });
        }
        let depth = walk.last().map_or(0, |&(_, depth)| depth);
        self.trees.push(FlatTree { nodes: root..self.nodes.len(), outputs, first_value, depth });
    }

    /// What the node at `position` adds to the output at `offset` among its `tree`'s.
    #[inline(always)]
    pub(super) fn value(&self, tree: &FlatTree, position: usize, offset: usize) -> T {
        self.values[tree.first_value + (position - tree.nodes.start) * tree.outputs.len() + offset]
    }

    /// The approximate cost of `input`, in cycles.
    pub(super) fn cycles(&self, input: &PredictInput<'_>) -> usize {
        let n_steps: usize =
            self.trees[input.trees.clone()].iter().map(|tree| tree.depth + 1).sum();
        let is_copied = input.features.as_rows().is_none() && !input.features.is_sparse();
        let n_copied = if is_copied { self.features.len() } else { 0 };
        let per_row = n_steps * CYCLES_PER_STEP + n_copied * CYCLES_PER_COPIED_CELL;
        per_row.saturating_mul(input.features.n_rows())
    }

    pub(super) fn add_row_margins(&self, row: Row<'_>, trees: Range<usize>, margins: &mut [T]) {
        let trees = &self.trees[trees];
        match row {
            Row::Dense(values) => self.add_row(trees, |idx| values[idx as usize], margins),
            Row::Sparse { .. } => self.add_row(trees, |idx| row.value(idx), margins),
        }
    }

    fn add_row(&self, trees: &[FlatTree], value_of: impl Fn(u32) -> f32, margins: &mut [T]) {
        for group in trees.chunks(LANES) {
            // Spare lanes walk the last tree again.
            let roots = from_fn(|lane| group[lane.min(group.len() - 1)].nodes.start as u32);
            let depth = group.iter().map(|tree| tree.depth).max().unwrap_or(0);
            let leaves = self.walk::<BY_FEATURE>(roots, depth, |_, idx| value_of(idx));
            for (tree, leaf) in group.iter().zip(leaves) {
                for (offset, margin) in margins[tree.outputs.clone()].iter_mut().enumerate() {
                    *margin += self.value(tree, leaf as usize, offset);
                }
            }
        }
    }

    pub(super) fn add_margins(&self, input: &PredictInput<'_>, mut margins: ArrayViewMut2<'_, T>) {
        let in_place = input.features.as_rows();
        let row_len = in_place.map_or(self.features.len(), |rows| rows.len() / margins.nrows());
        let block_rows = (BLOCK_CELLS / row_len.max(1) / LANES * LANES).clamp(LANES, BLOCK_ROWS);
        let blocks = margins.axis_chunks_iter_mut(Axis(0), block_rows).into_par_iter().enumerate();
        let blocks = blocks.filter(|_| !input.features.is_cancelled());
        if let Some(rows) = in_place {
            return blocks.for_each(|(block_idx, margins)| {
                let rows = &rows[block_idx * block_rows * row_len..];
                self.add_block::<BY_FEATURE>(input, rows, [row_len, 1], margins);
            });
        }
        let selection = input.features.select(&self.features);
        if !selection.is_sparse() {
            // The padding keeps the columns in different cache sets.
            let pitch = block_rows + LANES;
            return blocks.for_each_init(
                || vec![0.0; row_len * pitch],
                |columns, (block_idx, margins)| {
                    let first_row = block_idx * block_rows;
                    let rows = first_row..first_row + margins.nrows();
                    selection.read_columns(0..row_len, rows, columns, pitch);
                    self.add_block::<BY_SLOT>(input, columns, [1, pitch], margins);
                },
            );
        }
        blocks.for_each_init(
            || selection.reader(),
            |reader, (block_idx, margins)| {
                let first_row = block_idx * block_rows;
                let rows = reader.read(first_row..first_row + margins.nrows());
                self.add_block::<BY_SLOT>(input, rows, [row_len, 1], margins);
            },
        );
    }

    /// Scores a block of rows, whose `values` are this far apart from row to row and from column to
    /// column. It is inlined so that a stride of 1 costs nothing.
    #[inline(always)]
    fn add_block<const NUMBERING: usize>(
        &self,
        input: &PredictInput<'_>,
        values: &[f32],
        [row_stride, column_stride]: [usize; 2],
        mut margins: ArrayViewMut2<'_, T>,
    ) {
        let n_rows = margins.nrows();
        let mut leaves = [[0; LANES]; BLOCK_ROWS / LANES];
        for tree in &self.trees[input.trees.clone()] {
            let roots = [tree.nodes.start as u32; LANES];
            for (first_row, leaves) in (0..n_rows).step_by(LANES).zip(&mut leaves) {
                // Spare lanes walk the last row again.
                let starts: [_; LANES] =
                    from_fn(|lane| (first_row + lane).min(n_rows - 1) * row_stride);
                let value_of =
                    |lane: usize, column| values[starts[lane] + column as usize * column_stride];
                *leaves = self.walk::<NUMBERING>(roots, tree.depth, value_of);
            }
            for (offset, output_idx) in tree.outputs.clone().enumerate() {
                let margins = margins.column_mut(output_idx - input.first_output);
                add_leaves(margins, leaves.as_flattened(), |leaf| self.value(tree, leaf, offset));
            }
        }
    }

    /// The leaf that each lane reaches from its root, in at most `depth` steps.
    #[inline(always)]
    fn walk<const NUMBERING: usize>(
        &self,
        roots: [u32; LANES],
        depth: usize,
        value_of: impl Fn(usize, u32) -> f32,
    ) -> [u32; LANES] {
        match self.sets.is_empty() {
            true => self.walk_as::<NUMBERING, false>(roots, depth, value_of),
            false => self.walk_as::<NUMBERING, true>(roots, depth, value_of),
        }
    }

    #[inline(always)]
    fn walk_as<const NUMBERING: usize, const HAS_CATEGORIES: bool>(
        &self,
        mut positions: [u32; LANES],
        depth: usize,
        value_of: impl Fn(usize, u32) -> f32,
    ) -> [u32; LANES] {
        let (nodes, sets) = (self.nodes.as_slice(), self.sets.as_slice());
        for level in 0..depth {
            let has_arrived =
                |&position: &u32| nodes[position as usize].is_leaf_at(position as usize);
            if level >= SHALLOW && positions.iter().fold(true, |all, lane| all & has_arrived(lane))
            {
                break;
            }
            for (lane, position) in positions.iter_mut().enumerate() {
                *position = nodes[*position as usize]
                    .step::<NUMBERING, HAS_CATEGORIES>(sets, |column| value_of(lane, column));
            }
        }
        positions
    }
}
