//! A model from the parts that another library saved.

use crate::Result;
use crate::data::Schema;
use crate::model::metadata::ModelMetadata;
use crate::model::trained::Model;
use crate::plugin::{SavedBooster, SavedObjective, Structure, split_features};

/// The initial prediction of every row, with an item for each output.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Start {
    /// As the parameter `base_score` gives it: before the objective's link.
    BaseScore(Vec<f32>),
    /// As margins.
    Intercept(Vec<f32>),
}

/// Builds a model, with the same checks as loading one from a file.
pub fn assemble(
    schema: Schema,
    objective: Box<dyn SavedObjective>,
    start: Start,
    booster: Box<dyn SavedBooster>,
) -> Result<Model> {
    let (intercept, base_score) = match start {
        Start::BaseScore(base_score) => (objective.link(&base_score)?, base_score),
        Start::Intercept(intercept) => (intercept.clone(), unlinked(&*objective, intercept)),
    };
    let n_outputs = intercept.len();
    let n_labels = if objective.n_outputs(1) == n_outputs { 1 } else { n_outputs };
    let metadata = ModelMetadata::new(schema, objective, n_labels, base_score, intercept);
    let mut model = Model { metadata, booster };
    model.check()?;
    model.infer_one_based();
    Ok(model)
}

/// The margins from which every row starts.
pub fn intercept(model: &Model) -> &[f32] {
    &model.metadata.intercept
}

/// The `base_score` with which another library starts every row where this model does.
pub fn base_score(model: &Model) -> Vec<f32> {
    match model.has_offset() {
        true => unlinked(model.objective(), intercept(model).to_vec()),
        false => model.base_score().to_vec(),
    }
}

/// Whether to take a model as [one-based](Schema::is_one_based) when its file does not say: its
/// features are unnamed and numeric, and it never uses the first.
pub fn looks_one_based(model: &Model) -> bool {
    let uses_only_others = || match model.booster().structure() {
        Structure::Trees(trees) => {
            let used = split_features(trees.iter().map(|placed| placed.tree));
            used.first().is_some_and(|&first| first > 0)
        }
        Structure::Linear(coefficients) => {
            coefficients.used().0.first().is_some_and(|&first| first > 0)
        }
        Structure::Opaque => false,
    };
    model.schema().could_be_one_based() && uses_only_others()
}

impl Model {
    /// Guesses whether the model is one-based, for a file that does not record it.
    pub(in crate::model) fn infer_one_based(&mut self) {
        if looks_one_based(self) {
            self.metadata.schema = self.metadata.schema.clone().with_one_based(true);
        }
    }
}

/// Converts `margins` to a `base_score`: unchanged if the link is the identity, and otherwise their
/// predictions.
fn unlinked(objective: &dyn SavedObjective, mut margins: Vec<f32>) -> Vec<f32> {
    if objective.link(&margins).is_ok_and(|linked| linked == margins) {
        return margins;
    }
    let n_outputs = margins.len();
    objective.transform(&mut margins, n_outputs);
    margins
}
