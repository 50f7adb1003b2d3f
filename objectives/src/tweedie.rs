//! The Tweedie family, for labels that are not negative. The margin is the log of the mean.
//!
//! A label's variance is taken to grow as its mean to a power `ρ`, and the loss is the negative
//! log-likelihood, less what does not depend on `m`:
//!
//! | | `ρ` | Loss | `g` | `h` |
//! |---|---|---|---|---|
//! | Poisson | 1 | `e^m - y m` | `e^m - y` | `e^(m + max_delta_step)` |
//! | Tweedie | 1 to 2 | `a / (2-ρ) - b / (1-ρ)` | `a - b` | `(2-ρ) a - (1-ρ) b` |
//! | Gamma | 2 | `m + y e^-m` | `1 - y e^-m` | `y e^-m` |
//!
//! where `a = e^((2-ρ) m)` and `b = y e^((1-ρ) m)`. The best constant is the mean label.

use hedgerow_core::data::Targets;
use hedgerow_core::formula::Formula;
use hedgerow_core::gradients::GradientPair;
use hedgerow_core::math::Number;
use hedgerow_core::params::ParamSet;
use hedgerow_core::plugin::{IntervalRule, Link, RowLoss, mean_labels};
use hedgerow_core::{Context, Params, Result, math, register_objective};
use serde::{Deserialize, Serialize};

use crate::positive_weight::PositiveWeight;

register_objective!("count:poisson", Poisson);
register_objective!("reg:tweedie", Tweedie);
register_objective!("reg:gamma", Gamma);

const NOT_NEGATIVE: &str = "a number that is not negative";

/// Counts, by Poisson regression: predicts the mean count.
#[derive(Clone, Debug, Serialize, Deserialize, ParamSet)]
#[serde(default, deny_unknown_fields)]
struct Poisson {
    /// The largest weight of a leaf, before the learning rate; 0 is no limit. Poisson regression
    /// also multiplies its hessian by e to this power, the most that it can grow in such a step.
    #[param(default = 0.7, min = 0)]
    max_delta_step: f32,
}

impl Poisson {
    #[inline(always)]
    fn derivatives<N: Number>(&self, margin: N, label: N) -> [N; 2] {
        [math::exp(margin) - label, math::exp(margin + self.max_delta_step)]
    }
}

impl RowLoss for Poisson {
    const LINK: Link = Link::Log;
    const LABELS: &'static str = NOT_NEGATIVE;

    #[inline(always)]
    fn gradient(&self, margin: f32, label: f32) -> GradientPair {
        self.derivatives(margin, label).into()
    }

    fn formula(&self) -> Option<Formula> {
        Some(Formula::new(|row| self.derivatives(row.margin, row.label)))
    }

    fn default_metric(&self) -> String {
        "poisson-nloglik".to_owned()
    }

    fn accepts(&self, label: f32) -> bool {
        label >= 0.0
    }

    fn base_score(&self, targets: &Targets, context: &Context) -> Result<Vec<f32>> {
        mean_labels(targets, context)
    }

    fn interval_rule(&self) -> IntervalRule {
        IntervalRule::with_variance_power(1.0)
    }

    fn param_defaults(&self) -> Params {
        Params::new().set("max_delta_step", self.max_delta_step)
    }
}

/// Amounts that are often exactly zero, such as insurance claims: predicts the mean.
#[derive(Clone, Debug, Serialize, Deserialize, ParamSet)]
#[serde(default, deny_unknown_fields)]
struct Tweedie {
    /// The power of the mean as which the variance grows: 1 is Poisson and 2 is gamma.
    #[param(default = 1.5, min = 1, max = 2)]
    tweedie_variance_power: f32,
}

impl Tweedie {
    #[inline(always)]
    fn derivatives<N: Number>(&self, margin: N, label: N) -> [N; 2] {
        let (rising, falling) =
            (2.0 - self.tweedie_variance_power, 1.0 - self.tweedie_variance_power);
        let (a, b) = (math::exp(margin * rising), label * math::exp(margin * falling));
        [a - b, a * rising - b * falling]
    }
}

impl RowLoss for Tweedie {
    const LINK: Link = Link::Log;
    const LABELS: &'static str = NOT_NEGATIVE;

    #[inline(always)]
    fn gradient(&self, margin: f32, label: f32) -> GradientPair {
        self.derivatives(margin, label).into()
    }

    fn formula(&self) -> Option<Formula> {
        Some(Formula::new(|row| self.derivatives(row.margin, row.label)))
    }

    fn default_metric(&self) -> String {
        format!("tweedie-nloglik@{}", self.tweedie_variance_power)
    }

    fn interval_rule(&self) -> IntervalRule {
        IntervalRule::with_variance_power(self.tweedie_variance_power)
    }

    fn accepts(&self, label: f32) -> bool {
        label >= 0.0
    }

    fn base_score(&self, targets: &Targets, context: &Context) -> Result<Vec<f32>> {
        mean_labels(targets, context)
    }
}

/// Positive amounts whose spread grows with their size, by gamma regression: predicts the mean.
#[derive(Clone, Debug, Serialize, Deserialize, ParamSet)]
#[serde(default, deny_unknown_fields)]
struct Gamma {
    #[param(flatten)]
    scale_pos_weight: PositiveWeight,
}

impl Gamma {
    #[inline(always)]
    fn derivatives<N: Number>(&self, margin: N, label: N) -> [N; 2] {
        let ratio = label / math::exp(margin);
        self.scale_pos_weight.scale(label, N::from(1.0) - ratio, ratio)
    }
}

impl RowLoss for Gamma {
    const LINK: Link = Link::Log;
    const LABELS: &'static str = "a number above 0";

    #[inline(always)]
    fn gradient(&self, margin: f32, label: f32) -> GradientPair {
        self.derivatives(margin, label).into()
    }

    fn formula(&self) -> Option<Formula> {
        Some(Formula::new(|row| self.derivatives(row.margin, row.label)))
    }

    fn default_metric(&self) -> String {
        "gamma-deviance".to_owned()
    }

    fn accepts(&self, label: f32) -> bool {
        label > 0.0
    }

    fn base_score(&self, targets: &Targets, context: &Context) -> Result<Vec<f32>> {
        self.scale_pos_weight.base_score(self, targets, context)
    }
}
