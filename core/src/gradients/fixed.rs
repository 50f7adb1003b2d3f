//! One tree's weighted gradients on the host, and their rounding to integers.

use std::ops::Deref;

use super::fixed_point::{FITTED_STEP, FixedPoint, MIN_LOST_HESSIAN, Precision};
use super::pair::{GradientPair, Sums};
use super::rounding::{NARROW_MAX, round_large, round_narrow};
use super::stats::{COARSE_STEPS, WeightedGradients};
use crate::math::MinMax;
use crate::{Context, Error, Result, sum_rows};

/// Counting more rows than this would leave an average row under ten bits of h.
const MAX_COUNTED_ROWS: u64 = (1 << 26) - 1;

/// One tree's weighted gradients, and how they round to integers.
#[derive(Debug)]
pub struct FixedGradients<'a> {
    rows: WeightedGradients<'a>,
    format: FixedPoint,
}

impl Deref for FixedGradients<'_> {
    type Target = FixedPoint;

    fn deref(&self) -> &FixedPoint {
        &self.format
    }
}

impl<'a> FixedGradients<'a> {
    /// The largest magnitude of a narrow g or h.
    pub const NARROW_MAX: i64 = NARROW_MAX as i64;

    /// A g or h is coarse if it is not zero and is under this many steps.
    pub const COARSE_STEPS: i64 = COARSE_STEPS as i64;

    /// Examines the gradients of all workers, which must call this together.
    ///
    /// Coarse rows are ignored if their hessians sum to at most `negligible_hessian`. It is an error
    /// if even wide steps would round away rows that matter.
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
        let rows = WeightedGradients { pairs, weights };
        let (format, n_coarse) = FixedPoint::choose(
            &rows.extremes(context)?,
            precision,
            negligible_hessian,
            |steps| rows.count_coarse(steps, context),
            |units, steps| rows.sum_magnitudes(units, steps, context),
        )?;
        let fixed = Self { rows, format };
        fixed.check_losses(negligible_hessian, n_coarse, context).map(|()| fixed)
    }

    /// As [`new`](Self::new) with wide precision, but each sum also [counts](FixedPoint::count_mask) its
    /// rows.
    pub fn counting(
        pairs: &'a [GradientPair],
        weights: Option<&'a [f32]>,
        negligible_hessian: f64,
        context: &Context,
    ) -> Result<Self> {
        let n_rows = context.total(pairs.len())?;
        if n_rows > MAX_COUNTED_ROWS {
            return Err(Error::data(format!(
                "a least number of rows can be kept among at most {MAX_COUNTED_ROWS} rows, and \
                 there are {n_rows}; use min_child_weight and cat_smooth"
            )));
        }
        let mut counting = Self::new(pairs, weights, Precision::Wide, negligible_hessian, context)?;
        counting.format.count_bits = u64::BITS - n_rows.leading_zeros();
        counting.check_losses(negligible_hessian, n_rows as i64, context).map(|()| counting)
    }

    /// Refuses steps that round away unfitted rows of more than a `negligible_hessian` in all. There
    /// are at most `most_rows` such rows.
    fn check_losses(
        &self,
        negligible_hessian: f64,
        most_rows: i64,
        context: &Context,
    ) -> Result<()> {
        let count_coarse = |steps| Ok(self.rows.count_coarse(steps, context)?.n_coarse);
        if !self.may_lose_rows(negligible_hessian, most_rows, count_coarse)? {
            return Ok(());
        }
        let [g_lost, h_lost] = self.resolution().map(|step| step / 2.0);
        let [lost] = sum_rows(self.n_rows(), context, |row| {
            let (pair, weight) = self.rows.get(row);
            let [g, h] = [pair.g, pair.h].map(|value| f64::from(value.abs()) * f64::from(weight));
            [if (g < g_lost || h < h_lost) && g > FITTED_STEP * h { h } else { 0.0 }]
        })?;
        if lost > negligible_hessian.larger(MIN_LOST_HESSIAN) {
            return Err(Error::data(
                "some rows' gradients are too small beside the others' to be summed, even in 64 \
                 bits; narrow the range of the weights or labels, or train on those rows apart",
            ));
        }
        Ok(())
    }

    /// The number of rows on this worker.
    pub fn n_rows(&self) -> usize {
        self.rows.pairs.len()
    }

    /// The rows' weights, if any. A row of weight 0 adds nothing to any sum.
    pub fn weights(&self) -> Option<&[f32]> {
        self.rows.weights
    }

    /// Whether the g or the h of one of this worker's rows is coarse.
    #[inline]
    pub fn is_coarse(&self, row: usize) -> bool {
        self.rows.is_coarse(row, self.steps())
    }

    /// Writes the integer gradients of the rows from `first_row` on, as many as `out` holds.
    pub fn round_into(&self, first_row: usize, out: &mut [Sums]) {
        let [g_scale, h_scale] = self.resolution().map(f64::recip);
        if self.is_narrow() {
            let (g_scale, h_scale) = (g_scale as f32, h_scale as f32);
            self.rows.map_into(
                first_row,
                out,
                #[inline(always)]
                move |pair, weight| Sums {
                    g: round_narrow(pair.g * weight * g_scale).into(),
                    h: round_narrow(pair.h * weight * h_scale).into(),
                },
            );
        } else {
            let (count_bits, count) = (self.count_bits, self.count_mask() & 1);
            self.rows.map_into(
                first_row,
                out,
                #[inline(always)]
                move |pair, weight| Sums {
                    g: round_large(f64::from(pair.g) * f64::from(weight) * g_scale),
                    h: (round_large(f64::from(pair.h) * f64::from(weight) * h_scale) << count_bits)
                        + if weight > 0.0 { count } else { 0 },
                },
            );
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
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
                // Narrow applies the weight in 32 bits.
                let steps = if fixed.is_narrow() { f64::from(steps as f32) } else { steps };
                assert_eq!(sums.g, steps.round_ties_even() as i64);
            }
            let total: i128 = rounded.iter().map(|sums| i128::from(sums.g.abs())).sum();
            assert!(fixed.is_narrow() || (1 << 60..1 << 62).contains(&total));
        }
    }

    #[test]
    fn a_range_beyond_even_wide_is_refused_unless_the_lost_rows_do_not_matter() {
        let is_taken = |pairs: &[GradientPair], weights: &[f32]| {
            FixedGradients::new(pairs, Some(weights), Precision::Auto, 0.0, &Context::default())
                .is_ok()
        };
        let (mut pairs, mut weights) = (ordinary(1000), vec![1.0; 1000]);
        for (heavy, light, expected) in [(1e12, 1.0, true), (1e25, 1.0, false), (1e25, 1e-9, true)]
        {
            weights.fill(heavy);
            weights[..3].fill(light);
            assert_eq!(is_taken(&pairs, &weights), expected, "{heavy} and {light}");
        }
        weights.fill(1.0);
        for (large, small, expected) in [(1e12, 1.0, true), (1e18, 1.0, false), (1e18, 1e-3, true)]
        {
            pairs.fill(GradientPair { g: large, h: 1.0 });
            pairs[..3].fill(GradientPair { g: small, h: 1.0 });
            assert_eq!(is_taken(&pairs, &weights), expected, "{large} and {small}");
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
