//! Names and text: how a model matches new data to the data that it was trained on.

use hedgerow::ndarray::{Axis, array};
use hedgerow::{Categories, Dataset, Model, Output, PredictOptions, Warnings};

use crate::support::{Table, assert_refused, assert_warned_once, column, predict, train};

const NAMES: [&str; 6] = ["a[0]", "width, cm", "x<1", "größe", "\"q\"", "extra"];

fn named(table: &Table, columns: &[usize]) -> Dataset<'static> {
    let data = Dataset::new(table.features.select(Axis(1), columns)).unwrap();
    let data = data.with_feature_names(columns.iter().map(|&idx| NAMES[idx])).unwrap();
    data.with_labels(&table.signal).unwrap()
}

fn reloaded(model: &Model) -> Model {
    Model::from_bytes(&model.to_bytes().unwrap()).unwrap()
}

fn soils(names: &[&str], codes: impl IntoIterator<Item = f32>) -> Dataset<'static> {
    let names = Categories::Named(names.iter().map(|&name| name.to_owned()).collect());
    let data = Dataset::new(column(codes)).unwrap().with_feature_names(["soil"]).unwrap();
    data.with_categories(0, names).unwrap()
}

#[test]
fn columns_are_matched_by_name() {
    let table = Table::mixed(300, 1);
    let data = named(&table, &[0, 1, 2, 3, 4]);
    let model = reloaded(&train("", &data, 5));
    assert_eq!(model.schema().feature_names().unwrap(), &NAMES[..5]);
    let expected = model.predict(&data).unwrap();
    assert_eq!(model.predict(&named(&table, &[4, 3, 2, 1, 0])).unwrap(), expected);
    assert_eq!(model.predict(&named(&table, &[5, 2, 0, 1, 4, 3])).unwrap(), expected);
    assert_refused(model.predict(&named(&table, &[0, 1, 2, 4, 5])), &["größe", "lacks"]);
}

#[test]
fn unnamed_columns_must_be_as_many_as_in_training() {
    let model = train("", &Table::mixed(50, 2).dense("reg:squarederror"), 1);
    let narrow = Dataset::new(column([1.0])).unwrap();
    assert_refused(model.predict(&narrow), &["has 1 columns", "needs 20"]);
}

#[test]
fn categories_are_matched_by_text_and_an_unseen_one_is_missing() {
    let data = soils(&["clay", "loam"], (0..60).map(|row| [0.0, 1.0, f32::NAN][row % 3]));
    let data = data.with_labels((0..60).map(|row| row % 3)).unwrap();
    let model = reloaded(&train("eta=1 lambda=0", &data, 1));

    let (warnings, take) = Warnings::collected();
    let new = soils(&["loam", "peat", "clay"], [2.0, 0.0, 1.0, 1.0, f32::NAN]);
    let predictions = model.predict_with(&new, &PredictOptions::new().warnings(warnings));
    assert_eq!(predictions.unwrap(), column([0.0, 1.0, 2.0, 2.0, 2.0]));
    assert_warned_once(&take(), &["2 in column \"soil\"", "peat"]);
}

#[test]
fn text_labels_choose_a_classifier_and_are_kept_in_the_model() {
    let trees = ["oak", "ash", "elm"];
    for (n_classes, objective) in [(2, "binary:logistic"), (3, "multi:softprob")] {
        let features = column((0..90).map(|row| (row % n_classes) as f32));
        let labels: Vec<&str> = (0..90).map(|row| trees[row % n_classes]).collect();
        let data = Dataset::new(&features).unwrap().with_text_labels(&labels).unwrap();
        let model = reloaded(&train("", &data, 5));
        assert_eq!(model.objective().name(), objective);

        let classes = model.schema().classes().unwrap();
        assert!(classes.is_sorted());
        let predicted = predict(&model, &data, Output::Class);
        assert_eq!(predicted.iter().map(|&idx| &classes[idx as usize]).collect::<Vec<_>>(), labels);
        assert_eq!(predict(&model, &data, Output::Probability).dim(), (90, n_classes));
    }
}

#[test]
fn text_labels_are_matched_by_name_when_evaluating() {
    let features = column((0..90).map(|row| (row % 3) as f32));
    let labels = (0..90).map(|row| ["ash", "elm", "oak"][row % 3]);
    let data = Dataset::new(&features).unwrap().with_text_labels(labels).unwrap();
    let model = train("", &data, 5);
    let error_on = |labels: [&str; 2]| {
        let data = Dataset::new(array![[1.0f32], [2.0]])?.with_text_labels(labels)?;
        Ok(model.evaluate(&data, &["merror"], &PredictOptions::new())?[0].1)
    };
    assert_eq!(error_on(["elm", "oak"]).unwrap(), 0.0);
    assert_eq!(error_on(["oak", "oak"]).unwrap(), 0.5);
    assert_refused(error_on(["elm", "yew"]), &["row 1", "\"yew\""]);
}
