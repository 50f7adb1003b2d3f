//! `hedgerow predict` and `hedgerow evaluate`.

use std::process::Stdio;

use crate::{Scratch, assert_has};

#[test]
fn each_kind_of_output_has_its_header() {
    let scratch = Scratch::with_model();
    for (option, start) in [
        ("", "class,probability_Adelie,probability_Chinstrap,probability_Gentoo\nAdelie,0."),
        ("--output class", "class\nAdelie\n"),
        ("--output value", "prediction_Adelie,prediction_Chinstrap,prediction_Gentoo\n0."),
        ("--output margin", "margin_Adelie,margin_Chinstrap,margin_Gentoo\n"),
    ] {
        let csv = scratch.succeed(&format!("predict m.hedgerow penguins.csv {option}")).stdout;
        assert!(csv.starts_with(start), "{option}: {csv}");
        assert_eq!(csv.lines().count(), 345);
        scratch.succeed(&format!("predict m.hedgerow penguins.csv {option} -o out.csv nthread=1"));
        assert_eq!(scratch.read("out.csv"), csv.as_bytes());
    }
}

#[test]
fn the_order_of_columns_and_an_absent_label_do_not_matter() {
    let scratch = Scratch::with_model();
    scratch.rewrite_penguins("other.csv", |fields| {
        fields[1..].iter().rev().fold("extra".to_owned(), |line, field| format!("{line},{field}"))
    });
    let predict = |data| scratch.succeed(&format!("predict m.hedgerow {data}")).stdout;
    assert_eq!(predict("other.csv"), predict("penguins.csv"));
}

#[test]
fn an_unseen_category_is_scored_as_missing_and_counted() {
    let scratch = Scratch::new();
    scratch.write("train.csv", "t,y\na,2\nb,9\n");
    scratch.write("new.csv", "t\nc\nNA\n");
    scratch.succeed("train train.csv --label y -o m");
    let finished = scratch.succeed("predict m new.csv");
    let lines: Vec<_> = finished.stdout.lines().collect();
    assert_eq!(lines[1], lines[2]);
    assert_has(&finished.stderr, &["1 in column \"t\"", "\"c\""]);
}

#[test]
fn class_names_stay_text_in_a_spreadsheet() {
    let scratch = Scratch::new();
    scratch.write("t.csv", "x,y\n1,=1+1\n2,\"a,\"\"b\"\"\"\n3,-1\n4,@x\n");
    scratch.succeed("train t.csv --label y -o m min_child_weight=0");
    let csv = scratch.succeed("predict m t.csv --output class").stdout;
    assert_eq!(csv, "class\n'=1+1\n\"a,\"\"b\"\"\"\n-1\n'@x\n");
}

#[test]
fn a_closed_pipe_is_success() {
    let scratch = Scratch::with_model();
    for arguments in ["predict m.hedgerow penguins.csv", "inspect m.hedgerow"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output =
            scratch.command(arguments).stdout(writer).stderr(Stdio::piped()).output().unwrap();
        assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
    }
}

#[test]
fn evaluate_agrees_with_the_predicted_classes() {
    let scratch = Scratch::new();
    scratch.succeed("train penguins.csv --label island --rounds 2 -o m");
    let predicted = scratch.succeed("predict m penguins.csv --output class").stdout;
    let table = String::from_utf8(scratch.read("penguins.csv")).unwrap();
    let is_wrong = |(class, line): &(&str, &str)| line.split(',').nth(1) != Some(*class);
    let n_wrong = predicted.lines().zip(table.lines()).skip(1).filter(is_wrong).count();

    let json = scratch.succeed("evaluate m penguins.csv --metric merror --json").stdout;
    let json: serde_json::Value = serde_json::from_str(&json).unwrap();
    assert!(n_wrong > 0);
    assert!((json["merror"].as_f64().unwrap() - n_wrong as f64 / 344.0).abs() < 1e-9);
}
