//! The pseudo-Huber loss: squared error for residuals well under `δ`, absolute error well over.
//!
//! With `r = m - y` and `s = √(1 + (r / δ)²)` the loss is `δ² (s - 1)`, so `g = r / s` and
//! `h = 1 / s³`. That hessian vanishes far from the label, where a Newton step would fly past it.
//!
//! So while the residuals' [scale](crate::smoothing) is large beside `δ`, the hessian is `1 / s`:
//! that of the parabola which touches the loss at `r` and lies above it. Both g and h are then
//! multiplied by the scale over `δ`, so that a typical row still weighs about 1 against `lambda`
//! and `min_child_weight`.

use hedgerow_core::data::Targets;
use hedgerow_core::gradients::GradientPair;
use hedgerow_core::params::ParamSet;
use hedgerow_core::plugin::{GradientJob, Objective, Task, mean_labels};
use hedgerow_core::{Context, Planes, Result, register_objective, sum_rows};
use serde::{Deserialize, Serialize};

use crate::smoothing::{residual_scale, write_gradients};

register_objective!("reg:pseudohubererror", PseudoHuber);

/// Newton's steps are taken while the residuals' scale is at most this many times `δ`.
const NEWTON_SCALE: f32 = 1.5;
/// The steps from the mean label towards the best constant.
const N_START_STEPS: usize = 8;

/// Regression that outliers sway little: squared error near the label, absolute error far from it.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, ParamSet)]
#[serde(default, deny_unknown_fields)]
struct PseudoHuber {
    /// The residual, in the label's unit, at which the loss turns from quadratic to linear.
    #[param(default = 1.0, above = 0)]
    huber_slope: f32,
}

impl PseudoHuber {
    /// `1 / s`, in 64 bits so that the square cannot overflow.
    #[inline(always)]
    fn shrink(&self, residual: f32) -> f64 {
        let scaled = f64::from(residual) / f64::from(self.huber_slope);
        (1.0 + scaled * scaled).sqrt().recip()
    }

    #[inline(always)]
    fn newton(&self, residual: f32) -> GradientPair {
        let shrink = self.shrink(residual);
        GradientPair {
            g: (f64::from(residual) * shrink) as f32,
            h: (shrink * shrink * shrink) as f32,
        }
    }

    #[inline(always)]
    fn bounded(&self, residual: f32, scale: f32) -> GradientPair {
        let h = self.shrink(residual) * (f64::from(scale) / f64::from(self.huber_slope));
        GradientPair { g: (f64::from(residual) * h) as f32, h: h as f32 }
    }

    fn is_far(&self, scale: f32) -> bool {
        scale > NEWTON_SCALE * self.huber_slope
    }
}

impl Objective for PseudoHuber {
    fn task(&self) -> Task {
        Task::Regression
    }

    fn default_metric(&self) -> String {
        "mphe".to_owned()
    }

    fn check_labels(&self, _: &Targets) -> Result<()> {
        Ok(())
    }

    /// XGBoost's one Newton step from zero if that lands near the labels, and otherwise about the
    /// best constant.
    fn base_score(&self, targets: &Targets, context: &Context) -> Result<Vec<f32>> {
        let start = |(label_idx, mean): (usize, f32)| {
            let labels = targets.labels().plane(label_idx);
            let step_from = |margin: f32, gradient: &(dyn Fn(f32) -> GradientPair + Sync)| {
                let [g, h] = sum_rows(labels.len(), context, |row| {
                    let GradientPair { g, h } = gradient(margin - labels[row]);
                    [g, h].map(|term| targets.weight(row) * f64::from(term))
                })?;
                Ok(if h > 0.0 { (f64::from(margin) - g / h) as f32 } else { margin })
            };
            let newton: Result<f32> = step_from(0.0, &|residual| self.newton(residual));
            let newton = newton?;
            if !self.is_far(residual_scale(|row| newton - labels[row], targets, context)?) {
                return Ok(newton);
            }
            let bounded = |residual| self.bounded(residual, self.huber_slope);
            (0..N_START_STEPS).try_fold(mean, |margin, _| step_from(margin, &bounded))
        };
        mean_labels(targets, context)?.into_iter().enumerate().map(start).collect()
    }

    fn link(&self, base_score: &[f32]) -> Result<Vec<f32>> {
        Ok(base_score.to_vec())
    }

    fn gradients(&mut self, job: &GradientJob<'_>, out: &mut Planes<GradientPair>) -> Result<()> {
        let loss = *self;
        for output_idx in 0..out.n_outputs() {
            let (margins, out) = (job.margins.plane(output_idx), out.plane_mut(output_idx));
            let labels = job.targets.labels().plane(output_idx);
            let scale = residual_scale(|row| margins[row] - labels[row], job.targets, job.context)?;
            match self.is_far(scale) {
                true => write_gradients(
                    margins,
                    labels,
                    out,
                    #[inline(always)]
                    move |residual| loss.bounded(residual, scale),
                ),
                false => write_gradients(
                    margins,
                    labels,
                    out,
                    #[inline(always)]
                    move |residual| loss.newton(residual),
                ),
            }
        }
        Ok(())
    }

    fn transform(&self, _: &mut [f32], _: usize) {}
}
