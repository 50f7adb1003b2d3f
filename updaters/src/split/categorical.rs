//! The candidate splits of a categorical column.
//!
//! With fewer than `max_cat_to_onehot` categories, each is tried alone against the rest. Otherwise
//! they are sorted by their own leaf weights, since the best split is then a cut in that order
//! (Fisher, 1958), and the cuts near either end are tried. A split records the categories that go
//! right. `cat_smooth` draws rare categories toward the middle of the order, and
//! `min_data_per_group` leaves the rarest out of it.

use hedgerow_core::gradients::Sums;
use hedgerow_core::plugin::{BinRule, ColumnCells};
use hedgerow_core::ranking::descending_key;
use hedgerow_support::simd;

use super::candidate::CandidateId;
use super::ends::Ends;
use super::search::SplitSearch;

/// Cells whose weights are worked out together.
const BLOCK_CELLS: usize = 256;
const SIGN: u32 = 1 << 31;

impl SplitSearch<'_> {
    pub(super) fn scan_categories(
        &mut self,
        column_idx: u32,
        n_bins: usize,
        column: ColumnCells<'_>,
    ) -> Sums {
        if n_bins >= self.evaluator.params.max_cat_to_onehot {
            return self.scan_sorted(column_idx, n_bins, column);
        }
        let present = column.cells.iter().copied().sum();
        self.scan_one_hot(column_idx, n_bins, column, self.node.sums - present);
        present
    }

    fn scan_one_hot(
        &mut self,
        column_idx: u32,
        n_bins: usize,
        all: ColumnCells<'_>,
        missing: Sums,
    ) {
        let mut winner = None;
        for code in 0..n_bins as u32 {
            let cell = cell_of(all, code);
            if !self.evaluator.is_frequent(cell) {
                continue;
            }
            for (missing_left, right) in [(true, cell), (false, cell + missing)] {
                let scan_position = 2 * code as usize + usize::from(!missing_left);
                let place = CandidateId { column_idx, scan_position, missing_left };
                if self.offer_set(self.node.sums - right, place) {
                    winner = Some(code);
                }
            }
        }
        if let (Some(code), Some(best)) = (winner, &mut self.tracker.best) {
            best.rule = BinRule::Right(vec![code]);
        }
    }

    /// Tries the cuts near the low end of the order, and then those near the high end. Either way
    /// the categories at the end go right, so that the list stays short. Returns the column's sum.
    fn scan_sorted(&mut self, column_idx: u32, n_bins: usize, column: ColumnCells<'_>) -> Sums {
        let n_cuts = self.evaluator.params.max_cat_threshold.min(n_bins) - 1;
        let (present, ends) = self.ends(n_bins, column, n_cuts);
        let mut winner = None;
        for (end_idx, codes) in ends.iter().enumerate() {
            let mut right = Sums::default();
            for (idx, &code) in codes.iter().enumerate() {
                let cell = cell_of(column, code);
                right += cell;
                let scan_position = end_idx * n_cuts + idx;
                let place = CandidateId { column_idx, scan_position, missing_left: true };
                // An empty category only repeats a split, and the first of equals wins.
                if cell != Sums::default() && self.offer_set(self.node.sums - right, place) {
                    winner = Some(&codes[..=idx]);
                }
            }
        }
        if let (Some(codes), Some(best)) = (winner, &mut self.tracker.best) {
            let mut codes = codes.to_vec();
            codes.sort_unstable();
            best.rule = BinRule::Right(codes);
        }
        present
    }

    /// The column's sum, and the first and the last `n` categories by weight and then by code, each
    /// list from its end inwards. An empty category weighs 0.
    pub(super) fn ends(
        &self,
        n_bins: usize,
        column: ColumnCells<'_>,
        n: usize,
    ) -> (Sums, [Vec<u32>; 2]) {
        let (mut present, mut order) = (Sums::default(), Ends::new(n));
        let (mut are_needed, mut needed) = ([false; BLOCK_CELLS], [0; BLOCK_CELLS]);
        for (first, cells) in (0..).step_by(BLOCK_CELLS).zip(column.cells.chunks(BLOCK_CELLS)) {
            let middle = order.middle().map(weight_of);
            present += simd::vectorized(
                #[inline(always)]
                || self.screen(cells, middle, &mut are_needed),
            );
            // Listing every cell and counting only some spares a branch that cannot be predicted.
            let mut n_needed = 0;
            let groups = are_needed.as_chunks::<8>().0.iter().take(cells.len().div_ceil(8));
            for (start, group) in
                (0..).step_by(8).zip(groups).filter(|(_, all)| **all != [false; 8])
            {
                for (idx, &is_needed) in (start..).zip(group) {
                    needed[n_needed % BLOCK_CELLS] = idx;
                    n_needed += usize::from(is_needed);
                }
            }
            for &idx in
                needed[..n_needed].iter().filter(|&&idx| self.evaluator.is_frequent(cells[idx]))
            {
                let weight = self.evaluator.smoothed_weight(cells[idx]);
                order.push(key(weight, column.bin(first + idx)));
            }
        }
        if order.could_take(key(0.0, 0)..=key(0.0, u32::MAX)) {
            let is_empty = |&code: &u32| cell_of(column, code) == Sums::default();
            let mut empty = (0..n_bins as u32).filter(is_empty);
            empty.by_ref().take(n).for_each(|code| order.push(key(0.0, code)));
            empty.rev().take(n).for_each(|code| order.push(key(0.0, code)));
        }
        (present, order.finish().map(|keys| keys.into_iter().map(|key| key as u32).collect()))
    }

    /// Marks the `cells` that are not empty, unless their weights are surely in the `middle`, and
    /// returns their sum.
    #[inline(always)]
    fn screen(&self, cells: &[Sums], middle: [f32; 2], are_needed: &mut [bool]) -> Sums {
        let is_filled = |cell: &Sums| cell.g | cell.h != 0;
        are_needed[cells.len()..].fill(false);
        let marks = are_needed.iter_mut().zip(cells);
        match self.evaluator.gain_bound.map(|bound| bound.weight_test(middle)) {
            Some(is_within) => {
                marks.for_each(|(mark, cell)| *mark = is_filled(cell) & !is_within(*cell))
            }
            None => marks.for_each(|(mark, cell)| *mark = is_filled(cell)),
        }
        cells.iter().copied().sum()
    }

    /// Tries a candidate without listing its categories. The caller lists them only for the winner.
    #[inline(always)]
    fn offer_set(&mut self, left: Sums, place: CandidateId) -> bool {
        self.offer(left, place, BinRule::Right(Vec::new()))
    }
}

/// An integer that sorts by weight and then by code.
#[inline(always)]
fn key(weight: f32, code: u32) -> u64 {
    u64::from(!descending_key(weight)) << 32 | u64::from(code)
}

fn weight_of(key: u64) -> f32 {
    let bits = (key >> 32) as u32;
    f32::from_bits(if bits & SIGN == 0 { !bits } else { bits ^ SIGN })
}

#[inline(always)]
fn cell_of(ColumnCells { cells, bins }: ColumnCells<'_>, code: u32) -> Sums {
    match bins {
        Some(bins) => bins.binary_search(&code).map_or(Sums::default(), |idx| cells[idx]),
        None => cells[code as usize],
    }
}
