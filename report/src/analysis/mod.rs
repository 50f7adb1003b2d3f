//! Computes every number in a report, as plain data.
//!
//! Invariant: each part has a bounded size, whatever the number of rows, features, classes or
//! rounds. Scores count every row by its weight; scatter plots use a sample.

mod binary;
pub(crate) mod classes;
pub(crate) mod curves;
pub(crate) mod importance;
mod input;
mod names;
mod outputs;
pub(crate) mod ranking;
pub(crate) mod regression;
mod sample;
pub(crate) mod shap;
mod stats;
pub(crate) mod summary;
pub(crate) mod survival;
pub(crate) mod tree;

use hedgerow::{Dataset, Error, Model, PredictOptions, Result, Task, Warnings};

pub(crate) use curves::CurveLog;
use input::AnalysisInput;
pub(crate) use outputs::ShownOutputs;

pub(crate) struct Analysis {
    pub(crate) summary: summary::Summary,
    pub(crate) outputs: ShownOutputs,
    pub(crate) learning: curves::Learning,
    pub(crate) evaluation: Option<Evaluation>,
    pub(crate) importances: Option<importance::Importances>,
    /// The SHAP values, or the reason why the booster has none. `None` without data.
    pub(crate) shap: Option<Result<shap::Shap>>,
    pub(crate) tree: Option<tree::DrawnTree>,
}

/// The comparison of predictions with labels, for the model's task.
pub(crate) enum Evaluation {
    Classes(classes::Classes),
    Regression(regression::Regression),
    Ranking(ranking::Ranking),
    Survival(survival::Survival),
}

impl Analysis {
    pub(crate) fn of(
        model: &Model,
        data: Option<&Dataset<'_>>,
        log: &CurveLog,
        n_threads: usize,
        warnings: &Warnings,
    ) -> Result<Self> {
        let options = &PredictOptions::new().threads(n_threads).warnings(warnings.clone());
        let targets_of = |data: &Dataset<'_>| match data.targets().is_labelled() {
            true => data.targets_for(model.schema()),
            false => Ok(data.targets().clone()),
        };
        let targets = data.map(targets_of).transpose()?;
        let input = data.zip(targets.as_ref());
        let input =
            input.map(|(data, targets)| AnalysisInput { model, data, targets, options, warnings });
        if input.is_some_and(|input| input.counted_rows().next().is_none()) {
            return Err(Error::data(
                "the data has no rows with weight, so there is nothing to report",
            ));
        }
        let labelled = input.filter(|input| input.data.targets().is_labelled());
        // The summary comes first, because scoring validates the labels for the other parts.
        let summary = summary::Summary::of(model, data, labelled)?;
        let outputs = ShownOutputs::of(model, labelled);
        let sample = input.map(shap::draw_sample).transpose()?;
        let shap = sample.map(|sample| shap::Shap::of(&sample, &outputs));
        if let Some(Err(error)) = &shap {
            warnings.warn(format!("the report has no SHAP values: {error}"));
        }
        Ok(Self {
            learning: curves::Learning::of(model, log, labelled, summary.is_training_table)?,
            evaluation: labelled
                .map(|input| Evaluation::of(input, &outputs))
                .transpose()?
                .flatten(),
            importances: importance::Importances::of(model, &outputs),
            shap,
            tree: tree::DrawnTree::first_of(model),
            summary,
            outputs,
        })
    }
}

impl Evaluation {
    fn of(input: AnalysisInput<'_>, outputs: &ShownOutputs) -> Result<Option<Self>> {
        let objective = input.model.objective();
        Ok(Some(match objective.task() {
            Task::Binary | Task::Multiclass => Self::Classes(classes::Classes::of(input, outputs)?),
            Task::Regression => Self::Regression(regression::Regression::of(input, outputs)?),
            Task::Ranking => Self::Ranking(ranking::Ranking::of(input)?),
            Task::Survival if let Some(direction) = objective.risk_direction() => {
                Self::Survival(survival::Survival::of(input, direction)?)
            }
            _ => return Ok(None),
        }))
    }
}
