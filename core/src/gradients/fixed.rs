//! Chooses the fixed-point form of one tree's gradients.
//!
//! *Wide* gives g and h 64 bits each, with steps so fine that trees come out as with floats.
//! *Narrow* gives each 18 bits and a sign, so that a backend can add both at once. That is faster,
//! and as good unless some rows are *coarse*: non-zero, yet under four steps. *Auto* counts those
//! and goes narrow if they weigh too little to form a leaf, or are few. A few may still form a leaf
//! of their own, which the grower checks with [`FixedGradients::n_coarse`].
//!
//! *Counting* gradients are wide, and leave the low bits of h to a 1 for each row. Any sum of them
//! then says how many rows it has, so no backend or collective needs to know of counts.

use super::pair::{GradientPair, Sums};
use super::rounding::{NARROW_BITS, NARROW_MAX, round_large, round_narrow};
use super::stats::{COARSE_STEPS, WeightedGradients};
use crate::params::ParamValue;
use crate::{Context, Error, Result, sum_rows};

/// The sum of the wide magnitudes stays under 2^62, which leaves room for rounding.
const WIDE_BITS: i32 = 62;
/// Magnitudes are summed in units of the largest over 2^30, so 2^32 rows cannot overflow.
const UNIT_BITS: i32 = 30;
/// The lowest exponent of the scale, which keeps the reciprocal of a narrow step within `f32`.
const MIN_CEILING: i32 = -100;
/// With fewer rows than this, narrow precision saves almost no time.
const MIN_ROWS_FOR_NARROW: i64 = 20_000;
/// A row whose Newton step, g / h, is smaller than this is fitted well enough to be rounded away.
const FITTED_STEP: f64 = 0.01;
/// Counting more rows than this would leave an average row under ten bits of h.
const MAX_COUNTED_ROWS: u64 = (1 << 26) - 1;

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
    rows: WeightedGradients<'a>,
    is_narrow: bool,
    has_negative_hessian: bool,
    /// The size of one integer step of g and of h.
    steps: [f64; 2],
    n_coarse: i64,
    /// How many low bits of h count rows.
    count_bits: u32,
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
        let extremes = rows.extremes(context)?;
        if !extremes.largest.iter().all(|value| value.is_finite()) {
            return Err(Error::data(
                "training diverged: a gradient is not finite. Lower eta, or rescale the labels or weights",
            ));
        }
        // 2^ceiling is the first power of two above the largest magnitude.
        let ceilings = extremes.largest.map(|value| libm::frexpf(value).1.max(MIN_CEILING));
        let steps_for = |bits: i32| ceilings.map(|ceiling| libm::scalbn(1.0, ceiling - bits));
        let fixed = |is_narrow, steps| Self {
            rows,
            is_narrow,
            has_negative_hessian: extremes.has_negative_hessian,
            steps,
            n_coarse: 0,
            count_bits: 0,
        };
        let (narrow_steps, units) = (steps_for(NARROW_BITS), steps_for(UNIT_BITS));
        if precision == Precision::Narrow {
            return Ok(fixed(true, narrow_steps));
        }

        let counts = rows.count_coarse(narrow_steps, context)?;
        let may_be_narrow = precision == Precision::Auto && counts.n_rows >= MIN_ROWS_FOR_NARROW;
        if may_be_narrow && counts.are_few() {
            return Ok(Self { n_coarse: counts.n_coarse, ..fixed(true, narrow_steps) });
        }
        let sums = rows.sum_magnitudes(units, narrow_steps, context)?;
        if may_be_narrow && sums.coarse_hessian as f64 * units[1] <= negligible_hessian {
            return Ok(fixed(true, narrow_steps));
        }
        let wide_steps = std::array::from_fn(|idx| {
            let total_bits = (i64::BITS - sums.magnitudes[idx].leading_zeros()) as i32;
            libm::scalbn(units[idx], total_bits - WIDE_BITS)
        });
        let wide = fixed(false, wide_steps);
        wide.check_losses(negligible_hessian, counts.n_coarse, context).map(|()| wide)
    }

    /// As [`new`](Self::new) with wide precision, but each sum also [counts](Self::count_mask) its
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
        let wide = Self::new(pairs, weights, Precision::Wide, negligible_hessian, context)?;
        let counting = Self { count_bits: u64::BITS - n_rows.leading_zeros(), ..wide };
        counting.check_losses(negligible_hessian, n_rows as i64, context).map(|()| counting)
    }

    fn check_losses(
        &self,
        negligible_hessian: f64,
        most_rows: i64,
        context: &Context,
    ) -> Result<()> {
        // The floor spares the saturated rows of a classifier when `min_child_weight` is 0.
        if self.loses_more_than(negligible_hessian.max(1.0), most_rows, context)? {
            return Err(Error::data(
                "some rows' gradients are too small beside the others' to be summed, even in 64 \
                 bits; narrow the range of the weights or labels, or train on those rows apart",
            ));
        }
        Ok(())
    }

    /// The multiples to which g and h are rounded.
    fn resolution(&self) -> [f64; 2] {
        [self.steps[0], self.steps[1] * (1u64 << self.count_bits) as f64]
    }

    /// Whether the unfitted rows whose g or h rounds to zero have more than this `hessian` in all.
    /// There are at most `most_rows` of them.
    fn loses_more_than(&self, hessian: f64, most_rows: i64, context: &Context) -> Result<bool> {
        let [g_lost, h_lost] = self.resolution().map(|step| step / 2.0);
        // The exact sum is slow, and two bounds on it nearly always settle the matter.
        let may_exceed = |n_rows: i64| n_rows as f64 * h_lost.max(g_lost / FITTED_STEP) > hessian;
        let finer_steps = [g_lost, h_lost].map(|limit| limit / COARSE_STEPS);
        if !may_exceed(most_rows)
            || !may_exceed(self.rows.count_coarse(finer_steps, context)?.n_coarse)
        {
            return Ok(false);
        }
        let [lost] = sum_rows(self.n_rows(), context, |row| {
            let (pair, weight) = self.rows.get(row);
            let [g, h] = [pair.g, pair.h].map(|value| f64::from(value.abs()) * f64::from(weight));
            [if (g < g_lost || h < h_lost) && g > FITTED_STEP * h { h } else { 0.0 }]
        })?;
        Ok(lost > hessian)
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

    /// The number of coarse rows on all workers, if auto chose narrow because they are few, and
    /// otherwise 0. A tree in which they decide a leaf must be grown again from wide gradients.
    pub fn n_coarse(&self) -> i64 {
        self.n_coarse
    }

    /// Whether the g or the h of one of this worker's rows is coarse.
    #[inline]
    pub fn is_coarse(&self, row: usize) -> bool {
        self.rows.is_coarse(row, self.steps)
    }

    /// Whether some row on some worker has a hessian below zero.
    pub fn has_negative_hessian(&self) -> bool {
        self.has_negative_hessian
    }

    /// The real value of one integer step of g, and of h. Both are powers of two.
    pub fn steps(&self) -> [f64; 2] {
        self.steps
    }

    /// The bits of a sum's h that hold its number of rows of positive weight. It is 0 unless the
    /// gradients are [counting](Self::counting).
    pub fn count_mask(&self) -> i64 {
        (1 << self.count_bits) - 1
    }

    /// Writes the integer gradients of the rows from `first_row` on, as many as `out` holds.
    pub fn round_into(&self, first_row: usize, out: &mut [Sums]) {
        let [g_scale, h_scale] = self.resolution().map(f64::recip);
        if self.is_narrow {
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
