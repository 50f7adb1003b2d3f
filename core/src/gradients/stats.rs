//! The statistics of weighted gradients from which their fixed-point form is chosen.
//!
//! Each statistic is a maximum or an integer sum over all workers, so the order of the rows does
//! not change it. The two that every tree needs use 32-bit lanes, eight rows to a register.

use std::ops::Range;

use hedgerow_support::simd;
use hedgerow_support::threads::{BLOCK_ROWS, par_blocks};
use rayon::prelude::*;

use super::pair::GradientPair;
use super::rounding::round_small;
use crate::{Context, Reduce, Result};

/// A value is coarse if it is not zero and is under this many steps.
pub(super) const COARSE_STEPS: f64 = 4.0;

#[derive(Clone, Copy, Debug)]
pub(super) struct WeightedGradients<'a> {
    pub(super) pairs: &'a [GradientPair],
    pub(super) weights: Option<&'a [f32]>,
}

/// Everything from which a [`FixedPoint`](super::FixedPoint) is chosen, as a device gathers it.
///
/// Let 2^c be the first power of two above the largest |g|, with c at least -100, or 1 if that is
/// 0. Then g's *narrow step* is 2^(c - 18), and its *unit* 2^(c - 30). The same goes for h.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct GradientStats {
    /// The largest values.
    pub extremes: Extremes,
    /// The counts at narrow steps.
    pub counts: CoarseCounts,
    /// The sums in units.
    pub sums: MagnitudeSums,
}

/// The extremes of weighted gradients.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Extremes {
    /// The largest |g| and |h|, or NaN if any value is NaN.
    pub largest: [f32; 2],
    /// Whether a row of positive weight has an h below zero.
    pub has_negative_hessian: bool,
}

/// The number of rows that given steps would round coarsely.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CoarseCounts {
    /// The rows whose g or h is not zero.
    pub n_rows: i64,
    /// The rows whose g or h is coarse.
    pub n_coarse: i64,
    /// The rows whose h is coarse.
    pub n_coarse_hessians: i64,
}

/// Upper bounds on sums of magnitudes: each is rounded to whole units, and 1 is added unless it is 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MagnitudeSums {
    /// The sum of |h| over the coarse rows.
    pub coarse_hessian: i64,
    /// The sums of |g| and of |h| over all rows.
    pub magnitudes: [i64; 2],
}

impl CoarseCounts {
    /// Whether the coarse rows are few enough to be gradients that merely happen to lie near zero.
    pub(super) fn are_few(&self) -> bool {
        self.n_coarse_hessians == 0 && self.n_coarse <= self.n_rows / 256
    }
}

impl WeightedGradients<'_> {
    /// One row's gradient and weight.
    #[inline]
    pub(super) fn get(&self, row: usize) -> (GradientPair, f32) {
        (self.pairs[row], self.weights.map_or(1.0, |weights| weights[row]))
    }

    #[inline]
    pub(super) fn is_coarse(&self, row: usize, steps: [f64; 2]) -> bool {
        let (pair, weight) = self.get(row);
        let [g_is_coarse, h_is_coarse] = coarseness(pair, weight, least_fine(steps));
        g_is_coarse | h_is_coarse
    }

    pub(super) fn extremes(&self, context: &Context) -> Result<Extremes> {
        // Non-negative floats sort as their bits do, with NaN last.
        let [g_bits, h_bits, has_negative_hessian] = self.reduce(
            context,
            Reduce::Max,
            u32::max,
            #[inline(always)]
            |pair, weight| {
                let (g, h) = (pair.g * weight, pair.h * weight);
                [g.abs().to_bits(), h.abs().to_bits(), u32::from((pair.h < 0.0) & (weight > 0.0))]
            },
        )?;
        let largest = [g_bits, h_bits].map(|bits| f32::from_bits(bits as u32));
        Ok(Extremes { largest, has_negative_hessian: has_negative_hessian != 0 })
    }

    pub(super) fn count_coarse(&self, steps: [f64; 2], context: &Context) -> Result<CoarseCounts> {
        let fine = least_fine(steps);
        let [n_rows, n_coarse, n_coarse_hessians] = self.reduce(
            context,
            Reduce::Sum,
            |a: u32, b| a + b,
            #[inline(always)]
            move |pair, weight| {
                let [g_is_coarse, h_is_coarse] = coarseness(pair, weight, fine);
                let counts = (pair.g.abs() + pair.h.abs()) * weight > 0.0;
                [counts.into(), (g_is_coarse | h_is_coarse).into(), h_is_coarse.into()]
            },
        )?;
        Ok(CoarseCounts { n_rows, n_coarse, n_coarse_hessians })
    }

    /// Sums the magnitudes in `units`, rounding up. No magnitude may be over 2^30 units.
    pub(super) fn sum_magnitudes(
        &self,
        units: [f64; 2],
        steps: [f64; 2],
        context: &Context,
    ) -> Result<MagnitudeSums> {
        let [g_scale, h_scale] = units.map(f64::recip);
        let fine = least_fine(steps);
        let [coarse_hessian, g_total, h_total] = self.reduce(
            context,
            Reduce::Sum,
            |a: i64, b| a + b,
            #[inline(always)]
            move |pair, weight| {
                let at_least = |value: f32, scale: f64| {
                    let magnitude = f64::from(value.abs()) * f64::from(weight);
                    round_small(magnitude * scale) + i64::from(magnitude > 0.0)
                };
                let [g_is_coarse, h_is_coarse] = coarseness(pair, weight, fine);
                let h_units = at_least(pair.h, h_scale);
                [
                    if g_is_coarse | h_is_coarse { h_units } else { 0 },
                    at_least(pair.g, g_scale),
                    h_units,
                ]
            },
        )?;
        Ok(MagnitudeSums { coarse_hessian, magnitudes: [g_total, h_total] })
    }

    /// Writes `convert(pair, weight)` for the rows from `first_row` on, as many as `out` holds.
    #[inline(always)]
    pub(super) fn map_into<T>(
        &self,
        first_row: usize,
        out: &mut [T],
        convert: impl Fn(GradientPair, f32) -> T + Copy,
    ) {
        let (pairs, weights) = self.slices(first_row..first_row + out.len());
        // The loops vectorise only if their iterators are made inside the kernel.
        simd::vectorized(
            #[inline(always)]
            move || {
                let (rows, convert) = (out.iter_mut().zip(pairs), convert);
                match weights {
                    Some(weights) => {
                        for ((out, &pair), &weight) in rows.zip(weights) {
                            *out = convert(pair, weight);
                        }
                    }
                    None => {
                        for (out, &pair) in rows {
                            *out = convert(pair, 1.0);
                        }
                    }
                }
            },
        );
    }

    fn slices(&self, rows: Range<usize>) -> (&[GradientPair], Option<&[f32]>) {
        (&self.pairs[rows.clone()], self.weights.map(|weights| &weights[rows]))
    }

    /// Reduces `terms(pair, weight)`, which are never negative, over the rows of all workers.
    /// `combine` does the same within a block, in the terms' own width.
    #[inline(always)]
    fn reduce<T: Copy + Default + Into<i64>, const N: usize>(
        &self,
        context: &Context,
        reduce: Reduce,
        combine: impl Fn(T, T) -> T + Copy + Sync,
        terms: impl Fn(GradientPair, f32) -> [T; N] + Copy + Sync,
    ) -> Result<[i64; N]> {
        let of_block = |rows: Range<usize>| {
            let (pairs, weights) = self.slices(rows);
            let totals = simd::vectorized(
                #[inline(always)]
                move || {
                    let (mut totals, terms) = ([T::default(); N], terms);
                    let mut add = |terms: [T; N]| {
                        totals = std::array::from_fn(|idx| combine(totals[idx], terms[idx]));
                    };
                    if let Some(weights) = weights {
                        for (&pair, &weight) in pairs.iter().zip(weights) {
                            add(terms(pair, weight));
                        }
                    } else {
                        for &pair in pairs {
                            add(terms(pair, 1.0));
                        }
                    }
                    totals
                },
            );
            totals.map(Into::into)
        };
        let join = |a: [i64; N], b: [i64; N]| {
            std::array::from_fn(|idx| {
                if reduce == Reduce::Max { a[idx].max(b[idx]) } else { a[idx] + b[idx] }
            })
        };
        let mut totals =
            par_blocks(self.pairs.len(), BLOCK_ROWS).map(of_block).reduce(|| [0; N], join);
        context.collective().allreduce(&mut totals, reduce)?;
        Ok(totals)
    }
}

/// The least g and h that are not coarse.
#[inline]
fn least_fine(steps: [f64; 2]) -> [f32; 2] {
    steps.map(|step| (step * COARSE_STEPS) as f32)
}

/// Whether a row's g and h are each coarse: not zero, and below the matching item of `fine`.
#[inline(always)]
fn coarseness(pair: GradientPair, weight: f32, fine: [f32; 2]) -> [bool; 2] {
    let (g, h) = ((pair.g * weight).abs(), (pair.h * weight).abs());
    [(g > 0.0) & (g < fine[0]), (h > 0.0) & (h < fine[1])]
}
