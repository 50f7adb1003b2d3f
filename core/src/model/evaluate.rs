//! From margins to metrics.

use std::cell::LazyCell;

use ndarray::Array2;
use rayon::prelude::*;

use super::finish::copy_rows;
use super::{Head, Model, PredictOptions};
use crate::data::{AlignedFeatures, Targets};
use crate::params::ParamReader;
use crate::plugin::{self, Metric, SavedObjective};
use crate::threads::{self, BLOCK_ROWS};
use crate::{Context, Dataset, Error, Params, Planes, Result};

impl Model {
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
            let rounds = self.rounds_of(options)?;
            let features = AlignedFeatures::new(data, self.schema(), &options.warnings)?;
            scores(
                &self.head,
                &metrics,
                &self.margins(&features, rounds, data.targets())?,
                &targets,
                "the data",
                &context,
            )
        })?;
        Ok(metrics.into_iter().map(|(name, _)| name).zip(values).collect())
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
        copy_rows(margins, block_idx * BLOCK_ROWS, rows);
        transform(rows, n_outputs);
    });
    values
}
