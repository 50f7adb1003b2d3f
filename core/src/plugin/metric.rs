//! Metrics: how good a set of predictions is.

use ndarray::ArrayView2;

use super::objective::Objective;
use super::registry::{create, declare_kind};
use crate::data::Targets;
use crate::params::ParamReader;
use crate::survival::SurvivalCurves;
use crate::{Context, Error, Result, sum_rows};

/// Which way a metric improves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Direction {
    /// Lower is better.
    Minimize,
    /// Higher is better.
    Maximize,
}

/// What a metric is given for each row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum MetricInput {
    /// What the objective gives to metrics: for most, its predictions.
    Predictions,
    /// A classifier's probabilities, whatever the objective predicts.
    Probabilities,
    /// For each label, its prediction and the lower and upper ends of its interval.
    Intervals,
    /// The margin, which stands for one of the curves given to [`Metric::set_curves`].
    Curves,
}

/// What follows a metric's registered name, as in `error@0.7` or `ndcg@5-`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct MetricSuffix {
    /// The number after `@`.
    pub argument: Option<f64>,
    /// Whether the name ends in `-`.
    pub minus: bool,
}

impl MetricSuffix {
    /// Refuses any suffix at all.
    pub fn refuse(self) -> Result<(), String> {
        if self == Self::default() { Ok(()) } else { Err("it takes no @ or - suffix".to_owned()) }
    }
}

/// A measure of predictions. For a weighted mean over rows, [`RowMetric`] is less to write.
/// Register it with [`register_metric!`](crate::register_metric).
pub trait Metric: Send + Sync {
    /// Whether lower or higher values are better.
    fn direction(&self) -> Direction;

    /// Called once, after the metric's parameters are read, so that it can create plugins of its
    /// own.
    fn configure(&mut self, params: &ParamReader) -> Result<()> {
        let _ = params;
        Ok(())
    }

    /// Receives the suffix of the name that the user gave. An error says what would work.
    fn set_suffix(&mut self, suffix: MetricSuffix) -> Result<(), String> {
        suffix.refuse()
    }

    /// Receives the objective whose predictions will be measured. An error says why the metric does
    /// not suit it.
    fn set_objective(&mut self, objective: &dyn Objective) -> Result<(), String> {
        let _ = objective;
        Ok(())
    }

    /// Whether the metric needs a classifier's probabilities, whatever the objective predicts.
    fn needs_probabilities(&self) -> bool {
        false
    }

    /// What the metric is given for each row. The default follows
    /// [`needs_probabilities`](Self::needs_probabilities).
    fn input(&self) -> MetricInput {
        if self.needs_probabilities() {
            MetricInput::Probabilities
        } else {
            MetricInput::Predictions
        }
    }

    /// For a metric of [curves](MetricInput::Curves), receives the model's survival curves, and any
    /// `times` at which the user asked to evaluate them.
    fn set_curves(&mut self, curves: SurvivalCurves, times: &[f32]) {
        let _ = (curves, times);
    }

    /// The metric's value over the rows of all workers, or NaN where it is undefined.
    ///
    /// `predictions` has a contiguous row for each row of `targets`, which has labels or bounds
    /// on survival times.
    fn evaluate(
        &self,
        predictions: ArrayView2<'_, f32>,
        targets: &Targets,
        context: &Context,
    ) -> Result<f64>;
}

declare_kind!(Metric, "metric", "eval_metric");

/// The weighted mean of a loss of one prediction and one label. It is a [`Metric`], and is exact
/// whatever the number of threads and workers.
pub trait RowMetric: Send + Sync {
    /// Whether lower or higher values are better.
    const DIRECTION: Direction = Direction::Minimize;
    /// Describes the labels that [`accepts`](Self::accepts) allows. In errors it follows the word
    /// "expected".
    const LABELS: &'static str = "a finite number";

    /// One prediction's loss.
    fn loss(&self, prediction: f32, label: f32) -> f64;

    /// Whether a finite label is in the loss's domain.
    fn accepts(&self, label: f32) -> bool {
        let _ = label;
        true
    }

    /// The metric, given the mean loss.
    fn finish(&self, mean: f64) -> f64 {
        mean
    }

    /// As [`Metric::needs_probabilities`].
    fn needs_probabilities(&self) -> bool {
        false
    }

    /// As [`Metric::set_suffix`].
    fn set_suffix(&mut self, suffix: MetricSuffix) -> Result<(), String> {
        suffix.refuse()
    }
}

impl<M: RowMetric> Metric for M {
    fn direction(&self) -> Direction {
        M::DIRECTION
    }

    fn set_suffix(&mut self, suffix: MetricSuffix) -> Result<(), String> {
        RowMetric::set_suffix(self, suffix)
    }

    fn needs_probabilities(&self) -> bool {
        RowMetric::needs_probabilities(self)
    }

    fn evaluate(
        &self,
        predictions: ArrayView2<'_, f32>,
        targets: &Targets,
        context: &Context,
    ) -> Result<f64> {
        let labels = targets.labels().view();
        let n_labels = labels.ncols();
        if predictions.dim() != labels.dim() {
            return Err(Error::data(format!(
                "it needs one prediction for each label, but a row has {} for {n_labels}",
                predictions.ncols()
            )));
        }
        targets.check_labels(M::LABELS, |label| self.accepts(label))?;
        let [loss, weight] = sum_rows(labels.nrows(), context, |row| {
            let loss = |idx| self.loss(predictions[[row, idx]], labels[[row, idx]]);
            match targets.weight(row) {
                // Not multiplied out, since the loss may be infinite.
                0.0 => [0.0, 0.0],
                weight => [weight * (0..n_labels).map(loss).sum::<f64>(), weight * n_labels as f64],
            }
        })?;
        Ok(self.finish(loss / weight))
    }
}

/// Makes the metric that a name such as `rmse` or `error@0.7` stands for.
pub fn metric(name: &str, params: &ParamReader) -> Result<Box<dyn Metric>> {
    let refusal = |problem: &str| Error::param("eval_metric", format!("got {name:?}; {problem}"));
    let without_minus = name.strip_suffix('-');
    let (base, argument) = match without_minus.unwrap_or(name).split_once('@') {
        Some((base, text)) => {
            let number = text.parse().ok().filter(|number: &f64| number.is_finite());
            (base, Some(number.ok_or_else(|| refusal("expected a number after @"))?))
        }
        None => (without_minus.unwrap_or(name), None),
    };
    let mut metric = create::<dyn Metric>(base, params)?;
    metric.configure(params)?;
    let suffix = MetricSuffix { argument, minus: without_minus.is_some() };
    metric.set_suffix(suffix).map_err(|problem| refusal(&problem))?;
    Ok(metric)
}

/// Registers a [`Metric`](crate::plugin::Metric) that derives `ParamSet`:
/// `register_metric!("rmse", Rmse);`.
#[macro_export]
macro_rules! register_metric {
    ($name:literal, $type:ty) => {
        $crate::__register!(Metric, $name, $type);
    };
}
