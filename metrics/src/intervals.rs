//! Metrics of prediction intervals. Several labels count equally.
//!
//! - `coverage = ⟨1 if lower ≤ y ≤ upper, else 0⟩`
//! - `interval-width = ⟨upper - lower⟩`

use hedgerow_core::data::Targets;
use hedgerow_core::ndarray::ArrayView2;
use hedgerow_core::params::ParamSet;
use hedgerow_core::plugin::{Direction, Metric, MetricInput};
use hedgerow_core::{Context, Error, Result, register_metric, sum_rows};

register_metric!("coverage", Coverage);
register_metric!("interval-width", Width);

/// The share of the labels that lie within the model's prediction intervals.
#[derive(ParamSet)]
struct Coverage;

/// The mean width of the model's prediction intervals.
#[derive(ParamSet)]
struct Width;

macro_rules! interval_metric {
    ($type:ty, $direction:expr, $score:expr) => {
        impl Metric for $type {
            fn direction(&self) -> Direction {
                $direction
            }

            fn input(&self) -> MetricInput {
                MetricInput::Intervals
            }

            fn evaluate(
                &self,
                intervals: ArrayView2<'_, f32>,
                targets: &Targets,
                context: &Context,
            ) -> Result<f64> {
                mean(intervals, targets, context, $score)
            }
        }
    };
}

interval_metric!(Coverage, Direction::Maximize, |[lower, upper], label| {
    f64::from((lower..=upper).contains(&label))
});
interval_metric!(Width, Direction::Minimize, |[lower, upper], _| upper - lower);

/// The weighted mean of a `score` of an interval's ends and its label.
fn mean(
    intervals: ArrayView2<'_, f32>,
    targets: &Targets,
    context: &Context,
    score: fn([f64; 2], f64) -> f64,
) -> Result<f64> {
    let labels = targets.labels().view();
    let n_labels = labels.ncols();
    if intervals.ncols() != 3 * n_labels {
        return Err(Error::data("it needs a prediction and two ends for each label"));
    }
    let [total, weight] = sum_rows(labels.nrows(), context, |row| {
        let ends = |idx: usize| [1, 2].map(|end| intervals[[row, 3 * idx + end]].into());
        let scores = (0..n_labels).map(|idx| score(ends(idx), labels[[row, idx]].into()));
        [scores.sum(), n_labels as f64].map(|term| term * targets.weight(row))
    })?;
    Ok(total / weight)
}
