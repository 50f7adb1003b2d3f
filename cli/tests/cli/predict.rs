//! `hedgerow predict` and `hedgerow evaluate`.

use std::process::Stdio;

use hedgerow::Output;

use crate::{Scratch, assert_has};

#[test]
fn each_kind_of_output_has_its_header() {
    let scratch = Scratch::with_model();
    for (option, start) in [
        ("", "class,probability_Adelie,probability_Chinstrap,probability_Gentoo\nAdelie,0."),
        ("--output class", "class\nAdelie\n"),
        ("--output probability", "probability_Adelie,probability_Chinstrap,probability_Gentoo\n0."),
        ("--output value", "prediction_Adelie,prediction_Chinstrap,prediction_Gentoo\n0."),
        ("--output margin", "margin_Adelie,margin_Chinstrap,margin_Gentoo\n"),
        ("--output contributions", "contribution_Adelie_island,contribution_Adelie_"),
    ] {
        let csv = scratch.succeed(&format!("predict m.hedgerow penguins.csv {option}")).stdout;
        assert!(csv.starts_with(start), "{option}: {csv}");
        assert_eq!(csv.lines().count(), 345);
        scratch.succeed(&format!("predict m.hedgerow penguins.csv {option} -o out.csv nthread=1"));
        assert_eq!(scratch.read("out.csv"), csv.as_bytes());
    }
}

#[test]
fn help_errors_and_the_manual_list_every_kind_of_output() {
    let scratch = Scratch::new();
    let help = scratch.succeed("predict --help").stdout;
    let refused = scratch.run("predict m t.csv --output odds");
    assert_eq!(refused.status, Some(2));
    for kind in Output::ALL {
        assert_has(&help, &[&format!("- {}:", kind.name()), kind.summary()]);
        assert_has(&refused.stderr, &[kind.name()]);
        let names: Vec<_> = [&[kind.name()], kind.aliases()].concat();
        let row = format!("| `{kind:?}` | `{}` |", names.join("`, `"));
        assert_has(include_str!("../../../docs/prediction.md"), &[&row]);
    }
}

#[test]
fn probabilities_cover_both_of_two_classes_and_need_a_classifier() {
    let scratch = Scratch::new();
    scratch.write("t.csv", format!("x,y\n{}", "0,0\n1,1\n".repeat(20)));
    scratch.succeed("train t.csv --label y --rounds 3 -o m");
    let predict = |kind| scratch.succeed(&format!("predict m t.csv --output {kind}")).stdout;
    let (both, positive) = (predict("probability"), predict("value"));
    let (header, sums) = header_and_sums(&both);
    assert_eq!((header, sums.len()), ("probability_0,probability_1", 40));
    assert!(sums.iter().all(|sum| (sum - 1.0).abs() < 1e-6), "{both}");
    let second_column = both.lines().map(|line| line.split_once(',').unwrap().1);
    assert!(second_column.skip(1).eq(positive.lines().skip(1)));

    scratch.succeed("train t.csv --label y --rounds 3 -o m objective=reg:squarederror");
    let refused = scratch.run("predict m t.csv --output probability");
    assert_eq!((refused.status, refused.stdout.as_str()), (Some(1), ""));
    assert_has(&refused.stderr, &["has no classes"]);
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
fn no_name_in_a_header_starts_a_formula_wherever_a_spreadsheet_splits_it() {
    let scratch = Scratch::new();
    scratch.write("t.csv", "=x,\"a;=1+1\",\"b\n@c\",y\n1,2,3,=no\n4,5,6,\"yes;+2*3\"\n");
    scratch.succeed("train t.csv --label y -o m --rounds 1");
    for option in ["", "--output contributions", "--output interactions"] {
        let csv = scratch.succeed(&format!("predict m t.csv {option}")).stdout;
        let mut cells = csv.split([',', ';', '\n']).map(|cell| cell.trim_start_matches('"'));
        assert!(
            csv.contains(";'") && !cells.any(|cell| cell.starts_with(['=', '+', '@'])),
            "{csv}"
        );
    }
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

/// The header of some CSV, and the sum of each row.
fn header_and_sums(csv: &str) -> (&str, Vec<f64>) {
    let sum = |line: &str| line.split(',').map(|field| field.parse::<f64>().unwrap()).sum();
    (csv.lines().next().unwrap(), csv.lines().skip(1).map(sum).collect())
}

#[test]
fn explanations_name_their_features_and_add_up_to_the_margins_of_the_chosen_rounds() {
    let scratch = Scratch::new();
    scratch.write("t.csv", "a,b,y\n1,1,0\n1,2,4\n2,1,1\n2,2,9\n");
    scratch.succeed("train t.csv --label y --rounds 4 -o m min_child_weight=0");
    let predict = |options: &str| scratch.succeed(&format!("predict m t.csv {options}")).stdout;
    let (_, margins) = header_and_sums(&predict("--output margin --rounds 1:3"));
    assert_ne!(margins, header_and_sums(&predict("--output margin")).1);
    for (kind, start) in [
        ("contributions", "contribution_a,contribution_b,contribution_bias"),
        ("approximate-contributions", "contribution_a,contribution_b,contribution_bias"),
        ("interactions", "interaction_a:a,interaction_a:b,interaction_a:bias,interaction_b:a"),
    ] {
        let csv = predict(&format!("--output {kind} --rounds 1:3"));
        let (header, sums) = header_and_sums(&csv);
        assert!(header.starts_with(start) && sums.len() == 4, "{csv}");
        assert!(
            sums.iter().zip(&margins).all(|(sum, margin)| (sum - margin).abs() < 1e-5),
            "{csv}"
        );
    }
    assert!(predict("--output leaf --rounds 2").starts_with("leaf_0,leaf_1\n"));
    assert_has(&scratch.run("predict m t.csv --rounds 5").stderr, &["0..5", "has 4"]);
    assert_eq!(scratch.run("predict m t.csv --rounds 3:1").status, Some(2));
}

#[test]
fn a_table_of_several_batches_has_one_header_and_one_warning_and_fails_whole() {
    const N_PAIRS: usize = 40_000;
    let scratch = Scratch::new();
    scratch.write("train.csv", "t,y\na,2\nb,9\n");
    scratch.succeed("train train.csv --label y --rounds 2 -o m");
    let table = format!("t\n{}", "b\nc\n".repeat(N_PAIRS));
    scratch.write("pair.csv", "t\nb\nc\n");
    scratch.write("many.csv", &table);
    scratch.write("bad.csv", format!("{table}a,a\n"));
    let pair = scratch.succeed("predict m pair.csv").stdout;
    let expected = format!("prediction\n{}", pair["prediction\n".len()..].repeat(N_PAIRS));

    let warnings = scratch.succeed("predict m many.csv -o out.csv").stderr;
    assert_eq!(warnings.lines().count(), 1);
    assert_has(&warnings, &["40000 in column \"t\""]);
    assert_has(&scratch.run("predict m bad.csv -o out.csv").stderr, &["bad.csv", "line 80002"]);
    assert!(scratch.read("out.csv") == expected.as_bytes());
}
