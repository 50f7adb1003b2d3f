//! Predicts any kind of [`Output`] for a dataset, whole or in batches.

use std::ops::Range;

use hedgerow_support::threads;
use ndarray::Array2;

use super::options::PredictOptions;
use super::output::Output;
use super::trained::Model;
use super::transform::OutputTransform;
use crate::data::{AlignedFeatures, SchemaMismatches, Targets};
use crate::plugin::{Capability, Explanation};
use crate::{Dataset, Error, Planes, Result};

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

    /// An estimate, at least 1, of how many values `output` has for a row. Use it to size batches.
    /// It does not cover [`Output::Survival`], which has one value for each time.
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

    /// Fails if the columns are split among workers and the booster does not support that.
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

/// Predicts a table batch by batch, and gives each warning once for the whole table.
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
        if let Some(values) = model.predict_few(&features, rounds.clone(), targets, options)? {
            return Ok(values);
        }
        let features = features.cancel_on(options.is_cancelled.clone());
        let explain = |kind| {
            model.explain(
                &features,
                rounds.clone(),
                &model.metadata.starting_margins(targets)?,
                kind,
            )
        };
        let values = threads::install(options.n_threads, || match options.output {
            Output::Leaf => model.booster.leaves(&features, rounds.clone()),
            Output::Contributions => explain(Explanation::Contributions),
            Output::ApproximateContributions => explain(Explanation::ApproximateContributions),
            Output::Interactions => explain(Explanation::Interactions),
            _ => {
                let transform = OutputTransform::new(model, options, &rounds)?;
                transform.all_rows(&model.margins(&features, rounds.clone(), targets)?)
            }
        })?;
        features.check_reads().map(|()| values)
    }

    /// Issues the warnings that are counted over all batches, such as the number of unseen
    /// categories.
    pub fn finish(self) {
        self.mismatches.warn(self.model.schema(), &self.options.warnings);
    }
}
