//! What is learned from awkward but valid data.

use hedgerow::ndarray::{Array2, Axis, s};
use hedgerow::plugin::math::MinMax;
use hedgerow::tree::Rule;
use hedgerow::{Dataset, Output, Training, Warnings};

use crate::support::{Table, assert_warned_once, column, params, predict, to_csr, train};

/// Trains on a table in which one row in a hundred is made extreme by `(label, weight)`, and checks
/// the squared error of all the others under each precision.
fn check_ordinary_rows_are_fitted(label: f32, weight: f32) {
    const N_ROWS: usize = 21_000;
    let is_extreme = |row: usize| row.is_multiple_of(100);
    let mut table = Table::mixed(N_ROWS, 1);
    for row in (0..N_ROWS).filter(|&row| is_extreme(row)) {
        table.features[[row, 18]] = 0.0;
        table.signal[row] = label;
    }
    let weights = (0..N_ROWS).map(|row| if is_extreme(row) { weight } else { 1.0 });
    let data = table.dense("reg:squarederror").with_weights(weights).unwrap();
    let [wide, auto, narrow] = ["wide", "auto", "narrow"].map(|precision| {
        let model = train(&format!("base_score=0 gradient_precision={precision}"), &data, 12);
        let predictions = model.predict(&data).unwrap();
        let squared_error = |row| f64::from(predictions[[row, 0]] - table.signal[row]).powi(2);
        (0..N_ROWS).filter(|&row| !is_extreme(row)).map(squared_error).sum::<f64>()
    });
    assert!(auto <= wide * 1.002, "auto {auto}, wide {wide}");
    assert!(narrow > wide * 2.0, "this data should defeat narrow: {narrow}, wide {wide}");
}

#[test]
fn a_few_huge_labels_do_not_drown_the_other_rows() {
    check_ordinary_rows_are_fitted(1e9, 1.0);
}

#[test]
fn a_few_huge_weights_do_not_drown_the_other_rows() {
    check_ordinary_rows_are_fitted(10.0, 1e7);
}

#[test]
fn extreme_weights_give_predictions_of_the_labels_size() {
    let table = Table::mixed(200, 2);
    let weights = (0..200).map(|row| if row % 3 == 0 { 1e12 } else { 1.0 });
    let data = table.dense("reg:squarederror").with_weights(weights).unwrap();
    let largest = table.signal.iter().fold(0.0, |largest, label| label.abs().larger(largest));
    let predictions = train("", &data, 20).predict(&data).unwrap();
    assert!(predictions.iter().all(|prediction| prediction.abs() < 2.0 * largest));
}

#[test]
fn a_row_of_weight_zero_is_as_good_as_absent() {
    let mut table = Table::mixed(900, 3);
    let mut kept = table.clone();
    kept.features = table.features.slice(s![..600, ..]).to_owned();
    kept.signal.truncate(600);
    table.signal[600..].fill(1e20);
    let weights = (0..900).map(|row| row < 600);
    let weighted = table.dense("reg:squarederror").with_weights(weights).unwrap();
    let [with, without] =
        [weighted, kept.dense("reg:squarederror")].map(|data| train("", &data, 5));
    assert!(with.to_bytes().unwrap() == without.to_bytes().unwrap());
}

/// This also carries the oracle's verdict on small tables over to the code that large nodes take.
#[test]
fn a_whole_weight_is_as_good_as_repeating_the_row() {
    let count = |row: usize| 100 * (1 + row % 3);
    let laps = (0..300).flat_map(|lap| (0..200).filter(move |&row| lap < count(row)));
    let rows: Vec<usize> = laps.collect();
    for table in [Table::mixed(200, 4), Table::mostly_missing(200, 4)] {
        let mut repeated = table.clone();
        repeated.features = table.features.select(Axis(0), &rows);
        repeated.signal = rows.iter().map(|&row| table.signal[row]).collect();
        for objective in ["reg:squarederror", "binary:logistic", "multi:softprob"] {
            let pairs = format!("objective={objective} gradient_precision=wide max_depth=4");
            let weighted = table.sparse(objective).with_weights((0..200).map(count)).unwrap();
            let [once, many_times] = [&weighted, &repeated.sparse(objective)]
                .map(|data| train(&pairs, data, 3).predict(&weighted).unwrap());
            assert!((once - many_times).iter().all(|gap| gap.abs() < 1e-6), "{objective}");
        }
    }
}

#[test]
fn infinite_features_are_ordered_as_extremes() {
    let values = [f32::NEG_INFINITY, f32::MIN, 0.0, f32::MAX, f32::INFINITY, f32::NAN];
    let features = column((0..120).map(|row| values[row % 6]));
    let labels = || (0..120).map(|row| row % 6);
    let dense = Dataset::new(&features).unwrap().with_labels(labels()).unwrap();
    let sparse = Dataset::new(to_csr(&features)).unwrap().with_labels(labels()).unwrap();
    let forms = [dense.to_binned(256, 0).unwrap(), dense, sparse];
    for trained_on in &forms {
        let model = train("eta=1 lambda=0", trained_on, 1);
        for data in &forms {
            let predictions = model.predict(data).unwrap();
            assert!(predictions == column(labels().map(|label| label as f32)), "{predictions}");
        }
        let tree = &model.booster().trees()[0];
        for branch in (0..tree.n_nodes()).filter_map(|node| tree.branch(node)) {
            assert!(matches!(branch.split.rule, Rule::Below(threshold) if !threshold.is_nan()));
        }
    }
}

#[test]
fn values_that_32_bits_cannot_tell_apart_draw_a_warning() {
    let dates = Array2::from_shape_fn((40, 1), |(row, _)| 20_180_131.0 + (row % 2) as f64);
    let data = Dataset::new(&dates).unwrap().with_feature_names(["date"]).unwrap();
    let data = data.with_labels((0..40).map(|row| row % 2)).unwrap();
    let (warnings, take) = Warnings::collected();
    Training::new(&params(""), 1).warnings(warnings).run(&data).unwrap();
    assert_warned_once(&take(), &["\"date\""]);
}

#[test]
fn an_absent_sparse_entry_is_missing_and_a_stored_zero_is_not() {
    let features = column((0..60).map(|row| [0.0, 1.0, f32::NAN][row % 3]));
    let data = Dataset::new(to_csr(&features)).unwrap();
    let data = data.with_labels((0..60).map(|row| row % 3)).unwrap();
    let predictions = train("eta=1 lambda=0", &data, 1).predict(&data).unwrap();
    assert_eq!(predictions, column((0..60).map(|row| (row % 3) as f32)));
}

#[test]
fn with_no_depth_limit_a_tree_fits_every_row() {
    // Alternating labels make the best split peel off one row at a time.
    let features = column((0..2_000).map(|row| row as f32));
    let labels = || (0..2_000).map(|row| (row % 2) as f32);
    let data = Dataset::new(&features).unwrap().with_labels(labels()).unwrap();
    for policy in ["depthwise", "lossguide"] {
        let pairs = format!("grow_policy={policy} max_depth=0 max_bin=2000 eta=1 lambda=0");
        let model = train(&pairs, &data, 1);
        assert!(model.booster().trees()[0].depth() > 1_000, "{policy}");
        assert!(model.predict(&data).unwrap() == column(labels()), "{policy}");
    }
}

#[test]
fn data_with_nothing_to_split_on_predicts_the_mean() {
    for values in [vec![1.0], vec![3.0; 8], vec![f32::NAN; 8]] {
        let mean = (values.len() - 1) as f32 / 2.0;
        let data =
            Dataset::new(column(values.clone())).unwrap().with_labels(0..values.len()).unwrap();
        assert!(train("", &data, 3).predict(&data).unwrap().iter().all(|&value| value == mean));
    }
}

#[test]
fn labels_of_a_single_class_give_finite_margins() {
    let features = Table::mixed(50, 5).features;
    for objective in ["binary:logistic", "binary:logitraw", "multi:softprob"] {
        for label in [0.0, 1.0] {
            let data = Dataset::new(&features).unwrap().with_labels([label; 50]).unwrap();
            let model = train(&format!("objective={objective}"), &data, 30);
            assert!(predict(&model, &data, Output::Margin).iter().all(|margin| margin.is_finite()));
            assert!(predict(&model, &data, Output::Class).iter().all(|&class| class == label));
        }
    }
}

#[test]
fn raw_logistic_is_logistic_without_the_link() {
    let data = Table::mixed(300, 6).dense("binary:logistic");
    let raw = train("objective=binary:logitraw", &data, 5);
    let linked = train("objective=binary:logistic", &data, 5);
    assert_eq!(raw.predict(&data).unwrap(), predict(&linked, &data, Output::Margin));
    let probabilities = predict(&raw, &data, Output::Probability);
    assert_eq!(probabilities, predict(&linked, &data, Output::Probability));
    assert!(probabilities.iter().all(|p| (0.0..=1.0).contains(p)));
    assert!(probabilities.sum_axis(Axis(1)).iter().all(|total| (total - 1.0).abs() < 1e-6));
}
