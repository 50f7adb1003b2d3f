//! A run of rows, stored by column with their gradients: the kernels of coordinate descent.
//!
//! A missing value and a zero both add nothing to a linear model, so they are treated alike. A
//! column is stored densely if enough of it is not zero, and otherwise as row offsets and values.

use std::ops::Range;

use hedgerow_core::data::Selection;
use hedgerow_core::gradients::GradientPair;
use hedgerow_support::simd;

/// A scaled term is under 2 to this power, which leaves a bit spare for the rounding of its bound.
pub(super) const TERM_BITS: i32 = 50;
/// A sum of this many terms cannot overflow 64 bits.
const RUN: usize = 2048;
/// Adding 1.5 * 2^52 rounds to a whole number and leaves it in the low bits.
const ROUNDER: f64 = 6_755_399_441_055_744.0;
/// A column is stored densely if at least one row in this many has a value.
const DENSE_FROM: usize = 4;

pub(super) struct Shard {
    rows: Range<usize>,
    /// Where each column starts in `values` and in `offsets`, and where the last one ends.
    starts: Vec<[usize; 2]>,
    values: Vec<f32>,
    /// For each value of a sparse column, its row within the shard.
    offsets: Vec<u32>,
    g: Vec<f32>,
    h: Vec<f32>,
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
            let lengths = if is_dense(column) { [n_rows, 0] } else { [count, count] };
            end = [end[0] + lengths[0], end[1] + lengths[1]];
            starts.push(end);
        }

        let (mut values, mut offsets) = (vec![0.0; end[0]], vec![0; end[1]]);
        values[starts[n_features][0]..].fill(1.0);
        let mut next = starts.clone();
        for_each_value(features, rows.clone(), |offset, column, x| {
            let [value_idx, offset_idx] = next[column];
            if is_dense(column) {
                values[value_idx + offset] = x;
            } else if x != 0.0 {
                (values[value_idx], offsets[offset_idx]) = (x, offset as u32);
                next[column] = [value_idx + 1, offset_idx + 1];
            }
        });
        let (g, h) = (vec![0.0; n_rows], vec![0.0; n_rows]);
        Self { rows, starts, values, offsets, g, h, largest: [0; 2] }
    }

    pub(super) fn n_values(&self, column: usize) -> usize {
        self.spans(column)[0].len()
    }

    /// The bits of a column's largest magnitude.
    pub(super) fn largest_x(&self, column: usize) -> u32 {
        largest_bits(self.column(column).0)
    }

    pub(super) fn largest(&self) -> [u32; 2] {
        self.largest
    }

    /// Copies this shard's rows of the gradients, weighted. A row whose hessian is negative is left
    /// out.
    pub(super) fn load(&mut self, pairs: &[GradientPair], weights: Option<&[f32]>) {
        let (pairs, weights) = (&pairs[self.rows.clone()], weights.map(|w| &w[self.rows.clone()]));
        let (g, h) = (&mut self.g, &mut self.h);
        self.largest = simd::vectorized(
            #[inline(always)]
            || {
                for ((g, h), pair) in g.iter_mut().zip(h.iter_mut()).zip(pairs) {
                    (*g, *h) = if pair.h < 0.0 { (0.0, 0.0) } else { (pair.g, pair.h) };
                }
                for ((g, h), weight) in g.iter_mut().zip(h.iter_mut()).zip(weights.unwrap_or(&[])) {
                    (*g, *h) = (*g * weight, *h * weight);
                }
                [largest_bits(g), largest_bits(h)]
            },
        );
    }

    /// Adds `h x step` to each gradient.
    pub(super) fn shift(&mut self, column: usize, step: f32) {
        let [values, offsets] = self.spans(column);
        let (values, offsets) = (&self.values[values], &self.offsets[offsets]);
        let (g, h, before) = (self.g.as_mut_slice(), self.h.as_slice(), self.largest[0]);
        self.largest[0] = simd::vectorized(
            #[inline(always)]
            || {
                let mut largest = before;
                if offsets.is_empty() {
                    for ((g, &h), &x) in g.iter_mut().zip(h).zip(values) {
                        *g += h * x * step;
                        largest = largest.max(g.abs().to_bits());
                    }
                }
                for (&offset, &x) in offsets.iter().zip(values) {
                    let g = &mut g[offset as usize];
                    *g += h[offset as usize] * x * step;
                    largest = largest.max(g.abs().to_bits());
                }
                largest
            },
        );
    }

    /// The sums of `g x` and of `h x^2`, each term times its scale and rounded to a whole number.
    pub(super) fn sums(&self, column: usize, scales: [f64; 2]) -> [i128; 2] {
        let (values, offsets) = self.column(column);
        let (g, h) = (self.g.as_slice(), self.h.as_slice());
        simd::vectorized(
            #[inline(always)]
            || {
                let mut totals = [0; 2];
                if offsets.is_empty() {
                    for ((x, g), h) in values.chunks(RUN).zip(g.chunks(RUN)).zip(h.chunks(RUN)) {
                        let rows = x.iter().zip(g).zip(h).map(|((&x, &g), &h)| [x, g, h]);
                        add_run(rows, scales, &mut totals);
                    }
                }
                for (x, offsets) in values.chunks(RUN).zip(offsets.chunks(RUN)) {
                    let row =
                        |(&x, &offset): (_, &u32)| [x, g[offset as usize], h[offset as usize]];
                    add_run(x.iter().zip(offsets).map(row), scales, &mut totals);
                }
                totals
            },
        )
    }

    /// The `g x` and `h x^2` of each value of a column.
    pub(super) fn terms(&self, column: usize) -> impl Iterator<Item = [f64; 2]> {
        let (values, offsets) = self.column(column);
        values.iter().enumerate().map(|(idx, &x)| {
            let row = offsets.get(idx).map_or(idx, |&offset| offset as usize);
            let [x, g, h] = [x, self.g[row], self.h[row]].map(f64::from);
            [g * x, h * x * x]
        })
    }

    /// Adds the bias, which is the last coefficient, and then each feature's term.
    pub(super) fn add_margins(&self, coefficients: &[f32], margins: &mut [f32]) {
        let Some((&bias, slopes)) = coefficients.split_last() else { return };
        simd::vectorized(
            #[inline(always)]
            || {
                margins.iter_mut().for_each(|margin| *margin += bias);
                for (column, &beta) in slopes.iter().enumerate().filter(|(_, beta)| **beta != 0.0) {
                    let (values, offsets) = self.column(column);
                    if offsets.is_empty() {
                        margins.iter_mut().zip(values).for_each(|(margin, x)| *margin += x * beta);
                    }
                    for (&offset, x) in offsets.iter().zip(values) {
                        margins[offset as usize] += x * beta;
                    }
                }
            },
        );
    }

    /// A column's values, and their row offsets, which are empty for a dense column.
    #[inline(always)]
    fn column(&self, column: usize) -> (&[f32], &[u32]) {
        let [values, offsets] = self.spans(column);
        (&self.values[values], &self.offsets[offsets])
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

/// Adds the terms of at most [`RUN`] rows, each given as `[x, g, h]`, to `totals`.
#[inline(always)]
fn add_run(rows: impl Iterator<Item = [f32; 3]>, scales: [f64; 2], totals: &mut [i128; 2]) {
    let whole = |term: f64| (term + ROUNDER).to_bits().wrapping_sub(ROUNDER.to_bits()) as i64;
    let (mut g_sum, mut h_sum) = (0i64, 0i64);
    for [x, g, h] in rows {
        let x = f64::from(x);
        // Only gradients that have overflowed can wrap, and the caller refuses those.
        g_sum = g_sum.wrapping_add(whole(f64::from(g) * x * scales[0]));
        h_sum = h_sum.wrapping_add(whole(f64::from(h) * x * x * scales[1]));
    }
    *totals = [totals[0] + i128::from(g_sum), totals[1] + i128::from(h_sum)];
}

/// The bits of the largest magnitude. A NaN counts as larger than any number.
#[inline(always)]
fn largest_bits(values: &[f32]) -> u32 {
    values.iter().fold(0, |largest, value| largest.max(value.abs().to_bits()))
}
