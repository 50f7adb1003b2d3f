//! Every way of training and scoring.

use std::ops::Range;

use hedgerow::ndarray::Array2;
use hedgerow::{Dataset, Folds, Output, PredictOptions, Training, Warnings};
use hedgerow_core::on_threads;
use hedgerow_core::random::RandomKey;

use super::{TINY, assert_same_under, batches, outcome, page};
use crate::support::{
    LEVELS, REGROWING, Table, assert_refused, assert_warned_once, params, predict, train,
};

const SQUARED: &str = "reg:squarederror";

/// The same table in memory and paged.
fn both(table: &Table) -> [Dataset<'static>; 2] {
    let batches = batches(0..table.signal.len()).map(|rows| table.select(rows).dense(SQUARED));
    [table.dense(SQUARED), page(TINY, batches).unwrap()]
}

#[test]
fn every_kind_of_target_gives_the_same_bytes_and_metrics() {
    let table = Table::mixed(300, 1);
    for (name, more) in [
        ("binary:logistic", "eval_metric=auc,logloss"),
        ("multi:softprob", "eval_metric=auc,mlogloss,merror"),
        ("reg:quantileerror", LEVELS),
        ("rank:ndcg", "eval_metric=map,ndcg@3"),
        ("survival:aft", ""),
        ("survival:cox", "eval_metric=c-index"),
    ] {
        let data = |rows: Range<usize>| {
            let data = table.select(rows.clone()).dense(&name.replace("survival:cox", SQUARED));
            let margins = Array2::from_shape_fn((rows.len(), 3), |(row, class)| {
                ((rows.start + row + class) % 5) as f32
            });
            match name {
                "rank:ndcg" => data.with_query_ids(rows.map(|row| row / 10)),
                "multi:softprob" => data.with_base_margin(margins.view()),
                _ => data.with_weights(rows.map(|row| row % 4)),
            }
            .unwrap()
        };
        assert_same_under(TINY, &format!("objective={name} max_depth=3 {more}"), 300, data);
    }
}

#[test]
fn every_way_of_growing_gives_the_same_bytes() {
    let mixed = Table::mixed(900, 2);
    for (limit, pairs) in [
        (TINY, "subsample=0.7 colsample_bytree=0.8 colsample_bynode=0.8 max_bin=32 max_depth=4"),
        (TINY, "tree_method=approx max_bin=64 max_depth=3"),
        (TINY, "booster=dart rate_drop=0.5 max_depth=3"),
        (
            TINY,
            "sampling_method=gradient_based subsample=0.5 gradient_precision=narrow max_depth=3",
        ),
        (TINY, "updater=grow_quantile_histmaker,refresh,prune gamma=2 max_depth=3"),
        (TINY, "objective=multi:softprob multi_strategy=multi_output_tree max_depth=3"),
        // These have room for several nodes in a pass.
        (1 << 30, "grow_policy=lossguide max_leaves=20 max_depth=0 max_bin=16"),
        (400_000, "objective=multi:softprob multi_strategy=multi_output_tree max_bin=16"),
    ] {
        assert_same_under(limit, pairs, 900, |rows| mixed.select(rows).dense("multi:softprob"));
    }
}

#[test]
fn sparse_rows_give_the_same_bytes() {
    let (sparse, mixed) = (Table::mostly_missing(700, 2), Table::mixed(300, 3));
    for pairs in ["max_bin=16 subsample=0.8", "tree_method=approx max_bin=8 max_depth=3"] {
        assert_same_under(400_000, pairs, 700, |rows| sparse.select(rows).sparse(SQUARED));
    }
    assert_same_under(TINY, "max_depth=3", 700, |rows| match rows.len() {
        ..100 => sparse.select(rows).dense(SQUARED),
        _ => sparse.select(rows).sparse(SQUARED),
    });
    // Full enough for the dense layout.
    assert_same_under(TINY, "max_depth=3", 300, |rows| mixed.select(rows).sparse(SQUARED));

    let table = |rows| sparse.select(rows).sparse(SQUARED);
    let [expected, got] = [table(0..100), page(TINY, batches(0..100).map(table)).unwrap()]
        .map(|data| outcome("max_depth=2", &data.with_absent_as_zero().unwrap()).unwrap());
    assert!(got == expected);
}

/// Enough rows for sampled cuts, packed lanes and more leaves than a byte can number.
#[test]
fn many_rows_and_leaves_give_the_same_bytes() {
    let table = |rows: Range<usize>| {
        let value = |row: usize, column| RandomKey::new(column).uniform(row as u64) as f32;
        let features = Array2::from_shape_fn((rows.len(), 3), |(row, column)| match column {
            0 => value(rows.start + row, 0) + (rows.start + row) as f32 / 5e4,
            _ => (value(rows.start + row, column as u64) * 7.0).floor(),
        });
        Dataset::new(features).unwrap().with_labels(rows.map(|row| value(row, 9))).unwrap()
    };
    let data = [table(0..40_000), page(4_000_000, batches(0..40_000).map(table)).unwrap()];
    let [expected, got] = data.map(|data| train("max_depth=16", &data, 1));
    assert!(got.to_bytes().unwrap() == expected.to_bytes().unwrap());
    let leaves = predict(&got, &table(0..2000), Output::Leaf);
    assert!(leaves.iter().any(|&node| node > 2.0 * 256.0));
}

#[test]
fn scoring_folds_early_stopping_and_continuing_are_the_same() {
    let [expected, got] = both(&Table::mixed(300, 5)).map(|data| {
        let training = || Training::new(&params("max_depth=2 eta=1"), 30).early_stopping(2);
        let folds = training().cross_validate(&data, Folds::new(3)).unwrap();
        let [kept, held] = data.hold_out(0.3, 1).unwrap();
        let first = training().intervals(0.8).validate_on("held", &held).run(&kept).unwrap();
        assert!(first.history.rounds().len() < 30);
        let more = Training::new(&params("max_depth=2"), 8).continue_from(first.model.clone());
        let model = more.run(&data).unwrap().model;
        let models = [folds.ensemble().unwrap(), &first.model, &model];
        let outputs = [Output::Value, Output::Leaf, Output::Contributions];
        (
            models.map(|model| model.to_bytes().unwrap()),
            outputs.map(|output| predict(&model, &data, output)),
            model.evaluate(&data, &["mae"], &PredictOptions::new()).unwrap(),
        )
    });
    assert!(got == expected);
}

#[test]
fn a_checkpoint_made_in_memory_resumes_on_pages() {
    let ([whole, paged], folder) = (both(&Table::mixed(300, 6)), tempfile::tempdir().unwrap());
    let training = |n_rounds| Training::new(&params("max_depth=3 subsample=0.8"), n_rounds);
    training(2).checkpoints(folder.path()).run(&whole).unwrap();
    let mut rounds = Vec::new();
    let note = |round| {
        rounds.push(round);
        params("")
    };
    let resumed = training(4).checkpoints(folder.path()).schedule(note).run(&paged).unwrap();
    assert_eq!(rounds, [2, 3]);
    let expected = training(4).run(&whole).unwrap();
    assert!(resumed.model.to_bytes().unwrap() == expected.model.to_bytes().unwrap());
}

#[test]
fn paged_workers_and_others_form_one_cluster() {
    let table = Table::mixed(400, 7);
    let share = |rows| table.select(rows).dense(SQUARED);
    for pairs in
        ["max_depth=3 subsample=0.8 max_bin=32", "tree_method=approx max_bin=8 max_depth=3"]
    {
        let expected = outcome(pairs, &share(0..400)).unwrap();
        let results = on_threads(4, |worker| {
            let own = match worker.rank() {
                0 => page(TINY, batches(0..150).map(share))?,
                1 => page(TINY, [])?,
                2 => share(150..200),
                _ => page(1 << 30, batches(200..400).map(share))?,
            };
            outcome(pairs, &own.join(worker)?)
        });
        assert!(results.into_iter().all(|result| result.unwrap() == expected), "{pairs}");
    }
}

#[test]
fn what_needs_the_whole_table_is_refused_and_a_gpu_gives_way() {
    let [whole, paged] = both(&Table::mostly_missing(100, 1));
    let run = |pairs| hedgerow::train(&params(pairs), &paged, 1);
    assert_refused(run("tree_method=exact"), &["exact", "memory limit"]);
    assert_refused(run("booster=gblinear"), &["gblinear", "memory limit"]);
    assert_refused(run("device=wgpu"), &["device=wgpu", "memory limit"]);
    for joined in on_threads(2, |worker| paged.clone().join_columns(worker)) {
        assert_refused(joined, &["column split", "memory limit"]);
    }

    let (warnings, take) = Warnings::collected();
    let training = Training::new(&params("device=gpu max_depth=2"), 2).warnings(warnings);
    let bytes = training.run(&paged).unwrap().model.to_bytes().unwrap();
    assert!(bytes == train("max_depth=2", &whole, 2).to_bytes().unwrap());
    assert_warned_once(&take(), &["device=gpu", "memory limit", "CPU"]);
}

#[test]
fn the_same_trees_are_grown_again() {
    let table = Table::with_small_group();
    let data = |rows| table.select(rows).dense(SQUARED);
    assert_same_under(100_000, REGROWING, table.signal.len(), data);
}
