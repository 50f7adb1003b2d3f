//! From features to margins, predictions, classes and metrics.

use std::cell::LazyCell;
use std::ops::Range;

use ndarray::{Array2, ArrayView1, Axis};
use rayon::prelude::*;

use super::{Head, Model};
use crate::data::{AlignedFeatures, Targets};
use crate::params::{ParamReader, ParamValue};
use crate::plugin::{self, Metric, SavedObjective, Task};
use crate::threads::{self, BLOCK_ROWS};
use crate::{Context, Dataset, Error, Params, Planes, Result, Warnings};

/// What to predict for each row.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ParamValue)]
#[non_exhaustive]
pub enum Output {
    /// What XGBoost's `predict` gives: for most objectives, each margin through the link.
    #[default]
    Value,
    /// The margins, before the link.
    Margin,
    /// The number of the likeliest class; for several yes-or-no labels, 0 or 1 for each.
    Class,
    /// The probability of each class; for several yes-or-no labels, that of yes for each.
    Probability,
}

/// How to predict. The default is [`Output::Value`] from every round, on every core.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct PredictOptions {
    output: Output,
    rounds: Option<Range<usize>>,
    n_threads: usize,
    warnings: Warnings,
}

impl PredictOptions {
    /// The default options.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets what to predict.
    pub fn output(self, output: Output) -> Self {
        Self { output, ..self }
    }

    /// Uses only these rounds, and the intercept.
    pub fn rounds(self, rounds: Range<usize>) -> Self {
        Self { rounds: Some(rounds), ..self }
    }

    /// Sets the number of threads. Zero means every core.
    pub fn threads(self, n_threads: usize) -> Self {
        Self { n_threads, ..self }
    }

    /// Sets where warnings go, such as the count of unseen categories.
    pub fn warnings(self, warnings: Warnings) -> Self {
        Self { warnings, ..self }
    }
}

impl Model {
    /// The predictions for `data`, a row for each of its rows.
    ///
    /// Named columns are matched by name and named categories by their text; a category that was
    /// not in the training data is scored as missing.
    pub fn predict(&self, data: &Dataset<'_>) -> Result<Array2<f32>> {
        self.predict_with(data, &PredictOptions::new())
    }

    /// As [`predict`](Self::predict), with options.
    pub fn predict_with(
        &self,
        data: &Dataset<'_>,
        options: &PredictOptions,
    ) -> Result<Array2<f32>> {
        let objective = self.objective();
        let output = match options.output {
            Output::Value if objective.predicts_class() => Output::Class,
            output => output,
        };
        let is_classifier = matches!(objective.task(), Task::Binary | Task::Multiclass);
        if matches!(output, Output::Class | Output::Probability) && !is_classifier {
            return Err(Error::model(format!("a model of {} has no classes", objective.name())));
        }
        threads::install(options.n_threads, || {
            let margins = self.margins(data, options)?;
            let probabilities =
                || transformed(&margins, |x, n| objective.transform_to_probabilities(x, n));
            Ok(match (output, objective.task()) {
                (Output::Margin, _) => margins.to_rows(),
                (Output::Value, _) => transformed(&margins, |x, n| objective.transform(x, n)),
                (Output::Class, Task::Binary) => probabilities().mapv_into(|p| f32::from(p > 0.5)),
                // By margin, since the probabilities of two classes may round to the same.
                (Output::Class, _) => {
                    margins.view().map_axis(Axis(1), first_largest).insert_axis(Axis(1))
                }
                (Output::Probability, Task::Binary) if margins.n_outputs() == 1 => {
                    let yes = probabilities();
                    let of_class =
                        |(row, class)| if class == 1 { yes[[row, 0]] } else { 1.0 - yes[[row, 0]] };
                    Array2::from_shape_fn((yes.nrows(), 2), of_class)
                }
                (Output::Probability, _) => probabilities(),
            })
        })
    }

    /// Each of `metrics` on labelled `data`, or the objective's own metric if none is named.
    ///
    /// Of the `options`, the output does not apply.
    pub fn evaluate(
        &self,
        data: &Dataset<'_>,
        metrics: &[&str],
        options: &PredictOptions,
    ) -> Result<Vec<(String, f64)>> {
        let mut params = ParamReader::new(Params::new(), options.warnings.clone());
        let names: Vec<String> = metrics.iter().map(|&name| name.to_owned()).collect();
        let metrics = named_metrics(self.objective(), &names, &mut params)?;
        let targets = data.targets_for(self.schema())?;
        self.head.check_labels(&targets)?;
        let context = Context::solo(options.warnings.clone());
        let values = threads::install(options.n_threads, || {
            scores(
                &self.head,
                &metrics,
                &self.margins(data, options)?,
                &targets,
                "the data",
                &context,
            )
        })?;
        Ok(metrics.into_iter().map(|(name, _)| name).zip(values).collect())
    }

    fn margins(&self, data: &Dataset<'_>, options: &PredictOptions) -> Result<Planes<f32>> {
        let n_rounds = self.n_rounds();
        let mut rounds = options.rounds.clone().unwrap_or(0..n_rounds);
        if rounds.start > rounds.end || rounds.end > n_rounds {
            return Err(Error::model(format!(
                "asked for rounds {rounds:?}, but the model has {n_rounds}"
            )));
        }
        if rounds.len() < n_rounds && !self.booster.has_separate_rounds() {
            let problem = format!("a {} model's rounds cannot be used apart", self.booster.name());
            if rounds.start > 0 {
                return Err(Error::model(format!("asked for rounds {rounds:?}, but {problem}")));
            }
            options
                .warnings
                .warn(format!("predicting with all {n_rounds} rounds, since {problem}"));
            rounds = 0..n_rounds;
        }
        let features = AlignedFeatures::new(data, self.schema(), &options.warnings)?;
        let mut margins = self.head.starting_margins(data.targets())?;
        self.booster.add_margins(&features, rounds, margins.view_mut())?;
        Ok(margins)
    }
}

/// The metrics of these names, or the objective's own if there are none.
pub(crate) fn named_metrics(
    objective: &dyn SavedObjective,
    names: &[String],
    params: &mut ParamReader,
) -> Result<Vec<(String, Box<dyn Metric>)>> {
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

/// The value of each of `metrics` for the rows that messages call `set`.
pub(crate) fn scores(
    head: &Head,
    metrics: &[(String, Box<dyn Metric>)],
    margins: &Planes<f32>,
    targets: &Targets,
    set: &str,
    context: &Context,
) -> Result<Vec<f64>> {
    let objective = &head.objective;
    let usual =
        LazyCell::new(|| transformed(margins, |x, n| objective.transform_for_metrics(x, n)));
    let probabilities =
        LazyCell::new(|| transformed(margins, |x, n| objective.transform_to_probabilities(x, n)));
    let score = |(name, metric): &(String, Box<dyn Metric>)| {
        let predictions = if metric.needs_probabilities() { &*probabilities } else { &*usual };
        let value =
            metric.evaluate(predictions.view(), targets, context).map_err(|error| match error {
                Error::Data(problem) => {
                    Error::data(format!("cannot compute {name} on {set}: {problem}"))
                }
                other => other,
            })?;
        if value.is_nan() {
            context
                .warn(format!("{name} is undefined on {set}: it may lack rows, weight or a class"));
        }
        Ok(value)
    };
    metrics.iter().map(score).collect()
}

/// The margins as rows, with `transform(rows, n_outputs)` applied in parallel.
fn transformed(margins: &Planes<f32>, transform: impl Fn(&mut [f32], usize) + Sync) -> Array2<f32> {
    let n_outputs = margins.n_outputs();
    let mut values = Array2::zeros((margins.n_rows(), n_outputs));
    let all_rows = values.as_slice_mut().unwrap_or_default();
    all_rows.par_chunks_mut(BLOCK_ROWS * n_outputs).enumerate().for_each(|(block_idx, rows)| {
        for output_idx in 0..n_outputs {
            let plane = &margins.plane(output_idx)[block_idx * BLOCK_ROWS..];
            rows.chunks_exact_mut(n_outputs).zip(plane).for_each(|(row, &x)| row[output_idx] = x);
        }
        transform(rows, n_outputs);
    });
    values
}

fn first_largest(values: ArrayView1<'_, f32>) -> f32 {
    (1..values.len()).fold(0, |best, idx| if values[idx] > values[best] { idx } else { best })
        as f32
}
