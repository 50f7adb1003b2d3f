//! Workers that each hold some of the rows.

use std::ops::Range;

use hedgerow::ndarray::{Array2, Axis, concatenate};
use hedgerow::{Categories, Dataset, Folds, PredictOptions, SparseMatrix, Training};
use hedgerow_core::random::RandomKey;

use super::on_shares;
use crate::support::{LEVELS, REGROWING, Table, column, params};

/// Checks the model, and each metric on the training rows and on some held out, round by round.
fn assert_same_for(
    worker_counts: &[usize],
    pairs: &str,
    n_rows: usize,
    table: impl Fn(Range<usize>) -> Dataset<'static> + Sync,
) {
    let train = |data: &Dataset<'static>, _| {
        let [kept, held] = data.hold_out(0.2, 3)?;
        let training = Training::new(&params(pairs), 3).validate_on_training_rows("train");
        let trained = training.validate_on("held", &held).run(&kept)?;
        Ok((trained.model.to_bytes()?, trained.history))
    };
    let expected = train(&table(0..n_rows), 0..n_rows).unwrap();
    for &n_workers in worker_counts {
        for result in on_shares(n_workers, n_rows, &table, train) {
            let (bytes, history) = result.unwrap_or_else(|error| panic!("{pairs}: {error}"));
            assert_eq!(history, expected.1, "{pairs} on {n_workers}");
            assert!(bytes == expected.0, "{pairs} on {n_workers}");
        }
    }
}

#[test]
fn every_objective_gives_the_same_bytes_and_metrics() {
    let table = Table::mixed(300, 1);
    let objectives = hedgerow::all_plugins().into_iter().filter(|one| one.kind == "objective");
    // Other tests register objectives of their own.
    for name in objectives.map(|one| one.name).filter(|name| !name.starts_with("test")) {
        let (family, _) = name.split_once(':').unwrap_or_default();
        let more = match family {
            "rank" => "lambdarank_unbiased=true eval_metric=auc,map,ndcg@3",
            "binary" => "eval_metric=auc,aucpr,error",
            "multi" => "eval_metric=auc,mlogloss",
            _ if name == "survival:cox" => "eval_metric=c-index,cox-nloglik",
            _ => "",
        };
        let data = |rows: Range<usize>| {
            let data = table
                .select(rows.clone())
                .dense(name.replace("survival:cox", "reg:squarederror").as_str());
            match family {
                "rank" => data.with_query_ids(rows.map(|row| row / 10)).unwrap(),
                _ => data.with_weights(rows.map(|row| row % 4)).unwrap(),
            }
        };
        let pairs = format!("objective={name} max_depth=3 subsample=0.8 {LEVELS} {more}");
        assert_same_for(&[3], &pairs, 300, data);
    }
}

#[test]
fn every_way_of_training_gives_the_same_bytes() {
    let (mixed, sparse) = (Table::mixed(700, 2), Table::mostly_missing(700, 2));
    let sampling = "subsample=0.7 colsample_bytree=0.8 colsample_bynode=0.8 max_bin=32";
    assert_same_for(&[2, 3, 5], sampling, 700, |rows| mixed.select(rows).dense("reg:squarederror"));
    for pairs in [
        "tree_method=approx max_bin=16 max_depth=4",
        "booster=dart rate_drop=0.5 max_depth=3",
        "extra_trees=true min_data_in_leaf=4 min_data_per_group=3 cat_smooth=2",
        "grow_policy=lossguide max_leaves=12 max_depth=0",
        "sampling_method=gradient_based subsample=0.5 gradient_precision=narrow max_depth=3",
        "updater=grow_quantile_histmaker,refresh,prune gamma=2 max_depth=3",
        "objective=multi:softprob multi_strategy=multi_output_tree max_depth=3",
    ] {
        assert_same_for(&[3], pairs, 700, |rows| mixed.select(rows).dense("multi:softprob"));
    }
    // One worker's share is sparse and another's dense, and some store nothing in some columns.
    for pairs in [
        "max_bin=16",
        "booster=gblinear",
        "booster=gblinear updater=coord_descent feature_selector=thrifty top_k=9",
    ] {
        assert_same_for(&[5], pairs, 700, |rows| match rows.len() {
            100..200 => sparse.select(rows).dense("reg:squarederror"),
            _ => sparse.select(rows).sparse("reg:squarederror"),
        });
    }
}

#[test]
fn cuts_from_a_sample_of_many_rows_are_the_same() {
    let value = |row: usize| RandomKey::new(4).uniform(row as u64) as f32 + row as f32 / 5e4;
    let table = |rows: Range<usize>| Dataset::new(column(rows.map(value))).unwrap();
    let cuts = |data: &Dataset<'static>, _| Ok(data.bins(256)?.columns().to_vec());
    let expected = cuts(&table(0..90_000), 0..0).unwrap();
    assert!(on_shares(3, 90_000, table, cuts).into_iter().all(|cuts| cuts.unwrap() == expected));
}

#[test]
fn workers_that_have_seen_other_categories_classes_and_columns_agree() {
    let kind = |row: usize| ["yew", "oak", "ash", "elm"][row / 50 + row % 2];
    let class = |row: usize| ["tall", "short", "bent"][row / 50];
    let named = |rows: Range<usize>| {
        if rows.is_empty() {
            return Dataset::new(Array2::<f32>::zeros((0, 0))).unwrap();
        }
        let mut names: Vec<String> = rows.clone().map(|row| kind(row).to_owned()).collect();
        names.sort();
        names.dedup();
        let code = |row| names.iter().position(|name| name == kind(row)).unwrap() as f32;
        let data = Dataset::new(column(rows.clone().map(code))).unwrap();
        let data = data.with_feature_names(["kind"]).unwrap().with_text_labels(rows.map(class));
        data.unwrap().with_categories(0, Categories::Named(names)).unwrap()
    };
    assert_same_for(&[2, 5], "min_child_weight=0", 150, named);

    // As from LIBSVM, a share is as wide as its own largest index, and the top class is numbered.
    let ragged = |rows: Range<usize>| {
        let indices: Vec<u32> = rows.clone().map(|row| (row / 20) as u32).collect();
        let width = indices.last().map_or(0, |&last| last as usize + 1);
        let starts: Vec<usize> = (0..=rows.len()).collect();
        let matrix = SparseMatrix::new(width, starts, indices, vec![1.0; rows.len()]).unwrap();
        Dataset::new(matrix).unwrap().with_labels(rows.map(|row| row / 50)).unwrap()
    };
    assert_same_for(&[3], "objective=multi:softprob", 150, ragged);
    let inferred = on_shares(3, 150, ragged, |data, _| Ok(hedgerow::infer_objective(data)));
    assert!(inferred.into_iter().all(|name| name.unwrap() == "reg:squarederror"));
}

#[test]
fn folds_intervals_and_evaluation_are_those_of_one_process() {
    let table = Table::mixed(300, 5);
    let table = |rows| table.select(rows).dense("reg:squarederror");
    let job = |data: &Dataset<'static>, rows: Range<usize>| {
        let training = || Training::new(&params("max_depth=2 eta=1"), 30).intervals(0.8);
        let folds = training().early_stopping(2).cross_validate(data, Folds::new(3))?;
        // A set that is not joined is taken for this worker's share.
        let model = training().validate_on("v", &table(rows)).early_stopping(2).run(data)?.model;
        let scores = model.evaluate(data, &["coverage", "mae"], &PredictOptions::new())?;
        let shared = (folds.ensemble()?.to_bytes()?, model.to_bytes()?, scores);
        Ok((shared, folds.out_of_fold(&PredictOptions::new())?))
    };
    let (expected, out_of_fold) = job(&table(0..300), 0..300).unwrap();
    let results: Vec<_> = on_shares(3, 300, table, job).into_iter().map(Result::unwrap).collect();
    assert!(results.iter().all(|(shared, _)| *shared == expected));
    let parts: Vec<_> = results.iter().map(|(_, part)| part.view()).collect();
    assert_eq!(concatenate(Axis(0), &parts).unwrap(), out_of_fold);
}

#[test]
fn parts_may_be_shared_out_in_any_way() {
    let table = Table::mixed(300, 7);
    for pairs in [
        "objective=survival:cox eval_metric=c-index,cox-nloglik",
        "objective=rank:pairwise lambdarank_pair_method=mean",
        "objective=reg:absoluteerror sampling_method=gradient_based",
    ] {
        let data = |rows: Vec<usize>| {
            let labels =
                if pairs.contains("rank") { "binary:logistic" } else { "reg:squarederror" };
            let data = table.select(rows.clone()).dense(labels);
            let data = data.with_weights(rows.iter().map(|row| (row / 10 % 4) as f32 / 3.0))?;
            if pairs.contains("rank") {
                data.with_query_ids(rows.iter().map(|row| row / 10))
            } else {
                Ok(data)
            }
        };
        let job = |data: Dataset<'static>| {
            let given = params(&format!("{pairs} subsample=0.7 max_depth=2 max_bin=8"));
            let [kept, _] = data.hold_out(0.2, 1)?;
            let folds = Training::new(&given, 2).cross_validate(&kept, Folds::new(2))?;
            Ok((folds.ensemble()?.to_bytes()?, folds.history))
        };
        let expected: hedgerow::Result<_> = job(data((0..300).collect()).unwrap());
        let results = hedgerow_core::on_threads(3, |worker| {
            let own = (0..10).filter(|&part| [2, 0, 0, 2, 1][part % 5] == worker.rank());
            let parts: Vec<_> = own.clone().map(|part| (7 * part as u64, 30)).collect();
            job(data(own.flat_map(|part| 30 * part..30 * part + 30).collect())?
                .join_parts(worker, &parts)?)
        });
        assert!(
            results.iter().all(|one| one.as_ref().unwrap() == expected.as_ref().unwrap()),
            "{pairs}"
        );
    }
}

#[test]
fn workers_agree_on_which_trees_to_grow_again() {
    let table = Table::with_small_group();
    let data = |rows| table.select(rows).dense("reg:squarederror");
    assert_same_for(&[3], REGROWING, table.signal.len(), data);
}
