//! The candidate splits of a numeric column, in XGBoost's order.
//!
//! With `b` bins, first the lowest 1, 2, .. `b` go left and missing values right. Then, if the node
//! has missing values, they go left with the lowest `b - 1`, .. 1, 0 bins.

use hedgerow_core::gradients::Sums;
use hedgerow_core::plugin::{BinRule, ColumnCells};

use super::candidate::CandidateId;
use super::gain_bound::NodeBound;
use super::prefix_bounds::{self, Scratch};
use super::random::{RandomThresholds, filled_bins, sum_below};
use super::search::SplitSearch;

/// With fewer bins, setting up a vector loop costs more than it saves.
const MIN_VECTOR_BINS: usize = 8;

/// One column's candidates.
#[derive(Clone, Copy)]
pub(super) struct Thresholds<'a> {
    pub(super) column_idx: u32,
    pub(super) n_bins: usize,
    /// As [`ColumnCells::bins`].
    pub(super) bins: Option<&'a [u32]>,
}

impl Thresholds<'_> {
    /// The candidate that sends the first `n_cells` cells left. Of the thresholds across a run of
    /// bins that were left out, it is the first to be scanned.
    #[inline(always)]
    pub(super) fn candidate(self, n_cells: usize, missing_left: bool) -> (CandidateId, BinRule) {
        let n_left = match self.bins {
            None => n_cells,
            Some(bins) if missing_left => {
                bins.get(n_cells).map_or(self.n_bins, |&bin| bin as usize)
            }
            Some(bins) => bins[n_cells - 1] as usize + 1,
        };
        let scan_position = if missing_left { 2 * self.n_bins - n_left } else { n_left };
        (
            CandidateId { column_idx: self.column_idx, scan_position, missing_left },
            BinRule::Below(n_left as u32),
        )
    }
}

impl SplitSearch<'_> {
    #[inline(always)]
    pub(super) fn scan_thresholds(
        &mut self,
        column_idx: u32,
        n_bins: usize,
        ColumnCells { cells, bins }: ColumnCells<'_>,
        scratch: &mut Scratch,
    ) -> Sums {
        let thresholds = Thresholds { column_idx, n_bins, bins };
        let present = match self.bound {
            Some(bound) if cells.len() >= MIN_VECTOR_BINS => {
                self.scan_simd(thresholds, cells, bound, scratch)
            }
            _ => self.scan_scalar(thresholds, cells),
        };
        // Sending only the missing values left mirrors an earlier candidate, so it can win only if
        // a monotone constraint rules that one out.
        if self.evaluator.sign(column_idx) != 0 {
            let (place, rule) = thresholds.candidate(0, true);
            self.offer(self.node.sums - present, place, rule);
        }
        present
    }

    #[inline(always)]
    pub(super) fn scan_random(
        &mut self,
        column_idx: u32,
        n_bins: usize,
        column: ColumnCells<'_>,
        random: RandomThresholds,
    ) -> Sums {
        let Some(filled) = filled_bins(column) else { return Sums::default() };
        let present: Sums = column.cells.iter().copied().sum();
        let missing = self.node.sums - present;
        for (n_left, place, rule) in
            random.candidates(column_idx, n_bins, filled, missing != Sums::default())
        {
            let extra = if place.missing_left { missing } else { Sums::default() };
            self.offer(sum_below(column, n_left) + extra, place, rule);
        }
        present
    }

    #[inline(always)]
    fn scan_scalar(&mut self, thresholds: Thresholds<'_>, cells: &[Sums]) -> Sums {
        let present: Sums = cells.iter().copied().sum();
        if !self.evaluator.is_live(present) {
            return present;
        }
        let missing = self.node.sums - present;
        let mut left = Sums::default();
        for (n_left, &cell) in (1..).zip(cells) {
            left += cell;
            let (place, rule) = thresholds.candidate(n_left, false);
            self.offer(left, place, rule);
            if missing != Sums::default() && n_left < cells.len() {
                let (place, rule) = thresholds.candidate(n_left, true);
                self.offer(left + missing, place, rule);
            }
        }
        present
    }

    #[inline(always)]
    fn scan_simd(
        &mut self,
        thresholds: Thresholds<'_>,
        cells: &[Sums],
        bound: NodeBound,
        scratch: &mut Scratch,
    ) -> Sums {
        let present = scratch.load(bound.gain_bound, cells);
        let missing = self.node.sums - present;
        for (missing_left, extra) in [(false, Sums::default()), (true, missing)] {
            if missing_left && missing == Sums::default() {
                break;
            }
            let (highest, bounds) = scratch.bounds(bound, extra);
            if highest < self.cutoff {
                continue;
            }
            // The candidate with the highest bound goes first, since it raises the cutoff for the
            // rest.
            let likeliest =
                prefix_bounds::next_reaching(bounds, 0, highest).filter(|&bin| bin < cells.len());
            if let Some(bin) = likeliest {
                let (place, rule) = thresholds.candidate(bin + 1, missing_left);
                self.evaluate(extra + cells[..=bin].iter().copied().sum(), place, rule);
            }
            let (mut left, mut n_left) = (extra, 0);
            while let Some(bin) = prefix_bounds::next_reaching(bounds, n_left, self.cutoff)
                .filter(|&bin| bin < cells.len())
            {
                left += cells[n_left..=bin].iter().copied().sum();
                n_left = bin + 1;
                // An empty bin only repeats a split, and the first of equals wins.
                let repeats = !missing_left && bin > 0 && cells[bin] == Sums::default();
                let is_repeated = missing_left && cells.get(bin + 1) == Some(&Sums::default());
                if Some(bin) != likeliest && !repeats && !is_repeated {
                    let (place, rule) = thresholds.candidate(n_left, missing_left);
                    self.evaluate(left, place, rule);
                }
            }
        }
        present
    }
}
