//! How other data's categories and columns are matched to a model's.

use std::collections::BTreeMap;

use hedgerow::ndarray::array;
use hedgerow::{Dataset, LevelType, Model};
use hedgerow_core::on_threads;

use super::{EXACT, answers, assert_near, kinds, named, reloaded};
use crate::support::{assert_refused, assert_warned_once, column, train};

/// It predicts 10, 20 and 30 for its levels, and 0 for a missing value.
fn model_of(levels: [&str; 3], level_type: LevelType) -> Model {
    let codes = column((0..40).map(|row| [0.0, 1.0, 2.0, f32::NAN][row % 4]));
    let schema = kinds(&levels, []).with_level_type(0, level_type).schema().clone();
    let data = Dataset::new(codes).unwrap().with_schema(schema).unwrap();
    reloaded(&train(EXACT, &data.with_labels((1..41).map(|row| row % 4 * 10)).unwrap(), 1))
}

#[test]
fn a_level_matches_in_another_case_form_or_spacing() {
    let model = model_of(["Zürich", "Bern", "St Ives"], LevelType::Text);
    let given = kinds(&["st  ives ", "Zu\u{308}rich", "BERN", "Berne"], 0..4);
    let (values, warnings) = answers(&model, &given);
    assert_near(&values, &[30.0, 10.0, 20.0, 0.0]);
    assert_warned_once(&warnings, &["1 in column \"kind\"", "Berne"]);
}

#[test]
fn a_named_column_holds_levels_and_an_unnamed_one_codes() {
    let model = model_of(["1", "2", "30"], LevelType::Integer);
    assert_eq!(model.schema().level_type(0), LevelType::Integer);
    // Enough rows for the predictor of tables, as well as that of single rows.
    for n_copies in [1, 50] {
        let numbers = || column([1.0, 2.0, 30.0, 0.0].repeat(n_copies));
        let (values, warnings) = answers(&model, &named(numbers(), &["kind"]));
        assert_near(&values[..4], &[10.0, 20.0, 30.0, 0.0]);
        assert_warned_once(&warnings, &["unseen", "such as 0"]);
        let values = answers(&model, &Dataset::new(numbers()).unwrap()).0;
        assert_near(&values[..4], &[20.0, 30.0, 0.0, 10.0]);
    }
}

#[test]
fn a_number_that_could_be_either_of_two_levels_is_unseen() {
    let model = model_of(["16777216", "16777217", "5"], LevelType::Integer);
    let (values, warnings) = answers(&model, &named(column([16777217.0, 5.0]), &["kind"]));
    assert_near(&values, &[0.0, 30.0]);
    assert_warned_once(&warnings, &["unseen"]);
}

#[test]
fn a_column_matches_in_another_case_unless_two_do() {
    let data = named(array![[1.0], [2.0]], &["body_mass"]).with_labels([1, 2]).unwrap();
    let model = train(EXACT, &data, 1);
    assert_near(&answers(&model, &named(array![[1.0, 2.0]], &["x", "Body mass"])).0, &[2.0]);
    let doubled = named(array![[1.0, 2.0]], &["body mass", "Body mass"]);
    assert_refused(model.predict(&doubled), &["body_mass", "lacks"]);
}

#[test]
fn workers_merge_integer_levels_by_value() {
    let schemas = on_threads(2, |worker| {
        let own = kinds([&["2", "10"], &["-1", "9"]][worker.rank()], 0..2);
        Ok(own.with_level_type(0, LevelType::Integer).join(worker)?.schema().clone())
    });
    let whole = kinds(&["-1", "2", "9", "10"], []).with_level_type(0, LevelType::Integer);
    assert!(schemas.into_iter().all(|schema| &schema.unwrap() == whole.schema()));
}

#[test]
fn positions_count_the_columns_that_were_left_out() {
    let features = column((0..20).map(|row| row as f32));
    let features = hedgerow::ndarray::concatenate![hedgerow::ndarray::Axis(1), features, features];
    let schema = named(features.clone(), &["a", "b"]).schema().clone();
    let schema = schema.with_left_out(BTreeMap::from([(1, "id".to_owned())]));
    assert_eq!(schema.counted_names().unwrap(), ["a", "id", "b"]);
    let data = Dataset::new(features).unwrap().with_schema(schema).unwrap();
    let data = data.with_labels(0..20).unwrap().with_feature_weights([1, 5, 2]).unwrap();
    assert_eq!(data.feature_weights().unwrap(), [1.0, 2.0]);

    let model =
        train("monotone_constraints=(-1,0,1) interaction_constraints=[[0,1],[2]]", &data, 3);
    assert_eq!(model.constraints().monotone, [-1, 1]);
    assert_eq!(model.constraints().interaction, [[0], [1]]);
    let narrow = answers(&model, &Dataset::new(array![[0.0f32, 0.0], [0.0, 19.0]]).unwrap()).0;
    assert!(narrow[0] < narrow[1], "only b may rise: {narrow:?}");
    let wide = Dataset::new(array![[0.0f32, 19.0, 0.0], [0.0, 0.0, 19.0]]).unwrap();
    assert!(model.predict(&wide).is_err(), "numbers are no identifiers");
    let wide = wide.with_categories(1, hedgerow::Categories::Codes).unwrap();
    assert_eq!(answers(&model, &wide).0, narrow);
}
