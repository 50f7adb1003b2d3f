//! Creates metrics, and evaluates them on a model's margins.

use std::ops::Range;

use hedgerow_support::memory::Buffer;
use hedgerow_support::threads::{self, BLOCK_ROWS};
use ndarray::{ArrayView2, CowArray};
use rayon::prelude::*;

use super::metadata::ModelMetadata;
use super::options::PredictOptions;
use super::trained::Model;
use super::transform::{OutputTransform, copy_rows};
use crate::data::{AlignedFeatures, Targets};
use crate::params::ParamReader;
use crate::plugin::{self, Metric, MetricInput, SavedObjective, Task};
use crate::survival::{SurvivalCurves, SurvivalLaw};
use crate::{Context, Dataset, Error, Params, Planes, Result};

/// A metric, and the name that it is reported under.
pub type NamedMetric = (String, Box<dyn Metric>);

impl Model {
    /// Each of `metrics` on labelled `data`, or the objective's own metric if none is named.
    ///
    /// The workers of data joined by [rows](Dataset::join) or [columns](Dataset::join_columns) call
    /// this together, and get the whole table's scores. The output kind in `options` is ignored. A
    /// survival model takes its times as bounds or as signed labels, however it was trained.
    pub fn evaluate(
        &self,
        data: &Dataset<'_>,
        metrics: &[&str],
        options: &PredictOptions,
    ) -> Result<Vec<(String, f64)>> {
        let mut params = ParamReader::new(Params::new(), options.warnings.clone());
        let names: Vec<String> = metrics.iter().map(|&name| name.to_owned()).collect();
        let mut metrics = create_metrics(self.objective(), &names, &mut params)?;
        let needs_fit = |(_, metric): &NamedMetric| {
            matches!(metric.input(), MetricInput::Curves | MetricInput::Intervals)
        };
        let rounds = self.rounds_for(options, metrics.iter().any(needs_fit))?;
        let data = &*data.with_offsets_of(self.schema(), &options.warnings)?;
        self.prepare_metrics(&mut metrics, &rounds, options)?;
        let mut targets = data.targets_for(self.schema())?;
        match self.objective().task() {
            // Each metric checks which kinds of censoring it supports.
            Task::Survival => targets = targets.with_survival_bounds()?,
            _ => self.metadata.check_labels(&targets)?,
        }
        let context = data.context().with_warnings(options.warnings.clone());
        let values = threads::install(options.n_threads, || {
            let features = AlignedFeatures::new(data, self.schema(), &options.warnings)?;
            self.metadata.scores(
                &metrics,
                &self.margins(&features, rounds, data.targets())?,
                &targets,
                "the data",
                &context,
            )
        })?;
        Ok(metrics.into_iter().map(|(name, _)| name).zip(values).collect())
    }

    /// Gives survival curves to the metrics that need them. Fails if a metric needs curves or
    /// intervals that the model lacks.
    fn prepare_metrics(
        &self,
        metrics: &mut [NamedMetric],
        rounds: &Range<usize>,
        options: &PredictOptions,
    ) -> Result<()> {
        options.check_times()?;
        let reads_curves = |(_, metric): &NamedMetric| metric.input() == MetricInput::Curves;
        if !options.times.is_empty() && !metrics.iter().any(reads_curves) {
            options.warnings.warn("the times are unused, since no metric reads survival curves");
        }
        for (name, metric) in metrics {
            let shared = match metric.input() {
                MetricInput::Curves => {
                    self.survival_curves().map(|curves| metric.set_curves(curves, &options.times))
                }
                MetricInput::Intervals => self.metadata.calibrated().map(drop),
                _ => continue,
            };
            let shared = shared.and_then(|()| self.check_fit_holds_for(rounds));
            shared.map_err(|problem| Error::model(format!("cannot compute {name}: {problem}")))?;
        }
        Ok(())
    }
}

/// Creates the metrics to report during training: those of `names`, or the objective's default if
/// there are none.
pub fn named_metrics(
    objective: &dyn SavedObjective,
    names: &[String],
    params: &mut ParamReader,
) -> Result<Vec<NamedMetric>> {
    let mut metrics = create_metrics(objective, names, params)?;
    for (name, metric) in &mut metrics {
        let unfinished = |what| {
            format!(
                "it needs the {what}, which come when training ends; evaluate the finished model"
            )
        };
        let problem = match (metric.input(), objective.survival_law()) {
            (MetricInput::Curves, Some(SurvivalLaw::AcceleratedFailureTime(likelihood))) => {
                metric.set_curves(SurvivalCurves::AcceleratedFailureTime(likelihood), &[]);
                continue;
            }
            (MetricInput::Curves, Some(_)) => unfinished("baseline hazard's survival curves"),
            (MetricInput::Curves, None) => "it needs a survival objective".to_owned(),
            (MetricInput::Intervals, _) => unfinished("prediction intervals"),
            _ => continue,
        };
        return Err(Error::param("eval_metric", format!("got {name:?}; {problem}")));
    }
    Ok(metrics)
}

fn create_metrics(
    objective: &dyn SavedObjective,
    names: &[String],
    params: &mut ParamReader,
) -> Result<Vec<NamedMetric>> {
    // A metric that shares a parameter with the objective follows the objective.
    let set = objective.params().into_iter().filter(|param| !param.default.is_empty());
    params.add_fallbacks(&set.map(|param| (param.name, param.default)).collect());
    let create = |name: &str| -> Result<Box<dyn Metric>> {
        let mut metric = plugin::metric(name, params)?;
        let refusal = |problem| Error::param("eval_metric", format!("got {name:?}; {problem}"));
        metric.set_objective(objective).map_err(refusal)?;
        Ok(metric)
    };
    if names.is_empty() {
        return Ok(vec![(
            objective.default_metric(),
            create(&objective.default_metric_in_full())?,
        )]);
    }
    names.iter().map(|name| Ok((name.clone(), create(name)?))).collect()
}

impl ModelMetadata {
    /// The value of each of `metrics` at these `margins`. `set` names the dataset in messages.
    pub fn scores(
        &self,
        metrics: &[NamedMetric],
        margins: &Planes<f32>,
        targets: &Targets,
        set: &str,
        context: &Context,
    ) -> Result<Vec<f64>> {
        let objective = &self.objective;
        let (mut usual, mut probabilities) = (None, None);
        let score = |(name, metric): &NamedMetric| {
            let rows =
                |values| ArrayView2::from_shape(margins.view().dim(), values).map_err(Error::other);
            let predictions = match metric.input() {
                MetricInput::Predictions => {
                    let make =
                        || transformed(margins, |x, n| objective.transform_for_metrics(x, n));
                    CowArray::from(rows(get_or_make(&mut usual, make)?)?)
                }
                MetricInput::Probabilities => {
                    let make =
                        || transformed(margins, |x, n| objective.transform_to_probabilities(x, n));
                    rows(get_or_make(&mut probabilities, make)?)?.into()
                }
                MetricInput::Intervals => {
                    OutputTransform::intervals(self)?.all_rows(margins)?.into()
                }
                MetricInput::Curves => margins.to_rows().into(),
            };
            let value =
                metric.evaluate(predictions.view(), targets, context).map_err(
                    |error| match error {
                        Error::Data(problem) => {
                            Error::data(format!("cannot compute {name} on {set}: {problem}"))
                        }
                        other => other,
                    },
                )?;
            if value.is_nan() {
                let lacking = if objective.task() == Task::Survival { "events" } else { "a class" };
                context.warn(format!(
                    "{name} is undefined on {set}: it may lack rows, weight or {lacking}"
                ));
            }
            Ok(value)
        };
        metrics.iter().map(score).collect()
    }
}

/// The values cached in `kept`, computed by `make` on first use.
fn get_or_make(
    kept: &mut Option<Buffer<f32>>,
    make: impl FnOnce() -> Result<Buffer<f32>>,
) -> Result<&[f32]> {
    let values = kept.take().map_or_else(make, Ok)?;
    Ok(kept.insert(values))
}

/// The margins as rows, with `transform(rows, n_outputs)` applied in parallel.
pub(super) fn transformed(
    margins: &Planes<f32>,
    transform: impl Fn(&mut [f32], usize) + Sync,
) -> Result<Buffer<f32>> {
    let n_outputs = margins.n_outputs();
    let mut values = margins.budget().zeroed(margins.n_rows() * n_outputs)?;
    values.par_chunks_mut(BLOCK_ROWS * n_outputs).enumerate().for_each(|(block_idx, rows)| {
        copy_rows(margins, block_idx * BLOCK_ROWS, rows);
        transform(rows, n_outputs);
    });
    Ok(values)
}
