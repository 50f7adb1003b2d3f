//! Every content type that a channel can have, on small tables whose answers are known.
//! `tests/peers` has more Parquet and RecordIO, as other libraries write them.

use super::{BINARY, JobFolder, as_libsvm, last_line, score, table, three_classes, two_classes};

const RECORDIO: &str = "application/x-recordio-protobuf";

/// A label and three features, one of them missing. The mean label is 2.
const ROWS: [[f32; 4]; 4] =
    [[0.0, 1.0, 0.5, 7.0], [1.0, 2.0, f32::NAN, 6.0], [2.0, 3.0, 0.25, 5.0], [5.0, 4.0, 8.0, 4.0]];

/// A length-delimited protobuf field, whose `body` is short enough for a length of one byte.
fn field(number: u8, body: &[u8]) -> Vec<u8> {
    assert!(body.len() < 128);
    [&[number << 3 | 2, body.len() as u8], body].concat()
}

/// One RecordIO frame. It is sparse if it has `keys`, which come with the table's width.
fn record(label: f32, values: &[f32], keys: Option<(&[u8], u8)>) -> Vec<u8> {
    let floats = |values: &[f32]| {
        field(1, &values.iter().flat_map(|value| value.to_le_bytes()).collect::<Vec<_>>())
    };
    let map_entry = |tensor: &[u8]| [field(1, b"values"), field(2, &field(2, tensor))].concat();
    let mut features = floats(values);
    if let Some((keys, width)) = keys {
        features.extend([field(2, keys), field(3, &[width])].concat());
    }
    let payload =
        [field(1, &map_entry(&features)), field(2, &map_entry(&floats(&[label])))].concat();
    let header = [0xced7_230a, payload.len() as u32].map(u32::to_le_bytes).concat();
    let mut frame = [header, payload].concat();
    frame.resize(frame.len().next_multiple_of(4), 0);
    frame
}

/// The number of features and the intercept of a regression on one file.
#[track_caller]
fn width_and_mean(content_type: &str, more: &str, content: &[u8]) -> (usize, f32) {
    let job = JobFolder::of_file(&format!("num_round=1 {more}"), content_type, content);
    job.train();
    let model = job.model();
    (model.schema().n_features(), model.base_score()[0])
}

#[test]
fn one_table_gives_the_same_model_in_every_content_type() {
    let bytes = |content_type, content: &[u8]| {
        JobFolder::of_file("num_round=2", content_type, content).bytes_as_dense()
    };
    let csv = ROWS.map(|[y, a, b, c]| format!("{y},{a},{b},{c}\n").replace("NaN", "")).concat();
    assert_eq!(width_and_mean("csv", "", csv.as_bytes()), (3, 2.0));
    let expected = bytes("csv", csv.as_bytes());

    let dense = ROWS.map(|row| record(row[0], &row[1..], None));
    let sparse = ROWS.map(|[label, features @ ..]| {
        let stored = (0..).zip(features).filter(|(_, value)| !value.is_nan());
        let (keys, values): (Vec<u8>, Vec<f32>) = stored.unzip();
        record(label, &values, Some((&keys, 3)))
    });
    let files: [(&str, &str, &[u8]); 5] = [
        ("LIBSVM", "libsvm", &as_libsvm(&csv).replace(" 1: ", " ").into_bytes()),
        ("Parquet", "parquet", include_bytes!("../../data/numbers.parquet")),
        ("Dask's Parquet", "parquet", include_bytes!("../../data/numbers-dask-index.parquet")),
        ("dense RecordIO", RECORDIO, &dense.concat()),
        ("sparse RecordIO", RECORDIO, &sparse.concat()),
    ];
    for (name, content_type, content) in files {
        assert!(bytes(content_type, content) == expected, "{name}");
    }
}

#[test]
fn weights_are_not_features_and_move_the_intercept() {
    assert_eq!(width_and_mean("csv", "csv_weights=1", b"0,3,1,2\n4,1,2,1\n"), (2, 1.0));
    assert_eq!(width_and_mean("libsvm", "", b"0:3 0:1 1:2\n4:1 0:2 1:1\n"), (2, 1.0));
}

#[test]
fn records_keep_their_width_with_one_feature_or_with_empty_rows_and_columns() {
    assert_eq!(width_and_mean(RECORDIO, "", &record(4.0, &[1.0], None)), (1, 4.0));
    // Three rows of three columns, with only one cell stored.
    for (stored_row, stored_column) in [(0, 0), (0, 2), (1, 1), (2, 0), (2, 2)] {
        let records = [0u8, 1, 2].map(|row| match row == stored_row {
            true => record(row.into(), &[9.0], Some((&[stored_column], 3))),
            false => record(row.into(), &[], Some((&[], 3))),
        });
        let found = width_and_mean(RECORDIO, "", &records.concat());
        assert_eq!(found, (3, 1.0), "row {stored_row}, column {stored_column}");
    }
}

#[test]
fn each_task_learns_from_libsvm_parts_with_indices_from_1() {
    type Rows = fn(std::ops::Range<usize>) -> String;
    let amounts: Rows = |rows| table(rows, |[a, b, ..], noise| 10.0 * a + 5.0 * b + noise);
    // The best constants score about 3.2, 0.69 and 1.1.
    let tasks: [(Rows, &str, &str, f64); 3] = [
        (amounts, "", "rmse", 0.8),
        (two_classes, BINARY, "logloss", 0.35),
        (three_classes, "objective=multi:softmax num_class=3", "mlogloss", 0.3),
    ];
    for (rows, given, metric, most) in tasks {
        let job =
            JobFolder::of_channels(&format!("num_round=10 {given}"), "", &["train", "validation"]);
        for (name, range) in
            [("train/part_0", 0..200), ("train/part_1", 200..400), ("validation/part", 400..600)]
        {
            // Feature 0 becomes feature 4, which leaves column 0 empty.
            job.put(&format!("input/data/{name}"), as_libsvm(&rows(range)).replace(" 0:", " 4:"));
        }
        let found = score(last_line(&job.train()), &format!("validation-{metric}"));
        assert!(found < most, "{metric} is {found}");
        assert_eq!(job.model().schema().n_features(), 5);
    }
}
