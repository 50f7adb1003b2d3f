//! A model that was trained with base margins.

use hedgerow::ndarray::array;
use hedgerow::{Dataset, Model, Output, PredictOptions};

use super::{EXACT, answers, assert_near, continued, named, reloaded};
use crate::support::{assert_refused, assert_warned_once, column, predict, train};

/// Its labels are `x` plus an offset, which came from these `columns`.
fn model_with_offset(columns: &[&str]) -> Model {
    let schema = named(column([]), &["x"]).schema().clone();
    let schema = schema.with_offset_columns(columns.iter().map(|&name| name.to_owned()).collect());
    let data = Dataset::new(column([1.0, 2.0])).unwrap().with_schema(schema).unwrap();
    let data = data.with_labels([101, 202]).unwrap();
    reloaded(&train(EXACT, &data.with_base_margin(column([100.0, 200.0]).view()).unwrap(), 1))
}

#[test]
fn no_offset_means_zero_and_is_warned_of_if_it_was_a_column() {
    let rows = named(column([1.0, 2.0]), &["x"]);
    let (values, warnings) = answers(&model_with_offset(&[]), &rows);
    assert_near(&values, &[1.0, 2.0]);
    assert!(warnings.is_empty(), "{warnings:?}");
    let (values, warnings) = answers(&model_with_offset(&["m"]), &rows);
    assert_near(&values, &[1.0, 2.0]);
    assert_warned_once(&warnings, &["\"m\"", "taken as 0"]);
}

#[test]
fn the_offset_column_is_used_wherever_the_data_has_it() {
    let model = model_with_offset(&["m"]);
    let rows = named(array![[10.0, 1.0], [20.0, 2.0]], &["m", "x"]).with_labels([11, 22]).unwrap();
    assert_near(&answers(&model, &rows).0, &[11.0, 22.0]);
    assert_near(&[predict(&model, &rows, Output::Contributions).row(1).sum()], &[22.0]);
    assert!(model.evaluate(&rows, &["rmse"], &PredictOptions::new()).unwrap()[0].1 < 1e-3);
    assert_near(&answers(&continued(&model, EXACT, &rows, 1).unwrap(), &rows).0, &[11.0, 22.0]);

    let given = rows.with_base_margin(column([5.0, 5.0]).view()).unwrap();
    assert_near(&answers(&model, &given).0, &[6.0, 7.0]);
    let lacking = named(array![[1.0, f32::NAN]], &["x", "m"]);
    assert_refused(model.predict(&lacking), &["row 0", "offset", "\"m\""]);
}
