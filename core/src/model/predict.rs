//! From a dataset to any kind of prediction.

use std::ops::Range;
use std::sync::Arc;

use hedgerow_support::threads;
use ndarray::Array2;

use super::Model;
use super::finish::Finish;
use super::output::Output;
use super::rounds::Rounds;
use crate::data::{AlignedFeatures, Number, SchemaMismatches, Targets};
use crate::plugin::Capability;
use crate::plugin::Explanation;
use crate::{Dataset, Error, Planes, Result, Warnings};

/// How to predict. The default is [`Output::Value`] from the rounds up to the
/// [best](Model::best_round), on every core.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct PredictOptions {
    pub(super) output: Output,
    pub(super) rounds: Rounds,
    pub(super) times: Arc<[f32]>,
    pub(super) n_threads: usize,
    pub(super) warnings: Warnings,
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
        Self { rounds: Rounds::Range(rounds), ..self }
    }

    /// Uses the rounds after the best one too, as XGBoost's `Booster.predict` does. Intervals and
    /// Cox's curves still come from the rounds that they were fitted to.
    pub fn all_rounds(self) -> Self {
        Self { rounds: Rounds::All, ..self }
    }

    /// Sets the times at which survival curves are read, for [`Output::Survival`] and for the
    /// metrics of curves.
    pub fn times(self, times: impl IntoIterator<Item = impl Number>) -> Self {
        Self { times: times.into_iter().map(Number::to_f32).collect(), ..self }
    }

    /// Sets the number of threads. Zero means every core.
    pub fn threads(self, n_threads: usize) -> Self {
        Self { n_threads, ..self }
    }

    /// Sets where warnings go, such as the count of unseen categories.
    pub fn warnings(self, warnings: Warnings) -> Self {
        Self { warnings, ..self }
    }

    pub(super) fn check_times(&self) -> Result<()> {
        match self.times.iter().find(|time| !(0.0..f32::INFINITY).contains(time)) {
            Some(time) => {
                Err(Error::param("times", format!("got {time}; expected a time from 0 on")))
            }
            None => Ok(()),
        }
    }
}

impl Model {
    /// The predictions for `data`, a row for each of its rows.
    ///
    /// Named columns are matched by name and named categories by their text; a category that was
    /// not in the training data is scored as missing. Workers that have
    /// [joined their columns](Dataset::join_columns) call this together.
    pub fn predict(&self, data: &Dataset<'_>) -> Result<Array2<f32>> {
        self.predict_with(data, &PredictOptions::new())
    }

    /// As [`predict`](Self::predict), with options.
    pub fn predict_with(
        &self,
        data: &Dataset<'_>,
        options: &PredictOptions,
    ) -> Result<Array2<f32>> {
        let mut batches = self.batch_predictor(options);
        let predictions = batches.predict(data);
        batches.finish();
        predictions
    }

    /// A predictor for one table that comes in several batches.
    pub fn batch_predictor<'a>(&'a self, options: &'a PredictOptions) -> BatchPredictor<'a> {
        BatchPredictor { model: self, options, mismatches: SchemaMismatches::default() }
    }

    /// About the most values that `output` has for a row, and at least 1, for sizing batches.
    /// Survival curves have one for each time instead.
    pub fn most_values(&self, output: Output) -> usize {
        let (side, n_outputs) = (self.schema().n_features() + 1, self.n_outputs());
        match output {
            Output::Leaf => self.booster.trees().len().max(1),
            Output::Contributions | Output::ApproximateContributions => {
                n_outputs.saturating_mul(side)
            }
            Output::Interactions => n_outputs.saturating_mul(side).saturating_mul(side),
            Output::Interval => 3 * n_outputs,
            _ => n_outputs,
        }
    }

    /// Refuses features that other workers hold some of, unless the booster knows of that.
    pub fn check_can_read(&self, features: &AlignedFeatures<'_>) -> Result<()> {
        let is_supported = || self.booster.capabilities().contains(Capability::ColumnSplit);
        if features.column_share().is_some() && !is_supported() {
            let name = self.booster.name();
            let problem =
                format!("{name} cannot work under a column split; split the rows instead");
            return Err(Error::param("booster", problem));
        }
        Ok(())
    }

    pub(super) fn margins(
        &self,
        features: &AlignedFeatures<'_>,
        rounds: Range<usize>,
        targets: &Targets,
    ) -> Result<Planes<f32>> {
        self.check_can_read(features)?;
        let mut margins = self.metadata.starting_margins(targets)?;
        self.booster.add_margins(features, rounds, margins.view_mut())?;
        features.check_reads()?;
        Ok(margins)
    }
}

/// Predicts a table batch by batch, and warns once of what the whole table held.
#[derive(Debug)]
#[must_use]
pub struct BatchPredictor<'a> {
    model: &'a Model,
    options: &'a PredictOptions,
    mismatches: SchemaMismatches,
}

impl BatchPredictor<'_> {
    /// The predictions for the next batch, as from [`Model::predict_with`].
    pub fn predict(&mut self, data: &Dataset<'_>) -> Result<Array2<f32>> {
        let Self { model, options, .. } = *self;
        let features =
            AlignedFeatures::with_mismatches(data, model.schema(), &mut self.mismatches)?;
        let data = data.with_offsets_of(model.schema(), &options.warnings)?;
        let (rounds, targets) = (model.rounds_of(options)?, data.targets());
        model.check_can_read(&features)?;
        let explain = |kind| {
            model.explain(
                &features,
                rounds.clone(),
                &model.metadata.starting_margins(targets)?,
                kind,
            )
        };
        if let Some(values) = model.predict_few(&features, rounds.clone(), targets, options)? {
            return Ok(values);
        }
        let values = threads::install(options.n_threads, || match options.output {
            Output::Leaf => model.booster.leaves(&features, rounds.clone()),
            Output::Contributions => explain(Explanation::Contributions),
            Output::ApproximateContributions => explain(Explanation::ApproximateContributions),
            Output::Interactions => explain(Explanation::Interactions),
            _ => {
                let finish = Finish::new(model, options, &rounds)?;
                finish.all_rows(&model.margins(&features, rounds.clone(), targets)?)
            }
        })?;
        features.check_reads().map(|()| values)
    }

    /// Gives the warnings that count over all the batches, such as that of unseen categories.
    pub fn finish(self) {
        self.mismatches.warn(self.model.schema(), &self.options.warnings);
    }
}
