//! Likelihood and accuracy metrics for survival models.
//!
//! - `cox-nloglik` is the mean over events of `ln(Z / p)`, where `p` is a hazard ratio and `Z` the
//!   sum of `p` over the rows that lasted at least as long. As in XGBoost, it ignores weights.
//! - `aft-nloglik` is the mean of the loss in [`hedgerow_core::survival`], for `p` the log of a time.
//! - `interval-regression-accuracy = ⟨1 if lower ≤ e^p ≤ upper, else 0⟩`.

use hedgerow_core::data::Targets;
use hedgerow_core::ndarray::ArrayView2;
use hedgerow_core::params::{ParamReader, ParamSet};
use hedgerow_core::plugin::{Device, Direction, Metric};
use hedgerow_core::survival::{AftLikelihood, SurvivalJob, SurvivalScore};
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
        let labels = targets.cox_labels()?;
        let rows = labels.iter().zip(single_predictions(predictions)?);
        let mut rows = context.gather_rows(rows.map(|(&label, &p)| [label, p]).collect())?;
        // A stable sort fixes the order of the floating-point sums.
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
    #[param(flatten)]
    mean: MeanScore,
}

impl Metric for AftLoss {
    fn direction(&self) -> Direction {
        Direction::Minimize
    }

    fn configure(&mut self, params: &ParamReader) -> Result<()> {
        self.mean.configure(params)
    }

    fn evaluate(
        &self,
        predictions: ArrayView2<'_, f32>,
        targets: &Targets,
        context: &Context,
    ) -> Result<f64> {
        self.mean.of(SurvivalScore::Loss(self.likelihood), predictions, targets, context)
    }
}

/// The share of rows whose predicted time lies within their bounds.
#[derive(ParamSet)]
struct IntervalAccuracy {
    #[param(flatten)]
    mean: MeanScore,
}

impl Metric for IntervalAccuracy {
    fn direction(&self) -> Direction {
        Direction::Maximize
    }

    fn configure(&mut self, params: &ParamReader) -> Result<()> {
        self.mean.configure(params)
    }

    fn evaluate(
        &self,
        predictions: ArrayView2<'_, f32>,
        targets: &Targets,
        context: &Context,
    ) -> Result<f64> {
        self.mean.of(SurvivalScore::IsWithin, predictions, targets, context)
    }
}

/// The weighted mean of a score over the rows.
#[derive(ParamSet)]
struct MeanScore {
    /// Where the metric is computed, named as for `device`. A GPU works in 32 bits, so its value is
    /// close to the CPU's and not equal to it.
    #[param(default = "cpu")]
    metric_device: String,
    #[param(skip)]
    device: Device,
}

impl MeanScore {
    fn configure(&mut self, params: &ParamReader) -> Result<()> {
        self.device = Device::named("metric_device", &self.metric_device, params)?;
        Ok(())
    }

    fn of(
        &self,
        score: SurvivalScore,
        predictions: ArrayView2<'_, f32>,
        targets: &Targets,
        context: &Context,
    ) -> Result<f64> {
        let (margins, bounds) = (single_predictions(predictions)?, AftLikelihood::bounds(targets)?);
        let job = SurvivalJob::new(score, margins, targets);
        let on_device =
            self.device.attempt(bounds.len(), context, |gpu| gpu.survival_sums(&job))?;
        // Both branches make one exchange, since only some workers may have a device.
        let [total, weight] = match on_device {
            Some(sums) => sum_rows(1, context, |_| sums)?,
            None => sum_rows(bounds.len(), context, |row| {
                let weight = targets.weight(row);
                [weight * score.of(margins[row].into(), &bounds[row]), weight]
            })?,
        };
        Ok(total / weight)
    }
}
