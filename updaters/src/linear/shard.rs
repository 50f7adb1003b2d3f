//! A run of rows, stored by column with their gradients: the kernels of coordinate descent.
//!
//! A missing value and a zero both add nothing to a linear model, so they are treated alike. A
//! column is stored densely if enough of it is not zero, and otherwise as row offsets and values.

use std::ops::Range;

use bytemuck::Zeroable;
use hedgerow_core::data::Selection;
use hedgerow_core::gradients::GradientPair;
use hedgerow_support::memory::{self, prefetch};
use hedgerow_support::simd;

/// A scaled term is under 2 to this power, which leaves a bit spare for the rounding of its bound.
pub(super) const TERM_BITS: i32 = 50;
/// A sum of this many terms cannot overflow 64 bits.
const RUN: usize = 2048;
/// Adding 1.5 * 2^52 rounds to a whole number and leaves it in the low bits.
const ROUNDER: f64 = 6_755_399_441_055_744.0;
/// How far ahead gradients are prefetched. It runs on into the next column, which is usually the
/// next to be visited.
const VALUES_AHEAD: usize = 32;
/// A column is stored densely if at least one row in this many has a value.
const DENSE_FROM: usize = 4;

/// A value of a sparse column, and its row within the shard.
#[derive(Clone, Copy, Zeroable)]
struct Entry {
    offset: u32,
    x: f32,
}

pub(super) struct Shard {
    rows: Range<usize>,
    /// Where each column starts in `values` and in `entries`, and where the last one ends.
    starts: Vec<[usize; 2]>,
    /// The values of the dense columns.
    values: Vec<f32>,
    /// The values of the sparse columns, and then [`VALUES_AHEAD`] zeros.
    entries: Vec<Entry>,
    /// A row's g and h share a cache line, which is what a sparse column waits for.
    pairs: Vec<GradientPair>,
    /// The bits of the largest magnitudes that g and h have had since they were loaded.
    largest: [u32; 2],
}

impl Shard {
    pub(super) fn new(features: &Selection<'_>, rows: Range<usize>, n_features: usize) -> Self {
        let n_rows = rows.len();
        let mut counts = vec![0; n_features + 1];
        counts[n_features] = n_rows;
        for_each_value(features, rows.clone(), |_, column, x| {
            counts[column] += usize::from(x != 0.0)
        });
        let is_dense = |column: usize| counts[column] * DENSE_FROM >= n_rows;
        let (mut starts, mut end) = (vec![[0, 0]], [0, 0]);
        for (column, &count) in counts.iter().enumerate() {
            let lengths = if is_dense(column) { [n_rows, 0] } else { [0, count] };
            end = [end[0] + lengths[0], end[1] + lengths[1]];
            starts.push(end);
        }

        let mut values: Vec<f32> = memory::zeroed(end[0]);
        let mut entries: Vec<Entry> = memory::zeroed(end[1] + VALUES_AHEAD);
        values[starts[n_features][0]..].fill(1.0);
        // For each column, whether it is dense, and where it starts or goes on.
        let place = |column| (is_dense(column), starts[column][usize::from(!is_dense(column))]);
        let mut places: Vec<_> = (0..n_features).map(place).collect();
        for_each_value(features, rows.clone(), |offset, column, x| match &mut places[column] {
            (true, start) => values[*start + offset] = x,
            (false, next) if x != 0.0 => {
                entries[*next] = Entry { offset: offset as u32, x };
                *next += 1;
                // A column is met again only after many others, so its next line has time to come.
                prefetch(&entries, *next + 4);
            }
            _ => {}
        });
        let pairs = vec![GradientPair::default(); n_rows];
        Self { rows, starts, values, entries, pairs, largest: [0; 2] }
    }

    pub(super) fn n_values(&self, column: usize) -> usize {
        self.spans(column).iter().map(Range::len).sum()
    }

    /// The bits of a column's largest magnitude.
    pub(super) fn largest_x(&self, column: usize) -> u32 {
        let (values, entries) = self.column(column);
        largest_bits(values.iter().copied()).max(largest_bits(entries.iter().map(|entry| entry.x)))
    }

    pub(super) fn largest(&self) -> [u32; 2] {
        self.largest
    }

    /// Copies this shard's rows of the gradients, weighted. A row whose hessian is negative is left
    /// out.
    pub(super) fn load(&mut self, pairs: &[GradientPair], weights: Option<&[f32]>) {
        let (pairs, weights) = (&pairs[self.rows.clone()], weights.map(|w| &w[self.rows.clone()]));
        let own = self.pairs.as_mut_slice();
        self.largest = simd::vectorized(
            #[inline(always)]
            || {
                for (own, &pair) in own.iter_mut().zip(pairs) {
                    *own = if pair.h < 0.0 { GradientPair::default() } else { pair };
                }
                for (own, weight) in own.iter_mut().zip(weights.unwrap_or(&[])) {
                    *own = GradientPair { g: own.g * weight, h: own.h * weight };
                }
                [
                    largest_bits(own.iter().map(|pair| pair.g)),
                    largest_bits(own.iter().map(|pair| pair.h)),
                ]
            },
        );
    }

    /// Adds `h x step` to each gradient.
    #[inline(always)]
    pub(super) fn shift(&mut self, column: usize, step: f32) {
        let [values, entries] = self.spans(column);
        let (pairs, mut largest) = (self.pairs.as_mut_slice(), self.largest[0]);
        for (pair, &x) in pairs.iter_mut().zip(&self.values[values]) {
            // Writing both halves vectorises, and writing one does not.
            *pair = GradientPair { g: pair.g + pair.h * x * step, h: pair.h + 0.0 };
            largest = largest.max(pair.g.abs().to_bits());
        }
        for &Entry { offset, x } in &self.entries[entries] {
            let pair = &mut pairs[offset as usize];
            pair.g += pair.h * x * step;
            // A new maximum is so rare that a branch is the cheapest way to it.
            if pair.g.abs().to_bits() > largest {
                std::hint::cold_path();
                largest = pair.g.abs().to_bits();
            }
        }
        self.largest[0] = largest;
    }

    /// The sums of `g x` and of `h x^2`, each term times its scale and rounded to a whole number.
    #[inline(always)]
    pub(super) fn sums(&self, column: usize, scales: [f64; 2]) -> [i128; 2] {
        let ([values, entries], pairs) = (self.spans(column), self.pairs.as_slice());
        let mut totals = [0; 2];
        for (values, pairs) in self.values[values].chunks(RUN).zip(pairs.chunks(RUN)) {
            add_run(values.iter().copied().zip(pairs.iter().copied()), scales, &mut totals);
        }
        let mut start = entries.start;
        while start < entries.end {
            let run = &self.entries[start..entries.end.min(start + RUN) + VALUES_AHEAD];
            let row = |window: &[Entry; VALUES_AHEAD + 1]| {
                prefetch(pairs, window[VALUES_AHEAD].offset as usize);
                (window[0].x, pairs[window[0].offset as usize])
            };
            add_run(run.array_windows().map(row), scales, &mut totals);
            start += RUN;
        }
        totals
    }

    /// The `g x` and `h x^2` of each value of a column.
    pub(super) fn terms(&self, column: usize) -> impl Iterator<Item = [f64; 2]> {
        let (values, entries) = self.column(column);
        let entries = entries.iter().map(|entry| (entry.offset as usize, entry.x));
        values.iter().copied().enumerate().chain(entries).map(|(row, x)| {
            let [x, g, h] = [x, self.pairs[row].g, self.pairs[row].h].map(f64::from);
            [g * x, h * x * x]
        })
    }

    /// Adds the bias, which is the last coefficient, and then each feature's term.
    pub(super) fn add_margins(&self, coefficients: &[f32], margins: &mut [f32]) {
        let Some((&bias, slopes)) = coefficients.split_last() else { return };
        simd::vectorized(
            #[inline(always)]
            move || {
                let margins = margins;
                margins.iter_mut().for_each(|margin| *margin += bias);
                for (column, &beta) in slopes.iter().enumerate().filter(|(_, beta)| **beta != 0.0) {
                    let (values, entries) = self.column(column);
                    margins.iter_mut().zip(values).for_each(|(margin, x)| *margin += x * beta);
                    entries
                        .iter()
                        .for_each(|entry| margins[entry.offset as usize] += entry.x * beta);
                }
            },
        );
    }

    /// A column's values if it is dense, and its entries if it is sparse. The other list is empty.
    #[inline(always)]
    fn column(&self, column: usize) -> (&[f32], &[Entry]) {
        let [values, entries] = self.spans(column);
        (&self.values[values], &self.entries[entries])
    }

    #[inline(always)]
    fn spans(&self, column: usize) -> [Range<usize>; 2] {
        let (start, end) = (self.starts[column], self.starts[column + 1]);
        [start[0]..end[0], start[1]..end[1]]
    }
}

/// Calls `visit(offset, column, value)` for each present value of `rows`, a row at a time.
fn for_each_value(
    features: &Selection<'_>,
    rows: Range<usize>,
    mut visit: impl FnMut(usize, usize, f32),
) {
    if features.is_sparse() {
        return features.for_each_value(rows, |offset, column, x| {
            if !x.is_nan() {
                visit(offset, column, x);
            }
        });
    }
    features.reader().for_each_row(rows.clone(), |row, entries| {
        entries.iter().for_each(|&(column, x)| visit(row - rows.start, column, x));
    });
}

/// Adds the terms of at most [`RUN`] values, each with its row's gradient, to `totals`.
#[inline(always)]
fn add_run(
    rows: impl Iterator<Item = (f32, GradientPair)>,
    scales: [f64; 2],
    totals: &mut [i128; 2],
) {
    let mut sums = [0u64; 2];
    let mut n_terms = 0u64;
    for (x, GradientPair { g, h }) in rows {
        let x = f64::from(x);
        // Scales are powers of two, so the order of the products does not change their rounding.
        let (pair, factors) = ([g, h].map(f64::from), [scales[0], x * scales[1]]);
        for idx in 0..2 {
            sums[idx] = sums[idx].wrapping_add((pair[idx] * x * factors[idx] + ROUNDER).to_bits());
        }
        n_terms += 1;
    }
    // Only gradients that have overflowed can wrap, and the caller refuses those.
    let [g_sum, h_sum] =
        sums.map(|sum| sum.wrapping_sub(n_terms.wrapping_mul(ROUNDER.to_bits())) as i64);
    *totals = [totals[0] + i128::from(g_sum), totals[1] + i128::from(h_sum)];
}

/// The bits of the largest magnitude. A NaN counts as larger than any number.
#[inline(always)]
fn largest_bits(values: impl Iterator<Item = f32>) -> u32 {
    values.fold(0, |largest, value| largest.max(value.abs().to_bits()))
}
