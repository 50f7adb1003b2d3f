//! Workers that each hold some columns of all the rows.

mod refusals;

use std::ops::Range;

use hedgerow::ndarray::Array2;
use hedgerow::{Categories, Dataset, Folds, Output, PredictOptions, SparseMatrix};
use hedgerow::{Result, Training, Warnings};
use hedgerow_core::on_threads;

use super::shares;
use crate::support::{REGROWING, Table, assert_warned_once, column, params, predict, train};

const REGRESSION: &str = "reg:squarederror";
/// Those of [`Table::mixed`].
const N_COLUMNS: usize = 20;

/// What `work` gives each of `n_workers`, from its joined share of the `n_columns` of a `table`.
/// The shares are uneven, and of three or more workers the first has none.
fn on_strips<T: Send>(
    n_workers: usize,
    n_columns: usize,
    table: impl Fn(Range<usize>) -> Dataset<'static> + Sync,
    work: impl Fn(&Dataset<'static>, Range<usize>) -> Result<T> + Sync,
) -> Vec<Result<T>> {
    on_threads(n_workers, |worker| {
        let tenfold = shares(10 * n_columns, n_workers).swap_remove(worker.rank());
        let columns = tenfold.start / 10..tenfold.end / 10;
        work(&table(columns.clone()).join_columns(worker)?, columns)
    })
}

/// Checks that every worker gets from a `job` what one process does.
#[track_caller]
fn assert_same<T: Send + PartialEq>(
    worker_counts: &[usize],
    case: &str,
    (n_columns, table): (usize, impl Fn(Range<usize>) -> Dataset<'static> + Sync),
    job: impl Fn(&Dataset<'static>, Range<usize>) -> Result<T> + Sync,
) {
    let expected = job(&table(0..n_columns), 0..n_columns).unwrap();
    for &n_workers in worker_counts {
        for result in on_strips(n_workers, n_columns, &table, &job) {
            let found = result.unwrap_or_else(|error| panic!("{case}: {error}"));
            assert!(found == expected, "{case} on {n_workers}");
        }
    }
}

/// The model, and each metric on the training rows and on some held out, round by round.
fn trained(pairs: &str, data: &Dataset<'_>) -> Result<(Vec<u8>, hedgerow::History)> {
    let [kept, held] = data.hold_out(0.2, 3)?;
    let training = Training::new(&params(pairs).set("dsplit", "col"), 3);
    let training = training.validate_on_training_rows("train").validate_on("held", &held);
    let trained = training.run(&kept)?;
    assert!(trained.model.booster().trees().iter().any(|tree| tree.depth() > 1), "{pairs}");
    Ok((trained.model.to_bytes()?, trained.history))
}

fn mixed(objective: &str) -> (usize, impl Fn(Range<usize>) -> Dataset<'static> + Sync) {
    let table = Table::mixed(400, 2);
    (N_COLUMNS, move |columns| table.strip(columns).dense(objective))
}

#[test]
fn any_number_of_workers_gives_the_same_bytes_with_sampling_and_categories() {
    let pairs = "subsample=0.7 colsample_bytree=0.8 colsample_bylevel=0.8 colsample_bynode=0.8";
    assert_same(&[1, 2, 3, 5], pairs, mixed(REGRESSION), |data, _| trained(pairs, data));
}

#[test]
fn every_way_of_growing_gives_the_same_bytes() {
    for pairs in [
        "tree_method=approx max_bin=16 max_depth=4",
        "booster=dart rate_drop=0.5 max_depth=3",
        "grow_policy=lossguide max_leaves=24 max_depth=0",
        "max_leaves=7 max_cached_hist_node=1",
        "extra_trees=true min_data_in_leaf=4 min_data_per_group=3 cat_smooth=2",
        "sampling_method=gradient_based subsample=0.5 gradient_precision=narrow max_depth=3",
        "updater=distcol,prune,sync gamma=2 max_depth=3 num_parallel_tree=2 verbosity=0",
        "objective=multi:softprob multi_strategy=multi_output_tree max_depth=3",
        "objective=multi:softprob max_depth=2",
        "monotone_constraints=(1,0,-1,0,0,1,-1,1,0,0,0,1) max_depth=4",
        "interaction_constraints=[[0,9,12],[2,3,7,15]] max_depth=4",
    ] {
        assert_same(&[3], pairs, mixed("multi:softprob"), |data, _| trained(pairs, data));
    }
}

#[test]
fn shares_may_be_sparse_or_dense_and_ties_go_to_the_lowest_column() {
    let sparse = Table::mostly_missing(500, 2);
    let table = |columns: Range<usize>| match columns.len() {
        10..30 => sparse.strip(columns).dense(REGRESSION),
        _ => sparse.strip(columns).sparse(REGRESSION),
    };
    let pairs = "max_bin=16 colsample_bytree=0.9 subsample=0.8 max_depth=8";
    assert_same(&[5], pairs, (120, table), |data, _| trained(pairs, data));

    // Every worker has the same column, in which infinity is parted from missing.
    let value = |row: usize| [0.0, 1.0, f32::INFINITY, f32::NAN][row % 4];
    let copies = |columns: Range<usize>| {
        let values = Array2::from_shape_fn((80, columns.len()), |(row, _)| value(row));
        Dataset::new(values).unwrap().with_labels((0..80).map(|row| 1 << (row % 4))).unwrap()
    };
    assert_same(&[2, 5], "copies", (16, copies), |data, _| trained("", data));
}

#[test]
fn one_worker_may_have_all_the_targets_and_weights_of_features_are_joined() {
    let table = Table::mixed(200, 3);
    let with_targets = |columns: Range<usize>| -> Result<Dataset<'static>> {
        let names = columns.clone().map(|idx| format!("x{idx}"));
        let mut data = match columns.is_empty() {
            true => return Dataset::new(Array2::<f32>::zeros((0, 0))),
            false => Dataset::new(table.strip(columns.clone()).features)?,
        };
        data =
            data.with_feature_names(names)?.with_feature_weights(columns.clone().map(|x| x + 1))?;
        if columns.end == N_COLUMNS {
            let classes =
                table.signal.iter().map(|&signal| if signal > 0.0 { "up" } else { "down" });
            data = data.with_text_labels(classes)?.with_label_name("way");
            data = data.with_group_sizes([10; 20])?.with_time_bounds([1; 200], [2; 200])?;
            data = data.with_base_margin(column((0..200).map(|row| row as f32 / 400.0)).view())?;
        }
        if columns.start == 0 {
            data = data.with_weights((0..200).map(|row| row / 10 % 4))?;
        }
        Ok(data)
    };
    let table = (N_COLUMNS, |columns| with_targets(columns).unwrap());
    assert_same(&[3], "targets", table, |data, _| {
        let bounds = data.targets().time_bounds().map(<[_]>::to_vec);
        Ok((trained("colsample_bynode=0.5 max_depth=3", data)?, bounds))
    });
}

#[test]
fn folds_intervals_continuing_and_scoring_are_those_of_one_process() {
    let (other, options) = (Table::mixed(150, 7), PredictOptions::new());
    assert_same(&[3], "scoring", mixed(REGRESSION), |data, columns| {
        let training = || Training::new(&params("max_depth=2 eta=1"), 30).intervals(0.8);
        let folds = training().early_stopping(2).cross_validate(data, Folds::new(3))?;
        // A set that is not joined is taken for this worker's share.
        let other = other.strip(columns).dense(REGRESSION);
        let first = training().validate_on("v", &other).early_stopping(2).run(data)?.model;
        let other = other.join_columns_like(data)?;
        let scores = first.evaluate(&other, &["coverage", "mae"], &options)?;
        let model = Training::new(&params("eta=0.1"), 2).continue_from(first).run(data)?.model;
        let [_, few] = other.hold_out(0.02, 1)?;
        let predictions = [
            folds.out_of_fold(&options)?,
            predict(&model, &other, Output::Leaf),
            predict(&model, &few, Output::Value),
        ];
        Ok((folds.ensemble()?.to_bytes()?, model.to_bytes()?, scores, predictions))
    });
    // More trees than go down together, and the baseline hazard that comes from their margins.
    assert_same(&[2], "cox", mixed("reg:gamma"), |data, _| {
        let model = train("objective=survival:cox max_depth=1 num_parallel_tree=35", data, 2);
        assert!(model.baseline_hazard().is_some());
        model.to_bytes()
    });
}

#[test]
fn other_rows_are_matched_by_name_or_by_the_widths_in_training() {
    // The second worker's column comes first here, and lists its categories backwards.
    let named = |columns: Range<usize>, is_reversed: bool| {
        let position = |idx: usize, len: usize| if is_reversed { len - 1 - idx } else { idx };
        let features: Vec<usize> = columns.map(|idx| position(idx, 4)).collect();
        let value = |(row, idx): (usize, usize)| match features[idx] {
            3 => position(row % 3, 3) as f32,
            feature => (row % (feature + 4)) as f32,
        };
        let data = Dataset::new(Array2::from_shape_fn((90, features.len()), value)).unwrap();
        let data = data.with_labels((0..90).map(|row| row % 3 * (row % 4))).unwrap();
        let data = data.with_feature_names(features.iter().map(|idx| format!("x{idx}"))).unwrap();
        let kinds = (0..3).map(|code| ["ash", "elm", "oak"][position(code, 3)].to_owned());
        match features.iter().position(|&feature| feature == 3) {
            Some(idx) => data.with_categories(idx, Categories::Named(kinds.collect())).unwrap(),
            None => data,
        }
    };
    assert_same(&[2], "names", (4, |columns| named(columns, false)), |data, columns| {
        let other = named(columns, true).join_columns_like(data)?;
        let model = train("", data, 2);
        assert_eq!(model.predict(&other)?, model.predict(data)?);
        model.predict(&other)
    });

    // As from LIBSVM, a share ends at its own last value: here it lacks feature 1 of 8.
    let ragged = |columns: Range<usize>, absent: usize| {
        let has = |row: &usize| columns.contains(&(row % 8)) && row % 8 != absent;
        let indices: Vec<u32> =
            (0..80).filter(has).map(|row| (row % 8 - columns.start) as u32).collect();
        let starts: Vec<usize> = (0..=80).map(|end| (0..end).filter(has).count()).collect();
        let (width, ones) = (indices[indices.len() - 1] as usize + 1, vec![1.0; indices.len()]);
        let data = Dataset::new(SparseMatrix::new(width, starts, indices, ones).unwrap());
        data.unwrap().with_labels((0..80).map(|row| row % 8)).unwrap()
    };
    assert_same(&[2], "ragged", (8, |columns| ragged(columns, 8)), |data, columns| {
        let training = Training::new(&params(""), 2).validate_on("v", &ragged(columns, 1));
        Ok(training.run(data)?.history)
    });
}

#[test]
fn a_job_resumes_with_any_other_division_of_the_columns() {
    let pairs = "booster=dart rate_drop=0.3 subsample=0.7 max_depth=3";
    let (folder, (_, table)) = (tempfile::tempdir().unwrap(), mixed(REGRESSION));
    for (stage, n_workers) in (1..).zip([3, 2, 1, 5]) {
        let work = |data: &Dataset<'static>, _| {
            let mut n_trained = 0;
            let count = |_: &hedgerow::History| {
                n_trained += 1;
                Ok(hedgerow::Flow::Continue)
            };
            let training = Training::new(&params(pairs), 2 * stage).checkpoints(folder.path());
            let bytes = training.callback(count).run(data)?.model.to_bytes()?;
            Ok((bytes, n_trained))
        };
        let expected = (train(pairs, &table(0..N_COLUMNS), 2 * stage).to_bytes().unwrap(), 2);
        let results = on_strips(n_workers, N_COLUMNS, &table, work);
        assert!(results.into_iter().all(|found| found.unwrap() == expected), "stage {stage}");
    }
}

#[test]
fn on_one_worker_the_spellings_of_a_split_change_nothing() {
    let data = Table::mixed(100, 1).dense(REGRESSION);
    let expected = train("", &data, 2).to_bytes().unwrap();
    for (pairs, splits_columns, warning) in [
        ("dsplit=row", false, None),
        ("dsplit=col", true, None),
        ("updater=distcol", true, Some("with dsplit=col")),
        ("updater=sync", false, Some("sync is unused")),
    ] {
        assert_eq!(hedgerow::splits_columns(&params(pairs)), splits_columns);
        let (warnings, given) = Warnings::collected();
        let trained = Training::new(&params(pairs), 2).warnings(warnings).run(&data).unwrap();
        assert!(trained.model.to_bytes().unwrap() == expected, "{pairs}");
        match warning {
            Some(warning) => assert_warned_once(&given(), &[warning]),
            None => assert_eq!(given(), [""; 0]),
        }
    }
}

#[test]
fn workers_agree_on_which_trees_to_grow_again() {
    let table = Table::with_small_group();
    let strips = (3, |columns| table.strip(columns).dense(REGRESSION));
    assert_same(&[3], REGROWING, strips, |data, _| trained(REGROWING, data));
}
