//! The side files that hold a LIBSVM file's weights, query sizes and base margins.

use hedgerow_core::{Dataset, Warnings};

use super::compression::gzip;
use super::{folder, reader};
use crate::assert_refused;

const LINES: &str = "1 0:1\n# a note\n0 0:2\n\n2 1:3\n";

fn read(files: &[(&str, impl AsRef<[u8]>)]) -> Result<Dataset<'static>, String> {
    reader().read(&[folder(files).path()]).map_err(|error| error.to_string())
}

fn weights_and_sizes(data: &Dataset<'_>) -> (Vec<f32>, Vec<usize>) {
    let sizes = data.targets().groups().into_iter().flatten().map(|rows| rows.len());
    (data.targets().weights().unwrap().to_vec(), sizes.collect())
}

#[test]
fn weights_and_groups_may_be_on_the_lines_or_beside_them() {
    for files in [
        &[("t", "1:0.5 qid:7 0:1\n0:0.5 qid:7 0:2\n2:4 qid:3 1:3\n")][..],
        &[("t", LINES), ("t.group", "2\n1\n"), ("t.weight", "0.5\n0.5\n4")],
        &[("t", LINES), ("t.query", "2.0e+00 1"), ("t.weight", "0.5\r\n4\r\n")],
        &[("t", "1 qid:7 0:1\n0 qid:7 0:2\n2 qid:3 1:3\n"), ("t.weight", "0.5 4")],
        &[
            ("1", "1 0:1\n0 0:2\n"),
            ("1.group", "2"),
            ("1.weight", "0.5"),
            ("2", "2 1:3\n"),
            ("2.group", "1"),
            ("2.weight", "4"),
        ],
    ] {
        assert_eq!(weights_and_sizes(&read(files).unwrap()), (vec![0.5, 0.5, 4.0], vec![2, 1]));
    }
    let compressed = read(&[("t.gz", gzip(LINES.as_bytes())), ("t.weight", b"1 2 3".to_vec())]);
    assert_eq!(weights_and_sizes(&compressed.unwrap()), (vec![1.0, 2.0, 3.0], vec![]));
}

#[test]
fn margins_reach_training_and_every_batch() {
    let parts = folder(&[("t", LINES), ("t.base_margin", "1 2\n3 4\n5\n6\n")]);
    let margins = |data: &Dataset<'_>| -> Vec<f32> {
        data.targets().base_margin().unwrap().view().iter().copied().collect()
    };
    let (reader, expected) = (reader(), [1.0, 2.0, 3.0, 4.0, 5.0, 6.0]);
    let data = reader.read(&[parts.path()]).unwrap();
    assert_eq!(margins(&data), expected);
    let batches = reader.batches(data.schema(), parts.path().join("t"), 2).unwrap();
    assert_eq!(batches.flat_map(|batch| margins(&batch.unwrap())).collect::<Vec<_>>(), expected);
}

#[test]
fn wrong_lengths_and_conflicts_are_refused() {
    for (files, problem) in [
        (
            &[("t", LINES), ("t.group", "2 2")][..],
            "t.group: its sizes add up to 4, but there are 3",
        ),
        (&[("t", LINES), ("t.group", "3\n0")], "t.group: line 2: it holds \"0\""),
        (&[("t", LINES), ("t.weight", "1 2")], "t.weight: it has 2 weights for 3 rows"),
        (&[("t", LINES), ("t.weight", "")], "t.weight: it has 0 weights for 3 rows"),
        (&[("t", LINES), ("t.weight", "1\n1\n-1")], "t.weight: line 3: it holds \"-1\""),
        (&[("t", LINES), ("t.base_margin", "1 2 3 4")], "4 margins for 3 rows"),
        (&[("t", LINES), ("t.base_margin", "1 nan 3")], "\"nan\"; expected a finite number"),
        (&[("t", LINES), ("t.group", "3"), ("t.query", "3")], "t.query too"),
        (&[("t", "1 qid:1 0:1\n"), ("t.group", "1")], "qids too"),
        (&[("t", "1:2 0:1\n"), ("t.weight", "1")], "weights too"),
        (&[("a", LINES), ("b", LINES), ("b.weight", "1 2 3")], "a has no such file"),
        (&[("t", "1:2 0:1\n0 0:1\n")], "line 2: it has no weight"),
        (&[("t", "1:2 0:1\n0:-1 0:1\n")], "line 2: the weight is -1"),
    ] {
        assert_refused(read(files), &[problem]);
    }
}

#[test]
fn a_side_file_of_another_format_draws_a_warning() {
    let (warnings, take) = Warnings::collected();
    let parts = folder(&[("t.csv", "y,x\n1,2\n"), ("t.csv.weight", "3")]);
    reader().warnings(warnings).read(&[parts.path()]).unwrap();
    assert!(matches!(&take()[..], [only] if only.contains("t.csv.weight is not read")));
}
