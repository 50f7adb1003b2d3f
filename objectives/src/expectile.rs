//! Asymmetric least squares, which predicts expectiles of the label: an output for each level `α`.
//!
//! An expectile is to the mean what a quantile is to the median. The loss of a prediction `q` is
//! `a (q - y)² / 2`, with `a = 1 - α` above the label and `α` below, summed over the levels.
//!
//! The predictions are chained so that they cannot cross: `q_0 = m_0`, and each later one adds a
//! positive gap, `q_k = q_(k-1) + ε + ln(1 + e^(m_k))`. So `m_j` moves every `q_k` from `j` on, at
//! the rate `c_j`, which is 1 for the first and the logistic function of `m_j` for the rest:
//! `g_j = c_j Σ a_k (q_k - y)` and, as in Gauss-Newton, `h_j = c_j² Σ a_k`, over `k ≥ j`.

use std::ops::Range;

use hedgerow_core::data::Targets;
use hedgerow_core::gradients::GradientPair;
use hedgerow_core::math::{self, MinMax, libm};
use hedgerow_core::params::ParamSet;
use hedgerow_core::plugin::{GradientJob, IntervalRule, Objective, Task, mean_labels};
use hedgerow_core::{Context, Planes, Result, register_objective, sum_rows};
use hedgerow_support::threads::BLOCK_ROWS;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::levels::Levels;

register_objective!("reg:expectileerror", Expectiles);

/// `ε`, the least gap between one expectile and the next.
const MIN_GAP: f32 = 1e-6;

/// Expectile regression: predicts an asymmetric mean for each level, in ascending order.
#[derive(Clone, Debug, Serialize, Deserialize, ParamSet)]
#[serde(default, deny_unknown_fields)]
struct Expectiles {
    /// The levels of the expectiles, such as 0.5 for the mean. It must be given.
    #[param(min = 0, max = 1)]
    expectile_alpha: Levels,
}

impl Objective for Expectiles {
    fn task(&self) -> Task {
        Task::Regression
    }

    fn default_metric(&self) -> String {
        "expectile".to_owned()
    }

    fn interval_rule(&self) -> Option<IntervalRule> {
        Some(IntervalRule::between_levels(&self.expectile_alpha))
    }

    fn prepare(&mut self, _: &Targets, _: Option<usize>, _: &Context) -> Result<()> {
        self.expectile_alpha.require("expectile_alpha")?;
        self.expectile_alpha.check_order("expectile_alpha")
    }

    fn n_outputs(&self, _: usize) -> usize {
        self.expectile_alpha.len()
    }

    fn check_labels(&self, targets: &Targets) -> Result<()> {
        targets.single_labels().map(drop)
    }

    /// One Newton step from the mean for each level, raised where need be to keep them in order.
    fn base_score(&self, targets: &Targets, context: &Context) -> Result<Vec<f32>> {
        let (labels, mean) = (targets.single_labels()?, mean_labels(targets, context)?[0]);
        let mut highest = f32::MIN;
        let step = |&alpha: &f32| {
            let [g, h] = sum_rows(labels.len(), context, |row| {
                let GradientPair { g, h } = unchained_gradient(mean - labels[row], alpha);
                [g, h].map(|term| targets.weight(row) * f64::from(term))
            })?;
            highest = highest.larger(if h > 0.0 { (f64::from(mean) - g / h) as f32 } else { mean });
            Ok(highest)
        };
        self.expectile_alpha.iter().map(step).collect()
    }

    fn link(&self, base_score: &[f32]) -> Result<Vec<f32>> {
        let gap_margin = |pair: &[f32]| {
            let gap = f64::from((pair[1] - pair[0] - MIN_GAP).larger(MIN_GAP));
            // ln(e^gap - 1), in a form that does not overflow.
            (gap + math::ln(-libm::expm1(-gap))) as f32
        };
        Ok(base_score
            .first()
            .copied()
            .into_iter()
            .chain(base_score.windows(2).map(gap_margin))
            .collect())
    }

    fn gradients(&mut self, job: &GradientJob<'_>, out: &mut Planes<GradientPair>) -> Result<()> {
        // A continued model is not prepared again, and may have been given new levels.
        self.expectile_alpha.check_order("expectile_alpha")?;
        let blocks = out.blocks_mut(BLOCK_ROWS).into_par_iter();
        blocks.for_each(|(rows, mut pieces)| self.write_block(job, rows, &mut pieces));
        Ok(())
    }

    fn transform(&self, values: &mut [f32], n_outputs: usize) {
        for row in values.chunks_mut(n_outputs.max(1)) {
            for idx in 1..row.len() {
                row[idx] = next_expectile(row[idx - 1], row[idx]);
            }
        }
    }
}

impl Expectiles {
    /// Writes the gradients of `rows` to `out`, which has a slice for each level.
    fn write_block(
        &self,
        job: &GradientJob<'_>,
        rows: Range<usize>,
        out: &mut [&mut [GradientPair]],
    ) {
        let labels = &job.targets.labels().plane(0)[rows.clone()];
        let margins = |level_idx: usize| &job.margins.plane(level_idx)[rows.clone()];
        // Forward pass: each level's derivatives with respect to its own prediction.
        let mut predictions = margins(0).to_vec();
        for (level_idx, (pairs, &alpha)) in out.iter_mut().zip(&*self.expectile_alpha).enumerate() {
            if level_idx > 0 {
                for (prediction, &margin) in predictions.iter_mut().zip(margins(level_idx)) {
                    *prediction = next_expectile(*prediction, margin);
                }
            }
            for ((pair, prediction), label) in pairs.iter_mut().zip(&predictions).zip(labels) {
                *pair = unchained_gradient(prediction - label, alpha);
            }
        }
        // Backward pass: a margin affects its own level and all higher ones.
        let mut totals = vec![GradientPair::default(); rows.len()];
        for (level_idx, pairs) in out.iter_mut().enumerate().rev() {
            for ((pair, total), &margin) in
                pairs.iter_mut().zip(&mut totals).zip(margins(level_idx))
            {
                *total = GradientPair { g: total.g + pair.g, h: total.h + pair.h };
                let rate = if level_idx == 0 { 1.0 } else { math::sigmoid(margin) };
                *pair = GradientPair { g: rate * total.g, h: rate * rate * total.h };
            }
        }
    }
}

fn unchained_gradient(residual: f32, alpha: f32) -> GradientPair {
    let side_weight = if residual >= 0.0 { 1.0 - alpha } else { alpha };
    GradientPair { g: side_weight * residual, h: side_weight }
}

/// The prediction that follows `previous`, given the margin of the gap. It saturates.
fn next_expectile(previous: f32, margin: f32) -> f32 {
    let softplus = margin.larger(0.0) + libm::log1pf(math::exp(-margin.abs()));
    (previous + (MIN_GAP + softplus)).smaller(f32::MAX)
}
