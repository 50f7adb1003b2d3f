//! Prediction intervals from the command line.

use crate::{Scratch, assert_has};

#[test]
fn intervals_are_predicted_evaluated_and_described() {
    let scratch = Scratch::new();
    let line = |row: usize| format!("{},{}\n", row % 11, row % 11 + row * row % 13);
    scratch.write("t.csv", "x,y\n".to_owned() + &(0..300).map(line).collect::<String>());
    scratch.succeed("train t.csv --label y --rounds 5 -o m.hedgerow --intervals 0.9");
    let predict = |flags| scratch.succeed(&format!("predict m.hedgerow t.csv {flags}")).stdout;
    let (csv, values) = (predict("--output interval"), predict(""));
    assert!(csv.starts_with("prediction,lower,upper\n"), "{csv}");
    assert!(csv.lines().map(|line| line.split(',').next().unwrap()).eq(values.lines()));

    let holds = |(line, row): &(&str, usize)| {
        let ends: Vec<f64> = line.split(',').map(|field| field.parse().unwrap()).collect();
        (ends[1]..=ends[2]).contains(&((row % 11 + row * row % 13) as f64))
    };
    let share = csv.lines().skip(1).zip(0..).filter(holds).count() as f64 / 300.0;
    let scores = scratch.succeed("evaluate m.hedgerow t.csv").stdout;
    assert_has(&scores, &["rmse", &format!("coverage        {share:.5}"), "interval-width"]);
    assert_has(&scratch.succeed("inspect m.hedgerow").stdout, &["calibrated to cover 90%"]);
}

#[test]
fn a_model_without_intervals_says_how_to_get_them() {
    let scratch = Scratch::new();
    scratch.write("t.csv", "x,y\n1,2\n2,5\n");
    scratch.succeed("train t.csv --label y --rounds 1 -o m");
    for call in ["predict m t.csv --output interval", "evaluate m t.csv --metric coverage"] {
        let finished = scratch.run(call);
        assert_eq!((finished.status, finished.stdout.as_str()), (Some(1), ""));
        assert_has(&finished.stderr, &["--intervals 0.9"]);
    }
}
