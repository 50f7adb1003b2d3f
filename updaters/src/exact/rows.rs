//! Each row's gradient, and its *slot*: the position of its node in the level that is being split.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use hedgerow_core::bins::SortedColumn;
use hedgerow_core::gradients::{FixedGradients, Sums};
use hedgerow_support::memory;
use hedgerow_support::threads::BLOCK_ROWS;
use rayon::prelude::*;

/// The slot of a row that is in a finished leaf, or that takes no part.
const NO_SLOT: u32 = u32::MAX;

/// A row's gradient and slot, side by side so that a scan's random read costs one cache miss.
#[derive(Clone, Copy, bytemuck::Zeroable)]
pub(super) struct Row {
    pub(super) sums: Sums,
    /// The position of the row's node in the level, or `NO_SLOT`.
    pub(super) slot: u32,
}

pub(super) struct Rows(pub(super) Vec<Row>);

/// The split by which a node's rows go on to the next level.
pub(super) struct NodeSplit {
    pub(super) column_idx: usize,
    pub(super) threshold: f32,
    pub(super) missing_left: bool,
    /// The left child's slot. The right child has the next one.
    pub(super) left_slot: u32,
}

impl Rows {
    /// Puts the rows that take part in the root, and returns their sums too.
    pub(super) fn new(
        gradients: &FixedGradients<'_>,
        takes_part: impl Fn(usize) -> bool + Sync,
    ) -> (Self, Sums) {
        let mut rows: Vec<Row> = memory::zeroed(gradients.n_rows());
        let fill = |(block_idx, rows): (usize, &mut [Row])| {
            let first_row = block_idx * BLOCK_ROWS;
            let mut rounded = vec![Sums::default(); rows.len()];
            gradients.round_into(first_row, &mut rounded);
            for (idx, (row, sums)) in rows.iter_mut().zip(rounded).enumerate() {
                *row = Row { sums, slot: if takes_part(first_row + idx) { 0 } else { NO_SLOT } };
            }
            rows.iter().filter(|row| row.slot == 0).map(|row| row.sums).sum::<Sums>()
        };
        let root_sums = rows.par_chunks_mut(BLOCK_ROWS).enumerate().map(fill).sum();
        (Self(rows), root_sums)
    }

    /// Moves every row down a level. `node_splits` has an item for each slot.
    pub(super) fn descend(&mut self, columns: &[SortedColumn], node_splits: &[Option<NodeSplit>]) {
        let node_split = |row: &Row| node_splits.get(row.slot as usize)?.as_ref();
        let mut used: Vec<usize> =
            node_splits.iter().flatten().map(|node_split| node_split.column_idx).collect();
        used.sort_unstable();
        used.dedup();

        // Whether each row goes to its node's non-default child. Only that node's column sets the
        // flag.
        let moves: Vec<AtomicBool> = self.0.par_iter().map(|_| AtomicBool::new(false)).collect();
        used.into_par_iter().for_each(|column_idx| {
            columns[column_idx].entries.par_iter().with_min_len(BLOCK_ROWS).for_each(
                |&(value, row)| {
                    if let Some(split) = node_split(&self.0[row as usize])
                        .filter(|split| split.column_idx == column_idx)
                    {
                        moves[row as usize]
                            .store((value < split.threshold) != split.missing_left, Relaxed);
                    }
                },
            );
        });
        self.0.par_iter_mut().zip(moves).with_min_len(BLOCK_ROWS).for_each(|(row, moves)| {
            let child = |split: &NodeSplit| {
                split.left_slot + u32::from(split.missing_left == moves.into_inner())
            };
            row.slot = node_split(row).map_or(NO_SLOT, child);
        });
    }
}
