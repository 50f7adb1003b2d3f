//! Every number in a report, as plain data.
//!
//! Invariant: each part has a bounded size, whatever the number of rows, features, classes or
//! rounds. Scores count every row by its weight; what is drawn as dots comes from a sample.

mod answers;
pub(crate) mod classes;
pub(crate) mod curves;
pub(crate) mod importance;
mod names;
pub(crate) mod ranking;
pub(crate) mod regression;
mod sample;
pub(crate) mod shap;
pub(crate) mod summary;
pub(crate) mod survival;
pub(crate) mod tree;

use hedgerow::ndarray::Array2;
use hedgerow::{Dataset, Error, Model, Output, Params, PredictOptions, Result, Task, Warnings};
use hedgerow_core::data::Targets;
use hedgerow_core::params::ParamReader;

use crate::Report;
pub(crate) use curves::Log;
pub(crate) use names::Outputs;

pub(crate) struct Analysis {
    pub(crate) summary: summary::Summary,
    pub(crate) outputs: Outputs,
    pub(crate) learning: curves::Learning,
    pub(crate) fit: Option<Fit>,
    pub(crate) importances: Option<importance::Importances>,
    /// Given data, its SHAP values or why the booster has none.
    pub(crate) shap: Option<Result<shap::Shap>>,
    pub(crate) tree: Option<tree::DrawnTree>,
}

/// How the predictions compare with the labels.
pub(crate) enum Fit {
    Classes(classes::Classes),
    Regression(regression::Regression),
    Ranking(ranking::Ranking),
    Survival(survival::Survival),
}

/// A model and some rows for it.
#[derive(Clone, Copy)]
struct Job<'a> {
    model: &'a Model,
    data: &'a Dataset<'a>,
    /// The data's, with labels as the model takes them.
    targets: &'a Targets,
    options: &'a PredictOptions,
    warnings: &'a Warnings,
}

impl Analysis {
    pub(crate) fn of(report: &Report<'_>) -> Result<Self> {
        let Report { model, log, warnings, .. } = report;
        let data = report.data.as_ref();
        let options = &PredictOptions::new().threads(report.n_threads).warnings(warnings.clone());
        let targets_of = |data: &Dataset<'_>| match data.targets().is_labelled() {
            true => data.targets_for(model.schema()),
            false => Ok(data.targets().clone()),
        };
        let targets = data.map(targets_of).transpose()?;
        let job = data.zip(targets.as_ref());
        let job = job.map(|(data, targets)| Job { model, data, targets, options, warnings });
        if job.is_some_and(|job| job.counted_rows().next().is_none()) {
            return Err(Error::data(
                "the data has no rows with weight, so there is nothing to report",
            ));
        }
        let labelled = job.filter(|job| job.data.targets().is_labelled());
        // First, since scoring checks the labels for all that follows.
        let summary = summary::Summary::of(model, data, labelled)?;
        let outputs = Outputs::of(model, labelled);
        let sample = job.map(shap::draw_sample).transpose()?;
        let shap = sample.map(|sample| shap::Shap::of(&sample, &outputs));
        if let Some(Err(error)) = &shap {
            warnings.warn(format!("the report has no SHAP values: {error}"));
        }
        Ok(Self {
            learning: curves::Learning::of(model, log, labelled)?,
            fit: labelled.map(|job| Fit::of(job, &outputs)).transpose()?.flatten(),
            importances: importance::Importances::of(model, &outputs),
            shap,
            tree: tree::DrawnTree::first_of(model),
            summary,
            outputs,
        })
    }
}

impl Fit {
    fn of(job: Job<'_>, outputs: &Outputs) -> Result<Option<Self>> {
        let objective = job.model.objective();
        Ok(Some(match objective.task() {
            Task::Binary | Task::Multiclass => Self::Classes(classes::Classes::of(job, outputs)?),
            Task::Regression => Self::Regression(regression::Regression::of(job, outputs)?),
            Task::Ranking => Self::Ranking(ranking::Ranking::of(job)?),
            Task::Survival if let Some(direction) = objective.risk_direction() => {
                Self::Survival(survival::Survival::of(job, direction)?)
            }
            _ => return Ok(None),
        }))
    }
}

impl Job<'_> {
    fn predict(&self, output: Output) -> Result<Array2<f32>> {
        self.model.predict_with(self.data, &self.options.clone().output(output))
    }

    fn weight(&self, row: usize) -> f64 {
        self.data.targets().weight(row)
    }

    /// The rows whose weight is not 0.
    fn counted_rows(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.data.n_rows()).filter(|&row| self.weight(row) > 0.0)
    }

    /// The options, for work whose warnings were given already or are of no concern.
    fn quiet_options(&self) -> PredictOptions {
        self.options.clone().warnings(Warnings::silent())
    }

    /// The rows by ascending `key`, in up to `n_parts` runs of about equal weight. Rows with the
    /// same key stay together.
    fn equal_parts(&self, n_parts: usize, key: impl Fn(usize) -> f32) -> Vec<Vec<usize>> {
        let mut rows: Vec<usize> = self.counted_rows().collect();
        rows.sort_by(|&a, &b| key(a).total_cmp(&key(b)));
        let weight_of = |rows: &[usize]| rows.iter().map(|&row| self.weight(row)).sum::<f64>();
        let (total, mut before) = (weight_of(&rows), 0.0);
        let mut parts = vec![Vec::new(); n_parts];
        for tied in rows.chunk_by(|&a, &b| key(a) == key(b)) {
            let middle = (before + weight_of(tied) / 2.0) / total;
            parts[((middle * n_parts as f64) as usize).min(n_parts - 1)].extend(tied);
            before += weight_of(tied);
        }
        parts.retain(|part| !part.is_empty());
        parts
    }
}

/// What makes a plugin with its defaults.
fn no_params() -> ParamReader {
    ParamReader::new(Params::new(), Warnings::silent())
}

/// The positions of the `limit` greatest scores, greatest first and in order among equals.
fn greatest(scores: &[f64], limit: usize) -> Vec<usize> {
    let mut order: Vec<usize> = (0..scores.len()).collect();
    order.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
    order.truncate(limit);
    order
}

/// A weighted mean in the making.
#[derive(Clone, Copy, Default)]
struct Mean {
    sum: f64,
    weight: f64,
}

impl Mean {
    fn add(&mut self, value: f64, weight: f64) {
        self.sum += value * weight;
        self.weight += weight;
    }

    /// NaN if nothing was added.
    fn value(&self) -> f64 {
        self.sum / self.weight
    }
}

impl FromIterator<(f64, f64)> for Mean {
    fn from_iter<I: IntoIterator<Item = (f64, f64)>>(pairs: I) -> Self {
        let mut mean = Self::default();
        pairs.into_iter().for_each(|(value, weight)| mean.add(value, weight));
        mean
    }
}
