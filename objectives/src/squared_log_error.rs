//! Least squares between `ln(1 + m)` and `ln(1 + y)`, so that errors count by their ratio.
//!
//! With `d = ln(1 + m) - ln(1 + y)` the loss is `d² / 2`, so `g = d / (1 + m)` and
//! `h = (1 - d) / (1 + m)²`. The loss is concave once `d > 1`, and there `h` is held at a floor.

use hedgerow_core::gradients::GradientPair;
use hedgerow_core::math::MinMax;
use hedgerow_core::math::libm::log1pf;
use hedgerow_core::params::ParamSet;
use hedgerow_core::plugin::{IntervalRule, RowLoss};
use hedgerow_core::register_objective;
use serde::{Deserialize, Serialize};

register_objective!("reg:squaredlogerror", SquaredLogError);

/// The floor of the margin, since `ln(1 + m)` is undefined from -1 down.
const MIN_MARGIN: f32 = 1e-6 - 1.0;
const MIN_HESSIAN: f32 = 1e-6;

/// Regression by least squares on the log of one plus the label, which forgives large outliers.
#[derive(Clone, Debug, Serialize, Deserialize, ParamSet)]
#[serde(default, deny_unknown_fields)]
struct SquaredLogError {}

impl RowLoss for SquaredLogError {
    const LABELS: &'static str = "a number above -1";

    #[inline(always)]
    fn gradient(&self, margin: f32, label: f32) -> GradientPair {
        let margin = margin.larger(MIN_MARGIN);
        let (gap, shifted) = (log1pf(margin) - log1pf(label), 1.0 + margin);
        GradientPair {
            g: gap / shifted,
            h: ((1.0 - gap) / (shifted * shifted)).larger(MIN_HESSIAN),
        }
    }

    fn default_metric(&self) -> String {
        "rmsle".to_owned()
    }

    fn interval_rule(&self) -> IntervalRule {
        IntervalRule::default().within(-1.0, f32::MAX)
    }

    fn accepts(&self, label: f32) -> bool {
        label > -1.0
    }
}
