//! `hedgerow convert`, and other libraries' formats in the other commands.

use crate::{Scratch, assert_has};

#[test]
fn a_model_keeps_its_classes_and_categories_through_xgboosts_formats() {
    let scratch = Scratch::with_model();
    let expected = scratch.succeed("predict m.hedgerow penguins.csv").stdout;
    for (input, output, start) in [
        ("m.hedgerow", "m.json", "{\"learner\""),
        ("m.json", "m.ubj", "{L"),
        ("m.ubj", "back.model", "HEDGEROW"),
    ] {
        scratch.succeed(&format!("convert {input} {output}"));
        assert!(scratch.read(output).starts_with(start.as_bytes()), "{output}");
        assert_eq!(scratch.succeed(&format!("predict {output} penguins.csv")).stdout, expected);
    }
}

#[test]
fn training_saves_and_continues_in_xgboosts_format() {
    let scratch = Scratch::with_model();
    scratch.succeed("train penguins.csv --label species --rounds 2 -o two.json");
    scratch.succeed("train penguins.csv --from two.json --rounds 3 -o five.ubj");
    let predict = |model| scratch.succeed(&format!("predict {model} penguins.csv")).stdout;
    assert_eq!(predict("five.ubj"), predict("m.hedgerow"));
}

#[test]
fn a_format_that_will_not_hold_the_model_is_refused_before_training() {
    let scratch = Scratch::new();
    let numeric = "--ignore island --ignore sex";
    for (arguments, what) in [
        ("-o m.bin".to_owned(), "categories"),
        (format!("-o m.bs64 {numeric} multi_strategy=multi_output_tree"), "vector leaves"),
    ] {
        let finished = scratch.run(&format!("train penguins.csv --label species {arguments}"));
        assert_eq!(finished.status, Some(1));
        assert_has(&finished.stderr, &["cannot hold", what, ".json"]);
        assert!(!finished.stderr.contains("trained"), "{}", finished.stderr);
    }
    scratch.succeed(&format!("train penguins.csv --label species --rounds 2 -o m.bin {numeric}"));
}

#[test]
fn an_export_remembers_how_columns_were_read_and_says_what_it_loses() {
    let scratch = Scratch::new();
    let row = |day: usize| format!("{day:02}/02/2024;{day},5;{}\n", ["dead", "alive"][day % 2]);
    scratch.write("t.csv", format!("seen;days;state\n{}", (1..28).map(row).collect::<String>()));
    let labels = "--time days --event state --event-value dead";
    scratch.succeed(&format!("train t.csv {labels} -o m --rounds 3 objective=survival:cox"));
    assert_has(&scratch.succeed("convert m m.json").stderr, &["without its baseline hazard"]);
    scratch.write("new.csv", "seen\n01/02/2024\n12/02/2024\n");
    for command in ["predict {} new.csv", "evaluate {} t.csv --metric c-index"] {
        let [own, exported] = ["m", "m.json"].map(|x| scratch.succeed(&command.replace("{}", x)));
        assert_eq!(own.stdout, exported.stdout);
    }
    let description = scratch.succeed("inspect m.json").stdout;
    assert_has(&description, &["time \"days\"", "written as day/month/year"]);
}
