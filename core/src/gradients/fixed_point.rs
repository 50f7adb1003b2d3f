//! Chooses the fixed-point form of one tree's gradients.
//!
//! *Wide* gives g and h 64 bits each, with steps so fine that trees come out as with floats.
//! *Narrow* gives each 18 bits and a sign, so that a backend can add both at once. That is faster,
//! and as good unless some rows are *coarse*: non-zero, yet under four steps. *Auto* counts those
//! and goes narrow if they weigh too little to form a leaf, or are few. A few may still form a leaf
//! of their own, which the grower checks with [`FixedPoint::n_coarse`].
//!
//! *Counting* gradients are wide, and leave the low bits of h to a 1 for each row. Any sum of them
//! then says how many rows it has, so no backend or collective needs to know of counts.

use super::rounding::NARROW_BITS;
use super::stats::{COARSE_STEPS, CoarseCounts, Extremes, GradientStats, MagnitudeSums};
use crate::math::MinMax;
use crate::params::ParamValue;
use crate::{Error, Result};

/// The sum of the wide magnitudes stays under 2^62, which leaves room for rounding.
const WIDE_BITS: i32 = 62;
/// Magnitudes are summed in units of the largest over 2^30, so 2^32 rows cannot overflow.
const UNIT_BITS: i32 = 30;
/// The lowest exponent of the scale, which keeps the reciprocal of a narrow step within `f32`.
const MIN_CEILING: i32 = -100;
/// With fewer rows than this, narrow precision saves almost no time.
const MIN_ROWS_FOR_NARROW: i64 = 20_000;
/// A row whose Newton step, g / h, is smaller than this is fitted well enough to be rounded away.
pub(super) const FITTED_STEP: f64 = 0.01;
/// Rows of so little hessian may be lost whatever `min_child_weight` is, since a classifier's
/// saturated rows have that.
pub(super) const MIN_LOST_HESSIAN: f64 = 1.0;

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

/// How one tree's gradients round to integers.
#[derive(Clone, Copy, Debug)]
pub struct FixedPoint {
    is_narrow: bool,
    has_negative_hessian: bool,
    /// The size of one integer step of g and of h.
    steps: [f64; 2],
    n_coarse: i64,
    /// How many low bits of h count rows.
    pub(super) count_bits: u32,
}

impl FixedPoint {
    /// The form that [`FixedGradients::new`](super::FixedGradients::new) would choose for gradients
    /// that a device holds. `count_coarse` gives the number of rows that some steps round coarsely.
    ///
    /// Returns `None` if only the rows themselves can show whether the form is fine enough.
    pub fn for_stats(
        stats: &GradientStats,
        precision: Precision,
        negligible_hessian: f64,
        count_coarse: impl FnOnce([f64; 2]) -> Result<i64>,
    ) -> Result<Option<Self>> {
        let GradientStats { extremes, counts, sums } = *stats;
        let (format, n_coarse) = Self::choose(
            &extremes,
            precision,
            negligible_hessian,
            |_| Ok(counts),
            |_, _| Ok(sums),
        )?;
        Ok((!format.may_lose_rows(negligible_hessian, n_coarse, count_coarse)?).then_some(format))
    }

    /// The form, and the most rows that it could round away unasked. The two functions are as
    /// `WeightedGradients` has them, and are called only if their answers matter.
    pub(super) fn choose(
        extremes: &Extremes,
        precision: Precision,
        negligible_hessian: f64,
        count_coarse: impl FnOnce([f64; 2]) -> Result<CoarseCounts>,
        sum_magnitudes: impl FnOnce([f64; 2], [f64; 2]) -> Result<MagnitudeSums>,
    ) -> Result<(Self, i64)> {
        let Extremes { largest, has_negative_hessian } = *extremes;
        if !largest.iter().all(|value| value.is_finite()) {
            return Err(Error::data(
                "training diverged: a gradient is not finite. Lower eta, or rescale the labels or weights",
            ));
        }
        let ceilings = largest.map(|value| libm::frexpf(value).1.max(MIN_CEILING));
        let steps_for = |bits: i32| ceilings.map(|ceiling| libm::scalbn(1.0, ceiling - bits));
        let (steps, units) = (steps_for(NARROW_BITS), steps_for(UNIT_BITS));
        let narrow =
            Self { is_narrow: true, has_negative_hessian, steps, n_coarse: 0, count_bits: 0 };
        if precision == Precision::Narrow {
            return Ok((narrow, 0));
        }

        let counts = count_coarse(steps)?;
        let may_be_narrow = precision == Precision::Auto && counts.n_rows >= MIN_ROWS_FOR_NARROW;
        if may_be_narrow && counts.are_few() {
            return Ok((Self { n_coarse: counts.n_coarse, ..narrow }, 0));
        }
        let sums = sum_magnitudes(units, steps)?;
        if may_be_narrow && sums.coarse_hessian as f64 * units[1] <= negligible_hessian {
            return Ok((narrow, 0));
        }
        let steps = std::array::from_fn(|idx| {
            let total_bits = (i64::BITS - sums.magnitudes[idx].leading_zeros()) as i32;
            libm::scalbn(units[idx], total_bits - WIDE_BITS)
        });
        Ok((Self { is_narrow: false, steps, ..narrow }, counts.n_coarse))
    }

    /// Whether the unfitted rows whose g or h rounds to zero could have more than a
    /// `negligible_hessian` in all. Their exact sum is slow, and these two bounds nearly always
    /// spare it.
    pub(super) fn may_lose_rows(
        &self,
        negligible_hessian: f64,
        most_rows: i64,
        count_coarse: impl FnOnce([f64; 2]) -> Result<i64>,
    ) -> Result<bool> {
        let [g_lost, h_lost] = self.resolution().map(|step| step / 2.0);
        let may_exceed = |n_rows: i64| {
            n_rows as f64 * h_lost.larger(g_lost / FITTED_STEP)
                > negligible_hessian.larger(MIN_LOST_HESSIAN)
        };
        let finer_steps = [g_lost, h_lost].map(|limit| limit / COARSE_STEPS);
        Ok(may_exceed(most_rows) && may_exceed(count_coarse(finer_steps)?))
    }

    /// The multiples to which g and h are rounded.
    pub(super) fn resolution(&self) -> [f64; 2] {
        [self.steps[0], self.steps[1] * (1u64 << self.count_bits) as f64]
    }

    /// Whether every g and h is within [`NARROW_MAX`](super::FixedGradients::NARROW_MAX).
    pub fn is_narrow(&self) -> bool {
        self.is_narrow
    }

    /// The number of coarse rows on all workers, if auto chose narrow because they are few, and
    /// otherwise 0. A tree in which they decide a leaf must be grown again from wide gradients.
    pub fn n_coarse(&self) -> i64 {
        self.n_coarse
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
    /// gradients are [counting](super::FixedGradients::counting).
    pub fn count_mask(&self) -> i64 {
        (1 << self.count_bits) - 1
    }
}
