//! The pinball loss, which predicts quantiles of the label: an output for each level `α`.
//!
//! With `r = m - y` the loss is `(1 - α) r` above the label and `-α r` below. Its slope jumps at 0,
//! and is replaced by a `tanh` of width `w = 0.04 s`, `s` being the scale of
//! [`smoothing`](crate::smoothing). With `x = r / w`, `g = (s / 2)(tanh x + 1 - 2α)`, and
//! `h = (s / 2w) tanh(x) / x` is that of a parabola which lies above the loss.
//!
//! The outputs are fitted independently and so can cross. Sorting each row's predictions fixes
//! that, and cannot raise the summed loss.

use hedgerow_core::data::Targets;
use hedgerow_core::gradients::GradientPair;
use hedgerow_core::math::MinMax;
use hedgerow_core::params::ParamSet;
use hedgerow_core::plugin::{GradientJob, IntervalRule, Objective, Task};
use hedgerow_core::{Context, Planes, Reduce, Result, math, register_objective};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::levels::Levels;
use crate::smoothing::{residual_scale, write_gradients};

register_objective!("reg:quantileerror", Quantiles);

/// The width of the rounded kink, as a share of the residuals' scale.
const WIDTH: f32 = 0.04;
/// The floor of `tanh(x) / x`, which limits the step that far rows ask for.
const MIN_RATIO: f32 = 3e-4;

/// Quantile regression: predicts a quantile of the label for each level, in ascending order.
#[derive(Clone, Debug, Serialize, Deserialize, ParamSet)]
#[serde(default, deny_unknown_fields)]
struct Quantiles {
    /// The levels of the quantiles, such as 0.5 for the median. It must be given.
    #[param(min = 0, max = 1)]
    quantile_alpha: Levels,
    /// Whether to leave each row's quantiles unsorted, so that they may cross, as XGBoost did
    /// before 3.4. The levels may then come in any order.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    quantile_crossing: bool,
}

impl Quantiles {
    fn check_order(&self) -> Result<()> {
        if self.quantile_crossing {
            Ok(())
        } else {
            self.quantile_alpha.check_order("quantile_alpha")
        }
    }
}

impl Objective for Quantiles {
    fn task(&self) -> Task {
        Task::Regression
    }

    fn default_metric(&self) -> String {
        "quantile".to_owned()
    }

    fn interval_rule(&self) -> Option<IntervalRule> {
        Some(IntervalRule::between_levels(&self.quantile_alpha))
    }

    fn prepare(&mut self, _: &Targets, _: Option<usize>, _: &Context) -> Result<()> {
        self.quantile_alpha.require("quantile_alpha")?;
        self.check_order()
    }

    fn n_outputs(&self, _: usize) -> usize {
        self.quantile_alpha.len()
    }

    fn check_labels(&self, targets: &Targets) -> Result<()> {
        targets.single_labels().map(drop)
    }

    fn base_score(&self, targets: &Targets, context: &Context) -> Result<Vec<f32>> {
        let mut is_weighted = [i64::from(targets.weights().is_some())];
        context.collective().allreduce(&mut is_weighted, Reduce::Max)?;
        let quantile = if is_weighted == [1] { weighted_quantile } else { interpolated_quantile };
        let rows = sorted_rows(targets, context)?;
        Ok(self.quantile_alpha.iter().map(|&alpha| quantile(&rows, alpha.into())).collect())
    }

    fn link(&self, base_score: &[f32]) -> Result<Vec<f32>> {
        Ok(base_score.to_vec())
    }

    fn gradients(&mut self, job: &GradientJob<'_>, out: &mut Planes<GradientPair>) -> Result<()> {
        // A continued model is not prepared again, and may have been given new levels.
        self.check_order()?;
        let labels = job.targets.labels().plane(0);
        for (output_idx, &alpha) in self.quantile_alpha.iter().enumerate() {
            let (margins, out) = (job.margins.plane(output_idx), out.plane_mut(output_idx));
            let scale = residual_scale(|row| margins[row] - labels[row], job.targets, job.context)?;
            if WIDTH * scale == 0.0 {
                // Every row is fitted exactly.
                out.fill(GradientPair::default());
                continue;
            }
            write_gradients(
                margins,
                labels,
                out,
                #[inline(always)]
                move |residual| gradient(residual, scale, alpha),
            );
        }
        Ok(())
    }

    fn transform(&self, values: &mut [f32], n_outputs: usize) {
        if !self.quantile_crossing {
            let rows = values.chunks_mut(n_outputs.max(1));
            rows.for_each(|row| row.sort_unstable_by(f32::total_cmp));
        }
    }
}

#[inline(always)]
fn gradient(residual: f32, scale: f32, alpha: f32) -> GradientPair {
    let (tanh, ratio) = tanh_and_ratio(residual / (WIDTH * scale));
    let g = scale / 2.0 * (tanh + (1.0 - 2.0 * alpha));
    GradientPair { g, h: 0.5 / WIDTH * ratio.larger(MIN_RATIO) }
}

/// `tanh x` and `tanh(x) / x`, in a form that vectorises.
#[inline(always)]
fn tanh_and_ratio(x: f32) -> (f32, f32) {
    // Below this, `1 - power` would cancel, and five terms of Taylor's series are enough.
    const SMALL: f32 = 0.25;
    let square = x * x;
    let high_terms = 2.0 / 15.0 + square * (-17.0 / 315.0 + square * (62.0 / 2835.0));
    let series = 1.0 + square * (-1.0 / 3.0 + square * high_terms);
    let power = math::exp(-2.0 * x.abs());
    let tanh = ((1.0 - power) / (1.0 + power)).copysign(x);
    if x.abs() < SMALL { (x * series, series) } else { (tanh, tanh / x) }
}

/// The label and weight of every worker's rows that have weight, in one ascending order.
fn sorted_rows(targets: &Targets, context: &Context) -> Result<Vec<[f32; 2]>> {
    let labels = targets.single_labels()?.iter().enumerate();
    let own = labels.map(|(row, &label)| [label, targets.weight(row) as f32]);
    let mut rows = context.gather_rows(own.collect())?;
    rows.retain(|&[_, weight]| weight > 0.0);
    rows.par_sort_unstable_by(|a, b| a[0].total_cmp(&b[0]).then(a[1].total_cmp(&b[1])));
    Ok(rows)
}

/// The label at position `α (n + 1)`, counted from 1, on the line between its two neighbours.
fn interpolated_quantile(rows: &[[f32; 2]], alpha: f64) -> f32 {
    let Some(last) = rows.len().checked_sub(1) else { return 0.0 };
    let position = (alpha * (rows.len() + 1) as f64 - 1.0).clamp(0.0, last as f64);
    let [low, high] = [position.floor(), position.ceil()].map(|at| f64::from(rows[at as usize][0]));
    (low + position.fract() * (high - low)) as f32
}

/// The first label at which the running weight reaches `α` of the total.
fn weighted_quantile(rows: &[[f32; 2]], alpha: f64) -> f32 {
    let goal = alpha * rows.iter().map(|&[_, weight]| f64::from(weight)).sum::<f64>();
    let mut running = 0.0;
    let reached = rows.iter().find(|&&[_, weight]| {
        running += f64::from(weight);
        // Compare in 32 bits, the precision of `α`, so that the first of ten equal weights reaches
        // 0.1.
        (running / goal) as f32 >= 1.0
    });
    reached.or(rows.last()).map_or(0.0, |&[label, _]| label)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tanh_is_accurate_on_both_sides_of_the_switch() {
        assert_eq!(tanh_and_ratio(0.0), (0.0, 1.0));
        assert_eq!(tanh_and_ratio(f32::NEG_INFINITY), (-1.0, 0.0));
        for x in (-20_000..20_000).map(|i| (i as f32 + 0.5) / 2_000.0) {
            let ((tanh, ratio), exact) = (tanh_and_ratio(x), math::libm::tanh(x.into()));
            assert!((f64::from(tanh) / exact - 1.0).abs() < 4e-7, "{x}");
            assert!((f64::from(ratio) * f64::from(x) / exact - 1.0).abs() < 4e-7, "{x}");
        }
    }

    #[test]
    fn quantiles_stop_at_the_extreme_labels() {
        let rows = [[1.0, 1.0], [2.0, 1.0], [4.0, 8.0]];
        let levels = [0.0, 0.1, 0.2, 0.625, 1.0f32].map(f64::from);
        assert_eq!(levels.map(|a| interpolated_quantile(&rows, a)), [1.0, 1.0, 1.0, 3.0, 4.0]);
        assert_eq!(levels.map(|a| weighted_quantile(&rows, a)), [1.0, 1.0, 2.0, 4.0, 4.0]);
    }
}
