//! XGBoost's own answers for fixed models, which `golden/record_explanations.py` recorded.

use std::collections::BTreeMap;

use hedgerow::ndarray::{Array2, s};
use hedgerow::{Dataset, Importance, Model, Output, ParamValue, PredictOptions};
use serde::Deserialize;

use super::{assert_close, fixture};
use crate::support::{assert_refused, predict};

const TOLERANCE: f32 = 1e-5;

#[derive(Deserialize)]
struct Answer {
    rows: Vec<Option<f32>>,
    contributions: Vec<f32>,
    /// These three are absent where XGBoost has no answer.
    approximate: Option<Vec<f32>>,
    first_round: Option<Vec<f32>>,
    interactions: Option<Vec<f32>>,
    importances: BTreeMap<String, BTreeMap<usize, Vec<f64>>>,
}

fn answers() -> impl Iterator<Item = (String, Model, Answer)> {
    let text = include_str!("../../golden/explanations/answers.json");
    let answers: BTreeMap<String, Answer> = serde_json::from_str(text).unwrap();
    assert_eq!(answers.len(), 10);
    answers.into_iter().map(|(path, answer)| {
        let model = Model::load(fixture(&path)).unwrap();
        (path, model, answer)
    })
}

#[test]
fn contributions_and_interactions_are_xgboosts() {
    for (path, model, answer) in answers() {
        let cells: Vec<f32> = answer.rows.iter().map(|cell| cell.unwrap_or(f32::NAN)).collect();
        let n_features = model.schema().n_features();
        let rows = Array2::from_shape_vec((cells.len() / n_features, n_features), cells).unwrap();
        let data = Dataset::new(&rows).unwrap();
        let check = |actual: Array2<f32>, expected: &[f32], what: &str| {
            assert_close(&actual, expected, TOLERANCE, &format!("{what} of {path}"));
        };
        check(
            predict(&model, &data, Output::Contributions),
            &answer.contributions,
            "contributions",
        );
        if let Some(expected) = &answer.approximate {
            let actual = predict(&model, &data, Output::ApproximateContributions);
            check(actual, expected, "approximate contributions");
        }
        if let Some(expected) = &answer.first_round {
            let options = PredictOptions::new().output(Output::Contributions).rounds(0..1);
            check(model.predict_with(&data, &options).unwrap(), expected, "the first round");
        }
        if let Some(expected) = &answer.interactions {
            let data = Dataset::new(rows.slice(s![..3, ..])).unwrap();
            check(predict(&model, &data, Output::Interactions), expected, "interactions");
        }
    }
}

#[test]
fn importances_are_xgboosts() {
    for (path, model, answer) in answers() {
        for (measure, expected) in answer.importances {
            let actual = model.importance(Importance::parse(&measure).unwrap()).unwrap();
            let is_close = |(a, b): (&f64, &f64)| (a - b).abs() <= 1e-6 * b.abs();
            let agrees = |(a, b): (&Vec<f64>, &Vec<f64>)| {
                a.len() == b.len() && a.iter().zip(b).all(is_close)
            };
            assert!(
                actual.keys().eq(expected.keys())
                    && actual.values().zip(expected.values()).all(agrees),
                "{measure} of {path}: got {actual:?}, expected {expected:?}"
            );
        }
    }
}

#[test]
fn a_linear_model_has_no_gain() {
    let model = Model::load(fixture("models/xgboost/3.4.1/gblinear.json")).unwrap();
    assert_refused(model.importance(Importance::Gain), &["gblinear", "no gain", "weight"]);
}
