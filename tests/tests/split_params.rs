//! The parameters that limit which splits are tried: least numbers of rows, the smoothing of
//! categories, and random thresholds.

use std::collections::BTreeMap;

use hedgerow::ndarray::Array2;
use hedgerow::tree::Rule;
use hedgerow::{Categories, Dataset, Model, Output, PredictOptions};
use hedgerow_core::random::RandomKey;

use crate::support::{Table, column, predict, train, without_zero_rule};

const VECTORS: &str = "objective=multi:softprob multi_strategy=multi_output_tree";

/// The fewest rows of positive weight that any leaf of `model` has.
fn smallest_leaf(model: &Model, data: &Dataset<'_>) -> usize {
    let mut counts = BTreeMap::<_, usize>::new();
    for ((row, tree_idx), &leaf) in predict(model, data, Output::Leaf).indexed_iter() {
        *counts.entry((tree_idx, leaf as u32)).or_default() +=
            usize::from(data.targets().weight(row) > 0.0);
    }
    counts.into_values().filter(|&count| count > 0).min().unwrap()
}

fn loss(model: &Model, data: &Dataset<'_>) -> f64 {
    model.evaluate(data, &[], &PredictOptions::new()).unwrap()[0].1
}

#[test]
fn a_leaf_has_its_least_rows_whatever_their_hessians_and_weights() {
    let table = Table::mixed(1500, 1);
    for (pairs, objective) in [
        ("objective=binary:logistic", "binary:logistic"),
        ("tree_method=approx", "reg:squarederror"),
        (VECTORS, "multi:softprob"),
    ] {
        let data = table
            .dense(objective)
            .with_weights((0..1500).map(|row| (row % 7) as f32 * 30.0))
            .unwrap();
        let model = |more: &str| train(&format!("{pairs} max_depth=10 {more}"), &data, 8);
        assert!(smallest_leaf(&model(""), &data) < 25, "{pairs}");
        assert_eq!(smallest_leaf(&model("min_data_in_leaf=25"), &data), 25, "{pairs}");
    }
}

#[test]
fn counting_rows_is_min_child_weight_where_every_hessian_is_1() {
    let data = Table::mixed(1000, 2).dense("reg:squarederror");
    let values = |pairs| predict(&train(pairs, &data, 4), &data, Output::Value);
    assert_eq!(values("min_child_samples=30"), values("min_child_weight=30"));
}

/// One category, whose levels are ever rarer and have a small effect under much noise.
fn long_tail(seed: u64) -> Dataset<'static> {
    let (key, effects) = (RandomKey::new(seed), RandomKey::new(0).named("effects"));
    let codes: Vec<u64> = (0..3000).map(|row| (600.0 * key.uniform(row).powi(3)) as u64).collect();
    let label = |(row, &code)| 0.5 * effects.uniform(code) + 2.0 * key.child(1).uniform(row);
    let data = Dataset::new(column(codes.iter().map(|&code| code as f32))).unwrap();
    data.with_labels((0..).zip(&codes).map(label))
        .unwrap()
        .with_categories(0, Categories::Codes)
        .unwrap()
}

#[test]
fn smoothing_and_a_least_count_keep_rare_categories_from_fitting_noise() {
    let (data, fresh) = (long_tail(1), long_tail(2));
    let model = |pairs: &str| train(&format!("max_depth=2 max_cat_threshold=8 {pairs}"), &data, 10);
    let (plain, counted) = (loss(&model(""), &fresh), model("min_data_per_group=15"));
    assert!(loss(&model("cat_smooth=30"), &fresh) < plain && loss(&counted, &fresh) < plain);

    let codes = hedgerow::plugin::AlignedFeatures::as_is(&data).column(0).unwrap();
    let count = |code: &u32| codes.iter().filter(|&&own| own == *code as f32).count();
    for tree in counted.booster().trees() {
        let Rule::RightCategories(listed) = &tree.branch(0).unwrap().split.rule else {
            panic!("it was a set")
        };
        assert!(listed.iter().all(|code| count(code) >= 15));
    }
}

#[test]
fn random_thresholds_follow_a_slope_more_closely() {
    let table = |seed, n_rows| {
        let key = RandomKey::new(seed);
        let features = Array2::from_shape_fn((n_rows, 2), |(row, idx)| {
            key.uniform((2 * row + idx) as u64) as f32
        });
        let labels: Vec<f32> = features.rows().into_iter().map(|row| row.sum()).collect();
        Dataset::new(features).unwrap().with_labels(labels).unwrap()
    };
    let (data, fresh) = (table(1, 100), table(2, 1000));
    let [best, random] = ["false", "true"]
        .map(|flag| loss(&train(&format!("extra_trees={flag} eta=0.1"), &data, 100), &fresh));
    assert!(random < 0.8 * best, "{random} and {best}");
}

#[test]
fn threads_and_the_layout_leave_no_trace() {
    let table = Table::mixed(2000, 3);
    let own = "extra_trees=true min_data_in_leaf=4 min_data_per_group=3 cat_smooth=2 max_depth=9";
    for (pairs, objective) in [("", "reg:squarederror"), (VECTORS, "multi:softprob")] {
        let bytes = |n_threads, data| {
            without_zero_rule(train(&format!("{own} {pairs} nthread={n_threads}"), &data, 3))
        };
        assert!(bytes(1, table.dense(objective)) == bytes(5, table.sparse(objective)), "{pairs}");
    }
}
