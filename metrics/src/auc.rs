//! The area under the ROC curve: the chance that a positive row outscores a negative one, with a
//! tie counting half.
//!
//! Going down the scores, each step's negative weight is beaten by all the positive weight above
//! it and by half of its own: `auc = Σ negative · (positive above + positive / 2) / (P · N)`, where
//! `P` and `N` are the totals. It is NaN if either is 0.
//!
//! Several label columns give the plain mean of their areas. Several classes give the mean of each
//! against the rest, weighted by the class's `P`.

use hedgerow_core::data::Targets;
use hedgerow_core::ndarray::ArrayView2;
use hedgerow_core::params::ParamSet;
use hedgerow_core::plugin::{Direction, Metric};
use hedgerow_core::{Context, Result, register_metric};

use crate::curve::Curve;
use crate::labels::{PROBABILITY, class_labels, is_probability};

register_metric!("auc", RocArea);

/// The area under the ROC curve: the chance that a positive row outscores a negative one.
#[derive(ParamSet)]
struct RocArea;

impl Metric for RocArea {
    fn direction(&self) -> Direction {
        Direction::Maximize
    }

    fn evaluate(
        &self,
        predictions: ArrayView2<'_, f32>,
        targets: &Targets,
        context: &Context,
    ) -> Result<f64> {
        let n_outputs = predictions.ncols();
        let (mut total, mut weight) = (0.0, 0.0);
        if n_outputs == targets.labels().n_outputs() {
            targets.check_labels(PROBABILITY, is_probability)?;
            for (label_idx, scores) in predictions.columns().into_iter().enumerate() {
                let labels = targets.labels().plane(label_idx);
                total += area(&Curve::new(scores, |row| labels[row], targets, context)?).0;
                weight += 1.0;
            }
        } else {
            let labels = class_labels(targets, n_outputs)?;
            for (class, scores) in predictions.columns().into_iter().enumerate() {
                let is_class = |row: usize| f32::from(labels[row] == class as f32);
                let (area, positive) = area(&Curve::new(scores, is_class, targets, context)?);
                total += area * positive;
                weight += positive;
            }
        }
        Ok(total / weight)
    }
}

/// The area under one curve, and the weight of its positive rows.
fn area(curve: &Curve) -> (f64, f64) {
    let (mut ordered_pairs, mut positive, mut negative) = (0.0, 0.0, 0.0);
    for step in curve.steps() {
        ordered_pairs += step.negative * (positive + step.positive / 2.0);
        positive += step.positive;
        negative += step.negative;
    }
    // Rounding can carry a perfect score past 1. Unlike `min`, `clamp` keeps a NaN.
    ((ordered_pairs / (positive * negative)).clamp(0.0, 1.0), positive)
}
