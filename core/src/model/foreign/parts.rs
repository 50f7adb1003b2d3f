//! A model from the parts that another library saved.

use crate::data::Schema;
use crate::model::Head;
use crate::plugin::{SavedBooster, SavedObjective};
use crate::{Importance, Model, Result};

/// Where every row starts, with an item for each output.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Start {
    /// As the parameter `base_score` gives it: before the objective's link.
    BaseScore(Vec<f32>),
    /// As margins.
    Intercept(Vec<f32>),
}

/// Makes a model, and checks it as one from a file is checked.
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
    let head = Head::new(schema, objective, n_labels, base_score, intercept);
    let mut model = Model { head, booster };
    model.check()?;
    model.infer_one_based();
    Ok(model)
}

/// The margins from which every row starts.
pub fn intercept(model: &Model) -> &[f32] {
    &model.head.intercept
}

/// The `base_score` with which another library starts every row where this model does.
pub fn base_score(model: &Model) -> Vec<f32> {
    match model.has_offset() {
        true => unlinked(model.objective(), intercept(model).to_vec()),
        false => model.base_score().to_vec(),
    }
}

/// Whether a file that does not record it is taken to be [one-based](Schema::is_one_based): the
/// model has unnamed numbers, and makes no use of the first.
pub fn looks_one_based(model: &Model) -> bool {
    let is_used =
        |(idx, scores): (usize, Vec<f64>)| scores.iter().any(|&x| x != 0.0).then_some(idx);
    let first_used = || model.importance(Importance::Weight).ok()?.into_iter().find_map(is_used);
    model.schema().could_be_one_based() && first_used().is_some_and(|idx| idx > 0)
}

/// The `base_score` of some margins: themselves if the link leaves them alone, and otherwise what
/// they predict.
fn unlinked(objective: &dyn SavedObjective, mut margins: Vec<f32>) -> Vec<f32> {
    if objective.link(&margins).is_ok_and(|linked| linked == margins) {
        return margins;
    }
    let n_outputs = margins.len();
    objective.transform(&mut margins, n_outputs);
    margins
}
