//! `hedgerow dump`.

use serde_json::Value;

use crate::{Scratch, assert_has};

#[test]
fn text_goes_to_standard_output() {
    let scratch = Scratch::with_model();
    let plain = scratch.succeed("dump m.hedgerow").stdout;
    assert_has(&plain, &["booster[0]:\n0:[", "booster[14]:", "flipper_length_mm<", "island:{"]);
    assert!(!plain.contains("gain=") && !plain.contains("Dream"));
    let full = scratch.succeed("dump m.hedgerow --stats --category-names").stdout;
    assert_has(&full, &[",gain=", ",cover=", "\"Dream\""]);
}

#[test]
fn the_format_follows_the_extension_unless_it_is_named() {
    let scratch = Scratch::with_model();
    scratch.succeed("dump m.hedgerow -o trees.json");
    let trees: Value = serde_json::from_slice(&scratch.read("trees.json")).unwrap();
    assert_eq!(trees.as_array().unwrap().len(), 15);
    scratch.succeed("dump m.hedgerow --tree 3 -o tree.gv");
    let graph = scratch.succeed("dump m.hedgerow --tree 3 --format dot").stdout;
    assert_eq!(scratch.read("tree.gv"), graph.as_bytes());
    assert_eq!(graph.matches("digraph {").count(), 1);
    scratch.succeed("dump m.hedgerow --tree 3 --format text -o tree.json");
    assert!(scratch.read("tree.json").starts_with(b"booster[3]:\n"));
}

#[test]
fn a_feature_map_gives_names_and_types() {
    let scratch = Scratch::new();
    scratch.write("t.csv", "x,y\n1.5,0\n1.5,0\n2.5,5\n2.5,5\n");
    scratch.write("map.txt", "0\tnumber of legs\tint\r\n");
    scratch.succeed("train t.csv --label y --rounds 1 -o m");
    let text = scratch.succeed("dump m --feature-map map.txt").stdout;
    assert_has(&text, &["0:[number of legs<3] yes=1"]);
}

#[test]
fn a_failure_says_why_and_writes_nothing() {
    let scratch = Scratch::with_model();
    scratch.write("broken.txt", "0 island c\nfirst\n");
    scratch.write("wrong.txt", "0 island q\n");
    let cases = [
        ("--tree 15 -o out", 1, "tree 15, but the model has 15"),
        ("--feature-map broken.txt -o out", 1, "broken.txt: line 2"),
        ("--feature-map wrong.txt", 1, "\"island\" as a category"),
        ("-o m.hedgerow", 2, "would overwrite"),
        ("--format yaml", 2, "text, json, dot"),
    ];
    for (arguments, status, message) in cases {
        let finished = scratch.run(&format!("dump m.hedgerow {arguments}"));
        assert_eq!((finished.status, finished.stdout.as_str()), (Some(status), ""), "{arguments}");
        assert_has(&finished.stderr, &[message]);
        assert!(!scratch.path().join("out").exists());
    }
}
