//! `hedgerow inspect`, `hedgerow plugins` and the help.

use crate::{Scratch, assert_has};

#[test]
fn inspect_shows_the_model_and_its_features() {
    let text = Scratch::with_model().succeed("inspect m.hedgerow").stdout;
    assert_has(&text, &["multi:softprob", "Adelie, Chinstrap, Gentoo", "15, with", "female, male"]);
}

#[test]
fn inspect_shows_the_five_importances_or_the_coefficients() {
    let scratch = Scratch::new();
    scratch.write("t.csv", "idle,x,y\n0,-1,-3\n0,-1,-3\n0,1,3\n0,1,3\n");
    let table = |pairs: &str| {
        scratch.succeed(&format!("train t.csv --label y --rounds 2 -o m eta=0.5 lambda=0 {pairs}"));
        let text = scratch.succeed("inspect m").stdout;
        let lines = text.split_once("\n\n").unwrap().1.lines();
        lines.map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect::<Vec<_>>()
    };
    // The first split gains 4 * 3², and the second, with half of each error left, 4 * 1.5².
    let trees = [
        "feature share splits total_gain gain total_cover cover type",
        "x 100.0% 2 45.00 22.50 8.000 4.000 number",
        "idle 0.0% 0 0 0 0 0 number",
    ];
    assert_eq!(table(""), trees);
    assert_eq!(
        table("booster=gblinear"),
        ["feature weight type", "x 2.250 number", "idle 0 number"]
    );
}

#[test]
fn odd_names_survive_and_control_characters_are_escaped() {
    let scratch = Scratch::new();
    scratch.write("t.csv", "a[0],\"width, cm\",größe,\"\"\"q\"\"\",\x1b[2J,y\n1,2,3,4,\x07,5\n");
    scratch.succeed("train t.csv --label y -o m");
    let text = scratch.succeed("inspect m").stdout;
    assert_has(&text, &["a[0]", "width, cm", "größe", "\"q\"", "\\u{1b}[2J"]);
    let error = scratch.run("train \x1b[2J.csv --label y").stderr;
    assert!(!(text + &error).contains(['\x1b', '\x07']));
}

#[test]
fn plugins_lists_the_registry_and_describes_any_entry() {
    let scratch = Scratch::new();
    let stdout = |arguments| scratch.succeed(arguments).stdout;
    assert_has(&stdout("plugins"), &["objective=NAME", "binary:logistic", "auc", "gbtree"]);
    assert_has(&stdout("plugins multi:softprob"), &["num_class"]);
    assert_has(&stdout("plugins general"), &["seed", "nthread"]);
    assert_has(&stdout("plugins learning_rate"), &["eta", "default 0.3"]);
    assert_has(&stdout("plugins max_delta_step"), &["default 0.7", "count:poisson", "default 0\n"]);
}

#[test]
fn every_command_has_an_example_in_its_help() {
    let scratch = Scratch::new();
    for command in ["train", "predict", "evaluate", "inspect", "dump", "plugins"] {
        let help = scratch.succeed(&format!("{command} --help")).stdout;
        assert_has(&help, &["Example", &format!("  hedgerow {command}")]);
    }
}
