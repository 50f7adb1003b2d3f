//! Files that release 0.1.0 saved, beside what it predicted from them. They are never rewritten.

use std::fs;
use std::path::Path;

use crate::{Scratch, assert_has};

const TESTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests");

/// A folder with those files, and the rows that were predicted in `rows.csv`.
fn scratch() -> Scratch {
    let scratch = Scratch::new();
    for entry in fs::read_dir(Path::new(TESTS).join("models/version-1")).unwrap().flatten() {
        fs::copy(entry.path(), scratch.path().join(entry.file_name())).unwrap();
    }
    let table = String::from_utf8(scratch.read("table.csv")).unwrap();
    scratch.write("rows.csv", table.split_inclusive('\n').take(13).collect::<String>());
    scratch
}

#[track_caller]
fn assert_predicts_as_it_did(scratch: &Scratch, model: &str, rows: &str, name: &str) {
    let expected = String::from_utf8(scratch.read(&format!("{name}.expected.csv"))).unwrap();
    assert_eq!(scratch.succeed(&format!("predict {model} {rows}")).stdout, expected, "{model}");
}

#[test]
fn a_model_predicts_as_it_did_and_does_after_being_saved_again() {
    let scratch = scratch();
    for name in
        ["categories", "classes", "booleans", "missing", "offset", "early-stopping", "sparse"]
    {
        let rows = if name == "sparse" { "dense.csv" } else { "rows.csv" };
        assert_predicts_as_it_did(&scratch, &format!("{name}.hedgerow"), rows, name);
        scratch.succeed(&format!("convert {name}.hedgerow again.hedgerow"));
        assert_predicts_as_it_did(&scratch, "again.hedgerow", rows, name);
    }
}

/// Its table has an identifier, boolean labels, integer levels, an offset and a missing marker.
#[test]
fn a_checkpoint_resumes_and_so_do_those_that_follow_from_it() {
    let scratch = scratch();
    let saved = fs::read(Path::new(TESTS).join("checkpoints/version-1-table.checkpoint"));
    fs::create_dir(scratch.path().join("saved")).unwrap();
    scratch.write("saved/round-000002.checkpoint", saved.unwrap());
    let job = "train table.csv --label paid --ignore y --ignore grade --ignore kind \
               --categorical size --base-margin m --missing=-999 --holdout 0.2 max_depth=2 \
               --checkpoint saved -o m";
    assert_has(&scratch.run(&format!("{job} --rounds 1")).stderr, &["2 rounds done"]);
    scratch.succeed(&format!("{job} --rounds 4"));
    scratch.succeed(&format!("{job} --rounds 6"));
    assert_predicts_as_it_did(&scratch, "m", "rows.csv", "resumed");
}
