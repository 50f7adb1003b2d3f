//! What a saved model remembers of its training, with no flag to remind it.

use crate::{Scratch, assert_has};

/// A folder with `t.csv`, whose `rows` are repeated so that there are enough to learn from.
fn with_table(header: &str, rows: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("t.csv", format!("{header}\n{}", rows.repeat(20)));
    scratch
}

fn predict(scratch: &Scratch, table: &str, options: &str) -> String {
    scratch.write("q.csv", table);
    scratch.succeed(&format!("predict m q.csv {options}")).stdout
}

/// The first column's numbers, rounded.
fn rounded(output: &str) -> Vec<f32> {
    let first = |line: &str| line.split(',').next().unwrap().parse::<f32>().unwrap().round();
    output.lines().skip(1).map(first).collect()
}

#[test]
fn numeric_classes_are_answered_with_their_own_values() {
    let scratch = with_table("x,y", "0.5,1\n1.5,2\n2.5,10\n");
    let rows = "x\n0.5\n2.5\n";
    scratch.succeed("train t.csv --label y -o m --rounds 5 --valid t.csv objective=multi:softmax");
    assert_eq!(predict(&scratch, rows, "--output class"), "class\n1\n10\n");
    assert_eq!(predict(&scratch, rows, "--output value"), "prediction\n1\n10\n");
    assert_has(
        &predict(&scratch, rows, ""),
        &["class,probability_1,probability_2,probability_10\n"],
    );
    assert_has(&scratch.succeed("evaluate m t.csv --metric merror --json").stdout, &[":0.0"]);
    assert_has(&scratch.succeed("inspect m").stdout, &["1, 2, 10"]);

    scratch.write("t.libsvm", "-1 1:0.5\n+1 1:2.5\n".repeat(20));
    scratch.succeed("train t.libsvm -o m --rounds 5 --valid t.libsvm objective=binary:logistic");
    assert!(
        scratch.succeed("predict m t.libsvm --output class").stdout.starts_with("class\n-1\n1\n")
    );
}

#[test]
fn the_positive_class_can_be_named_and_is_shown() {
    let scratch = with_table("x,y", "0,fraud\n1,ok\n");
    let job = "train t.csv --label y -o m --rounds 9 --valid t.csv";
    assert_has(&scratch.succeed(job).stderr, &["the positive class is \"ok\"; --positive-class"]);
    let trained = scratch.succeed(&format!("{job} --positive-class fraud"));
    assert_has(&trained.stderr, &["the positive class is \"fraud\""]);
    assert_has(&trained.stdout, &["error rate 0.00%"]);
    let values = predict(&scratch, "x\n0\n1\n", "--output value");
    assert!(values.starts_with("prediction_fraud\n") && rounded(&values) == [1.0, 0.0], "{values}");
    assert_eq!(predict(&scratch, "x\n0\n1\n", "--output class"), "class\nfraud\nok\n");
    let summary = scratch.succeed("inspect m").stdout;
    assert!(
        summary.lines().any(|line| line.starts_with("positive class") && line.ends_with("fraud"))
    );
    scratch.succeed("report m t.csv -o m.html");
    assert_has(&String::from_utf8(scratch.read("m.html")).unwrap(), &["Positive class"]);

    let refused = scratch.run(&format!("{job} --positive-class spam"));
    assert_eq!(refused.status, Some(2));
    assert_has(&refused.stderr, &["\"spam\"", "\"fraud\" or \"ok\""]);

    scratch.write("t.csv", format!("x,y\n{}", "0,-1\n1,1\n".repeat(20)));
    let folds = scratch.succeed("cv t.csv --label y -o m --rounds 9 --positive-class -1");
    assert_has(&folds.stderr, &["the positive class is \"-1\""]);
    assert_eq!(rounded(&predict(&scratch, "x\n0\n1\n", "--output value")), [1.0, 0.0]);
}

#[test]
fn labels_that_differ_only_in_case_are_refused() {
    let refused = with_table("x,y", "0,Yes\n1,no\n2,yes\n").run("train t.csv --label y");
    assert_eq!(refused.status, Some(1));
    assert_has(&refused.stderr, &["\"Yes\" and \"yes\""]);
}

#[test]
fn a_known_category_matches_in_another_case_or_unicode_form() {
    let scratch = with_table("town,y", "Zürich,5\nBern,10\nEly,20\n");
    scratch.succeed("train t.csv --label y -o m --rounds 30");
    assert_eq!(
        rounded(&predict(&scratch, "town\nZu\u{308}rich\nbern\nELY\n", "")),
        [5.0, 10.0, 20.0]
    );
}

#[test]
fn training_further_keeps_constraints_classes_and_levels() {
    let scratch = with_table("x,y", "1,1\n9,9\n");
    scratch.succeed("train t.csv --label y -o first --rounds 2 monotone_constraints=[-1]");
    scratch.succeed("train t.csv --label y --from first -o m --rounds 9");
    assert_eq!(rounded(&predict(&scratch, "x\n1\n9\n", "")), [5.0, 5.0]);
    assert_has(&scratch.succeed("inspect m").stdout, &["falls with"]);

    let scratch = with_table("soil,y", "chalk,ash\nclay,elm\nloam,oak\n");
    scratch.succeed("train t.csv --label y -o first --rounds 9");
    scratch.write("more.csv", format!("soil,y\n{}", "loam,oak\nbog,elm\n".repeat(20)));
    scratch.succeed("train more.csv --label y --from first -o m --rounds 9");
    let classes = predict(&scratch, "soil\nbog\nloam\nclay\n", "--output class");
    assert_eq!(classes, "class\nelm\noak\nelm\n");
    scratch.write("more.csv", "soil,y\nloam,oak\nclay,yew\n");
    assert_has(&scratch.run("train more.csv --label y --from first").stderr, &["\"yew\""]);
}

#[test]
fn an_imported_model_is_used_at_its_best_round() {
    let scratch = with_table("x,y", "1,1\n9,9\n");
    scratch.succeed("train t.csv --label y -o all.json --rounds 9");
    let text = String::from_utf8(scratch.read("all.json")).unwrap();
    scratch
        .write("m", text.replace("\"attributes\":{", "\"attributes\":{\"best_iteration\":\"1\","));
    let of = |options| predict(&scratch, "x\n1\n9\n", options);
    assert_eq!(of(""), of("--rounds 2"));
    assert_ne!(of(""), of("--rounds 9"));
}

#[test]
fn the_offset_column_and_the_missing_marker_need_no_flag() {
    let scratch = with_table("x,m,y", "1,100,101\n2,-50,-48\n-999,7,57\n");
    scratch.succeed("train t.csv --label y --base-margin m --missing=-999 -o m --rounds 30");
    assert_eq!(rounded(&predict(&scratch, "m,x\n10,1\n10,-999\n10,\n", "")), [11.0, 60.0, 60.0]);
    let scores = scratch.succeed("evaluate m t.csv --json").stdout;
    assert!(scores.parse::<serde_json::Value>().unwrap()["rmse"].as_f64().unwrap() < 0.1);

    scratch.write("q.csv", "x\n2\n");
    let without = scratch.succeed("predict m q.csv");
    assert_eq!(rounded(&without.stdout), [2.0]);
    assert_has(&without.stderr, &["offset column \"m\"", "taken as 0"]);

    scratch.succeed("train t.csv --label y --from m -o further --rounds 5");
    assert_eq!(
        rounded(&scratch.succeed("predict further t.csv").stdout)[..3],
        [101.0, -48.0, 57.0]
    );
}

#[test]
fn boolean_labels_give_one_chance_and_suit_any_objective() {
    let scratch = with_table("x,y", "0,False\n1,True\n");
    for objective in ["", "objective=reg:squarederror"] {
        scratch
            .succeed(&format!("train t.csv --label y -o m --valid t.csv --rounds 9 {objective}"));
        let values = predict(&scratch, "x\n0\n1\n", "");
        assert!(values.starts_with("prediction\n") && rounded(&values) == [0.0, 1.0], "{values}");
        scratch.succeed("report m t.csv -o m.html");
    }
    scratch.succeed("train t.csv --label y -o m --valid t.csv --rounds 9 --positive-class False");
    assert_eq!(rounded(&predict(&scratch, "x\n0\n1\n", "--output value")), [1.0, 0.0]);
}

#[test]
fn a_constraint_counts_the_identifier_that_was_left_out() {
    let scratch = Scratch::new();
    let rows = (0..200).map(|row| format!("C-{row},{0},{0}\n", row % 11));
    scratch.write("t.csv", format!("id,x,y\n{}", rows.collect::<String>()));
    scratch.succeed("train t.csv --label y -o m --rounds 5 monotone_constraints=(0,-1)");
    assert_has(&scratch.succeed("inspect m").stdout, &["left out"]);
    assert_eq!(rounded(&predict(&scratch, "x\n0\n10\n", "")), [5.0, 5.0]);
}
