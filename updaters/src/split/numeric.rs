//! The candidates of a numeric column.
//!
//! With `b` bins, first the lowest 1, 2, .. `b` go left and missing values right. Then, if the node
//! has missing values, they go left with the lowest `b - 1`, .. 1, 0 bins.

use hedgerow_core::gradients::Sums;
use hedgerow_core::plugin::BinRule;

use super::screen::{Cut, Screen};
use super::{Place, Search};

/// With fewer bins, setting up a vector loop costs more than it saves.
const MIN_VECTOR_BINS: usize = 8;

/// Space for one column's scan, reused from one to the next.
#[derive(Default)]
pub(crate) struct Scratch {
    /// Item `i` is the sum of bins `0..=i`.
    prefixes: Vec<Sums>,
    cut_g: Vec<i32>,
    cut_h: Vec<i32>,
    bounds: Vec<f32>,
}

/// One column's candidates.
#[derive(Clone, Copy)]
struct Thresholds {
    column_idx: u32,
    n_bins: usize,
}

impl Thresholds {
    #[inline(always)]
    fn candidate(self, n_left: usize, missing_left: bool) -> (Place, BinRule) {
        let scan_position = if missing_left { 2 * self.n_bins - n_left } else { n_left };
        (
            Place { column_idx: self.column_idx, scan_position, missing_left },
            BinRule::Below(n_left as u32),
        )
    }
}

impl Search<'_> {
    #[inline(always)]
    pub(super) fn scan_thresholds(
        &mut self,
        column_idx: u32,
        cells: &[Sums],
        scratch: &mut Scratch,
    ) -> Sums {
        let thresholds = Thresholds { column_idx, n_bins: cells.len() };
        match self.scorer.screen {
            Some(screen) if cells.len() >= MIN_VECTOR_BINS => {
                self.scan_together(thresholds, cells, screen, scratch)
            }
            _ => self.scan_one_by_one(thresholds, cells),
        }
    }

    #[inline(always)]
    fn scan_one_by_one(&mut self, thresholds: Thresholds, cells: &[Sums]) -> Sums {
        let present: Sums = cells.iter().copied().sum();
        if !self.scorer.is_live(present) {
            return present;
        }
        let missing = self.node.sums - present;
        let mut left = Sums::default();
        for (n_left, &cell) in (1..).zip(cells) {
            left += cell;
            let (place, rule) = thresholds.candidate(n_left, false);
            self.offer(left, place, rule);
            // Missing values alone on the left only mirror the last candidate, and so never win.
            if missing != Sums::default() && n_left < cells.len() {
                let (place, rule) = thresholds.candidate(n_left, true);
                self.offer(left + missing, place, rule);
            }
        }
        present
    }

    #[inline(always)]
    fn scan_together(
        &mut self,
        thresholds: Thresholds,
        cells: &[Sums],
        screen: Screen,
        scratch: &mut Scratch,
    ) -> Sums {
        let n_bins = cells.len();
        if scratch.prefixes.len() < n_bins {
            *scratch = Scratch::for_bins(n_bins);
        }
        let (prefixes, bounds) = (&mut scratch.prefixes[..n_bins], &mut scratch.bounds[..n_bins]);
        let (cut_g, cut_h) = (&mut scratch.cut_g[..n_bins], &mut scratch.cut_h[..n_bins]);
        let present = accumulate(cells, prefixes);
        cut_all(screen, prefixes, cut_g, cut_h);
        let missing = self.node.sums - present;
        for (missing_left, extra) in [(false, Sums::default()), (true, missing)] {
            if missing_left && missing == Sums::default() {
                break;
            }
            let highest = bound_all(
                screen,
                cut_g,
                cut_h,
                screen.cut(extra),
                screen.cut(self.node.sums),
                bounds,
            );
            if highest < self.bar {
                continue;
            }
            // The likeliest first, since it raises the bar for the rest.
            let likeliest = bounds.iter().position(|&bound| bound == highest);
            for bin in likeliest.into_iter().chain(0..n_bins) {
                if bounds[bin] >= self.bar {
                    bounds[bin] = -1.0;
                    let (place, rule) = thresholds.candidate(bin + 1, missing_left);
                    self.evaluate(prefixes[bin] + extra, place, rule);
                }
            }
        }
        present
    }
}

impl Scratch {
    fn for_bins(n_bins: usize) -> Self {
        let (prefixes, bounds) = (vec![Sums::default(); n_bins], vec![0.0; n_bins]);
        Self { prefixes, cut_g: vec![0; n_bins], cut_h: vec![0; n_bins], bounds }
    }
}

#[inline(always)]
fn accumulate(cells: &[Sums], prefixes: &mut [Sums]) -> Sums {
    let mut total = Sums::default();
    for (prefix, &cell) in prefixes.iter_mut().zip(cells) {
        total += cell;
        *prefix = total;
    }
    total
}

#[inline(always)]
fn cut_all(screen: Screen, prefixes: &[Sums], cut_g: &mut [i32], cut_h: &mut [i32]) {
    for ((&prefix, g), h) in prefixes.iter().zip(cut_g).zip(cut_h) {
        [*g, *h] = screen.cut(prefix);
    }
}

/// Writes the bound of each prefix with `extra` added to it, and returns the highest.
#[inline(always)]
fn bound_all(
    screen: Screen,
    cut_g: &[i32],
    cut_h: &[i32],
    extra: Cut,
    node: Cut,
    bounds: &mut [f32],
) -> f32 {
    // Floats that are not negative order as their bits, and an integer maximum vectorises.
    let mut highest = 0;
    for ((bound, &g), &h) in bounds.iter_mut().zip(cut_g).zip(cut_h) {
        *bound = screen.bound_of_cut([g.wrapping_add(extra[0]), h.wrapping_add(extra[1])], node);
        highest = bound.to_bits().max(highest);
    }
    f32::from_bits(highest)
}
