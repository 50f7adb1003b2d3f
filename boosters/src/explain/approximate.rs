//! Approximate contributions (Saabas, 2014): along a row's own path, each split's feature gets the
//! change in the cover-weighted mean of the leaves below.
//!
//! The contributions add up to the margin and cost one path a tree, but they favour the features
//! near the leaves.

use hedgerow_core::plugin::{ExplainJob, PlacedTree};
use hedgerow_core::tree::Tree;
use ndarray::parallel::prelude::*;
use ndarray::{ArrayViewMut1, ArrayViewMut3, Axis, s};

use super::cover::left_share;
use super::slots::FeatureSlots;

/// A tree is brought into the cache once for this many rows.
const BLOCK_ROWS: usize = 64;

pub(super) fn explain(
    trees: &[&PlacedTree<'_>],
    job: &ExplainJob<'_>,
    mut values: ArrayViewMut3<'_, f32>,
) {
    let mut columns = FeatureSlots::default();
    let mut biases = vec![0.0; job.shape.n_outputs];
    let mut summaries = Vec::new();
    for placed in trees {
        for offset in 0..placed.tree.width() {
            let summary = Summary::new(placed, offset, &mut columns);
            biases[summary.output_idx] += summary.means[Tree::ROOT];
            summaries.push(summary);
        }
    }
    let (selection, n_slots) = (job.features.select(columns.features()), columns.features().len());
    let blocks = values.axis_chunks_iter_mut(Axis(0), BLOCK_ROWS).into_par_iter().enumerate();
    let blocks = blocks.filter(|_| !job.features.is_cancelled());
    blocks.for_each_init(
        || selection.reader(),
        |reader, (block_idx, mut block)| {
            let first_row = block_idx * BLOCK_ROWS;
            let rows = reader.read(first_row..first_row + block.len_of(Axis(0)));
            for summary in &summaries {
                let mut cells = block.index_axis_mut(Axis(1), summary.output_idx);
                for (row, cells) in rows.chunks_exact(n_slots.max(1)).zip(cells.rows_mut()) {
                    summary.add_path(row, cells);
                }
            }
            for mut cells in block.slice_mut(s![.., .., -1]).rows_mut() {
                cells.iter_mut().zip(&biases).for_each(|(cell, &bias)| *cell += bias as f32);
            }
        },
    );
}

/// One output of a tree, with the mean below each node.
struct Summary<'a> {
    tree: &'a Tree,
    output_idx: usize,
    means: Vec<f64>,
    /// The slot of each split's feature.
    slots: Vec<u32>,
}

impl<'a> Summary<'a> {
    fn new(placed: &PlacedTree<'a>, offset: usize, columns: &mut FeatureSlots) -> Self {
        let tree = placed.tree;
        let (mut means, mut slots) = (vec![0.0; tree.n_nodes()], vec![0; tree.n_nodes()]);
        for (node, _) in tree.walk().into_iter().rev() {
            let Some(branch) = tree.branch(node) else {
                means[node] = f64::from(placed.weight * tree.value(node)[offset]);
                continue;
            };
            let [left, right] = branch.children.map(|child| means[child]);
            means[node] = right + left_share(tree, branch.children) * (left - right);
            slots[node] = columns.slot(branch.split.feature_idx);
        }
        Self { tree, output_idx: placed.output_idx + offset, means, slots }
    }

    fn add_path(&self, row: &[f32], mut cells: ArrayViewMut1<'_, f32>) {
        let mut node = Tree::ROOT;
        while let Some(branch) = self.tree.branch(node) {
            let goes_left = branch.split.goes_left(row[self.slots[node] as usize]);
            let child = branch.children[usize::from(!goes_left)];
            let change = self.means[child] - self.means[node];
            cells[branch.split.feature_idx as usize] += change as f32;
            node = child;
        }
    }
}
