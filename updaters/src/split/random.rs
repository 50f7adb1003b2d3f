//! The candidates of `extra_trees` (Geurts, Ernst and Wehenkel, 2006): one threshold of each column,
//! drawn from those that lie between the node's lowest and highest value.

use std::ops::RangeInclusive;

use hedgerow_core::gradients::Sums;
use hedgerow_core::plugin::{BinRule, ColumnCells};
use hedgerow_core::random::RandomKey;

use super::candidate::CandidateId;

/// One node's draws.
#[derive(Clone, Copy)]
pub(crate) struct RandomThresholds {
    pub(crate) key: RandomKey,
    /// The position of this worker's first column among those of all workers.
    pub(crate) first_column: usize,
}

impl RandomThresholds {
    /// A column's candidates, each with the number of its lowest bins that go left. `filled` spans
    /// the bins that the node's rows are in.
    pub(super) fn candidates(
        self,
        column_idx: u32,
        n_bins: usize,
        filled: RangeInclusive<usize>,
        has_missing: bool,
    ) -> impl Iterator<Item = (usize, CandidateId, BinRule)> {
        let (lowest, highest) = filled.into_inner();
        let counter = (self.first_column + column_idx as usize) as u64;
        let drawn =
            (lowest < highest).then(|| lowest + 1 + self.key.below(counter, highest - lowest));
        let all = [
            drawn.map(|n_left| (n_left, false)),
            drawn.filter(|_| has_missing).map(|n_left| (n_left, true)),
            has_missing.then_some((n_bins, false)),
        ];
        all.into_iter().flatten().enumerate().map(move |(scan_position, (n_left, missing_left))| {
            let place = CandidateId { column_idx, scan_position, missing_left };
            (n_left, place, BinRule::Below(n_left as u32))
        })
    }
}

/// The bins from the first to the last whose cell is not empty.
#[inline(always)]
pub(super) fn filled_bins(column: ColumnCells<'_>) -> Option<RangeInclusive<usize>> {
    let is_filled = |cell: &Sums| *cell != Sums::default();
    let (first, last) =
        (column.cells.iter().position(is_filled)?, column.cells.iter().rposition(is_filled)?);
    Some(column.bin(first) as usize..=column.bin(last) as usize)
}

/// The sum of a column's `n_left` lowest bins.
#[inline(always)]
pub(super) fn sum_below(ColumnCells { cells, bins }: ColumnCells<'_>, n_left: usize) -> Sums {
    let n_cells = bins.map_or(n_left, |bins| bins.partition_point(|&bin| (bin as usize) < n_left));
    cells[..n_cells].iter().copied().sum()
}
