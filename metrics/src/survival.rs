//! How well a model fits survival times.
//!
//! - `cox-nloglik` is the mean over events of `ln(Z / p)`, where `p` is a hazard ratio and `Z` the
//!   sum of `p` over the rows that lasted at least as long. As in XGBoost, it ignores weights.
//! - `aft-nloglik` is the mean of the loss in [`hedgerow_core::survival`], for `p` the log of a time.
//! - `interval-regression-accuracy = ⟨1 if lower ≤ e^p ≤ upper, else 0⟩`.

use hedgerow_core::data::{Targets, TimeBounds};
use hedgerow_core::ndarray::ArrayView2;
use hedgerow_core::params::ParamSet;
use hedgerow_core::plugin::{Direction, Metric};
use hedgerow_core::survival::AftLikelihood;
use hedgerow_core::{Context, Result, math, register_metric, sum_rows};
use rayon::prelude::*;

use crate::queries::single_predictions;

register_metric!("cox-nloglik", CoxLoss);
register_metric!("aft-nloglik", AftLoss);
register_metric!("interval-regression-accuracy", IntervalAccuracy);

/// The negative partial log-likelihood of Cox's model, for each event.
#[derive(ParamSet)]
struct CoxLoss;

impl Metric for CoxLoss {
    fn direction(&self) -> Direction {
        Direction::Minimize
    }

    fn evaluate(
        &self,
        predictions: ArrayView2<'_, f32>,
        targets: &Targets,
        context: &Context,
    ) -> Result<f64> {
        let rows = targets.single_labels()?.iter().zip(single_predictions(predictions)?);
        let mut rows = context.gather_rows(rows.map(|(&label, &p)| [label, p]).collect())?;
        // Stable, which fixes the order of the sums.
        rows.par_sort_by_key(|&[label, _]| label.abs().to_bits());
        let (mut at_risk, mut loss, mut n_events) = (0.0, 0.0, 0.0);
        for tied in rows.chunk_by(|a, b| a[0].abs() == b[0].abs()).rev() {
            at_risk += tied.iter().map(|&[_, hazard]| f64::from(hazard)).sum::<f64>();
            for &[_, hazard] in tied.iter().filter(|&&[label, _]| label > 0.0) {
                loss += math::ln(at_risk / f64::from(hazard));
                n_events += 1.0;
            }
        }
        Ok(loss / n_events)
    }
}

/// The negative log-likelihood of the accelerated failure time model.
#[derive(ParamSet)]
struct AftLoss {
    #[param(flatten)]
    likelihood: AftLikelihood,
}

impl Metric for AftLoss {
    fn direction(&self) -> Direction {
        Direction::Minimize
    }

    fn evaluate(
        &self,
        predictions: ArrayView2<'_, f32>,
        targets: &Targets,
        context: &Context,
    ) -> Result<f64> {
        /// Caps a row's loss, so that one confident mistake does not swamp the mean.
        const MIN_LIKELIHOOD: f64 = 1e-12;
        let max_loss = -math::ln(MIN_LIKELIHOOD);
        mean_over_bounds(predictions, targets, context, |margin, bounds| {
            self.likelihood.loss(margin, bounds).clamp(f64::MIN, max_loss)
        })
    }
}

/// The share of rows whose predicted time lies within their bounds.
#[derive(ParamSet)]
struct IntervalAccuracy;

impl Metric for IntervalAccuracy {
    fn direction(&self) -> Direction {
        Direction::Maximize
    }

    fn evaluate(
        &self,
        predictions: ArrayView2<'_, f32>,
        targets: &Targets,
        context: &Context,
    ) -> Result<f64> {
        mean_over_bounds(predictions, targets, context, |margin, bounds| {
            let [low, high] = bounds.logs();
            f64::from((low..=high).contains(&margin))
        })
    }
}

/// The weighted mean of a finite `score(margin, bounds)`.
fn mean_over_bounds(
    predictions: ArrayView2<'_, f32>,
    targets: &Targets,
    context: &Context,
    score: impl Fn(f64, &TimeBounds) -> f64 + Sync,
) -> Result<f64> {
    let (margins, bounds) = (single_predictions(predictions)?, AftLikelihood::bounds(targets)?);
    let [total, weight] = sum_rows(bounds.len(), context, |row| {
        let weight = targets.weight(row);
        [weight * score(margins[row].into(), &bounds[row]), weight]
    })?;
    Ok(total / weight)
}
