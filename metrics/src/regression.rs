//! Regression metrics.
//!
//! With `r = p - y`: `mse = ⟨r²⟩`, `rmse = √mse`, `mae = ⟨|r|⟩`, `mape = ⟨|r / y|⟩`,
//! `mphe = ⟨δ² (√(1 + (r / δ)²) - 1)⟩`, `rmsle = √⟨(ln(1 + p) - ln(1 + y))²⟩`, and
//! `r2 = 1 - mse / ⟨(y - ⟨y⟩)²⟩`.

use hedgerow_core::data::Targets;
use hedgerow_core::math::libm::log1p;
use hedgerow_core::ndarray::ArrayView2;
use hedgerow_core::params::ParamSet;
use hedgerow_core::plugin::{Direction, Metric, RowMetric, mean_labels};
use hedgerow_core::{Context, Error, Result, register_metric, sum_rows};

register_metric!("mse", MeanSquaredError);
register_metric!("rmse", RootMeanSquaredError);
register_metric!("mae", MeanAbsoluteError);
register_metric!("mape", MeanAbsolutePercentageError);
register_metric!("mphe", MeanPseudoHuberError);
register_metric!("rmsle", RootMeanSquaredLogError);
register_metric!("r2", RSquared);

fn residual(prediction: f32, label: f32) -> f64 {
    f64::from(prediction) - f64::from(label)
}

fn square(value: f64) -> f64 {
    value * value
}

/// The mean squared error.
#[derive(ParamSet)]
struct MeanSquaredError;

impl RowMetric for MeanSquaredError {
    fn loss(&self, prediction: f32, label: f32) -> f64 {
        square(residual(prediction, label))
    }
}

/// The root of the mean squared error.
#[derive(ParamSet)]
struct RootMeanSquaredError;

impl RowMetric for RootMeanSquaredError {
    fn loss(&self, prediction: f32, label: f32) -> f64 {
        square(residual(prediction, label))
    }

    fn finish(&self, mean: f64) -> f64 {
        mean.sqrt()
    }
}

/// The mean absolute error.
#[derive(ParamSet)]
struct MeanAbsoluteError;

impl RowMetric for MeanAbsoluteError {
    fn loss(&self, prediction: f32, label: f32) -> f64 {
        residual(prediction, label).abs()
    }
}

/// The mean absolute error as a fraction of the label. Missing a label of 0 makes it infinite.
#[derive(ParamSet)]
struct MeanAbsolutePercentageError;

impl RowMetric for MeanAbsolutePercentageError {
    fn loss(&self, prediction: f32, label: f32) -> f64 {
        if prediction == label {
            0.0
        } else {
            (residual(prediction, label) / f64::from(label)).abs()
        }
    }
}

/// The mean pseudo-Huber error: squared near the label, absolute far from it.
#[derive(ParamSet)]
struct MeanPseudoHuberError {
    /// The residual, in the label's unit, at which the loss turns from quadratic to linear.
    #[param(default = 1.0, above = 0)]
    huber_slope: f32,
}

impl RowMetric for MeanPseudoHuberError {
    fn loss(&self, prediction: f32, label: f32) -> f64 {
        // The formula rearranged, so that nothing cancels when the residual is small.
        let squared = square(residual(prediction, label));
        squared / ((1.0 + squared / square(self.huber_slope.into())).sqrt() + 1.0)
    }
}

/// The root of the mean squared error between the logs of one plus prediction and label.
#[derive(ParamSet)]
struct RootMeanSquaredLogError;

impl RowMetric for RootMeanSquaredLogError {
    const LABELS: &'static str = "a number above -1";

    fn accepts(&self, label: f32) -> bool {
        label > -1.0
    }

    fn loss(&self, prediction: f32, label: f32) -> f64 {
        // One prediction with no logarithm should cost much, not leave the mean undefined.
        const MIN_PREDICTION: f64 = 1e-6 - 1.0;
        square(log1p(f64::from(prediction).clamp(MIN_PREDICTION, f64::MAX)) - log1p(label.into()))
    }

    fn finish(&self, mean: f64) -> f64 {
        mean.sqrt()
    }
}

/// The share of the labels' variance that the predictions explain. Constant labels give 1 if they
/// are met exactly and otherwise 0; several label columns give the plain mean.
#[derive(ParamSet)]
struct RSquared;

impl Metric for RSquared {
    fn direction(&self) -> Direction {
        Direction::Maximize
    }

    fn evaluate(
        &self,
        predictions: ArrayView2<'_, f32>,
        targets: &Targets,
        context: &Context,
    ) -> Result<f64> {
        let (n_given, n_labels) = (predictions.ncols(), targets.labels().n_outputs());
        if n_given != n_labels {
            return Err(Error::data(format!(
                "it needs one prediction for each label, but a row has {n_given} for {n_labels}"
            )));
        }
        let mut total = 0.0;
        for (label_idx, centre) in mean_labels(targets, context)?.into_iter().enumerate() {
            let labels = targets.labels().plane(label_idx);
            let [n_rows, weight, offset, spread, error] = sum_rows(labels.len(), context, |row| {
                let offset = residual(labels[row], centre);
                let error = square(residual(predictions[[row, label_idx]], labels[row]));
                match targets.weight(row) {
                    0.0 => [0.0; 5],
                    w => [1.0, w, w * offset, w * square(offset), w * error],
                }
            })?;
            // The centre is the mean in 32 bits, which constant labels equal exactly.
            let spread = spread - square(offset) / weight;
            total += match () {
                _ if n_rows < 2.0 => f64::NAN,
                _ if spread > 0.0 => 1.0 - error / spread,
                _ => f64::from(error == 0.0),
            };
        }
        Ok(total / n_labels as f64)
    }
}
