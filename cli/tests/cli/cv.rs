//! `hedgerow cv`.

use serde_json::Value;

use crate::{Scratch, assert_has};

const JOB: &str = "cv penguins.csv --label species --folds 3 --rounds 8 max_depth=2";

#[test]
fn the_table_and_the_json_agree_with_the_out_of_fold_predictions() {
    let scratch = Scratch::new();
    let table = scratch.succeed(&format!("{JOB} --predictions p.csv")).stdout;
    let json: Value = scratch.succeed(&format!("{JOB} --json nthread=1")).stdout.parse().unwrap();
    let rows: Vec<Vec<&str>> =
        table.lines().map(|line| line.split_whitespace().collect()).collect();
    assert_eq!(rows[0], ["fold", "rows", "mlogloss", "merror"]);
    assert_eq!(rows.len(), 6);
    for (row, key) in [(&rows[4], "mean"), (&rows[5], "std")] {
        let value = json["metrics"]["mlogloss"][key].as_f64().unwrap();
        assert_eq!(row[..2], [key, &format!("{value:.5}")]);
    }

    let rates = json["metrics"]["merror"]["folds"].as_array().unwrap().iter().zip(&rows[1..]);
    let n_wrong: f64 =
        rates.map(|(x, row)| x.as_f64().unwrap() * row[1].parse::<f64>().unwrap()).sum();
    let [truth, predicted] = ["penguins.csv", "p.csv"].map(|name| {
        let text = String::from_utf8(scratch.read(name)).unwrap();
        text.lines().map(|line| line.split(',').next().unwrap().to_owned()).collect::<Vec<_>>()
    });
    assert_eq!((predicted.len(), predicted[0].as_str()), (345, "class"));
    let differing = truth.iter().zip(&predicted).skip(1).filter(|(a, b)| a != b);
    assert_eq!(differing.count() as f64, n_wrong.round());
    assert!((1.0..30.0).contains(&n_wrong));
}

#[test]
fn the_saved_ensemble_predicts_the_mean_of_the_saved_folds() {
    let scratch = Scratch::new();
    let job = "cv penguins.csv --label year --folds 2 --repeats 2 --early-stopping 3 --holdout 0.2";
    let finished = scratch.succeed(&format!("{job} -o m --fold-models folds"));
    assert_has(&finished.stderr, &["for each of 4 folds", "best rmse on the held-out rows"]);
    assert_has(&finished.stdout, &["\n2.1 ", "held out (69 rows): rmse "]);
    let first = |model: &str| -> f64 {
        let predictions = scratch.succeed(&format!("predict {model} penguins.csv")).stdout;
        predictions.lines().nth(1).unwrap().parse().unwrap()
    };
    let folds =
        ["1.1", "1.2", "2.1", "2.2"].map(|name| first(&format!("folds/fold-{name}.hedgerow")));
    assert!((first("m") - folds.iter().sum::<f64>() / 4.0).abs() < 2e-3, "{folds:?}");
}

#[test]
fn usage_errors_are_refused() {
    let scratch = Scratch::new();
    for (more, problem) in [
        ("--folds 1", "--folds"),
        ("--folds 345", "at most the 344 rows"),
        ("--predictions penguins.csv", "overwrite"),
        ("--predictions p.csv --holdout 0.2", "cannot be used with"),
    ] {
        let finished = scratch.run(&format!("cv penguins.csv --label species {more}"));
        assert_eq!(finished.status, Some(2), "{more}");
        assert_has(&finished.stderr, &[problem]);
    }
}
