//! How far predictions lie from their labels, in the label's own unit.
//!
//! `rmse = √⟨(p - y)²⟩` and `mae = ⟨|p - y|⟩`.

use hedgerow_core::params::ParamSet;
use hedgerow_core::plugin::RowMetric;
use hedgerow_core::register_metric;

register_metric!("rmse", RootMeanSquaredError);
register_metric!("mae", MeanAbsoluteError);

/// The root of the mean squared error.
#[derive(ParamSet)]
struct RootMeanSquaredError;

impl RowMetric for RootMeanSquaredError {
    fn loss(&self, prediction: f32, label: f32) -> f64 {
        let residual = f64::from(prediction) - f64::from(label);
        residual * residual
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
        (f64::from(prediction) - f64::from(label)).abs()
    }
}
