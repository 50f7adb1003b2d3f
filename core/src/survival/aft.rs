//! The likelihood of the accelerated failure time model, which its objective and metric share.
//!
//! The model is `ln T = m + s Z`, for a margin `m`, a scale `s` and an error `Z` of density `f` and
//! distribution function `F`. With `z(t) = (ln t - m) / s`, a row's loss is `-ln(f(z(t)) / (s t))`
//! if its time is known, and otherwise `-ln(F(z(upper)) - F(z(lower)))`.
//!
//! Far from the margin those probabilities underflow, and their differences cancel long before. So
//! everything here is a negative logarithm, carried with its two derivatives, and an interval is
//! the nearer tail minus the farther one, on whichever side they are small. The gradient of a row
//! that is a thousand scales away is as accurate as any other.

use std::f64::consts::FRAC_1_SQRT_2;

use ndarray::ArrayView1;
use serde::{Deserialize, Serialize};

use crate::math::MinMax;
use crate::math::libm::{erfc, exp, expm1, log, log1p};
use crate::params::{ParamSet, ParamValue};
use crate::targets::{Targets, TimeBounds};
use crate::{Error, Result};

/// `ln ln 2`: the log of the cumulative hazard that half the rows survive.
pub(super) const LN_LN_2: f64 = -0.366_512_920_581_664_3;
/// `ln √(2π)`.
const LN_SQRT_TAU: f64 = 0.918_938_533_204_672_8;
/// Past this `z`, the square of `e^z` would soon overflow.
const MAX_EXPONENT: f64 = 300.0;
/// An interval narrower than this, in scales, is a point: its two tails would be equal.
const MIN_WIDTH: f64 = 1e-7;

/// The distribution of the log of a survival time around the margin.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, ParamSet)]
#[serde(default, deny_unknown_fields)]
pub struct AftLikelihood {
    /// The distribution of the error in the log of the time. Normal gives log-normal times,
    /// logistic gives log-logistic ones, and extreme gives Weibull's.
    #[param(name = "aft_loss_distribution", default = Distribution::Normal)]
    distribution: Distribution,
    /// The scale of that error.
    #[param(name = "aft_loss_distribution_scale", default = 1.0, above = 0)]
    scale: f32,
}

/// The distribution of the error in the log of a survival time.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ParamValue)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Distribution {
    /// The standard normal.
    Normal,
    /// The standard logistic.
    Logistic,
    /// Gumbel's for minima: `F(z) = 1 - exp(-e^z)`.
    Extreme,
}

/// The per-row score that a survival metric averages.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum SurvivalScore {
    /// A row's negative log-likelihood, up to [`MAX_LOSS`](Self::MAX_LOSS).
    Loss(AftLikelihood),
    /// 1 if the predicted time is within the row's bounds, and otherwise 0.
    IsWithin,
}

impl SurvivalScore {
    /// The loss of a likelihood of 1e-12, so that one confident mistake does not swamp the mean.
    pub const MAX_LOSS: f64 = 27.631_021_115_928_547;

    /// The score of one row.
    pub fn of(&self, margin: f64, bounds: &TimeBounds) -> f64 {
        let [low, high] = bounds.logs();
        match self {
            Self::Loss(model) => model.loss(margin, bounds).clamp(f64::MIN, Self::MAX_LOSS),
            Self::IsWithin => f64::from((low..=high).contains(&margin)),
        }
    }
}

/// The input of a survival metric, as it is handed to a device.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct SurvivalJob<'a> {
    /// The score to compute.
    pub score: SurvivalScore,
    /// The predicted log of each row's time.
    pub margins: ArrayView1<'a, f32>,
    /// The rows' bounds and weights.
    pub targets: &'a Targets,
}

impl<'a> SurvivalJob<'a> {
    /// An input with one margin for each row of `targets`.
    pub fn new(score: SurvivalScore, margins: ArrayView1<'a, f32>, targets: &'a Targets) -> Self {
        Self { score, margins, targets }
    }
}

/// A negative log-probability, and its derivatives in `z`.
#[derive(Clone, Copy, Debug, Default)]
struct NegLogProb {
    value: f64,
    slope: f64,
    curvature: f64,
}

impl AftLikelihood {
    /// The distribution of the error.
    pub fn distribution(&self) -> Distribution {
        self.distribution
    }

    /// The scale of the error.
    pub fn scale(&self) -> f64 {
        self.scale.into()
    }

    /// The bounds of some rows, or an error if they have none.
    pub fn bounds(targets: &Targets) -> Result<&[TimeBounds]> {
        let problem = "the rows have no survival times; give each a lower and an upper bound \
                       (--lower and --upper), or a time and an event (--time and --event)";
        targets.time_bounds().ok_or_else(|| Error::data(problem))
    }

    /// One row's negative log-likelihood.
    pub fn loss(&self, margin: f64, bounds: &TimeBounds) -> f64 {
        let value = self.neg_log_prob::<true>(margin, bounds).value;
        if bounds.is_exact() { value + log(self.scale()) + bounds.logs()[0] } else { value }
    }

    /// The first and second derivatives of the [`loss`](Self::loss) in the margin.
    #[inline]
    pub fn derivatives(&self, margin: f64, bounds: &TimeBounds) -> [f64; 2] {
        let NegLogProb { slope, curvature, .. } = self.neg_log_prob::<false>(margin, bounds);
        let per_scale = 1.0 / self.scale();
        [-slope * per_scale, curvature * per_scale * per_scale]
    }

    /// The survival probability at the time `e^log_time`.
    pub(super) fn survival(&self, margin: f64, log_time: f64) -> f64 {
        exp(-self.distribution.above::<true>((log_time - margin) / self.scale()).value)
    }

    /// The logarithm of the median survival time at this margin.
    pub(super) fn log_median(&self, margin: f64) -> f64 {
        match self.distribution {
            Distribution::Normal | Distribution::Logistic => margin,
            Distribution::Extreme => margin + self.scale() * LN_LN_2,
        }
    }

    /// The negative log-probability of `bounds`. If `VALUE` is false, only the derivatives are
    /// valid.
    #[inline]
    fn neg_log_prob<const VALUE: bool>(&self, margin: f64, bounds: &TimeBounds) -> NegLogProb {
        let margin = margin.clamp(f32::MIN.into(), f32::MAX.into());
        let per_scale = 1.0 / self.scale();
        let [low, high] = bounds.logs().map(|log_time| (log_time - margin) * per_scale);
        match (low.is_finite(), high.is_finite()) {
            _ if bounds.is_exact() => self.distribution.at::<VALUE>(low),
            (true, false) => self.distribution.above::<VALUE>(low),
            (false, true) => self.distribution.below::<VALUE>(high),
            (true, true) => self.distribution.between(low, high),
            (false, false) => NegLogProb::default(),
        }
    }
}

impl Distribution {
    /// The negative log-density at `z`.
    #[inline]
    fn at<const VALUE: bool>(self, z: f64) -> NegLogProb {
        match self {
            Self::Normal => {
                NegLogProb { value: z * z / 2.0 + LN_SQRT_TAU, slope: z, curvature: 1.0 }
            }
            Self::Logistic => {
                let NegLogProb { value, slope, curvature } = self.above::<VALUE>(z);
                NegLogProb {
                    value: 2.0 * value - z,
                    slope: 2.0 * slope - 1.0,
                    curvature: 2.0 * curvature,
                }
            }
            Self::Extreme => {
                let z = z.smaller(MAX_EXPONENT);
                let power = exp(z);
                NegLogProb { value: power - z, slope: power - 1.0, curvature: power }
            }
        }
    }

    /// The negative log-probability of an error above `z`.
    #[inline]
    fn above<const VALUE: bool>(self, z: f64) -> NegLogProb {
        match self {
            Self::Normal => normal_tail::<VALUE>(z),
            Self::Logistic => {
                let odds = exp(-z.abs());
                let likelier = 1.0 / (1.0 + odds);
                NegLogProb {
                    value: if VALUE { z.larger(0.0) + log1p(odds) } else { 0.0 },
                    slope: if z > 0.0 { likelier } else { odds * likelier },
                    curvature: odds * likelier * likelier,
                }
            }
            Self::Extreme => {
                let power = exp(z.smaller(MAX_EXPONENT));
                NegLogProb { value: power, slope: power, curvature: power }
            }
        }
    }

    /// The negative log-probability of an error below `z`.
    #[inline]
    fn below<const VALUE: bool>(self, z: f64) -> NegLogProb {
        if self != Self::Extreme {
            let mirrored = self.above::<VALUE>(-z);
            return NegLogProb { slope: -mirrored.slope, ..mirrored };
        }
        let power = exp(z.smaller(MAX_EXPONENT));
        if power < 1e-8 {
            // `F = 1 - exp(-power)` is `power (1 - power / 2)` to the last bit.
            let half = power / 2.0;
            return NegLogProb { value: half - z, slope: half - 1.0, curvature: half };
        }
        let hazard = power / expm1(power);
        let value = if VALUE { -log(-expm1(-power)) } else { 0.0 };
        NegLogProb { value, slope: -hazard, curvature: hazard * (power - 1.0 + hazard) }
    }

    /// The negative log-probability of an error between `low` and `high`. The derivatives shift
    /// both ends together.
    fn between(self, low: f64, high: f64) -> NegLogProb {
        let middle = low.midpoint(high);
        if high - low < MIN_WIDTH {
            let point = self.at::<true>(middle);
            let width = (high - low).larger(f64::MIN_POSITIVE);
            return NegLogProb { value: point.value - log(width), ..point };
        }
        let [near, far] = match middle > 0.0 {
            true => [low, high].map(|z| self.above::<true>(z)),
            false => [high, low].map(|z| self.below::<true>(z)),
        };
        // The probability is `e^-near (1 - e^-gap)`.
        let gap = far.value - near.value;
        if !(f64::MIN_POSITIVE..MAX_EXPONENT).contains(&gap) {
            return near;
        }
        let (odds, gap_slope) = (1.0 / expm1(gap), far.slope - near.slope);
        NegLogProb {
            value: near.value + log1p(odds),
            slope: near.slope - odds * gap_slope,
            curvature: near.curvature - odds * (far.curvature - near.curvature)
                + odds * (1.0 + odds) * gap_slope * gap_slope,
        }
    }
}

/// The negative log-probability of a standard normal error above `z`. The slope is the hazard,
/// `f / (1 - F)`.
#[inline]
fn normal_tail<const VALUE: bool>(z: f64) -> NegLogProb {
    /// From here on, twelve terms of Laplace's continued fraction are exact to rounding.
    const FAR: f64 = 12.0;
    let log_density = -z * z / 2.0 - LN_SQRT_TAU;
    if z < FAR {
        let tail = erfc(z * FRAC_1_SQRT_2) / 2.0;
        let hazard = exp(log_density) / tail;
        let value = if VALUE { -log(tail) } else { 0.0 };
        return NegLogProb { value, slope: hazard, curvature: hazard * (hazard - z) };
    }
    // hazard - z = 1 / (z + 2 / (z + 3 / …))
    let excess = (1..=12).rev().fold(0.0, |rest, term| f64::from(term) / (z + rest));
    let hazard = z + excess;
    NegLogProb { value: log(hazard) - log_density, slope: hazard, curvature: hazard * excess }
}

#[cfg(test)]
mod tests {
    use super::*;

    const OPEN: f32 = f32::INFINITY;
    const BOUNDS: [[f32; 2]; 6] =
        [[2.0, 2.0], [3.0, OPEN], [0.0, 4.0], [4.0, 5.0], [0.1, 30.0], [7.0, 7.01]];

    fn cases() -> impl Iterator<Item = (AftLikelihood, TimeBounds)> {
        let all = [Distribution::Normal, Distribution::Logistic, Distribution::Extreme];
        all.into_iter().flat_map(|distribution| {
            let likelihood = AftLikelihood { distribution, scale: 0.75 };
            BOUNDS.map(|[lower, upper]| (likelihood, TimeBounds::new(lower, upper)))
        })
    }

    #[test]
    fn the_loss_is_the_textbook_one_where_that_can_be_computed() {
        for (likelihood, bounds) in cases() {
            for margin in [0.5, 1.5, 3.0] {
                let cdf =
                    |log_time: f64| match (likelihood.distribution, (log_time - margin) / 0.75) {
                        (Distribution::Normal, z) => erfc(-z * FRAC_1_SQRT_2) / 2.0,
                        (Distribution::Logistic, z) => 1.0 / (1.0 + exp(-z)),
                        (Distribution::Extreme, z) => 1.0 - exp(-exp(z)),
                    };
                let [low, high] = bounds.logs();
                let probability = match bounds.is_exact() {
                    true => (cdf(low + 1e-5) - cdf(low - 1e-5)) / 2e-5 / exp(low),
                    false => cdf(high) - cdf(low),
                };
                let error = likelihood.loss(margin, &bounds) + log(probability);
                assert!(error.abs() < 1e-8, "{likelihood:?} {bounds:?} {margin}: {error}");
            }
        }
    }

    #[test]
    fn the_derivatives_hold_far_into_the_tails() {
        const STEP: f64 = 1e-4;
        for (likelihood, bounds) in cases() {
            for margin in (-200..200).map(|step| f64::from(step) * 0.37) {
                let [g, h] = likelihood.derivatives(margin, &bounds);
                let slope =
                    |of: &dyn Fn(f64) -> f64| (of(margin + STEP) - of(margin - STEP)) / 2e-4;
                let expected_g = slope(&|margin| likelihood.loss(margin, &bounds));
                let expected_h = slope(&|margin| likelihood.derivatives(margin, &bounds)[0]);
                let is_near = |a: f64, b: f64| (a - b).abs() <= 1e-6 * (1.0 + b.abs());
                assert!(
                    is_near(g, expected_g) && is_near(h, expected_h),
                    "{likelihood:?} {bounds:?} {margin}: {g}, {h}, not {expected_g}, {expected_h}"
                );
            }
        }
    }

    #[test]
    fn no_margin_gives_nan_or_pulls_the_wrong_way() {
        for (likelihood, bounds) in cases() {
            for margin in [1e3, 1e9, 1e30, f64::INFINITY].into_iter().flat_map(|far| [far, -far]) {
                let [g, h] = likelihood.derivatives(margin, &bounds);
                let is_valid = g.is_finite() && h.is_finite() && g * margin.signum() >= 0.0;
                assert!(is_valid, "{likelihood:?} {bounds:?} {margin}: {g}, {h}");
                assert!(likelihood.loss(margin, &bounds).is_finite());
            }
        }
    }
}
