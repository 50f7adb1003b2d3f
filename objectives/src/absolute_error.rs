//! Absolute error, which predicts the median of the label.
//!
//! With `r = m - y` and the scale `s` of [`smoothing`](crate::smoothing), `|r|` is replaced by
//! `s √(s² + r²)`. So `g = c r` with `c = s / √(s² + r²)`. The hessian is `c`: that of the parabola
//! which touches the loss at `r` and lies above it, so that no step overshoots.

use hedgerow_core::data::Targets;
use hedgerow_core::gradients::GradientPair;
use hedgerow_core::params::ParamSet;
use hedgerow_core::plugin::{GradientJob, Objective, Task, mean_labels};
use hedgerow_core::{Context, Planes, Result, register_objective, sum_rows};
use serde::{Deserialize, Serialize};

use crate::smoothing::{residual_scale, write_gradients};

register_objective!("reg:absoluteerror", AbsoluteError);

/// Regression by least absolute error: predicts the median.
#[derive(Clone, Debug, Serialize, Deserialize, ParamSet)]
#[serde(default, deny_unknown_fields)]
struct AbsoluteError {}

impl Objective for AbsoluteError {
    fn task(&self) -> Task {
        Task::Regression
    }

    fn default_metric(&self) -> String {
        "mae".to_owned()
    }

    fn check_labels(&self, _: &Targets) -> Result<()> {
        Ok(())
    }

    /// One step from the mean towards the median.
    fn base_score(&self, targets: &Targets, context: &Context) -> Result<Vec<f32>> {
        let step_from = |(label_idx, mean): (usize, f32)| {
            let labels = targets.labels().plane(label_idx);
            let scale = residual_scale(|row| mean - labels[row], targets, context)?;
            let [g, h] = sum_rows(labels.len(), context, |row| {
                let GradientPair { g, h } = gradient(mean - labels[row], scale);
                [g, h].map(|term| targets.weight(row) * f64::from(term))
            })?;
            Ok(if h > 0.0 { (f64::from(mean) - g / h) as f32 } else { mean })
        };
        mean_labels(targets, context)?.into_iter().enumerate().map(step_from).collect()
    }

    fn link(&self, base_score: &[f32]) -> Result<Vec<f32>> {
        Ok(base_score.to_vec())
    }

    fn gradients(&mut self, job: &GradientJob<'_>, out: &mut Planes<GradientPair>) -> Result<()> {
        for output_idx in 0..out.n_outputs() {
            let margins = job.margins.plane(output_idx);
            let labels = job.targets.labels().plane(output_idx);
            let scale = residual_scale(|row| margins[row] - labels[row], job.targets, job.context)?;
            write_gradients(
                margins,
                labels,
                out.plane_mut(output_idx),
                #[inline(always)]
                move |residual| gradient(residual, scale),
            );
        }
        Ok(())
    }

    fn transform(&self, _: &mut [f32], _: usize) {}
}

/// The smoothed loss's derivatives, computed in 64 bits so that the squares cannot overflow.
#[inline(always)]
fn gradient(residual: f32, scale: f32) -> GradientPair {
    let (residual, scale) = (f64::from(residual), f64::from(scale));
    let length = (scale * scale + residual * residual).sqrt();
    let curvature = if length == 0.0 { 1.0 } else { scale / length };
    GradientPair { g: (curvature * residual) as f32, h: curvature as f32 }
}
