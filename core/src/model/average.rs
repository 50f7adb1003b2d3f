//! Averages models, and predicts from pooled margins, for cross-validation.

use hedgerow_support::threads;
use ndarray::Array2;

use super::foreign::{self, Start};
use super::metadata::ModelMetadata;
use super::options::PredictOptions;
use super::trained::Model;
use super::transform::OutputTransform;
use crate::data::AlignedFeatures;
use crate::{Dataset, Planes, Result, Warnings};

impl Model {
    /// A model whose margins are the mean of the `models`' margins. There must be at least one, and
    /// all must share a schema and an objective.
    pub fn average(models: &[&Self]) -> Result<Self> {
        let Self { metadata, booster } = models[0];
        let members: Vec<_> = models.iter().map(|model| model.booster.structure()).collect();
        let mean = |output_idx: usize| {
            let intercepts =
                models.iter().map(|model| f64::from(model.metadata.intercept[output_idx]));
            (intercepts.sum::<f64>() / models.len() as f64) as f32
        };
        let start = Start::Intercept((0..metadata.intercept.len()).map(mean).collect());
        let (schema, objective) = (metadata.schema.clone(), metadata.objective.clone());
        let mut model = foreign::assemble(schema, objective, start, booster.average(&members)?)?;
        let ModelMetadata { base_score, intercept, .. } = model.metadata;
        model.metadata = ModelMetadata { base_score, intercept, ..metadata.clone() };
        model.clear_fitted_state();
        Ok(model)
    }

    /// The margins of rows from the table that the model was trained on. Unseen categories draw no
    /// warning.
    pub fn training_margins(&self, data: &Dataset<'_>) -> Result<Planes<f32>> {
        let features = AlignedFeatures::new(data, self.schema(), &Warnings::silent())?;
        let data = data.with_offsets_of(self.schema(), &Warnings::silent())?;
        self.margins(&features, self.default_rounds(), data.targets())
    }

    /// The predictions that `margins` stand for.
    pub fn finish_margins(
        &self,
        margins: &Planes<f32>,
        options: &PredictOptions,
    ) -> Result<Array2<f32>> {
        let finish =
            || OutputTransform::new(self, options, &self.rounds_of(options)?)?.all_rows(margins);
        threads::install(options.n_threads, finish)
    }
}
