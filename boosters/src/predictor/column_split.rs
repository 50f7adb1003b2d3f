//! Traverses trees under a column split, where each worker holds only some of the features.
//!
//! All workers go down one level together. Each treats the others' features as missing, so only the
//! owner of a split's feature can find that a row goes to the non-default child. It reports that in
//! one bit, and the bits of many rows and trees are merged in one exchange.

use std::ops::Range;

use hedgerow_core::Result;
use hedgerow_core::data::{ColumnShare, Selection};
use hedgerow_support::threads::blocks;
use ndarray::{ArrayViewMut2, s};
use rayon::prelude::*;

use super::batch::{PredictInput, Value, add_leaves};
use super::nodes::BY_SLOT;
use super::traversal::{FlatTree, TraversalPredictor};

/// The number of rows whose bits fill one word.
const WORD_ROWS: usize = u64::BITS as usize;
/// The most trees in one batch, and the most rows times trees.
const BATCH_TREES: usize = 64;
const BATCH_WALKS: usize = 1 << 22;

/// Where each row of a word is in one tree.
type Positions = [u32; WORD_ROWS];

/// The features that the trees use and that this worker holds.
struct OwnFeatures<'a> {
    selection: Selection<'a>,
    n_features: usize,
    /// For each of the predictor's slots, its position in the selection if this worker holds it.
    places: Vec<Option<usize>>,
}

impl<T: Value> TraversalPredictor<T> {
    /// The same as `add_margins`, under a column split. Every worker must call this together.
    pub(super) fn add_margins_across_workers(
        &self,
        input: &PredictInput<'_>,
        share: &ColumnShare,
        mut margins: ArrayViewMut2<'_, T>,
    ) -> Result<()> {
        let used: Vec<u32> =
            self.features.iter().copied().filter(|&idx| input.features.holds(idx)).collect();
        let places = self.features.iter().map(|idx| used.binary_search(idx).ok()).collect();
        let own =
            OwnFeatures { selection: input.features.select(&used), n_features: used.len(), places };
        for trees in self.trees[input.trees.clone()].chunks(BATCH_TREES) {
            for rows in blocks(margins.nrows(), BATCH_WALKS / trees.len()) {
                let leaves = self.leaves_across_workers(trees, rows.clone(), &own, share)?;
                for (word_idx, leaves) in leaves.chunks(trees.len()).enumerate() {
                    let rows = rows_of_word(word_idx, &rows);
                    for (tree, leaves) in trees.iter().zip(leaves) {
                        for (offset, output_idx) in tree.outputs.clone().enumerate() {
                            let cells = s![rows.clone(), output_idx - input.first_output];
                            let value_of = |leaf| self.value(tree, leaf, offset);
                            add_leaves(margins.slice_mut(cells), leaves, value_of);
                        }
                    }
                }
            }
        }
        Ok(())
    }

    /// For each run of 64 `rows`, the leaves that they reach in each of `trees`.
    fn leaves_across_workers(
        &self,
        trees: &[FlatTree],
        rows: Range<usize>,
        own: &OwnFeatures<'_>,
        share: &ColumnShare,
    ) -> Result<Vec<Positions>> {
        let roots: Vec<_> = trees.iter().map(|tree| [tree.nodes.start as u32; WORD_ROWS]).collect();
        let mut positions = roots.repeat(rows.len().div_ceil(WORD_ROWS));
        let mut moves = vec![0; positions.len()];
        for _ in 0..trees.iter().map(|tree| tree.depth).max().unwrap_or(0) {
            let words = moves.par_chunks_mut(trees.len()).zip(positions.par_chunks(trees.len()));
            words.enumerate().for_each_init(
                || own.selection.reader(),
                |reader, (word_idx, (moves, positions))| {
                    let values = reader.read(rows_of_word(word_idx, &rows));
                    for (moves, positions) in moves.iter_mut().zip(positions) {
                        *moves = self.own_moves(positions, values, own);
                    }
                },
            );
            share.merge_bits(&mut moves)?;
            positions.par_iter_mut().zip(&moves).for_each(|(positions, moves)| {
                for (bit, position) in positions.iter_mut().enumerate() {
                    let missing_child = self.nodes[*position as usize].missing_child();
                    *position = missing_child ^ (moves >> bit & 1) as u32;
                }
            });
        }
        Ok(positions)
    }

    /// A bit for each row that this worker's `values` send to the non-default child.
    fn own_moves(&self, positions: &Positions, values: &[f32], own: &OwnFeatures<'_>) -> u64 {
        let rows = values.chunks_exact(own.n_features.max(1)).zip(positions);
        let moves = rows.map(|(row, &position)| {
            let node = &self.nodes[position as usize];
            let value_of = |slot| own.places[slot as usize].map_or(f32::NAN, |place| row[place]);
            node.step::<BY_SLOT, true>(&self.sets, value_of) != node.missing_child()
        });
        moves.enumerate().fold(0, |word, (bit, moves)| word | u64::from(moves) << bit)
    }
}

fn rows_of_word(word_idx: usize, rows: &Range<usize>) -> Range<usize> {
    let start = rows.start + word_idx * WORD_ROWS;
    start..rows.end.min(start + WORD_ROWS)
}
