//! The Brier score: the weighted mean of `(p - y)²`.

use hedgerow_core::params::ParamSet;
use hedgerow_core::plugin::RowMetric;

hedgerow_core::register_metric!("brier", Brier);

/// The mean squared error of a probability.
#[derive(ParamSet)]
struct Brier;

impl RowMetric for Brier {
    fn loss(&self, prediction: f32, label: f32) -> f64 {
        let error = f64::from(prediction) - f64::from(label);
        error * error
    }
}
