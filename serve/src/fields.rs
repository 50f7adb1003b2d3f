//! The fields of a response: the requested output, or SageMaker's selectable output.
//!
//! SageMaker defines the selectable keys by XGBoost's names for objectives, so this module matches
//! on those names.

use axum::http::StatusCode;
use hedgerow::{Model, Output, Task, Warnings};
use serde::Serialize;

use crate::class::Class;
use crate::error::{HttpError, HttpResult};

/// The value of one field for one row.
#[derive(Serialize)]
#[serde(untagged)]
pub(crate) enum Cell<'a> {
    Number(f64),
    Numbers(&'a [f32]),
    /// The probabilities of the negative and the positive class.
    Pair([f64; 2]),
    Class(Class<'a>),
    Classes(Vec<Class<'a>>),
}

impl Cell<'_> {
    /// The value as numbers, which are all that RecordIO can hold.
    pub(crate) fn numbers(&self) -> Vec<f32> {
        match self {
            &Self::Number(value) => vec![value as f32],
            Self::Numbers(values) => values.to_vec(),
            Self::Pair(values) => values.map(|value| value as f32).to_vec(),
            Self::Class(class) => vec![class.number() as f32],
            Self::Classes(classes) => classes.iter().map(|class| class.number() as f32).collect(),
        }
    }
}

/// Computes a field from the model and one row's prediction.
type Extractor = for<'a> fn(&'a Model, &'a [f32]) -> Cell<'a>;

/// A field's key, and how to compute its value.
pub(crate) type Field = (String, Extractor);

const REGRESSIONS: [&str; 5] =
    ["reg:squarederror", "reg:logistic", "reg:gamma", "reg:absoluteerror", "reg:tweedie"];
const CLASSIFIERS: [&str; 5] =
    ["binary:logistic", "binary:logitraw", "binary:hinge", "multi:softmax", "multi:softprob"];

/// The field for the requested `output`. The score of a classifier with class labels is followed by
/// its class.
pub(crate) fn plain(model: &Model, output: Option<Output>) -> Vec<Field> {
    let key = output.map_or("score", Output::name).to_owned();
    match output.unwrap_or_default() {
        _ if model.schema().classes().is_none() => vec![(key, raw_values)],
        Output::Class => vec![(key, class_from_code)],
        Output::Value if matches!(model.objective().task(), Task::Binary | Task::Multiclass) => {
            vec![(key, score), ("class".into(), predicted_class)]
        }
        _ => vec![(key, raw_values)],
    }
}

/// The fields for the `keys` of SageMaker's selectable output.
pub(crate) fn selected(
    model: &Model,
    keys: &[String],
    warnings: &Warnings,
) -> HttpResult<Vec<Field>> {
    let objective = model.objective().name();
    if !REGRESSIONS.contains(&objective) && !CLASSIFIERS.contains(&objective) {
        let problem = format!("selectable output is not defined for {objective}");
        return Err(HttpError::new(StatusCode::INTERNAL_SERVER_ERROR, problem));
    }
    let field = |key: &String| {
        let extract = extractor(key, objective).unwrap_or_else(|| {
            warnings
                .warn(format!("the output {key:?} is not defined for {objective}, so it is NaN"));
            |_, _| Cell::Number(f64::NAN)
        });
        (key.clone(), extract)
    };
    Ok(keys.iter().map(field).collect())
}

fn extractor(key: &str, objective: &str) -> Option<Extractor> {
    let extract: Extractor = match (key, objective) {
        ("predicted_score", _) if REGRESSIONS.contains(&objective) => raw_values,
        _ if REGRESSIONS.contains(&objective) => return None,
        ("predicted_label", "binary:hinge" | "multi:softmax") => class_from_code,
        ("predicted_label", _) => predicted_class,
        ("labels", _) => |model, _| Cell::Classes(Class::all(model)),
        ("probability", "binary:logistic" | "multi:softprob") | ("raw_score", _) => {
            |_, row| Cell::Number(row[first_largest(row)].into())
        }
        ("probabilities" | "raw_scores", "multi:softprob") => raw_values,
        ("probabilities", "binary:logistic") | ("raw_scores", _) => {
            |_, row| Cell::Pair([1.0 - f64::from(row[0]), row[0].into()])
        }
        _ => return None,
    };
    Some(extract)
}

fn raw_values<'a>(_: &'a Model, row: &'a [f32]) -> Cell<'a> {
    match *row {
        [value] => Cell::Number(value.into()),
        _ => Cell::Numbers(row),
    }
}

/// A classifier's score. If the objective predicts a class, the score is that class as a number.
fn score<'a>(model: &'a Model, row: &'a [f32]) -> Cell<'a> {
    match model.objective().predicts_class() {
        true => Cell::Number(Class::new(model, row[0] as usize).number()),
        false => raw_values(model, row),
    }
}

/// The class of a prediction that is a class code.
fn class_from_code<'a>(model: &'a Model, row: &'a [f32]) -> Cell<'a> {
    match model.schema().classes() {
        Some(_) => Cell::Class(Class::new(model, row[0] as usize)),
        None => raw_values(model, row),
    }
}

/// The class that a classifier's score implies.
fn predicted_class<'a>(model: &'a Model, row: &'a [f32]) -> Cell<'a> {
    let objective = model.objective();
    let code = match objective.task() {
        _ if objective.predicts_class() => row[0] as usize,
        Task::Multiclass => first_largest(row),
        _ if objective.name() == "binary:logitraw" => usize::from(row[0] > 0.0),
        _ => usize::from(row[0] > 0.5),
    };
    Cell::Class(Class::new(model, code))
}

fn first_largest(row: &[f32]) -> usize {
    (1..row.len()).fold(0, |best, idx| if row[idx] > row[best] { idx } else { best })
}
