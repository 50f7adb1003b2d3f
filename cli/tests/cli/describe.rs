//! `hedgerow inspect`, `hedgerow plugins` and the help.

use crate::{Scratch, assert_has};

#[test]
fn inspect_shows_the_model_and_its_features() {
    let text = Scratch::with_model().succeed("inspect m.hedgerow").stdout;
    assert_has(&text, &["multi:softprob", "Adelie, Chinstrap, Gentoo", "15, with", "female, male"]);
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
    for command in ["train", "predict", "evaluate", "inspect", "plugins"] {
        let help = scratch.succeed(&format!("{command} --help")).stdout;
        assert_has(&help, &["Example", &format!("  hedgerow {command}")]);
    }
}
