//! The values, the type and the order of classes.

use hedgerow::{Dataset, LevelType, PredictOptions};
use hedgerow_core::on_threads;

use super::{EXACT, answers, assert_near, classes_of, continued, reloaded};
use crate::support::{assert_refused, column, params, train};

/// Rows whose one feature is their label.
fn rows(labels: &[f32]) -> Dataset<'static> {
    Dataset::new(column(labels.iter().copied())).unwrap().with_labels(labels).unwrap()
}

fn words(labels: &[&str]) -> Dataset<'static> {
    let lengths = column(labels.iter().map(|label| label.len() as f32));
    Dataset::new(lengths).unwrap().with_text_labels(labels).unwrap()
}

#[test]
fn numeric_classes_keep_their_values_and_are_matched_by_them() {
    let data = rows(&[10.0, -1.0, 2.0]).with_numeric_classes().unwrap();
    let model = reloaded(&train(EXACT, &data, 3));
    assert_eq!(model.schema().classes().unwrap(), ["-1", "2", "10"]);
    assert_eq!(model.schema().class_type(), LevelType::Integer);
    assert_eq!(classes_of(&model, &data), ["10", "-1", "2"]);
    let error = |labels| model.evaluate(&rows(labels), &["merror"], &PredictOptions::new());
    assert_eq!(error(&[2.0, 10.0]).unwrap()[0].1, 0.0);
    assert_refused(error(&[2.0, 1.0]), &["row 1", "class \"1\""]);
}

#[test]
fn only_labels_that_a_classifier_could_not_take_become_classes() {
    for (pairs, labels, become_classes) in [
        ("objective=binary:logistic", &[-1.0, 1.0][..], true),
        ("objective=binary:logistic", &[0.2, 0.9], false),
        ("objective=multi:softmax", &[1.0, 2.0, 3.0], true),
        ("objective=multi:softmax num_class=3", &[1.0, 2.0, 3.0], true),
        ("objective=multi:softmax num_class=4", &[1.0, 2.0, 3.0], false),
        ("objective=multi:softmax", &[0.0, 1.0, 2.0], false),
        ("objective=multi:softmax", &[0.5, 1.0, 7.0], false),
        ("objective=reg:squarederror", &[1.0, 2.0], false),
    ] {
        let data = hedgerow::with_classes_for(&params(pairs), rows(labels)).unwrap();
        assert_eq!(data.schema().classes().is_some(), become_classes, "{pairs} {labels:?}");
    }
}

#[test]
fn booleans_are_classes_or_numbers_as_the_objective_needs() {
    let booleans = |labels| words(labels).with_class_type(LevelType::Boolean);
    let data = booleans(&["true", "false"]);
    let regression = train(EXACT, &data, 1);
    assert_eq!(regression.schema().classes(), None);
    assert_near(&answers(&regression, &data).0, &[1.0, 0.0]);
    let all_true = train("objective=binary:logistic", &booleans(&["true", "true"]), 1);
    assert_eq!(all_true.positive_class(), Some("true"));
    assert_eq!(classes_of(&all_true, &data), ["true", "true"]);
}

#[test]
fn labels_that_differ_only_in_case_or_spacing_are_refused() {
    for twin in ["Yes", "yes "] {
        let outcome = hedgerow::train(&params(""), &words(&["yes", "no", twin]), 1);
        assert_refused(outcome, &["\"yes\"", &format!("{twin:?}")]);
    }
}

#[test]
fn the_positive_class_is_the_one_named() {
    let data = words(&["churned", "stayed"]);
    assert_eq!(train(EXACT, &data, 1).positive_class(), Some("stayed"));
    let named = data.clone().with_positive_class("Churned").unwrap();
    let model = reloaded(&train(EXACT, &named, 3));
    assert_eq!(model.positive_class(), Some("churned"));
    let chances = answers(&model, &data).0;
    assert!(chances[0] > 0.9 && chances[1] < 0.1, "{chances:?}");
    assert_eq!(model.evaluate(&data, &["error"], &PredictOptions::new()).unwrap()[0].1, 0.0);

    let further = continued(&model, EXACT, &data, 1).unwrap();
    assert_eq!(classes_of(&further, &data), ["churned", "stayed"]);
    let other = data.clone().with_positive_class("stayed").unwrap();
    assert_refused(continued(&model, "", &other, 1), &["\"stayed\"", "has \"churned\""]);
    assert_refused(data.with_positive_class("left"), &["\"left\"", "\"churned\" or \"stayed\""]);
    assert_refused(words(&["a", "b", "c"]).with_positive_class("a"), &["two classes", "have 3"]);
}

#[test]
fn workers_that_each_lack_a_class_agree_on_the_positive_one() {
    let bytes = |data: Dataset<'_>| train(EXACT, &data, 2).to_bytes();
    let expected = bytes(rows(&[0.0, 1.0, 0.0, 1.0]).with_positive_class("0.0").unwrap()).unwrap();
    let shares = on_threads(3, |worker| {
        let own = rows([&[0.0][..], &[1.0], &[0.0, 1.0]][worker.rank()]);
        bytes(own.with_positive_class("0.0")?.join(worker)?)
    });
    assert!(shares.into_iter().all(|share| share.unwrap() == expected));
}
