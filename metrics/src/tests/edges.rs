//! Edge cases of the metrics: absent classes, constant labels, ties and the ends of ranges.

use super::*;

fn column(values: &[f32]) -> Array2<f32> {
    Array2::from_shape_fn((values.len(), 1), |(row, _)| values[row])
}

fn of_columns(name: &str, predictions: &[f32], labels: &[f32]) -> f64 {
    evaluate(name, &column(predictions), &column(labels)).unwrap()
}

#[test]
fn a_macro_score_leaves_out_classes_that_never_occur() {
    // Class 2 is given but never true, and class 3 is neither.
    let answers = [0, 0, 2, 1];
    let predictions =
        Array2::from_shape_fn((4, 4), |(row, class)| f32::from(answers[row] == class));
    let score = |name| evaluate(name, &predictions, &column(&[0.0, 0.0, 1.0, 1.0])).unwrap();
    assert_eq!(score("accuracy"), 0.75);
    assert_eq!(score("balanced_accuracy"), (1.0 + 0.5) / 2.0);
    assert_eq!(score("recall_macro"), (1.0 + 0.5 + 0.0) / 3.0);
    assert_eq!(score("precision_macro"), (1.0 + 1.0 + 0.0) / 3.0);
}

#[test]
fn zero_over_zero_scores_zero() {
    for name in ["precision", "recall", "f1_binary"] {
        assert_eq!(of_columns(name, &[0.1, 0.5], &[0.0, 0.0]), 0.0, "{name}");
    }
    for name in ["accuracy", "f1", "balanced_accuracy"] {
        assert_eq!(of_columns(name, &[], &[]), 0.0, "{name}");
    }
}

#[test]
fn r2_of_constant_labels_is_all_or_nothing() {
    assert_eq!(of_columns("r2", &[0.1; 7], &[0.1; 7]), 1.0);
    assert_eq!(of_columns("r2", &[0.2; 7], &[0.1; 7]), 0.0);
    assert!(of_columns("r2", &[0.1], &[0.1]).is_nan());
    // The mean of these labels is no 32-bit float.
    assert_eq!(of_columns("r2", &[16_777_216.0; 2], &[16_777_216.0, 16_777_218.0]), -1.0);
}

#[test]
fn rows_that_tie_at_the_edge_of_a_selection_count_in_part() {
    let (signal, background) = (1.5f64, 10.5);
    let expected = (2.0 * ((signal + background) * (signal / background).ln_1p() - signal)).sqrt();
    for labels in [[1.0, 1.0, 0.0, 0.0], [1.0, 0.0, 1.0, 0.0]] {
        assert!((of_columns("ams@0.5", &[0.9, 0.5, 0.5, 0.1], &labels) - expected).abs() < 1e-12);
    }
}

#[test]
fn tweedie_is_poisson_and_gamma_at_its_ends() {
    let score = |name| of_columns(name, &[0.5, 3.0], &[1.0, 0.0]);
    assert!((score("tweedie-nloglik@1") - score("poisson-nloglik")).abs() < 1e-12);
    assert!((score("tweedie-nloglik@2") - score("gamma-nloglik")).abs() < 1e-12);
}

#[test]
fn a_prediction_outside_the_domain_costs_much_but_is_finite() {
    for name in ["rmsle", "poisson-nloglik", "tweedie-nloglik", "gamma-nloglik", "gamma-deviance"] {
        let value = of_columns(name, &[-2.0], &[1.0]);
        assert!(value.is_finite() && value > 10.0, "{name}: {value}");
    }
}

#[test]
fn what_cannot_be_measured_is_refused() {
    let (one, three) = (array![[0.5]], array![[0.2, 0.3, 0.5]]);
    let cases = [
        ("precision", &three, 1.0, "it needs two classes, but there are 3"),
        ("accuracy", &one, 0.5, "row 0: the label is 0.5; expected 0 or 1"),
        ("r2", &three, 1.0, "one prediction for each label"),
        ("quantile", &three, 1.0, "each level of quantile_alpha"),
        ("rmsle", &one, -1.0, "above -1"),
        ("poisson-nloglik", &one, -1.0, "not negative"),
        ("tweedie-nloglik@3", &one, 1.0, "from 1 to 2"),
        ("ams", &one, 1.0, "as in ams@0.15"),
        ("ams@0.1", &three, 1.0, "one prediction and one label"),
    ];
    for (name, predictions, label, expected) in cases {
        let error = evaluate(name, predictions, &array![[label]]).unwrap_err().to_string();
        assert!(error.contains(expected), "{name}: {error}");
    }
}
