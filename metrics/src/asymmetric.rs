//! Errors that weigh a prediction above the label by `1 - α`, and one below it by `α`.
//!
//! With `a` that weight, `quantile = ⟨a |p - y|⟩` and `expectile = ⟨a (p - y)²⟩`. A row has a
//! prediction for each level `α`, and the mean is over the levels too.

use hedgerow_core::data::Targets;
use hedgerow_core::ndarray::ArrayView2;
use hedgerow_core::params::ParamSet;
use hedgerow_core::plugin::{Direction, Metric};
use hedgerow_core::{Context, Error, Result, register_metric, sum_rows};

register_metric!("quantile", PinballLoss);
register_metric!("expectile", ExpectileLoss);

/// The mean pinball loss, which the true quantiles minimise.
#[derive(ParamSet)]
struct PinballLoss {
    /// The level of each predicted quantile. By default, the objective's.
    #[param(min = 0, max = 1)]
    quantile_alpha: Vec<f32>,
}

impl Metric for PinballLoss {
    fn direction(&self) -> Direction {
        Direction::Minimize
    }

    fn evaluate(
        &self,
        predictions: ArrayView2<'_, f32>,
        targets: &Targets,
        context: &Context,
    ) -> Result<f64> {
        let levels = ("quantile_alpha", &self.quantile_alpha[..]);
        mean_loss(levels, f64::abs, predictions, targets, context)
    }
}

/// The mean asymmetric squared error, which the true expectiles minimise.
#[derive(ParamSet)]
struct ExpectileLoss {
    /// The level of each predicted expectile. By default, the objective's.
    #[param(min = 0, max = 1)]
    expectile_alpha: Vec<f32>,
}

impl Metric for ExpectileLoss {
    fn direction(&self) -> Direction {
        Direction::Minimize
    }

    fn evaluate(
        &self,
        predictions: ArrayView2<'_, f32>,
        targets: &Targets,
        context: &Context,
    ) -> Result<f64> {
        let levels = ("expectile_alpha", &self.expectile_alpha[..]);
        mean_loss(levels, |residual| residual * residual, predictions, targets, context)
    }
}

/// The mean of `a · size(p - y)`. A row's predictions go level by level, and then label by label.
fn mean_loss(
    (param, levels): (&str, &[f32]),
    size: impl Fn(f64) -> f64 + Sync,
    predictions: ArrayView2<'_, f32>,
    targets: &Targets,
    context: &Context,
) -> Result<f64> {
    let labels = targets.labels().view();
    let (n_given, n_labels) = (predictions.ncols(), labels.ncols());
    if n_given != levels.len() * n_labels {
        return Err(Error::data(format!(
            "it needs a prediction for each label at each level of {param}, but a row has \
             {n_given} for {n_labels} at {} levels",
            levels.len()
        )));
    }
    let [loss, weight] = sum_rows(labels.nrows(), context, |row| {
        let loss = |idx: usize| {
            let alpha = f64::from(levels[idx / n_labels]);
            let residual =
                f64::from(predictions[[row, idx]]) - f64::from(labels[[row, idx % n_labels]]);
            size(residual) * if residual >= 0.0 { 1.0 - alpha } else { alpha }
        };
        match targets.weight(row) {
            // Skip the product, since 0 times an infinite loss is NaN.
            0.0 => [0.0, 0.0],
            weight => [weight * (0..n_given).map(loss).sum::<f64>(), weight * n_given as f64],
        }
    })?;
    Ok(loss / weight)
}
