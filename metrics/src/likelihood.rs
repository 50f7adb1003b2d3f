//! Likelihoods of the Tweedie family, for labels that are not negative and predictions of the mean.
//!
//! | Name | The mean of |
//! |---|---|
//! | `poisson-nloglik` | `p - y ln p + ln y!` |
//! | `tweedie-nloglik@ρ` | `p^(2-ρ) / (2-ρ) - y p^(1-ρ) / (1-ρ)` |
//! | `gamma-nloglik` | `y / p + ln p` |
//! | `gamma-deviance` | `2 (ln(p / y) + y / p - 1)`, with `p` and `y` each raised by 1e-6 |
//!
//! Predictions are held above a floor, so that one at or below zero costs much but not infinitely.

use hedgerow_core::math::{libm, ln};
use hedgerow_core::params::ParamSet;
use hedgerow_core::plugin::{MetricSuffix, RowMetric};
use hedgerow_core::register_metric;

register_metric!("poisson-nloglik", PoissonLikelihood);
register_metric!("tweedie-nloglik", TweedieLikelihood);
register_metric!("gamma-nloglik", GammaLikelihood);
register_metric!("gamma-deviance", GammaDeviance);

const NOT_NEGATIVE: &str = "a number that is not negative";
const POISSON_FLOOR: f64 = 1e-16;
const GAMMA_FLOOR: f64 = 1e-6;

/// `prediction`, raised to `floor`. Unlike `max`, this keeps a NaN.
fn at_least(floor: f64, prediction: f32) -> f64 {
    f64::from(prediction).clamp(floor, f64::INFINITY)
}

/// The negative log-likelihood of counts under a Poisson distribution.
#[derive(ParamSet)]
struct PoissonLikelihood;

impl RowMetric for PoissonLikelihood {
    const LABELS: &'static str = NOT_NEGATIVE;

    fn accepts(&self, label: f32) -> bool {
        label >= 0.0
    }

    fn loss(&self, prediction: f32, label: f32) -> f64 {
        let (p, y) = (at_least(POISSON_FLOOR, prediction), f64::from(label));
        p - y * ln(p) + libm::lgamma(y + 1.0)
    }
}

/// The negative log-likelihood under a Tweedie distribution, less what no prediction changes.
/// Write tweedie-nloglik@1.2 for a power other than the objective's.
#[derive(ParamSet)]
struct TweedieLikelihood {
    /// The power of the mean as which the variance grows: 1 is Poisson and 2 is gamma.
    #[param(default = 1.5, min = 1, max = 2)]
    tweedie_variance_power: f32,
}

impl RowMetric for TweedieLikelihood {
    const LABELS: &'static str = NOT_NEGATIVE;

    fn accepts(&self, label: f32) -> bool {
        label >= 0.0
    }

    fn loss(&self, prediction: f32, label: f32) -> f64 {
        let log = ln(at_least(POISSON_FLOOR, prediction));
        // The integral of p^(k - 1), which at either end of the range of powers is a logarithm.
        let integral = |k: f64| if k == 0.0 { log } else { libm::exp(k * log) / k };
        let power = f64::from(self.tweedie_variance_power);
        integral(2.0 - power) - f64::from(label) * integral(1.0 - power)
    }

    fn set_suffix(&mut self, suffix: MetricSuffix) -> Result<(), String> {
        let power = suffix.argument.map_or(self.tweedie_variance_power, |power| power as f32);
        if suffix.minus || !(1.0..=2.0).contains(&power) {
            return Err("it takes a power from 1 to 2, as in tweedie-nloglik@1.5".to_owned());
        }
        self.tweedie_variance_power = power;
        Ok(())
    }
}

/// The negative log-likelihood under a gamma distribution of shape 1.
#[derive(ParamSet)]
struct GammaLikelihood;

impl RowMetric for GammaLikelihood {
    const LABELS: &'static str = NOT_NEGATIVE;

    fn accepts(&self, label: f32) -> bool {
        label >= 0.0
    }

    fn loss(&self, prediction: f32, label: f32) -> f64 {
        let p = at_least(GAMMA_FLOOR, prediction);
        f64::from(label) / p + ln(p)
    }
}

/// The mean deviance under a gamma distribution, which depends only on the ratio of label to
/// prediction.
#[derive(ParamSet)]
struct GammaDeviance;

impl RowMetric for GammaDeviance {
    const LABELS: &'static str = NOT_NEGATIVE;

    fn accepts(&self, label: f32) -> bool {
        label >= 0.0
    }

    fn loss(&self, prediction: f32, label: f32) -> f64 {
        let ratio = (f64::from(label) + GAMMA_FLOOR) / (at_least(0.0, prediction) + GAMMA_FLOOR);
        2.0 * (ratio - ln(ratio) - 1.0)
    }
}
