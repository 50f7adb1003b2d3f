//! Metrics of one label that names one of several classes, each with its own probability.
//!
//! `mlogloss = ⟨-ln p_y⟩`, and `merror = ⟨1 if the first largest p_k is not p_y, else 0⟩`.

use hedgerow_core::data::Targets;
use hedgerow_core::ndarray::ArrayView2;
use hedgerow_core::params::ParamSet;
use hedgerow_core::plugin::{Direction, Metric};
use hedgerow_core::{Context, Result, register_metric, sum_rows};

use crate::labels::{argmax, class_labels, neg_log};

register_metric!("mlogloss", MulticlassLogLoss);
register_metric!("merror", MulticlassErrorRate);

/// The negative log-likelihood of the true class.
#[derive(ParamSet)]
struct MulticlassLogLoss;

impl Metric for MulticlassLogLoss {
    fn direction(&self) -> Direction {
        Direction::Minimize
    }

    fn evaluate(
        &self,
        predictions: ArrayView2<'_, f32>,
        targets: &Targets,
        context: &Context,
    ) -> Result<f64> {
        mean_loss(targets, predictions.ncols(), context, |row, class| {
            neg_log(predictions[[row, class]].into())
        })
    }
}

/// The share of rows whose likeliest class is not the true one.
#[derive(ParamSet)]
struct MulticlassErrorRate;

impl Metric for MulticlassErrorRate {
    fn direction(&self) -> Direction {
        Direction::Minimize
    }

    fn evaluate(
        &self,
        predictions: ArrayView2<'_, f32>,
        targets: &Targets,
        context: &Context,
    ) -> Result<f64> {
        mean_loss(targets, predictions.ncols(), context, |row, class| {
            f64::from(argmax(predictions.row(row)) != class)
        })
    }
}

/// The weighted mean of `loss(row, true class)`.
fn mean_loss(
    targets: &Targets,
    n_classes: usize,
    context: &Context,
    loss: impl Fn(usize, usize) -> f64 + Sync,
) -> Result<f64> {
    let labels = class_labels(targets, n_classes)?;
    let [loss, weight] = sum_rows(labels.len(), context, |row| match targets.weight(row) {
        // Skip the product, since 0 times an infinite loss is NaN.
        0.0 => [0.0, 0.0],
        weight => [weight * loss(row, labels[row] as usize), weight],
    })?;
    Ok(loss / weight)
}
