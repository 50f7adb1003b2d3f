//! Validation sets, early stopping and callbacks.

use hedgerow::{
    Dataset, EarlyStopping, Error, Flow, History, PredictOptions, Trained, Training, Warnings,
};

use crate::support::{Table, assert_refused, assert_warned_once, column, params, train};

const BINARY: &str = "binary:logistic";

/// Training and validation rows so few that deep trees soon overfit.
fn small_sets() -> [Dataset<'static>; 2] {
    [1, 2].map(|seed| Table::mixed(300, seed).dense(BINARY))
}

fn stop_early(metric: &str, rule: impl Into<EarlyStopping>) -> Trained {
    let [data, valid] = small_sets();
    let params = params("objective=binary:logistic eta=1").set("eval_metric", metric);
    Training::new(&params, 200)
        .validate_on("valid", &valid)
        .early_stopping(rule)
        .run(&data)
        .unwrap()
}

#[test]
fn cached_margins_score_exactly_as_fresh_predictions() {
    for (objective, metric) in
        [("reg:squarederror", "rmse"), (BINARY, "logloss"), ("multi:softmax", "mlogloss")]
    {
        let dense = [1, 2].map(|seed| Table::mixed(700, seed).dense(objective));
        let sparse = [1, 2].map(|seed| Table::mostly_missing(700, seed).sparse(objective));
        for ([data, valid], policy) in [(dense, "depthwise"), (sparse, "lossguide")] {
            let data = data.with_weights((0..700).map(|row| row % 3)).unwrap();
            // Rows that are sampled out of a tree still need it added to their margins.
            let pairs = format!("objective={objective} grow_policy={policy} subsample=0.6");
            let job = Training::new(&params(&pairs), 6);
            let job = job.validate_on("train", &data).validate_on("valid", &valid);
            let Trained { model, history, .. } = job.run(&data).unwrap();
            for (name, set) in [("train", &data), ("valid", &valid)] {
                let fresh = |n_rounds| {
                    let options = PredictOptions::new().rounds(0..n_rounds);
                    model.evaluate(set, &[metric], &options).unwrap()[0].1
                };
                let fresh: Vec<f64> = (1..=6).map(fresh).collect();
                assert_eq!(history.values(name, metric).unwrap(), fresh, "{name}, {pairs}");
            }
        }
    }
}

#[test]
fn training_rows_of_weight_zero_are_scored_rightly_under_other_weights() {
    // The last row lies beyond every bin, since bins are made from the rows that have weight.
    let features = column([1.0, 1.0, f32::NAN, f32::NAN, 50.0]);
    let all = Dataset::new(&features).unwrap().with_labels([0, 0, 1, 1, 0]).unwrap();
    let data = all.clone().with_weights([1, 1, 1, 1, 0]).unwrap();
    let trained = Training::new(&params(""), 1).validate_on("all", &all).run(&data).unwrap();
    let fresh = trained.model.evaluate(&all, &[], &PredictOptions::new()).unwrap();
    assert_eq!(trained.history.values("all", "rmse").unwrap(), [fresh[0].1]);
}

#[test]
fn a_validation_set_starts_from_its_own_base_margin() {
    let [data, _] = small_sets();
    let shifted = data.clone().with_base_margin(column([2.0; 300]).view()).unwrap();
    let job = Training::new(&params("objective=binary:logistic"), 3);
    let trained =
        job.validate_on("plain", &data).validate_on("shifted", &shifted).run(&data).unwrap();
    let last = |set| trained.history.values(set, "logloss").unwrap()[2];
    let fresh = trained.model.evaluate(&shifted, &[], &PredictOptions::new()).unwrap();
    assert_eq!(last("shifted"), fresh[0].1);
    assert!(last("shifted") > last("plain"));
}

#[test]
fn early_stopping_cuts_the_model_at_the_best_round() {
    for (metric, sign) in [("logloss", 1.0), ("auc", -1.0)] {
        let Trained { model, history, best, .. } = stop_early(metric, 4);
        let (best, values) = (best.unwrap(), history.values("valid", metric).unwrap());
        assert_eq!(values.len(), best.round + 1 + 4);
        assert_eq!(values[best.round], best.score);
        assert!(values.iter().all(|value| sign * value >= sign * best.score));
        assert_eq!(model.attributes()["best_iteration"], best.round.to_string());

        let [data, valid] = small_sets();
        let shorter = train("objective=binary:logistic eta=1", &data, best.round + 1);
        assert_eq!(model.predict(&valid).unwrap(), shorter.predict(&valid).unwrap());
    }
}

#[test]
fn early_stopping_can_keep_later_rounds_and_ignore_small_gains() {
    let trained = stop_early("auc", EarlyStopping::after(3).min_delta(1.0).keep_later_rounds());
    assert_eq!(trained.best.unwrap().round, 0);
    assert_eq!(trained.model.n_rounds(), 4);
}

#[test]
fn an_undefined_metric_is_never_the_best_and_names_its_set() {
    let [data, valid] = small_sets();
    let one_class = valid.with_labels([1.0; 300]).unwrap();
    let (warnings, take) = Warnings::collected();
    let job = Training::new(&params("objective=binary:logistic eval_metric=auc"), 6);
    let job = job.validate_on("holdout", &one_class).early_stopping(2).warnings(warnings);
    let trained = job.run(&data).unwrap();
    assert!(trained.history.values("holdout", "auc").unwrap().iter().all(|auc| auc.is_nan()));
    assert_eq!((trained.best, trained.model.n_rounds()), (None, 6));
    assert_warned_once(&take(), &["auc", "\"holdout\""]);
}

#[test]
fn early_stopping_needs_a_validation_set() {
    let [data, _] = small_sets();
    assert_refused(Training::new(&params(""), 5).early_stopping(2).run(&data), &["validation set"]);
}

#[test]
fn a_callback_sees_every_round_and_can_stop_training() {
    let [data, valid] = small_sets();
    let mut seen = Vec::new();
    let watch = |history: &History| {
        seen.push((history.rounds().end, history.values("valid", "rmse").unwrap().len()));
        Ok(if history.rounds().end == 3 { Flow::Stop } else { Flow::Continue })
    };
    let job = Training::new(&params(""), 50).validate_on("valid", &valid).callback(watch);
    assert_eq!(job.run(&data).unwrap().model.n_rounds(), 3);
    assert_eq!(seen, [(1, 1), (2, 2), (3, 3)]);
}

#[test]
fn a_callbacks_error_ends_training() {
    let [data, _] = small_sets();
    let fail = |_: &History| Err(Error::other("the disk is full"));
    assert_refused(Training::new(&params(""), 50).callback(fail).run(&data), &["the disk is full"]);
}
