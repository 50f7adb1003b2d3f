//! What a model remembers of its input, and applies to any data that it is given.

mod classes;
mod continuing;
mod levels;
mod missing;
mod offsets;
mod ordered;
mod origins;
mod rounds;
mod unseen;

use hedgerow::ndarray::Array2;
use hedgerow::{Categories, Dataset, Model, Output, PredictOptions, Result, Training, Warnings};

use crate::support::{column, params};

/// With these, one round fits a small table exactly.
const EXACT: &str = "eta=1 lambda=0 min_child_weight=0";

fn reloaded(model: &Model) -> Model {
    Model::from_bytes(&model.to_bytes().unwrap()).unwrap()
}

fn continued(model: &Model, pairs: &str, data: &Dataset<'_>, n_rounds: usize) -> Result<Model> {
    Ok(Training::new(&params(pairs), n_rounds).continue_from(model.clone()).run(data)?.model)
}

fn named(features: Array2<f32>, names: &[&str]) -> Dataset<'static> {
    Dataset::new(features).unwrap().with_feature_names(names.iter().copied()).unwrap()
}

/// A column `kind` that lists these `levels`, and has these `codes`.
fn kinds(levels: &[&str], codes: impl IntoIterator<Item = usize>) -> Dataset<'static> {
    let levels = Categories::Named(levels.iter().map(|&level| level.to_owned()).collect());
    let codes = column(codes.into_iter().map(|code| code as f32));
    named(codes, &["kind"]).with_categories(0, levels).unwrap()
}

/// The values that a model predicts, and its warnings.
fn answers(model: &Model, data: &Dataset<'_>) -> (Vec<f32>, Vec<String>) {
    let (warnings, take) = Warnings::collected();
    let values = model.predict_with(data, &PredictOptions::new().warnings(warnings)).unwrap();
    (values.into_iter().collect(), take())
}

fn classes_of(model: &Model, data: &Dataset<'_>) -> Vec<String> {
    let (codes, names) =
        (crate::support::predict(model, data, Output::Class), model.schema().classes());
    codes.iter().map(|&code| names.unwrap()[code as usize].clone()).collect()
}

#[track_caller]
fn assert_near(values: &[f32], expected: &[f32]) {
    let is_near = |(value, expected): (&f32, &f32)| (value - expected).abs() < 1e-3;
    let are_near = values.len() == expected.len() && values.iter().zip(expected).all(is_near);
    assert!(are_near, "got {values:?}; expected {expected:?}");
}
