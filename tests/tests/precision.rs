//! Rows with small gradients are fitted beside rows with large ones, or else training is refused.

use hedgerow::ndarray::{Array2, array};
use hedgerow::plugin::math::MinMax;
use hedgerow::{Dataset, Model};

use crate::support::{REGROWING, Table, assert_refused, column, params, train};

const SQUARED: &str = "reg:squarederror";

/// The largest error on the small group of [`Table::with_small_group`], in the last output.
fn group_error(model: &Model) -> f32 {
    let group = Dataset::new(array![[1.0f32, 0.0, 0.0], [1.0, 1.0, 0.0]]).unwrap();
    let (values, last) = (model.predict(&group).unwrap(), model.n_outputs() - 1);
    (values[[0, last]] + 1.0).abs().larger((values[[1, last]] - 1.0).abs())
}

#[test]
fn a_small_group_beside_large_labels_is_fitted() {
    let table = Table::with_small_group();
    let one = table.dense(SQUARED);
    let labels = Array2::from_shape_fn((one.n_rows(), 2), |(row, idx)| {
        [table.features[[row, 2]], table.signal[row]][idx]
    });
    let two = one.clone().with_label_columns(labels.view()).unwrap();
    for (pairs, data) in [
        ("", &one),
        ("tree_method=approx", &one),
        ("booster=dart", &one),
        ("multi_strategy=multi_output_tree", &two),
    ] {
        let error = |more| group_error(&train(&format!("{REGROWING} {pairs} {more}"), data, 3));
        assert!(error("") < 0.01 && error("gradient_precision=narrow") > 0.5, "{pairs}");
    }
}

#[test]
fn so_is_one_that_no_narrow_split_sets_apart_since_the_large_labels_cancel() {
    let mut table = Table::with_small_group();
    for (row, label) in table.signal.iter_mut().enumerate().filter(|(row, _)| row % 300 > 0) {
        *label = [0.0, 1e6, -1e6][if row % 300 == 1 { 0 } else { 1 + row % 2 }];
    }
    table.features.column_mut(2).fill(0.0);
    assert!(group_error(&train(REGROWING, &table.dense(SQUARED), 2)) < 0.01);
}

#[test]
fn rows_that_only_happen_to_be_coarse_leave_the_trees_narrow() {
    let mut table = Table::mixed(21_000, 1).strip(0..4);
    // One outlier makes the steps so large that some leaf must have its coarse rows counted.
    table.signal[0] = 400.0;
    for objective in [SQUARED, "binary:logistic"] {
        let bytes = |precision| {
            let pairs = format!("objective={objective} max_depth=8 gradient_precision={precision}");
            train(&pairs, &table.dense(objective), 4).to_bytes().unwrap()
        };
        assert!(bytes("auto") == bytes("narrow"), "{objective}");
    }
}

/// Two groups of 50 rows, each with a feature, a label and a weight of its own.
fn two_groups(labels: [f32; 2], weights: [f32; 2]) -> Dataset<'static> {
    let features = column((0..100).map(|row| (row % 2) as f32));
    let data = Dataset::new(features).unwrap().with_labels(labels.repeat(50)).unwrap();
    data.with_weights(weights.repeat(50)).unwrap()
}

#[test]
fn a_range_that_trees_cannot_hold_is_refused() {
    for method in ["hist", "approx", "exact"] {
        let fit = |data| hedgerow::train(&params(&format!("tree_method={method}")), &data, 2);
        assert_refused(fit(two_groups([0.0, 1.0], [1e25, 1.0])), &["too small", "weights"]);
        assert_refused(fit(two_groups([0.0, 1e25], [1.0, 1.0])), &["gain overflows", "rescale"]);
        assert!(fit(two_groups([0.0, 1.0], [1e12, 1.0])).is_ok());
    }
}

#[test]
fn a_linear_model_fits_a_feature_whose_rows_are_dwarfed() {
    let data = two_groups([0.0, 1.0], [1e25, 1.0]);
    let values = train("booster=gblinear eta=1", &data, 3).predict(&data).unwrap();
    assert!(values[[0, 0]].abs() < 1e-5 && (values[[1, 0]] - 1.0).abs() < 1e-5, "{values}");
}
