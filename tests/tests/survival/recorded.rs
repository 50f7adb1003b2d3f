//! scikit-survival's answers, which `tests/peers/record_survival.py` recorded.

use std::collections::BTreeMap;

use hedgerow::survival::KaplanMeier;
use hedgerow::{Dataset, Output, PredictOptions};
use serde::Deserialize;

use super::as_bounds;
use crate::support::{column, train};

#[derive(Deserialize)]
struct Record {
    signed_times: Vec<f32>,
    /// For AFT. Cox's are their negatives.
    margins: Vec<f32>,
    times: Vec<f32>,
    events: Vec<(f32, f64)>,
    censoring: Vec<(f32, f64)>,
    models: BTreeMap<String, Answers>,
}

#[derive(Deserialize)]
struct Answers {
    /// Those of the first rows, at each of the times.
    curves: Vec<f64>,
    /// Those of [`METRICS`], and the integrated score over all the times but the first.
    scores: [f64; 4],
}

const METRICS: [&str; 3] = ["c-index", "integrated-brier", "integrated-brier@7"];

fn record() -> Record {
    serde_json::from_str(include_str!("../../golden/scikit-survival.json")).unwrap()
}

#[test]
fn kaplan_meier_is_scikit_survivals_in_both_directions() {
    let record = record();
    let rows = || record.signed_times.iter().map(|&time| [time, 0.3]);
    let curves = [KaplanMeier::of_events(rows()), KaplanMeier::of_censoring(rows())];
    for (curve, expected) in curves.iter().zip([&record.events, &record.censoring]) {
        assert_eq!(curve.at(0.5), 1.0);
        for &(time, chance) in expected {
            assert!((curve.at(time) - chance).abs() < 1e-12, "{time}");
        }
    }
}

#[test]
fn curves_and_scores_are_scikit_survivals_for_either_form_of_times() {
    let record = record();
    for (name, expected) in &record.models {
        let (pairs, sign) = match name.as_str() {
            "cox" => ("objective=survival:cox".to_owned(), -1.0),
            _ => (format!("aft_loss_distribution={name} aft_loss_distribution_scale=0.75"), 1.0),
        };
        // With no rounds, a row's margin is its base margin.
        let margins = column(record.margins.iter().map(|margin| sign * margin));
        let rows = Dataset::new(margins.clone()).unwrap().with_base_margin(margins.view()).unwrap();
        let signed = rows.clone().with_labels(&record.signed_times).unwrap();
        let bounded = as_bounds(rows, &record.signed_times);
        let model = train(&pairs, &bounded, 0);

        let options = PredictOptions::new().output(Output::Survival).times(&record.times);
        let curves = model.predict_with(&bounded, &options).unwrap();
        for (&chance, expected) in curves.iter().zip(&expected.curves) {
            assert!((f64::from(chance) - expected).abs() < 2e-7, "{name}: {chance}, {expected}");
        }
        for data in [&signed, &bounded] {
            let mut scores = model.evaluate(data, &METRICS, &PredictOptions::new()).unwrap();
            let chosen = PredictOptions::new().times(record.times[1..].iter().rev());
            scores.extend(model.evaluate(data, &["integrated-brier"], &chosen).unwrap());
            for ((metric, score), expected) in scores.iter().zip(expected.scores) {
                assert!((score - expected).abs() < 1e-7, "{name}, {metric}: {score}, {expected}");
            }
        }
    }
}
