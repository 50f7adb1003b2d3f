//! The log's lines, and early stopping.

use std::ops::Range;

use hedgerow::formats::{Format, TableReader};
use hedgerow::plugin::math::MinMax;
use serde_json::{Value, json};

use super::{BINARY, JobFolder, as_libsvm, last_line, score, table, three_classes, two_classes};
use crate::assert_has;

#[test]
fn each_round_has_a_line_that_ends_with_the_tuning_metric() {
    let job = JobFolder::new(&format!(
        "{BINARY} num_round=3 eval_metric=f1,error _tuning_objective_metric=validation:auc"
    ));
    let log = job.train().stdout;
    assert_eq!(log.lines().count(), 3);
    for (round, line) in log.lines().enumerate() {
        let names = ["train", "validation"]
            .map(|set| ["error", "f1", "auc"].map(|metric| format!("{set}-{metric}")));
        let fields =
            names.as_flattened().iter().map(|name| format!("\t{name}:{:.5}", score(line, name)));
        assert_eq!(line, format!("[{round}]{}", fields.collect::<String>()));
    }
}

#[test]
fn f2_classes_and_errors_come_from_the_predictions() {
    let line = |given: &str, rows: String| {
        last_line(&JobFolder::of_file(&format!("num_round=5 {given}"), "csv", rows).train())
            .to_owned()
    };
    for (given, rows, error) in [
        ("objective=binary:logistic", two_classes(0..200), "error"),
        ("objective=multi:softmax num_class=3", three_classes(0..200), "merror"),
    ] {
        let line = line(&format!("{given} max_depth=2 eval_metric={error},accuracy"), rows);
        let accuracy = score(&line, "train-accuracy");
        assert!(
            accuracy > 0.8
                && (accuracy + score(&line, &format!("train-{error}")) - 1.0).abs() < 2e-5,
            "{line}"
        );
    }
    let amounts = table(0..200, |[a, ..], _| 100.0 + 100.0 * a);
    assert!(score(&line("objective=reg:gamma eta=1 eval_metric=r2", amounts), "train-r2") > 0.9);
}

#[test]
fn the_model_is_cut_at_the_best_round_of_the_watched_metric() {
    for (given, watched, sign) in [
        ("eval_metric=auc,logloss", "logloss", 1.0),
        ("eval_metric=f1,error _tuning_objective_metric=validation:auc", "auc", -1.0),
    ] {
        let job =
            JobFolder::new(&format!("{BINARY} num_round=200 early_stopping_rounds=4 {given}"));
        let log = job.train().stdout;
        let scores: Vec<f64> =
            log.lines().map(|line| score(line, &format!("validation-{watched}"))).collect();
        let (model, best) = (job.model(), scores.len() - 5);
        assert!(scores.iter().all(|score| sign * score >= sign * scores[best]), "{log}");
        assert_eq!(
            (model.n_rounds(), &model.attributes()["best_iteration"]),
            (best + 1, &best.to_string())
        );
        assert!(
            (model.attributes()["best_score"].parse::<f64>().unwrap() - scores[best]).abs() < 1e-5
        );
    }
}

#[test]
fn f7_early_stopping_knows_each_direction_and_needs_no_named_metric() {
    for given in ["", "booster=gblinear eta=1 alpha=0.01"] {
        let job = JobFolder::new(&format!(
            "objective=binary:logistic num_round=400 early_stopping_rounds=2 {given}"
        ));
        assert_eq!(job.train().stdout.lines().count(), job.model().n_rounds() + 2, "{given}");
    }
    let job = JobFolder::of_channels(
        "objective=rank:ndcg eval_metric=ndcg@3 num_round=30 early_stopping_rounds=30",
        "",
        &["train", "validation"],
    );
    for (channel, rows) in [("train", 0..300), ("validation", 300..500)] {
        let line = |(row, line): (usize, &str)| {
            line.replacen(' ', &format!(" qid:{} ", row / 10), 1) + "\n"
        };
        let text: String = as_libsvm(&two_classes(rows)).lines().enumerate().map(line).collect();
        job.put(&format!("input/data/{channel}/{channel}"), text);
    }
    let log = job.train().stdout;
    let scores: Vec<f64> = log.lines().map(|line| score(line, "validation-ndcg@3")).collect();
    assert_eq!(scores[job.model().n_rounds() - 1], scores.iter().copied().fold(0.0, f64::larger));

    let alone = JobFolder::of_file("num_round=2 early_stopping_rounds=1", "csv", two_classes(0..9));
    assert_has(&alone.train().stderr, &["early_stopping_rounds is unused"]);
}

#[test]
fn f8_errors_are_weighted() {
    let job =
        JobFolder::of_file("num_round=1 csv_weights=1 eval_metric=mae", "csv", "0,3,1\n4,1,1\n");
    assert_eq!(job.train().stdout, "[0]\ttrain-rmse:1.73205\ttrain-mae:1.50000\n");
    let rows = TableReader::numbers_only()
        .format(Format::Csv)
        .weight("1")
        .read(&[job.path().join("input/data/train/rows")]);
    assert_eq!(job.model().predict(&rows.unwrap()).unwrap().column(0).to_vec(), [1.0, 1.0]);
}

#[test]
fn the_debug_hook_gets_the_training_log() {
    let job = JobFolder::new("num_round=3");
    job.configure(
        "debughook",
        json!({"LocalPath": job.path().join("tensors"), "S3OutputPath": "s3://b/k"}),
    );
    assert_eq!(job.train().stderr.matches("not in SageMaker Debugger's tensor format").count(), 1);
    let last: Value =
        serde_json::from_str(job.text("tensors/training-log.jsonl").lines().last().unwrap())
            .unwrap();
    assert!(last["round"] == 2 && last["metrics"]["validation"]["rmse"].is_number(), "{last}");
}

#[test]
fn every_metric_that_a_tuner_can_ask_for_is_printed() {
    let amounts = |rows| table(rows, |[a, ..], _| 1.0 + a);
    let jobs = [
        (
            BINARY,
            two_classes as fn(Range<usize>) -> String,
            "accuracy auc aucpr balanced_accuracy error f1 f1_binary logloss map ndcg precision recall",
        ),
        (
            "objective=multi:softprob num_class=3",
            three_classes,
            "auc f1_macro merror mlogloss precision_macro precision_micro recall_macro recall_micro",
        ),
        (
            "",
            amounts,
            "gamma-deviance gamma-nloglik mae mape mphe mse poisson-nloglik r2 rmse rmsle",
        ),
        ("objective=reg:tweedie", amounts, "tweedie-nloglik"),
        ("objective=survival:cox", amounts, "cox-nloglik"),
        ("objective=survival:aft", amounts, "aft-nloglik interval-regression-accuracy"),
    ];
    for (objective, rows, metrics) in jobs {
        let job = JobFolder::new("");
        job.put("input/data/train/rows.csv", rows(0..60));
        job.put("input/data/validation/more.csv", rows(60..120));
        for (metric, channel) in
            metrics.split(' ').flat_map(|name| [(name, "train"), (name, "validation")])
        {
            job.set(&format!(
                "{objective} num_round=1 _tuning_objective_metric={channel}:{metric}"
            ));
            assert!(score(last_line(&job.train()), &format!("{channel}-{metric}")).is_finite());
        }
    }
    let tuned = |channel| format!("{BINARY} num_round=1 _tuning_objective_metric={channel}:auc");
    let alone = |channel| JobFolder::of_file(&tuned(channel), "csv", two_classes(0..60)).train();
    assert!(score(last_line(&alone("train")), "train-auc") > 0.5);
    assert_has(&alone("validation").stderr, &["the tuning metric is not printed"]);
}
