//! Metrics of binary labels. A label between 0 and 1 counts partly as each class.
//!
//! `logloss = ⟨-y ln p - (1 - y) ln(1 - p)⟩`, and `error@t = ⟨1 - y if p > t, else y⟩`.

use hedgerow_core::params::ParamSet;
use hedgerow_core::plugin::{MetricSuffix, RowMetric};
use hedgerow_core::register_metric;

use crate::labels::{PROBABILITY, is_probability, neg_log};

register_metric!("logloss", LogLoss);
register_metric!("error", ErrorRate);

/// The negative log-likelihood of labels from 0 to 1.
#[derive(ParamSet)]
struct LogLoss;

impl RowMetric for LogLoss {
    const LABELS: &'static str = PROBABILITY;

    fn accepts(&self, label: f32) -> bool {
        is_probability(label)
    }

    fn loss(&self, prediction: f32, label: f32) -> f64 {
        let (p, y) = (f64::from(prediction), f64::from(label));
        // Nearly every label is exactly 0 or 1, which needs only one logarithm.
        if y * (1.0 - y) == 0.0 {
            // This is p or 1 - p, with no branch on the label.
            return neg_log((1.0 - y) + (2.0 * y - 1.0) * p);
        }
        y * neg_log(p) + (1.0 - y) * neg_log(1.0 - p)
    }

    fn needs_probabilities(&self) -> bool {
        true
    }
}

/// The share of wrong answers, where a probability above 0.5 means yes. Write error@0.7 for another
/// threshold, which applies to what the objective predicts.
#[derive(ParamSet)]
struct ErrorRate {
    #[param(skip)]
    threshold: Option<f32>,
}

impl RowMetric for ErrorRate {
    const LABELS: &'static str = PROBABILITY;

    fn accepts(&self, label: f32) -> bool {
        is_probability(label)
    }

    fn loss(&self, prediction: f32, label: f32) -> f64 {
        let is_yes = prediction > self.threshold.unwrap_or(0.5);
        if is_yes { 1.0 - f64::from(label) } else { label.into() }
    }

    fn needs_probabilities(&self) -> bool {
        self.threshold.is_none()
    }

    fn set_suffix(&mut self, suffix: MetricSuffix) -> Result<(), String> {
        if suffix.minus {
            return Err("it takes a threshold, as in error@0.7, but no - suffix".to_owned());
        }
        self.threshold = suffix.argument.map(|threshold| threshold as f32);
        Ok(())
    }
}
