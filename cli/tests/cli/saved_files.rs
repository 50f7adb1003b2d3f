//! Files of each format version, beside what their writer predicted. They are never rewritten.

use std::fs;
use std::path::Path;

use crate::{Scratch, assert_has};

const TESTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests");

/// A folder with the files of format 1, and the rows that were predicted in `rows.csv`.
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
fn a_model_of_format_1_predicts_as_it_did_and_does_after_being_saved_again() {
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

#[test]
fn a_model_of_format_2_predicts_as_it_did() {
    let scratch = scratch();
    scratch.write("m", include_bytes!("../../../tests/models/version-2.hedgerow"));
    let margins = scratch.succeed("predict m rows.csv --output margin").stdout;
    assert!(margins.starts_with("margin_0\n-5.9374022\n-0.9374024\n-5.475832\n"), "{margins}");
}

/// A job whose table has an identifier, boolean labels, integer levels, an offset and a missing
/// marker.
const JOB: &str = "train table.csv --label paid --ignore y --ignore grade --ignore kind \
                   --categorical size --base-margin m --missing=-999 --holdout 0.2 max_depth=2";

/// Trains [`JOB`] to 6 rounds in `m`, in two runs that start from a checkpoint of this `version`.
fn resumed(version: u32) -> Scratch {
    let (scratch, name) = (scratch(), format!("checkpoints/version-{version}-table.checkpoint"));
    fs::create_dir(scratch.path().join("saved")).unwrap();
    scratch.write("saved/round-000002.checkpoint", fs::read(Path::new(TESTS).join(name)).unwrap());
    let job = |n_rounds| format!("{JOB} --checkpoint saved -o m --rounds {n_rounds}");
    assert_has(&scratch.run(&job(1)).stderr, &["2 rounds done"]);
    scratch.succeed(&job(4));
    scratch.succeed(&job(6));
    scratch
}

#[test]
fn a_checkpoint_of_format_1_resumes_to_the_model_that_its_writer_trained() {
    assert_predicts_as_it_did(&resumed(1), "m", "rows.csv", "resumed");
}

#[test]
fn a_checkpoint_of_format_2_resumes_to_the_bytes_of_an_unbroken_run() {
    let scratch = resumed(2);
    scratch.succeed(&format!("{JOB} -o unbroken --rounds 6"));
    assert!(scratch.read("m") == scratch.read("unbroken"));
}
