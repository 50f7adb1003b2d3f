//! Chooses the fixed-point form of one tree's gradients.
//!
//! *Wide* gives g and h 64 bits each, with steps so fine that trees come out as with floats.
//! *Narrow* gives each 18 bits and a sign, so that a backend can add both at once. That is faster,
//! and as good unless some rows are *coarse*: non-zero, yet under four steps. *Auto* counts those
//! and goes narrow only if they cannot matter.
//!
//! Steps are powers of two chosen from maxima and integer sums, so no order of rows changes them.

use std::ops::Range;

use rayon::prelude::*;

use super::{GradientPair, Sums};
use crate::params::ParamValue;
use crate::threads::{BLOCK_ROWS, par_blocks};
use crate::{Context, Error, Reduce, Result, simd};

const NARROW_BITS: i32 = 18;
/// The sum of the wide magnitudes stays under 2^62, which leaves room for rounding.
const WIDE_BITS: i32 = 62;
/// The census measures magnitudes in units of the largest over 2^30, so 2^32 rows cannot overflow.
const CENSUS_BITS: i32 = 30;
const COARSE_STEPS: f64 = 4.0;
/// With fewer rows, narrow would save next to nothing.
const MIN_ROWS_FOR_NARROW: i64 = 20_000;

/// How finely gradients are rounded before they are summed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ParamValue)]
#[non_exhaustive]
pub enum Precision {
    /// Narrow for each tree where that is safe and worth it, otherwise wide.
    #[default]
    Auto,
    /// 64 bits.
    Wide,
    /// 18 bits and a sign.
    Narrow,
}

/// One tree's weighted gradients, and how they round to integers.
#[derive(Debug)]
pub struct FixedGradients<'a> {
    rows: Weighted<'a>,
    is_narrow: bool,
    has_negative_hessian: bool,
    /// The size of one integer step of g and of h.
    steps: [f64; 2],
}

impl<'a> FixedGradients<'a> {
    /// The largest magnitude of a narrow g or h.
    pub const NARROW_MAX: i64 = (1 << NARROW_BITS) - 1;

    /// Examines the gradients of all workers, which must call this together.
    ///
    /// `negligible_hessian` is the most that coarse rows may weigh in all and still not matter.
    pub fn new(
        pairs: &'a [GradientPair],
        weights: Option<&'a [f32]>,
        precision: Precision,
        negligible_hessian: f64,
        context: &Context,
    ) -> Result<Self> {
        if weights.is_some_and(|weights| weights.len() != pairs.len()) {
            return Err(Error::data("there must be one weight for each gradient"));
        }
        let rows = Weighted { pairs, weights };
        let [largest_g, largest_h, has_negative_hessian] = rows.extremes(context)?;
        let largest = [largest_g, largest_h].map(|bits| f64::from_bits(bits as u64));
        if !largest.iter().all(|value| value.is_finite()) {
            return Err(Error::data(
                "training diverged: a gradient is not finite. Lower eta, or rescale the labels",
            ));
        }
        // 2^ceiling is the first power of two above the largest magnitude.
        let ceilings = largest.map(|value| libm::frexp(value).1);
        let steps_for = |bits: i32| ceilings.map(|ceiling| libm::scalbn(1.0, ceiling - bits));
        let fixed = |is_narrow, steps| Self {
            rows,
            is_narrow,
            has_negative_hessian: has_negative_hessian != 0,
            steps,
        };
        let (narrow_steps, units) = (steps_for(NARROW_BITS), steps_for(CENSUS_BITS));
        if precision == Precision::Narrow {
            return Ok(fixed(true, narrow_steps));
        }

        let census = rows.census(units, narrow_steps, context)?;
        let narrow_is_safe = census.is_safe(negligible_hessian / units[1]);
        if precision == Precision::Auto && narrow_is_safe && census.n_rows >= MIN_ROWS_FOR_NARROW {
            return Ok(fixed(true, narrow_steps));
        }
        let wide_steps = std::array::from_fn(|idx| {
            let total_bits = (i64::BITS - census.magnitudes[idx].leading_zeros()) as i32;
            libm::scalbn(units[idx], total_bits - WIDE_BITS)
        });
        if !narrow_is_safe
            && !rows.census(units, wide_steps, context)?.is_safe(negligible_hessian / units[1])
        {
            context.warn(
                "some rows' gradients are too small beside the largest to count, even in 64 bits; \
                 narrow the range of the weights or labels",
            );
        }
        Ok(fixed(false, wide_steps))
    }

    /// The number of rows on this worker.
    pub fn n_rows(&self) -> usize {
        self.rows.pairs.len()
    }

    /// The rows' weights, if any. A row of weight 0 adds nothing to any sum.
    pub fn weights(&self) -> Option<&[f32]> {
        self.rows.weights
    }

    /// Whether every g and h is within [`NARROW_MAX`](Self::NARROW_MAX).
    pub fn is_narrow(&self) -> bool {
        self.is_narrow
    }

    /// Whether some row on some worker has a hessian below zero.
    pub fn has_negative_hessian(&self) -> bool {
        self.has_negative_hessian
    }

    /// The real value of one integer step of g, and of h. Both are powers of two.
    pub fn steps(&self) -> [f64; 2] {
        self.steps
    }

    /// Writes the integer gradients of the rows from `first_row` on, as many as `out` holds.
    pub fn round_into(&self, first_row: usize, out: &mut [Sums]) {
        let rows = first_row..first_row + out.len();
        let [g_scale, h_scale] = self.steps.map(f64::recip);
        if self.is_narrow {
            const MAX: f64 = FixedGradients::NARROW_MAX as f64;
            self.rows.visit(
                rows,
                out.iter_mut(),
                #[inline(always)]
                |out, g, h| {
                    out.g = round_small(clamp(g * g_scale, MAX));
                    out.h = round_small(clamp(h * h_scale, MAX));
                },
            );
        } else {
            self.rows.visit(
                rows,
                out.iter_mut(),
                #[inline(always)]
                |out, g, h| {
                    *out = Sums { g: round_large(g * g_scale), h: round_large(h * h_scale) }
                },
            );
        }
    }
}

#[inline(always)]
fn clamp(value: f64, limit: f64) -> f64 {
    let value = if value < limit { value } else { limit };
    if value > -limit { value } else { -limit }
}

/// Adding this to a number under 2^51 rounds it to a whole one, held in the low bits.
const ROUNDER: f64 = (3u64 << 51) as f64;

/// The nearest whole number to a value under 2^51. Unlike a cast, this vectorises.
#[inline(always)]
fn round_small(value: f64) -> i64 {
    (value + ROUNDER).to_bits() as i64 - ROUNDER.to_bits() as i64
}

/// The nearest whole number to a value under 2^62.
#[inline(always)]
fn round_large(value: f64) -> i64 {
    const HIGH: f64 = (1u64 << 32) as f64;
    let high = (value / HIGH + ROUNDER) - ROUNDER;
    (round_small(high) << 32) + round_small(value - high * HIGH)
}

#[derive(Clone, Copy, Debug)]
struct Weighted<'a> {
    pairs: &'a [GradientPair],
    weights: Option<&'a [f32]>,
}

/// How many rows a step size would round badly, over all workers.
struct Census {
    /// Rows of non-zero gradient or hessian.
    n_rows: i64,
    n_coarse: i64,
    n_coarse_hessians: i64,
    /// Upper bounds, in census units, on the coarse rows' sum of |h|, and all rows' of |g| and |h|.
    coarse_hessian: i64,
    magnitudes: [i64; 2],
}

impl Census {
    fn is_safe(&self, negligible_hessian: f64) -> bool {
        self.coarse_hessian as f64 <= negligible_hessian
            || self.n_coarse_hessians == 0 && self.n_coarse <= self.n_rows / 256
    }
}

impl Weighted<'_> {
    /// Calls `each(item, g, h)` for `rows` and `items` in step, with the weight applied in `f64`.
    #[inline(always)]
    fn visit<T>(
        &self,
        rows: Range<usize>,
        items: impl Iterator<Item = T>,
        mut each: impl FnMut(T, f64, f64),
    ) {
        self.fold(
            rows,
            items,
            (),
            #[inline(always)]
            |(), item, g, h| each(item, g, h),
        );
    }

    #[inline(always)]
    fn fold<T, State>(
        &self,
        rows: Range<usize>,
        items: impl Iterator<Item = T>,
        start: State,
        mut step: impl FnMut(State, T, f64, f64) -> State,
    ) -> State {
        let pairs = self.pairs[rows.clone()].iter().zip(items);
        let weights = self.weights.map(|weights| &weights[rows]);
        simd::vectorized(
            #[inline(always)]
            move || {
                let mut state = start;
                if let Some(weights) = weights {
                    for ((pair, item), &weight) in pairs.zip(weights) {
                        let weight = f64::from(weight);
                        state = step(
                            state,
                            item,
                            f64::from(pair.g) * weight,
                            f64::from(pair.h) * weight,
                        );
                    }
                } else {
                    for (pair, item) in pairs {
                        state = step(state, item, pair.g.into(), pair.h.into());
                    }
                }
                state
            },
        )
    }

    /// Combines `terms(g, h)` over the rows of all workers. The terms are never negative.
    #[inline(always)]
    fn reduce<const N: usize>(
        &self,
        context: &Context,
        reduce: Reduce,
        combine: impl Fn(i64, i64) -> i64 + Sync,
        terms: impl Fn(f64, f64) -> [i64; N] + Sync,
    ) -> Result<[i64; N]> {
        let combine_all =
            |a: [i64; N], b: [i64; N]| std::array::from_fn(|idx| combine(a[idx], b[idx]));
        let mut totals = par_blocks(self.pairs.len(), BLOCK_ROWS)
            .map(|rows| {
                self.fold(
                    rows.clone(),
                    rows,
                    [0; N],
                    #[inline(always)]
                    |totals, _, g, h| combine_all(totals, terms(g, h)),
                )
            })
            .reduce(|| [0; N], combine_all);
        context.collective().allreduce(&mut totals, reduce)?;
        Ok(totals)
    }

    /// The bits of the largest |g| and |h|, which order as the numbers do with NaN on top, and
    /// whether any h is negative.
    fn extremes(&self, context: &Context) -> Result<[i64; 3]> {
        self.reduce(
            context,
            Reduce::Max,
            i64::max,
            #[inline(always)]
            |g, h| [g.abs().to_bits() as i64, h.abs().to_bits() as i64, i64::from(h < 0.0)],
        )
    }

    fn census(&self, units: [f64; 2], steps: [f64; 2], context: &Context) -> Result<Census> {
        let [g_scale, h_scale] = units.map(f64::recip);
        let [g_fine, h_fine] = steps.map(|step| step * COARSE_STEPS);
        let [n_rows, n_coarse, n_coarse_hessians, coarse_hessian, g_total, h_total] = self.reduce(
            context,
            Reduce::Sum,
            |a, b| a + b,
            #[inline(always)]
            |g, h| {
                let (g, h) = (g.abs(), h.abs());
                let h_is_coarse = (h > 0.0) & (h < h_fine);
                let is_coarse = (g > 0.0) & (g < g_fine) | h_is_coarse;
                let g_units = round_small(g * g_scale) + i64::from(g > 0.0);
                let h_units = round_small(h * h_scale) + i64::from(h > 0.0);
                let coarse_units = if is_coarse { h_units } else { 0 };
                let counts = i64::from(g + h > 0.0);
                [counts, is_coarse.into(), h_is_coarse.into(), coarse_units, g_units, h_units]
            },
        )?;
        let magnitudes = [g_total, h_total];
        Ok(Census { n_rows, n_coarse, n_coarse_hessians, coarse_hessian, magnitudes })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Warnings;
    use crate::random::RandomKey;

    fn ordinary(n_rows: u64) -> Vec<GradientPair> {
        let key = RandomKey::new(1);
        (0..n_rows).map(|row| GradientPair { g: key.uniform(row) as f32 - 0.5, h: 1.0 }).collect()
    }

    fn auto<'a>(pairs: &'a [GradientPair], weights: Option<&'a [f32]>) -> FixedGradients<'a> {
        FixedGradients::new(pairs, weights, Precision::Auto, 1.0, &Context::default()).unwrap()
    }

    #[test]
    fn auto_is_narrow_only_for_many_rows_of_like_size() {
        let mut pairs = ordinary(30_000);
        assert!(auto(&pairs, None).is_narrow());
        assert!(!auto(&pairs[..19_000], None).is_narrow());
        let mut weights = vec![1.0; pairs.len()];
        weights[7] = 1e9;
        assert!(!auto(&pairs, Some(&weights)).is_narrow());
        pairs[7].g = 1e9;
        assert!(!auto(&pairs, None).is_narrow());
    }

    #[test]
    fn rounding_is_to_the_nearest_step_and_wide_sums_fit() {
        let pairs = ordinary(1001);
        let weights: Vec<f32> = (0..1001).map(|row| row as f32 / 7.0).collect();
        for precision in [Precision::Wide, Precision::Narrow] {
            let context = Context::default();
            let fixed =
                FixedGradients::new(&pairs, Some(&weights), precision, 1.0, &context).unwrap();
            let mut rounded = vec![Sums::default(); pairs.len()];
            fixed.round_into(0, &mut rounded);
            for ((pair, &weight), sums) in pairs.iter().zip(&weights).zip(&rounded) {
                let steps = f64::from(pair.g) * f64::from(weight) / fixed.steps()[0];
                assert_eq!(sums.g, steps.round_ties_even() as i64);
            }
            let total: i128 = rounded.iter().map(|sums| i128::from(sums.g.abs())).sum();
            assert!(fixed.is_narrow() || (1 << 60..1 << 62).contains(&total));
        }
    }

    #[test]
    fn a_range_beyond_even_wide_draws_a_warning() {
        let pairs = ordinary(1000);
        for (heavy, n_warnings) in [(1e12, 0), (1e25, 1)] {
            let mut weights = vec![1.0; pairs.len()];
            weights[0] = heavy;
            let (warnings, take) = Warnings::collected();
            let context = Context::solo(warnings);
            FixedGradients::new(&pairs, Some(&weights), Precision::Auto, 1.0, &context).unwrap();
            assert_eq!(take().len(), n_warnings);
        }
    }

    #[test]
    fn a_gradient_that_is_not_finite_is_an_error() {
        let pairs = [GradientPair { g: f32::NAN, h: 1.0 }];
        assert!(
            FixedGradients::new(&pairs, None, Precision::Wide, 1.0, &Context::default()).is_err()
        );
    }
}
