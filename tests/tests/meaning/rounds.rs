//! The best round of a model that keeps its later ones.

use hedgerow::{Dataset, EarlyStopping, Model, Output, PredictOptions, Training};

use super::{continued, reloaded};
use crate::support::{Table, params};

/// A job that overfits at once, and its data.
fn stopped(rule: EarlyStopping, coverage: Option<f64>) -> (Model, Dataset<'static>) {
    let [data, valid] = [1, 2].map(|seed| Table::mixed(150, seed).dense("reg:squarederror"));
    let job = Training::new(&params("eta=1"), 30).validate_on("valid", &valid).early_stopping(rule);
    let model = coverage.into_iter().fold(job, Training::intervals).run(&data).unwrap().model;
    (reloaded(&model), valid)
}

#[test]
fn the_best_round_is_the_default_in_every_format() {
    let rule = EarlyStopping::after(4);
    let ((cut, data), (kept, _)) = (stopped(rule, None), stopped(rule.keep_later_rounds(), None));
    assert_eq!(
        (kept.best_round(), kept.n_rounds()),
        (Some(cut.n_rounds() - 1), cut.n_rounds() + 4)
    );
    let options = PredictOptions::new();
    for model in [&kept, &Model::from_bytes(&kept.to_bytes_as("json").unwrap()).unwrap()] {
        for output in [Output::Value, Output::Leaf, Output::Contributions] {
            let of = |model: &Model| model.predict_with(&data, &options.clone().output(output));
            assert!(of(model).unwrap() == of(&cut).unwrap(), "{output:?}");
        }
        let score = |model: &Model| model.evaluate(&data, &[], &options).unwrap();
        assert_eq!(score(model), score(&cut));
    }

    let all = kept.predict_with(&data, &options.all_rounds()).unwrap();
    assert!(all != cut.predict(&data).unwrap());
    assert!(kept.slice(0..kept.n_rounds(), 1).unwrap().predict(&data).unwrap() == all);
    assert_eq!(continued(&kept, "", &data, 1).unwrap().best_round(), None);
}

#[test]
fn intervals_are_fitted_to_the_best_round() {
    let rule = EarlyStopping::after(4);
    let (cut, data) = stopped(rule, Some(0.8));
    let kept = stopped(rule.keep_later_rounds(), Some(0.8)).0;
    let options = PredictOptions::new().output(Output::Interval);
    let expected = cut.predict_with(&data, &options).unwrap();
    assert!(kept.predict_with(&data, &options).unwrap() == expected);
    assert!(kept.predict_with(&data, &options.all_rounds()).unwrap() == expected);
}
