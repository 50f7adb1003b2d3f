//! Forests, dropout and linear models: what holds of each beyond XGBoost's recorded answers.

use hedgerow::ndarray::{Array2, array};
use hedgerow::plugin::math::MinMax;
use hedgerow::{Dataset, EarlyStopping, Model, Output, PredictOptions, Training, Warnings};

use crate::support::{
    Table, assert_refused, assert_warned_once, column, params, predict, to_csr, train,
};

const REGRESSION: &str = "reg:squarederror";
const SETTINGS: [&str; 12] = [
    "num_parallel_tree=3 subsample=0.7 max_depth=3",
    "multi_strategy=multi_output_tree num_parallel_tree=2 subsample=0.7 max_depth=3",
    "booster=dart max_depth=3",
    "rate_drop=0.4 skip_drop=0.2 max_depth=3",
    "booster=dart one_drop=1 sample_type=weighted normalize_type=forest max_depth=3",
    "rate_drop=0.3 multi_strategy=multi_output_tree max_depth=3",
    "booster=gblinear",
    "booster=gblinear updater=coord_descent tolerance=0.02 alpha=0.001 lambda=0.01",
    "booster=gblinear feature_selector=shuffle",
    "booster=gblinear updater=coord_descent feature_selector=random",
    "booster=gblinear updater=coord_descent feature_selector=greedy top_k=3",
    "booster=gblinear updater=coord_descent feature_selector=thrifty top_k=9",
];

fn bytes(model: &Model) -> Vec<u8> {
    model.to_bytes().unwrap()
}

fn resume(
    model: &Model,
    pairs: &str,
    data: &Dataset<'_>,
    n_rounds: usize,
) -> hedgerow::Result<Model> {
    let loaded = Model::from_bytes(&bytes(model))?;
    Ok(Training::new(&params(pairs), n_rounds).continue_from(loaded).run(data)?.model)
}

fn largest_difference(a: &Array2<f32>, b: &Array2<f32>) -> f32 {
    (a - b).fold(0.0, |largest, difference| difference.abs().larger(largest))
}

#[test]
fn threads_leave_no_trace() {
    // Enough rows for several shards, and for a full column to be shared among threads.
    let data = Table::mostly_missing(40_000, 1).sparse("multi:softprob");
    for setting in SETTINGS {
        let on = |n_threads| {
            let pairs =
                format!("objective=multi:softprob num_class=3 {setting} nthread={n_threads}");
            bytes(&train(&pairs, &data, 3))
        };
        let expected = on(1);
        assert!(on(2) == expected && on(7) == expected, "{setting}");
    }
}

#[test]
fn resuming_leaves_no_trace() {
    let table = Table::mostly_missing(500, 2);
    for objective in [REGRESSION, "multi:softprob"] {
        let data = table.sparse(objective);
        for setting in SETTINGS {
            let pairs = format!("objective={objective} {setting}");
            let resumed = resume(&train(&pairs, &data, 10), &pairs, &data, 10).unwrap();
            assert!(bytes(&resumed) == bytes(&train(&pairs, &data, 20)), "{pairs}");
        }
    }
}

#[test]
fn early_stopping_gives_the_model_as_it_was_at_the_best_round() {
    let [data, valid] = [3, 4].map(|seed| Table::mostly_missing(150, seed).dense(REGRESSION));
    for pairs in ["rate_drop=0.2 eta=1", "booster=gblinear eta=0.1"] {
        let training = || Training::new(&params(pairs), 200).validate_on("valid", &valid);
        let trained = training().early_stopping(4).run(&data).unwrap();
        let best = trained.best.unwrap();
        assert_eq!(trained.history.rounds().end, best.round + 5, "{pairs}");

        let expected = train(pairs, &data, best.round + 1).predict(&valid).unwrap();
        assert_eq!(trained.model.predict(&valid).unwrap(), expected, "{pairs}");
        let score = trained.model.evaluate(&valid, &[], &PredictOptions::new()).unwrap()[0].1;
        assert!((score - best.score).abs() < 1e-6, "{pairs}: {score} and {best:?}");

        let uncut = training().early_stopping(EarlyStopping::after(4).keep_later_rounds());
        assert_eq!(uncut.run(&data).unwrap().model.n_rounds(), best.round + 5);
    }
}

#[test]
fn an_unsampled_forest_is_one_tree_in_equal_parts() {
    let data = Table::mixed(400, 5).dense(REGRESSION);
    let [tree, forest] = ["", "num_parallel_tree=4"].map(|pairs| train(pairs, &data, 1));
    let [one, four] = [&tree, &forest].map(|model| model.predict(&data).unwrap());
    assert!(largest_difference(&one, &four) < 1e-5);
    assert_eq!(resume(&forest, "", &data, 2).unwrap().booster().trees().len(), 12);
}

#[test]
fn the_trees_of_a_sampled_forest_differ() {
    let data = Table::mixed(400, 5).dense(REGRESSION);
    let forest = train("num_parallel_tree=2 subsample=0.5", &data, 1);
    assert!(matches!(forest.booster().trees(), [first, second] if first != second));
}

#[test]
fn refreshing_on_the_same_rows_changes_little_and_on_others_refits() {
    let [data, other] = [6, 7].map(|seed| Table::mixed(400, seed).dense("multi:softprob"));
    let model = train("objective=multi:softprob num_parallel_tree=2 max_depth=3", &data, 4);
    let refresh =
        |data, n_rounds| resume(&model, "process_type=update updater=refresh", data, n_rounds);
    let margins = |model: &Model| predict(model, &data, Output::Margin);
    assert!(largest_difference(&margins(&refresh(&data, 4).unwrap()), &margins(&model)) < 1e-5);

    let loss = |model: &Model| model.evaluate(&other, &[], &PredictOptions::new()).unwrap()[0].1;
    assert!(loss(&refresh(&other, 4).unwrap()) < loss(&model));
    assert_eq!(refresh(&other, 3).unwrap().n_rounds(), 3);
    assert_refused(refresh(&other, 5), &["process_type", "only 4"]);
}

#[test]
fn a_chain_of_updaters_must_suit_its_trees() {
    let data = Table::mixed(100, 8).strip(0..8).dense("multi:softprob");
    let model = train("objective=multi:softprob", &data, 1);
    for (pairs, parts) in [
        ("updater=prune", ["prune", "process_type=update"]),
        ("process_type=update", ["grow_quantile_histmaker", "grows new trees"]),
        ("process_type=update updater=refresh rate_drop=0.1", ["process_type", "dropout"]),
        ("multi_strategy=multi_output_tree tree_method=exact", ["grow_colmaker", "vector"]),
    ] {
        assert_refused(resume(&model, pairs, &data, 1), &parts);
    }
}

#[test]
fn dropout_starts_from_any_tree_model_and_either_name_continues_it() {
    let data = Table::mixed(200, 9).dense(REGRESSION);
    let plain = train("", &data, 3);
    let dropped = resume(&plain, "booster=dart rate_drop=0.5", &data, 3).unwrap();
    assert_eq!([plain.booster().name(), dropped.booster().name()], ["gbtree", "dart"]);
    assert_eq!(resume(&dropped, "booster=gbtree", &data, 1).unwrap().n_rounds(), 7);
    assert_refused(resume(&dropped, "booster=gblinear", &data, 1), &["gblinear", "dart"]);
}

#[test]
fn dropout_scores_validation_rows_as_the_model_does_at_any_scale() {
    let mut table = Table::mixed(200, 10);
    for factor in [1e-3, 1e3, 1e12] {
        table.signal.iter_mut().for_each(|label| *label *= factor);
        let (data, copy) = (table.dense(REGRESSION), table.dense(REGRESSION));
        let training = Training::new(&params("rate_drop=0.5"), 40).validate_on("copy", &copy);
        let trained = training.run(&data).unwrap();
        let score = trained.model.evaluate(&copy, &[], &PredictOptions::new()).unwrap()[0].1;
        assert!((trained.history.values("copy", "rmse").unwrap()[39] / score - 1.0).abs() < 1e-5);
    }
}

#[test]
fn a_linear_model_finds_a_plane_and_the_lasso_drops_an_idle_feature() {
    let features =
        Array2::from_shape_fn((210, 3), |(row, idx)| (row % [5, 6, 7][idx]) as f32 - 2.0);
    let labels = features.dot(&array![2.0, -1.0, 0.01]) + 3.0;
    let data = Dataset::new(&features).unwrap().with_labels(&labels).unwrap();
    let probes = array![[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [f32::NAN, 1.0, 0.0], [0.0, 0.0, 100.0]];
    let at_probes =
        |pairs| train(pairs, &data, 100).predict(&Dataset::new(&probes).unwrap()).unwrap();
    assert!(
        largest_difference(&at_probes("booster=gblinear"), &column([3.0, 5.0, 2.0, 4.0])) < 1e-4
    );
    let lasso = at_probes("booster=gblinear alpha=0.1");
    assert_eq!(lasso[[3, 0]], lasso[[0, 0]]);
}

#[test]
fn ranked_selectors_can_reach_every_feature_and_each_class_has_its_intercept() {
    let features = column((0..90).map(|row| (row % 3) as f32 - 1.0));
    let data = Dataset::new(&features).unwrap().with_labels(features.column(0)).unwrap();
    for selector in ["greedy", "thrifty"] {
        let model = train(&format!("booster=gblinear eta=1 feature_selector={selector}"), &data, 1);
        assert!(largest_difference(&model.predict(&data).unwrap(), &features) < 1e-6, "{selector}");
    }
    let labels = (0..90).map(|row| (row / 9).min(2) as f32);
    let data = Dataset::new(&features).unwrap().with_labels(labels).unwrap();
    let shares =
        train("booster=gblinear objective=multi:softprob", &data, 0).predict(&data).unwrap();
    assert!((shares[[0, 2]] - 0.8).abs() < 1e-4, "{}", shares.row(0));
}

#[test]
fn a_linear_model_is_the_same_from_any_form_of_the_features() {
    let table = Table::mostly_missing(600, 11);
    let zeros = table.features.mapv(|value| if value.is_nan() { 0.0 } else { value });
    let model = train("booster=gblinear", &table.dense(REGRESSION), 5);
    let expected = model.predict(&table.dense(REGRESSION)).unwrap();
    for data in [Dataset::new(to_csr(&table.features)), Dataset::new(zeros)] {
        let data = data.unwrap().with_labels(&table.signal).unwrap();
        assert!(bytes(&train("booster=gblinear", &data, 5)) == bytes(&model));
        assert_eq!(model.predict(&data).unwrap(), expected);
    }
}

#[test]
fn tolerance_freezes_a_linear_model_but_rounds_still_count() {
    let data = Table::mostly_missing(300, 12).sparse(REGRESSION);
    let after = |pairs, n_rounds| train(pairs, &data, n_rounds).predict(&data).unwrap();
    assert_eq!(after("booster=gblinear tolerance=1e3", 9), after("booster=gblinear", 1));
    assert_eq!(train("booster=gblinear tolerance=1e3", &data, 9).n_rounds(), 9);
}

#[test]
fn a_linear_model_refuses_what_it_cannot_use() {
    let linear = |pairs: &str, data: &Dataset<'_>| {
        hedgerow::train(&params(&format!("booster=gblinear {pairs}")), data, 60)
    };
    let labelled = |values| Dataset::new(column(values)).unwrap().with_labels([1.0, 2.0]).unwrap();
    let (finite, infinite) = (labelled([1.0, 2.0]), labelled([1.0, f32::INFINITY]));
    assert_refused(linear("", &Table::mixed(50, 13).dense(REGRESSION)), &["8", "categorical"]);
    assert_refused(linear("", &finite.to_binned(256, 0).unwrap()), &["unbinned"]);
    assert_refused(linear("", &infinite), &["infinite"]);
    assert_refused(linear("eta=1e6", &finite), &["diverged"]);
    assert_refused(linear("updater=prune", &finite), &["linear updater", "prune"]);

    let model = linear("", &finite).unwrap();
    assert_refused(model.predict(&infinite), &["row 1", "infinite"]);
    assert_refused(model.slice(0..2, 1), &["gblinear", "sliced"]);
    assert_refused(model.predict_with(&finite, &PredictOptions::new().rounds(1..3)), &["apart"]);
    let (warnings, taken) = Warnings::collected();
    let first_three = PredictOptions::new().rounds(0..3).warnings(warnings);
    assert_eq!(model.predict_with(&finite, &first_three).unwrap(), model.predict(&finite).unwrap());
    assert_warned_once(&taken(), &["all 60 rounds"]);
}
