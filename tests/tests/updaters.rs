//! What the tree updaters promise, where XGBoost's answers cannot show it.

use std::collections::BTreeSet;

use hedgerow::ndarray::Array2;
use hedgerow::tree::Tree;
use hedgerow::{Dataset, Model, Output, PredictOptions};

use crate::support::{Table, assert_refused, column, params, predict, train, without_zero_rule};

const METHODS: [&str; 3] = ["hist", "approx", "exact"];
const REGRESSION: &str = "reg:squarederror";

/// The numeric columns of the mixed table, since exact takes no categories.
fn numeric(n_rows: usize, seed: u64) -> (Array2<f32>, Vec<f32>) {
    let table = Table::mixed(n_rows, seed);
    (table.features, table.signal)
}

fn labelled<'a>(features: &'a Array2<f32>, labels: &[f32]) -> Dataset<'a> {
    Dataset::new(features).unwrap().with_labels(labels).unwrap()
}

fn loss(model: &Model, data: &Dataset<'_>) -> f64 {
    model.evaluate(data, &[], &PredictOptions::new()).unwrap()[0].1
}

#[test]
fn a_monotone_feature_never_moves_the_prediction_the_wrong_way() {
    let (features, labels) = numeric(1500, 3);
    let two_labels = Array2::from_shape_fn((1500, 2), |(row, idx)| labels[row] * [1.0, -0.5][idx]);
    let one = labelled(&features, &labels);
    let two = one.clone().with_label_columns(two_labels.view()).unwrap();
    let settings = METHODS.map(|method| (format!("tree_method={method} subsample=0.8"), &one));
    for (pairs, data) in
        settings.into_iter().chain([("multi_strategy=multi_output_tree".into(), &two)])
    {
        let model = train(&format!("{pairs} monotone_constraints=(1,-1)"), data, 15);
        for (feature_idx, sign) in [(0, 1.0), (1, -1.0)] {
            let at = |value: f32| {
                let mut moved = features.clone();
                moved.column_mut(feature_idx).fill(value);
                predict(&model, &Dataset::new(moved).unwrap(), Output::Margin) * sign
            };
            let sweep: Vec<_> = (-12..=12)
                .map(|step| at(step as f32 * step as f32 * step as f32 / 250.0))
                .collect();
            assert!(
                sweep.windows(2).all(|pair| pair[0].iter().zip(&pair[1]).all(|(a, b)| a <= b)),
                "{pairs}"
            );
            assert_ne!(sweep[0], sweep[24], "{pairs} ignores feature {feature_idx}");
        }
    }
}

fn paths(tree: &Tree, node: usize, mut path: BTreeSet<u32>) -> Vec<BTreeSet<u32>> {
    let Some(branch) = tree.branch(node) else { return vec![path] };
    path.insert(branch.split.feature_idx);
    branch.children.iter().flat_map(|&child| paths(tree, child, path.clone())).collect()
}

#[test]
fn a_path_keeps_to_one_group_of_features() {
    let (features, labels) = numeric(1500, 4);
    let groups = [BTreeSet::from([0, 1]), BTreeSet::from([1, 2, 3])];
    for method in METHODS {
        let pairs = format!(
            "tree_method={method} colsample_bynode=0.8 interaction_constraints=[[0,1],[1,2,3]]"
        );
        let model = train(&pairs, &labelled(&features, &labels), 20);
        let all: Vec<_> = model
            .booster()
            .trees()
            .iter()
            .flat_map(|tree| paths(tree, 0, BTreeSet::new()))
            .collect();
        assert!(
            all.iter()
                .all(|path| path.len() <= 1 || groups.iter().any(|group| path.is_subset(group)))
        );
        assert!(all.iter().any(|path| path.len() == 3), "{method}");
    }
}

#[test]
fn features_are_drawn_by_their_weights() {
    let features = Array2::from_shape_fn((64, 3), |(row, _)| row as f32);
    let data = Dataset::new(&features).unwrap().with_labels(0..64).unwrap();
    let model = train(
        "colsample_bytree=0.34 max_depth=1 eta=0.001",
        &data.with_feature_weights([3, 0, 1]).unwrap(),
        400,
    );
    let mut counts = [0; 3];
    for tree in model.booster().trees() {
        counts[tree.branch(0).unwrap().split.feature_idx as usize] += 1;
    }
    assert!(counts[1] == 0 && (270..330).contains(&counts[0]), "{counts:?}");
}

#[test]
fn sampling_by_gradient_is_unbiased_and_finds_rare_large_errors() {
    let features = column((0..20_000).map(|row| (row % 200) as f32));
    let labels: Vec<f32> =
        (0..20_000).map(|row| if row % 200 == 7 { 100.0 } else { 0.0 }).collect();
    let data = labelled(&features, &labels);
    let model = train(
        "sampling_method=gradient_based subsample=0.05 base_score=0 eta=1 lambda=0",
        &data,
        1,
    );
    let tree = &model.booster().trees()[0];
    assert!((tree.cover(0) / 20_000.0 - 1.0).abs() < 0.1, "{}", tree.cover(0));
    // Every large error is certain to be drawn, and so keeps its own weight.
    assert_eq!(tree.cover(tree.leaf(|_| 7.0)), 100.0);
}

#[test]
fn approx_moves_its_cuts_to_where_the_hessian_is() {
    let features = column((0..4000).map(|row| row as f32));
    let data =
        Dataset::new(&features).unwrap().with_labels((0..4000).map(|row| row > 2222)).unwrap();
    let loss_of = |method| {
        loss(
            &train(&format!("tree_method={method} max_bin=8 objective=binary:logistic"), &data, 30),
            &data,
        )
    };
    assert!(loss_of("approx") < loss_of("hist") / 3.0, "{} {}", loss_of("approx"), loss_of("hist"));
}

#[test]
fn approx_gives_dense_and_sparse_input_one_model() {
    let table = Table::mostly_missing(3000, 5);
    let bytes = |data| {
        without_zero_rule(train(
            "tree_method=approx max_bin=16 objective=binary:logistic",
            &data,
            5,
        ))
    };
    assert!(bytes(table.dense("binary:logistic")) == bytes(table.sparse("binary:logistic")));
}

#[test]
fn a_buffered_share_of_rows_picks_the_splits_and_all_rows_fit_the_leaves() {
    let (features, labels) = numeric(2000, 6);
    let covers = |updaters: &str| {
        let model = train(
            &format!("updater={updaters} prob_buffer_row=0.3"),
            &labelled(&features, &labels),
            3,
        );
        model.booster().trees().iter().map(|tree| tree.cover(0)).collect::<Vec<_>>()
    };
    let grown = covers("grow_colmaker");
    assert!((520.0..680.0).contains(&grown[0]) && grown == [grown[0]; 3], "{grown:?}");
    assert_eq!(covers("grow_colmaker,refresh,prune"), [2000.0; 3]);
}

#[test]
fn every_method_learns_from_infinite_and_neighbouring_values() {
    let values =
        [f32::NEG_INFINITY, f32::MIN, 1.0, 1f32.next_up(), f32::MAX, f32::INFINITY, f32::NAN];
    let (features, labels) = (column(values), [3.0, 1.0, 4.0, 0.0, 5.0, 9.0, 2.0]);
    for method in METHODS {
        let data = labelled(&features, &labels);
        assert!(
            loss(&train(&format!("tree_method={method} eta=1 lambda=0"), &data, 1), &data) < 1e-5,
            "{method}"
        );
    }
}

#[test]
fn threads_change_no_updater_s_bytes() {
    let (features, labels) = numeric(21_000, 7);
    let classes: Vec<f32> =
        labels.iter().map(|label| label.round().clamp(-1.0, 1.0) + 1.0).collect();
    for pairs in [
        "tree_method=approx max_bin=32 sampling_method=gradient_based",
        "tree_method=exact gamma=2 monotone_constraints=(1,-1)",
        "updater=grow_colmaker,refresh,prune prob_buffer_row=0.5",
        "multi_strategy=multi_output_tree grow_policy=lossguide max_leaves=12",
    ] {
        let bytes = |n_threads: usize| {
            let shared = "objective=multi:softprob max_depth=4 subsample=0.7 colsample_bylevel=0.7";
            train(
                &format!("{pairs} {shared} nthread={n_threads}"),
                &labelled(&features, &classes),
                2,
            )
            .to_bytes()
            .unwrap()
        };
        let one = bytes(1);
        assert!(bytes(2) == one && bytes(7) == one, "{pairs}");
    }
}

#[test]
fn what_an_updater_cannot_do_is_refused() {
    let data = Table::mixed(100, 8).dense(REGRESSION);
    let binned = data.to_binned(256, 1).unwrap();
    for (pairs, data, parts) in [
        ("tree_method=exact", &data, ["tree_method", "categorical"]),
        ("tree_method=exact", &binned, ["tree_method", "only bins"]),
        ("tree_method=approx", &binned, ["tree_method", "only bins"]),
        ("monotone_constraints=(2)", &data, ["monotone_constraints", "at most 1"]),
        ("interaction_constraints=[[0,20]]", &data, ["interaction_constraints", "feature 20"]),
        (
            "updater=grow_histmaker,refresh monotone_constraints=1",
            &data,
            ["monotone_constraints", "refresh"],
        ),
    ] {
        assert_refused(hedgerow::train(&params(pairs), data, 1), &parts);
    }
}
