//! A job that is stopped and started again ends with the bytes of one that never was.

use std::cell::Cell;
use std::fs;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use hedgerow::ndarray::Array2;
use hedgerow::{
    Callback, Checkpoints, Dataset, EarlyStopping, Error, Flow, Folds, History, Params, Result,
    Trained, Training, TrainingLog, Warnings,
};

use crate::support::{Table, assert_refused, assert_warned_once, params, train};

/// Stops a job after so many rounds in all, and notes where it resumed.
struct Stop(usize, Rc<Cell<usize>>);

impl Callback for Stop {
    fn after_resuming(&mut self, history: &History) -> Result<()> {
        self.1.set(history.rounds().len());
        Ok(())
    }

    fn after_round(&mut self, history: &History) -> Result<Flow> {
        Ok(if history.rounds().len() >= self.0 { Flow::Stop } else { Flow::Continue })
    }
}

fn bytes(trained: &Trained) -> Vec<u8> {
    trained.model.to_bytes().unwrap()
}

/// Runs a `job` unbroken, and then a round at a time through checkpoints. Returns the first.
fn assert_resumes(
    case: &str,
    job: impl Fn() -> Training<'static>,
    data: &Dataset<'static>,
) -> Trained {
    let (folder, resumed_at) = (tempfile::tempdir().unwrap(), Rc::<Cell<usize>>::default());
    let unbroken = job().run(data).unwrap();
    let n_rounds = unbroken.history.rounds().len();
    for n_done in 0..=n_rounds {
        let training = job().checkpoints(folder.path());
        let trained = training.callback(Stop(n_done + 1, resumed_at.clone())).run(data).unwrap();
        assert_eq!(resumed_at.get(), n_done, "{case}");
        if n_done + 1 >= n_rounds {
            assert!(bytes(&trained) == bytes(&unbroken), "{case}");
            assert_eq!((trained.history, trained.best), (unbroken.history.clone(), unbroken.best));
        }
    }
    unbroken
}

fn checkpoints_in(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let mut paths: Vec<_> = paths.filter(|path| path.extension().is_some()).collect();
    paths.sort();
    paths
}

#[test]
fn early_stopping_resumes_to_the_same_bytes() {
    let [table, valid] = [1, 2].map(|seed| Table::mixed(150, seed));
    for case in [
        "eta=1 subsample=0.7 colsample_bynode=0.5",
        "eta=1 booster=dart rate_drop=0.3 subsample=0.7",
        "eta=1 rate_drop=0.5 tree_method=approx",
    ] {
        let valid = valid.dense("reg:squarederror");
        let job =
            || Training::new(&params(case), 60).validate_on("valid", &valid).early_stopping(3);
        let unbroken = assert_resumes(case, job, &table.dense("reg:squarederror"));
        assert!(unbroken.model.n_rounds() + 3 == unbroken.history.rounds().len(), "{case}");
    }
}

#[test]
fn all_that_plugins_learn_between_rounds_is_kept() {
    let table = Table::mostly_missing(120, 3);
    let (regression, binary) = (table.sparse("reg:squarederror"), table.sparse("binary:logistic"));
    let queries = binary.clone().with_group_sizes([10; 12]).unwrap();
    let weighted = regression.clone().with_weights((0..120).map(|row| row % 3)).unwrap();
    for (case, data) in [
        ("booster=gblinear tolerance=0.3", &regression),
        ("objective=rank:ndcg lambdarank_unbiased=true", &queries),
        ("objective=survival:cox subsample=0.8", &weighted),
        ("objective=reg:absoluteerror tree_method=exact", &weighted),
        ("objective=multi:softprob multi_strategy=multi_output_tree", &binary),
    ] {
        assert_resumes(case, || Training::new(&params(case), 6), data);
    }
    let start = train("", &regression, 2);
    let changes = |round| match round {
        3 => params("learning_rate=0.1 rate_drop=0.5"),
        _ => Params::new(),
    };
    let job = || Training::new(&params("eta=1"), 5).continue_from(start.clone()).schedule(changes);
    assert_eq!(assert_resumes("a schedule", job, &regression).model.n_rounds(), 7);
}

#[test]
fn cross_validation_resumes_too() {
    let (folder, data) =
        (tempfile::tempdir().unwrap(), Table::mixed(90, 1).dense("reg:squarederror"));
    let job = |n_rounds| Training::new(&params("subsample=0.5"), n_rounds).early_stopping(3);
    let ensemble = |training: Training<'static>, n_folds| {
        training.cross_validate(&data, Folds::new(n_folds))?.ensemble()?.to_bytes()
    };
    ensemble(job(2).checkpoints(folder.path()), 3).unwrap();
    assert!(
        ensemble(job(30).checkpoints(folder.path()), 3).unwrap() == ensemble(job(30), 3).unwrap()
    );
    assert_refused(ensemble(job(30).checkpoints(folder.path()), 4), &["another number of folds"]);
}

#[test]
fn a_damaged_checkpoint_falls_back_to_the_one_before() {
    let data = Table::mixed(100, 1).dense("reg:squarederror");
    let expected = train("subsample=0.7", &data, 9).to_bytes().unwrap();
    let damages: [fn(&mut Vec<u8>); 3] = [Vec::clear, |x| x.truncate(500), |x| x[300] ^= 1];
    for (damage, n_damaged) in damages.into_iter().zip([1, 1, 2]) {
        let (folder, resumed_at) = (tempfile::tempdir().unwrap(), Rc::<Cell<usize>>::default());
        let (warnings, take) = Warnings::collected();
        let run = |n_rounds| {
            let training = Training::new(&params("subsample=0.7"), 9).warnings(warnings.clone());
            let checkpoints = Checkpoints::in_folder(folder.path()).every(2);
            training
                .checkpoints(checkpoints)
                .callback(Stop(n_rounds, resumed_at.clone()))
                .run(&data)
        };
        run(6).unwrap();
        let files = checkpoints_in(folder.path());
        assert_eq!(files.len(), 2);
        for path in files.iter().rev().take(n_damaged) {
            let mut content = fs::read(path).unwrap();
            damage(&mut content);
            fs::write(path, content).unwrap();
        }
        assert!(bytes(&run(9).unwrap()) == expected);
        assert_eq!(resumed_at.get(), [4, 0][n_damaged - 1]);
        let warnings = take();
        assert_eq!(warnings.len(), n_damaged);
        assert_warned_once(&warnings[..1], &["round-000006.checkpoint", "is damaged"]);
    }
}

#[test]
fn a_checkpoint_of_another_job_is_refused_and_kept() {
    let folder = tempfile::tempdir().unwrap();
    let (table, valid) = (Table::mixed(100, 1), Table::mixed(50, 2).dense("reg:squarederror"));
    let data = table.dense("reg:squarederror");
    let job = |pairs: &str, n_rounds| {
        Training::new(&params(pairs), n_rounds).validate_on("v", &valid).checkpoints(folder.path())
    };
    job("eta=0.1", 3).run(&data).unwrap();
    let before = checkpoints_in(folder.path());

    let mut edited = table.clone();
    edited.features[[99, 0]] += 0.5;
    let mut reversed = table.clone();
    reversed.features.invert_axis(hedgerow::ndarray::Axis(0));
    reversed.signal.reverse();
    for other in [
        edited.dense("reg:squarederror"),
        reversed.dense("reg:squarederror"),
        table.dense("binary:logistic"),
        data.clone().with_weights([2; 100]).unwrap(),
        data.clone().with_feature_weights(0..20).unwrap(),
        data.clone().with_feature_names((0..20).map(|idx| idx.to_string())).unwrap(),
    ] {
        assert_refused(job("eta=0.1", 5).run(&other), &["other training data", "round-000003"]);
    }
    for (other, problem) in [
        (job("eta=0.2", 5), "eta=0.1, where this one has eta=0.2"),
        (job("eta=0.1 seed=1", 5), "seed at its default, where this one has seed=1"),
        (job("eta=0.1", 2), "3 rounds done, where this one asks for 2"),
        (job("eta=0.1", 5).early_stopping(EarlyStopping::after(2)), "early_stopping_rounds=2"),
        (job("eta=0.1", 5).validate_on("w", &valid), "other validation data"),
        (job("eta=0.1", 5).continue_from(train("", &data, 1)), "another model to start from"),
    ] {
        assert_refused(other.run(&data), &[problem, "empty its folder"]);
    }
    assert_eq!(checkpoints_in(folder.path()), before);

    // None of these is a difference.
    let same = job("learning_rate=.10 max_depth=6 nthread=3 device=auto verbosity=2", 5);
    let trained =
        same.validate_on_training_rows("t").run(&table.sparse("reg:squarederror")).unwrap();
    assert!(bytes(&trained) == train("eta=0.1", &data, 5).to_bytes().unwrap());
    assert!(
        trained
            .history
            .values("t", "rmse")
            .unwrap()
            .iter()
            .map(|x| x.is_nan())
            .eq([true, true, true, false, false])
    );
}

#[test]
fn one_job_at_a_time_has_a_folder_and_a_failed_callback_loses_no_round() {
    let (folder, data) =
        (tempfile::tempdir().unwrap(), Table::mixed(50, 1).dense("reg:squarederror"));
    let job = || Training::new(&Params::new(), 9).checkpoints(folder.path());
    let intrude = |history: &History| match history.rounds().len() {
        4 => job().run(&data).map(|_| Flow::Continue),
        _ => Ok::<_, Error>(Flow::Continue),
    };
    assert_refused(job().callback(intrude).run(&data), &["another job is keeping"]);
    assert!(checkpoints_in(folder.path()).last().unwrap().ends_with("round-000004.checkpoint"));
}

#[test]
fn a_job_that_revises_rounds_says_that_it_keeps_no_checkpoints() {
    let (folder, data) =
        (tempfile::tempdir().unwrap(), Table::mixed(50, 1).dense("reg:squarederror"));
    let (warnings, take) = Warnings::collected();
    let job = Training::new(&params("process_type=update updater=refresh"), 3).warnings(warnings);
    job.continue_from(train("", &data, 3)).checkpoints(folder.path()).run(&data).unwrap();
    assert_warned_once(&take(), &["no checkpoints are kept"]);
}

#[test]
fn the_log_has_each_round_once_across_a_restart() {
    let (folder, data) =
        (tempfile::tempdir().unwrap(), Table::mixed(50, 1).dense("binary:logistic"));
    let one_class = data.clone().with_labels([1; 50]).unwrap();
    let log = folder.path().join("log.jsonl");
    let run = |n_rounds| {
        let given = params("objective=binary:logistic eval_metric=logloss,auc verbosity=0");
        let training = Training::new(&given, n_rounds).validate_on("a \"set\"", &one_class);
        training.checkpoints(folder.path()).callback(TrainingLog::new(&log)).run(&data).unwrap()
    };
    run(2);
    let history = run(5).history;
    let text = fs::read_to_string(&log).unwrap();
    assert_eq!(text.lines().count(), 5);
    for (round, line) in text.lines().enumerate() {
        let logloss = history.series()[0].values[round];
        let expected = serde_json::json!({
            "round": round,
            "seconds": history.seconds()[round],
            "metrics": {"a \"set\"": {"logloss": logloss, "auc": null}},
        });
        assert_eq!(line.parse::<serde_json::Value>().unwrap(), expected);
    }
}

#[test]
fn a_snapshot_is_the_model_of_that_many_rounds() {
    let data = Table::mixed(80, 1).dense("reg:squarederror");
    let (case, mut snapshots) = ("booster=dart rate_drop=0.5", Vec::new());
    let take = |model: &hedgerow::Model| model.to_bytes().map(|bytes| snapshots.push(bytes));
    Training::new(&params(case), 7).snapshot_every(3, take).run(&data).unwrap();
    assert!(snapshots == [3, 6].map(|n_rounds| train(case, &data, n_rounds).to_bytes().unwrap()));
}

/// `HEDGEROW_REWRITE_CHECKPOINT=1` makes the file, which is for a new format version only.
#[test]
fn a_checkpoint_of_format_version_1_resumes() {
    let saved = Path::new(env!("CARGO_MANIFEST_DIR")).join("checkpoints/version-1.checkpoint");
    let table = |first: usize| {
        let x = Array2::from_shape_fn((40, 2), |(row, column)| {
            ((first + row) * (3 + 4 * column) % 11) as f32
        });
        let labels: Vec<f32> = x.rows().into_iter().map(|row| row[0] * row[1]).collect();
        Dataset::new(x).unwrap().with_labels(labels).unwrap()
    };
    let (data, valid, resumed_at) = (table(0), table(5), Rc::<Cell<usize>>::default());
    let folder = tempfile::tempdir().unwrap();
    let job = |n_rounds| {
        let given = params("booster=dart rate_drop=0.5 max_depth=2 subsample=0.8");
        Training::new(&given, n_rounds).validate_on("valid", &valid).early_stopping(5)
    };
    let file = folder.path().join("round-000003.checkpoint");
    if std::env::var_os("HEDGEROW_REWRITE_CHECKPOINT").is_some() {
        job(3).checkpoints(folder.path()).run(&data).unwrap();
        fs::copy(&file, &saved).unwrap();
    }
    fs::copy(&saved, &file).unwrap();
    let resumed =
        job(8).checkpoints(folder.path()).callback(Stop(8, resumed_at.clone())).run(&data);
    assert!(bytes(&resumed.unwrap()) == bytes(&job(8).run(&data).unwrap()));
    assert_eq!(resumed_at.get(), 3);
}
