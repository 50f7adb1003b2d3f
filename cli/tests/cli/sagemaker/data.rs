//! How a channel is read: CSV's rules, the walk of its folder, and pipes.

use std::process::Command;
use std::{fs, thread};

use super::{BINARY, JobFolder, MODEL, as_libsvm, two_classes};
use crate::assert_has;

fn of_csv(content: impl AsRef<[u8]>) -> JobFolder {
    JobFolder::of_file(&format!("num_round=3 {BINARY}"), "text/csv", content)
}

#[test]
fn the_model_is_that_of_the_train_command_in_xgboosts_format() {
    let job = of_csv(two_classes(0..300));
    job.train();
    assert_eq!(job.names_in("model"), ["xgboost-model"]);
    assert_eq!(job.model().schema().feature_names(), None);
    job.write("rows.svm", as_libsvm(&two_classes(0..300)));
    job.succeed(&format!("train rows.svm --rounds 3 -o m.ubj {BINARY}"));
    let sparse = JobFolder::of_file(&format!("num_round=3 {BINARY}"), "", job.read("rows.svm"));
    assert!(sparse.bytes() == job.read("m.ubj"));
    assert!(sparse.bytes_as_dense() == job.read(MODEL));
}

#[test]
fn f15_only_what_is_too_deep_or_not_data_is_skipped() {
    let whole = of_csv(two_classes(0..300)).bytes();
    let job = of_csv(two_classes(200..300));
    job.put("input/data/train/a/b/c/deep.csv", "too,deep");
    job.put("input/data/train/a/b/first.txt", two_classes(0..100));
    job.put("input/data/train/b/second", two_classes(100..200));
    for (name, content) in
        [("_SUCCESS", ""), ("b/_notes", "text"), ("dtrain.cache.row", "text"), ("empty", "")]
    {
        job.put(&format!("input/data/train/{name}"), content);
    }
    assert_has(&job.train().stderr, &["left out: 1", "deep.csv"]);
    assert!(job.read(MODEL) == whole);
    job.remove("model");
    job.put("input/data/train/a/.DS_Store", "x");
    job.assert_fails("User", &[".DS_Store is a hidden file"]);
}

#[test]
fn f16_delimiters_are_of_a_fixed_few_and_text_is_an_error() {
    let rows = two_classes(0..100);
    let plain = of_csv(&rows).bytes();
    for delimiter in ["\t", ";", " ", ":", "|", ", "] {
        let text =
            format!("\n{}", rows.replace(',', delimiter).replace('\n', "\r\n\r\n").trim_end());
        assert!(of_csv(text).bytes() == plain, "{delimiter:?}");
    }
    for (text, problem) in [
        ("label,x\n1,2\n", "rows: line 1: column 1 holds \"x\""),
        ("1,2\n\n0,three\n", "rows: line 3: column 1 holds"),
        ("1,2\nyew,3\n", "rows: line 2: column 0 holds"),
        ("1,2\n0,2024-01-31\n", "rows: line 2: column 1 holds"),
    ] {
        of_csv(text).assert_fails("User", &[problem]);
    }
}

#[test]
fn empty_fields_are_missing_but_a_short_row_is_an_error() {
    let full = of_csv("1,5,nan\n0,,2\n".repeat(20)).bytes();
    let unlabelled = of_csv("1,5,\n,7,7\n0,NaN,2\n".repeat(20));
    assert_has(&unlabelled.train().stderr, &["20 rows"]);
    assert!(unlabelled.read(MODEL) == full);
    for rows in ["1,5\n0,1,2\n", "1,5,2\n0,1\n"] {
        of_csv(rows.repeat(20)).assert_fails("User", &["rows: line 2: it has"]);
    }
}

#[test]
fn true_and_false_are_one_and_zero() {
    let numbers = of_csv("1,0.9,1,0\n0,0.1,0,1\n".repeat(20)).bytes();
    for words in ["1,0.9,True,False\n0,0.1,False,True\n", "True,0.9,true,0\nFalse,0.1,FALSE,1\n"] {
        assert!(of_csv(words.repeat(20)).bytes() == numbers, "{words}");
    }
}

#[test]
fn csv_weights_are_as_libsvms() {
    let weigh = |text: String, mark: &str| -> String {
        let line = |(row, line): (usize, &str)| {
            format!("{}{mark}{}{}\n", &line[..1], row % 3 + 1, &line[1..])
        };
        text.lines().enumerate().map(line).collect()
    };
    let (rows, given) = (two_classes(0..100), format!("num_round=3 {BINARY}"));
    let csv =
        JobFolder::of_file(&format!("{given} csv_weights=1"), "csv", weigh(rows.clone(), ","))
            .bytes();
    assert!(csv == JobFolder::of_file(&given, "", weigh(as_libsvm(&rows), ":")).bytes_as_dense());
    assert!(csv != of_csv(rows).bytes());
}

#[test]
fn f17_each_channel_has_its_own_content_type_in_any_spelling() {
    let job = JobFolder::new(&format!("num_round=3 {BINARY}"));
    let log = job.train().stdout;
    job.set_channel("train", "ContentType", " Text/CSV; charset=utf-8; label_size=1");
    job.set_channel("train", "TrainingInputMode", "FastFile");
    job.set_channel("validation", "ContentType", "");
    job.set_channel("code", "ContentType", "text/python");
    assert_eq!(job.train().stdout, log);
    job.set_channel("validation", "ContentType", "text/x-libsvm");
    job.remove("model");
    job.assert_fails("User", &["channel validation", "more.csv: line 1", "is not LIBSVM"]);
    job.put("input/data/validation/more.csv", as_libsvm(&two_classes(300..400)));
    assert_eq!(job.train().stdout, log);
}

#[test]
fn a_channel_with_no_rows_is_a_user_error() {
    for channel in ["train", "validation"] {
        let job = JobFolder::new("num_round=1");
        job.remove(&format!("input/data/{channel}"));
        job.assert_fails("User", &[&format!("channel {channel} has no data")]);
    }
}

#[test]
fn a_file_in_both_channels_draws_a_warning() {
    let job = JobFolder::new("num_round=1");
    assert_eq!(job.train().stderr, "");
    job.put("input/data/validation/rows.csv", two_classes(0..300));
    let size = format!("{} bytes", two_classes(0..300).len());
    assert_has(&job.train().stderr, &["train/rows.csv", "validation/rows.csv", &size]);
}

#[test]
fn pipes_that_appear_late_give_the_same_model() {
    let job = JobFolder::new(&format!("num_round=3 {BINARY}"));
    let (log, bytes) = (job.train().stdout, job.read(MODEL));
    for channel in ["train", "validation"] {
        job.set_channel(channel, "TrainingInputMode", "Pipe");
    }
    job.remove("model");
    let training = job.start();
    crate::process::wait_for(|| job.path().join("model").exists().then_some(()));
    for (channel, rows) in [("train", 0..300), ("validation", 300..400)] {
        let pipe = job.path().join(format!("input/data/{channel}_0"));
        assert!(Command::new("mkfifo").arg(&pipe).status().unwrap().success());
        thread::spawn(move || fs::write(pipe, two_classes(rows)).unwrap());
    }
    assert_eq!(training.expect(0).stdout, log);
    assert!(job.read(MODEL) == bytes);
}
