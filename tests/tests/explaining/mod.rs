//! Contributions, interactions, importances and dumps.

mod dumps;
mod limits;
mod recorded;
mod same_bits;
mod shapley;

use std::path::{Path, PathBuf};

use hedgerow::ndarray::Array2;
use hedgerow::tree::{Rule, Split, Tree};
use hedgerow::{Dataset, Model, Output, Schema};
use hedgerow_core::foreign::{Start, assemble};
use serde_json::{from_value, json};

use crate::support::predict;

const KINDS: [Output; 3] =
    [Output::Contributions, Output::ApproximateContributions, Output::Interactions];

fn fixture(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// A regression model of this one tree, which starts from 0.
fn model_of(tree: &Tree, schema: Schema) -> Model {
    let objective = from_value(json!({"reg:squarederror": {}})).unwrap();
    let booster = json!({"gbtree": {"trees": [tree], "outputs": [0], "round_ends": [1]}});
    assemble(schema, objective, Start::Intercept(vec![0.0]), from_value(booster).unwrap()).unwrap()
}

/// A tree in which each of these splits has a leaf on its left and the next split on its right.
/// `share` of each one's cover goes left.
fn chain(splits: impl IntoIterator<Item = Split>, share: f32) -> Tree {
    let (mut tree, mut node, mut cover) = (Tree::new(1), Tree::ROOT, 1e30);
    for (depth, split) in splits.into_iter().enumerate() {
        tree.set_fit(node, cover, &[0.0], 1.0);
        let [left, right] = tree.split(node, split, 1.0);
        tree.set_fit(left, cover * share, &[(depth as f32).cos()], 1.0);
        (node, cover) = (right, cover * (1.0 - share));
    }
    tree.set_fit(node, cover, &[2.0], 1.0);
    tree
}

fn below(feature_idx: u32, threshold: f32) -> Split {
    Split::new(feature_idx, Rule::Below(threshold), false)
}

#[track_caller]
fn assert_close(actual: &Array2<f32>, expected: &[f32], tolerance: f32, what: &str) {
    assert_eq!(actual.len(), expected.len(), "{what}");
    for ((place, actual), expected) in actual.indexed_iter().zip(expected) {
        let is_close = (actual - expected).abs() <= tolerance;
        assert!(is_close, "{what} at {place:?}: got {actual}, expected {expected}");
    }
}

/// Asserts that each of these kinds of explanation adds up to the margin, for every output.
#[track_caller]
fn assert_add_up(model: &Model, data: &Dataset<'_>, kinds: &[Output]) {
    assert_add_up_within(1e-5, model, data, kinds);
}

#[track_caller]
fn assert_add_up_within(tolerance: f32, model: &Model, data: &Dataset<'_>, kinds: &[Output]) {
    let margins = predict(model, data, Output::Margin);
    for &kind in kinds {
        let values = predict(model, data, kind);
        let outputs = values.as_slice().unwrap().chunks(values.ncols() / model.n_outputs());
        let sum = |values: &[f32]| values.iter().copied().map(f64::from).sum::<f64>() as f32;
        let sums: Vec<f32> = outputs.map(sum).collect();
        assert_close(&margins, &sums, tolerance, &format!("{kind:?}"));
    }
}
