//! LIBSVM text.

use hedgerow_core::Warnings;
use hedgerow_tables::TableReader;

use crate::{assert_refused, read, rows, with_files};

#[test]
fn an_absent_entry_is_missing_and_a_stored_zero_is_not() {
    let files = ["# made by hand\r\n+1 2:0 0:1.5 # note\r\n\r\n-1\r\n", "0\t1:nan  3:-2"];
    let data = with_files(&files, |paths| TableReader::new().read(paths)).unwrap();
    assert_eq!(rows(&data), ["1.5 _ 0 _ -> 1", "_ _ _ _ -> -1", "_ _ _ -2 -> 0"]);
}

#[test]
fn qids_group_the_rows_across_files() {
    let files = ["1 qid:9 1:1\n0 qid:9\n", "0 qid:9 1:3\n2 qid:4 1:2\n"];
    let data = with_files(&files, |paths| TableReader::new().read(paths)).unwrap();
    assert!(data.targets().groups().unwrap().eq([0..3, 3..4]));
    assert_refused(read(&TableReader::new(), "1 qid:1 1:1\n0 1:2\n"), &["line 2", "no qid"]);
    let apart = "1 qid:1 1:1\n0 qid:2 1:2\n0 qid:1 1:2\n";
    assert_refused(read(&TableReader::new(), apart), &["line 3", "sort the rows by query"]);
}

#[test]
fn high_indices_are_read_up_to_the_limit() {
    let reader = TableReader::new();
    assert_eq!(read(&reader, "1 67108863:1\n").unwrap().n_features(), 1 << 26);
    assert_refused(read(&reader, "1 67108864:1\n"), &["line 1", "below 67108864"]);
    assert_refused(read(&reader, "1 99999999999999999999999:1\n"), &["line 1", "below"]);
}

#[test]
fn a_bad_line_is_named() {
    for (line, part) in [
        ("1 2:1 2:3", "index 2 twice"),
        ("1 2:", "index:value"),
        ("1 -2:1", "index:value"),
        ("1 2:x", "\"2:x\""),
        ("1 qid:x 2:1", "whole number as its qid"),
        ("1 2:1 qid:4", "right after the label"),
        ("1:heavy 2:1", "label:weight"),
        ("oak 2:1", "\"oak\""),
    ] {
        assert_refused(read(&TableReader::new(), format!("0 1:1\n\n{line}\n")), &["line 3", part]);
    }
}

#[test]
fn only_a_column_that_floats_cannot_hold_draws_a_warning() {
    let (warnings, take) = Warnings::collected();
    read(&TableReader::new().warnings(warnings), "0 1:1e-49 2:1e-49\n1 1:3e-49 2:1\n").unwrap();
    assert!(matches!(&take()[..], [only] if only.starts_with("column 1 has values too small")));
}
