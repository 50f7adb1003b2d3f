//! Tables read by the schema of the training data.

use hedgerow_core::Dataset;
use hedgerow_tables::{Purpose, TableReader};

use crate::{assert_refused, read, rows, with_files};

fn read_like(
    training: &Dataset<'_>,
    purpose: Purpose,
    reader: &TableReader,
    text: &str,
) -> Result<Dataset<'static>, String> {
    with_files(&[text], |paths| reader.read_for(purpose, training.schema(), paths))
}

#[test]
fn columns_are_found_by_name_and_keep_their_types() {
    let reader = TableReader::new().label("y").ignore("id").categorical("zip");
    let training = read(&reader, "id,x,zip,y\n1,0.5,20,no\n2,1.5,10,yes\n").unwrap();
    let plain = TableReader::new().warnings(hedgerow_core::Warnings::silent());
    let like = |purpose, text| read_like(&training, purpose, &plain, text);

    let data = like(Purpose::Prediction, "note,zip,x\n1 of 2,20.0,3\n,,\n?,05,4\n").unwrap();
    assert_eq!(rows(&data), ["3 '20'", "_ _", "4 '05'"]);
    let data = like(Purpose::Evaluation, "y,zip,x\nyes,20,3\n").unwrap();
    assert_eq!(data.schema(), training.schema());
    assert_eq!(rows(&data), ["3 '20' -> 'yes'"]);

    assert_refused(like(Purpose::Prediction, "x,zap\n1,10\n"), &["no column \"zip\""]);
    assert_refused(like(Purpose::Prediction, "x,zip\nlow,10\n"), &["line 2", "\"low\""]);
    assert_refused(like(Purpose::Evaluation, "x,zip\n1,10\n"), &["no column \"y\""]);
    assert_refused(like(Purpose::Prediction, "1,10\n"), &["--no-header"]);
}

#[test]
fn a_headerless_file_has_every_column_or_only_the_features() {
    let reader = TableReader::new().header(false).label("0").ignore("3");
    let training = read(&reader, "1,0.5,a,77\n0,1.5,b,78\n").unwrap();
    let like = |purpose, reader, text| read_like(&training, purpose, &reader, text);
    let plain = TableReader::new;

    assert_eq!(rows(&like(Purpose::Evaluation, plain(), "1,2,b,9\n").unwrap()), ["2 'b' -> 1"]);
    assert_eq!(rows(&like(Purpose::Prediction, plain(), "1,2,b,9\n").unwrap()), ["2 'b'"]);
    assert_eq!(rows(&like(Purpose::Prediction, plain(), "2,b\n").unwrap()), ["2 'b'"]);
    // Either the label or the ignored column could be the absent one.
    assert_refused(like(Purpose::Prediction, plain(), "2,b,9\n"), &["3 columns", "--ignore"]);
    let data = like(Purpose::Prediction, plain().ignore("2"), "2,b,9\n").unwrap();
    assert_eq!(rows(&data), ["2 'b'"]);
}

#[test]
fn validation_follows_the_label_by_name_and_may_lack_weights() {
    let (warnings, take) = hedgerow_core::Warnings::collected();
    let reader = TableReader::new().label("0").weight("w").warnings(warnings);
    let training = read(&reader, "y,w,x\n1,2,3\n").unwrap();
    assert_eq!(training.targets().weights().unwrap(), [2.0]);
    let data = read_like(&training, Purpose::Validation, &reader, "x,y\n5,0\n").unwrap();
    assert_eq!(rows(&data), ["5 -> 0"]);
    assert!(take()[0].contains("count equally"));
}
