//! The pseudo-Huber loss: squared error for residuals well under `δ`, absolute error well over.
//!
//! With `r = m - y` and `s = √(1 + (r / δ)²)` the loss is `δ² (s - 1)`, so `g = r / s` and
//! `h = 1 / s³`. That hessian vanishes far from the label, so `δ` must suit the labels' unit.

use hedgerow_core::data::Targets;
use hedgerow_core::gradients::GradientPair;
use hedgerow_core::params::ParamSet;
use hedgerow_core::plugin::{RowLoss, newton_step};
use hedgerow_core::{Context, Result, register_objective, sum_rows};
use serde::{Deserialize, Serialize};

register_objective!("reg:pseudohubererror", PseudoHuber);

/// Regression that outliers sway little: squared error near the label, absolute error far from it.
#[derive(Clone, Debug, Serialize, Deserialize, ParamSet)]
#[serde(default, deny_unknown_fields)]
struct PseudoHuber {
    /// The residual, in the label's unit, at which the loss turns from quadratic to linear.
    #[param(default = 1.0, above = 0)]
    huber_slope: f32,
}

impl PseudoHuber {
    /// The residual and `s`, in 64 bits so that the square cannot overflow.
    #[inline(always)]
    fn residual_and_stretch(&self, margin: f32, label: f32) -> (f64, f64) {
        let residual = f64::from(margin) - f64::from(label);
        let scaled = residual / f64::from(self.huber_slope);
        (residual, (1.0 + scaled * scaled).sqrt())
    }
}

impl RowLoss for PseudoHuber {
    #[inline(always)]
    fn gradient(&self, margin: f32, label: f32) -> GradientPair {
        let (residual, stretch) = self.residual_and_stretch(margin, label);
        let shrink = stretch.recip();
        GradientPair { g: (residual * shrink) as f32, h: (shrink * shrink * shrink) as f32 }
    }

    fn default_metric(&self) -> String {
        "mphe".to_owned()
    }

    /// XGBoost's one Newton step, which flies far past labels that are large beside `δ`.
    fn base_score(&self, targets: &Targets, context: &Context) -> Result<Vec<f32>> {
        let steps = newton_step(self, targets, context)?;
        for (label_idx, &step) in steps.iter().enumerate() {
            let labels = targets.labels().plane(label_idx);
            let [after, before] = sum_rows(labels.len(), context, |row| {
                [step, 0.0]
                    .map(|m| targets.weight(row) * self.residual_and_stretch(m, labels[row]).1)
            })?;
            if after > 2.0 * before {
                context.warn(format!(
                    "parameter huber_slope: {} is small beside the labels, so training starts far \
                     from them, at {step}; raise it to the size of a typical residual, or give \
                     base_score",
                    self.huber_slope
                ));
            }
        }
        Ok(steps)
    }
}
