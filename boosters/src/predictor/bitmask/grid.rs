//! Ranks values among a feature's thresholds in a step or two, where a binary search takes eight.
//!
//! Equal cells cover the thresholds' range, and each knows the rank at which it starts. A higher
//! value never falls in a lower cell, so only the thresholds in a value's own cell are left to
//! search.

use std::hint::select_unpredictable;

use hedgerow_core::math::MinMax;

const CELLS_PER_THRESHOLD: usize = 4;
const MAX_CELLS: usize = 1 << 16;

#[derive(Debug)]
pub(super) struct Grid {
    origin: f32,
    cells_per_unit: f32,
    last_cell: u32,
    /// For each cell, the rank at which to start searching. Every search covers `n_candidates`
    /// ranks.
    starts: Vec<u32>,
    n_candidates: usize,
}

impl Grid {
    /// The grid of `thresholds`, which ascend from minus infinity.
    pub(super) fn new(thresholds: &[f32]) -> Self {
        let n_cells = (thresholds.len() * CELLS_PER_THRESHOLD).min(MAX_CELLS);
        let mut finite = thresholds.iter().copied().filter(|threshold| threshold.is_finite());
        let origin = finite.next().unwrap_or(0.0);
        let last_cell = n_cells as u32 - 1;
        let cells_per_unit =
            (last_cell as f32 / (finite.next_back().unwrap_or(origin) - origin)).smaller(f32::MAX);
        let mut grid = Self { origin, cells_per_unit, last_cell, starts: vec![], n_candidates: 0 };
        let mut counts = vec![0; n_cells];
        thresholds[1..].iter().for_each(|&threshold| counts[grid.cell(threshold) as usize] += 1);
        grid.n_candidates = counts.iter().max().map_or(1, |most| most + 1);
        let (mut n_below, last_start) = (0, thresholds.len() - grid.n_candidates);
        for count in counts {
            grid.starts.push(last_start.min(n_below) as u32);
            n_below += count;
        }
        grid
    }

    /// For each of `values`, the position of the last of the `thresholds` that it reaches; 0 for
    /// NaN.
    ///
    /// Each step is a pass over all the values, so that only its look-ups are not vectorised.
    #[inline(always)]
    pub(super) fn ranks<const N: usize>(&self, thresholds: &[f32], values: &[f32; N]) -> [u32; N] {
        let mut ranks = [0; N];
        ranks.iter_mut().zip(values).for_each(|(cell, &value)| *cell = self.cell(value));
        ranks.iter_mut().for_each(|rank| *rank = self.starts[*rank as usize]);
        let (mut n_candidates, mut probes) = (self.n_candidates, [0.0; N]);
        while n_candidates > 1 {
            let half = n_candidates / 2;
            let ahead = &thresholds[half..];
            probes.iter_mut().zip(&ranks).for_each(|(probe, &rank)| *probe = ahead[rank as usize]);
            for ((rank, value), probe) in ranks.iter_mut().zip(values).zip(&probes) {
                *rank += if value >= probe { half as u32 } else { 0 };
            }
            n_candidates -= half;
        }
        ranks
    }

    #[inline(always)]
    fn cell(&self, value: f32) -> u32 {
        /// Adding this rounds to a whole number, and leaves it in the low bits.
        const ROUNDER: f32 = (1 << 23) as f32;
        let place = (value - self.origin) * self.cells_per_unit;
        // A NaN fails this test too.
        let place = if place > 0.0 { place } else { 0.0 };
        ((place + ROUNDER).to_bits() - ROUNDER.to_bits()).min(self.last_cell)
    }
}

/// As [`Grid::ranks`], for one value and with no grid.
#[inline(always)]
pub(super) fn rank(thresholds: &[f32], value: f32) -> usize {
    let (mut rank, mut n_candidates) = (0, thresholds.len());
    while n_candidates > 1 {
        let half = n_candidates / 2;
        rank = select_unpredictable(value >= thresholds[rank + half], rank + half, rank);
        n_candidates -= half;
    }
    rank
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_grid_ranks_as_counting_does_however_the_thresholds_are_spread() {
        let even: Vec<f32> = (-100..100).map(|idx| idx as f32 / 7.0).collect();
        let skewed = (-120..120).map(|exponent| 2f32.powi(exponent)).collect();
        let huge = vec![f32::NEG_INFINITY, f32::MIN, 0.0, f32::MAX, f32::INFINITY];
        for own in [even, skewed, huge, vec![0.0, 1e-45], vec![3.0], vec![]] {
            let thresholds = [&[f32::NEG_INFINITY], &own[..]].concat();
            let grid = Grid::new(&thresholds);
            let near = own.iter().flat_map(|x| [x.next_down(), *x, x.next_up()]);
            for value in near.chain([f32::NAN, f32::NEG_INFINITY, -0.0, f32::INFINITY]) {
                let expected = own.iter().filter(|&&threshold| value >= threshold).count();
                assert_eq!(grid.ranks(&thresholds, &[value]), [expected as u32], "{value}");
                assert_eq!(rank(&thresholds, value), expected, "{value}");
            }
        }
    }
}
