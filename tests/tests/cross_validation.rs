//! Folds, their scores, out-of-fold predictions and the ensemble.

use hedgerow::ndarray::Array2;
use hedgerow::plugin::math::MinMax;
use hedgerow::{
    CrossValidated, Dataset, Folds, Output, PredictOptions, Spread, Training, Warnings,
};
use hedgerow_core::random::RandomKey;

use crate::support::{Table, assert_refused, column, params, predict};

fn cv(pairs: &str, data: &Dataset<'static>, n_rounds: usize, folds: Folds) -> CrossValidated {
    Training::new(&params(pairs), n_rounds).cross_validate(data, folds).unwrap()
}

fn rows_of(result: &CrossValidated) -> Vec<Vec<usize>> {
    result.folds.iter().map(|fold| fold.rows.clone()).collect()
}

fn assert_close(a: &Array2<f32>, b: &Array2<f32>) {
    assert_eq!(a.dim(), b.dim());
    let worst = (a - b).fold(0.0f32, |worst, gap| worst.larger(gap.abs()));
    assert!(worst < 1e-5, "{worst}");
}

#[test]
fn each_fold_is_a_plain_job_on_the_other_rows_scored_on_its_own() {
    let table = Table::mixed(103, 1);
    let part = |rows: &[usize]| table.select(rows.iter().copied()).dense("reg:squarederror");
    let result = cv("subsample=0.8", &table.dense("reg:squarederror"), 4, Folds::new(3).repeats(2));
    let mut sums = Array2::<f32>::zeros((103, 1));
    for fold in &result.folds {
        let others: Vec<usize> = (0..103).filter(|row| !fold.rows.contains(row)).collect();
        let plain =
            Training::new(&params("subsample=0.8"), 4).validate_on("test", &part(&fold.rows));
        let plain = plain.run(&part(&others)).unwrap();
        assert!(plain.model.to_bytes().unwrap() == fold.trained.model.to_bytes().unwrap());
        assert_eq!(plain.history, fold.trained.history);
        let predictions = predict(&plain.model, &fold.held_out, Output::Value);
        fold.rows.iter().zip(predictions).for_each(|(&row, value)| sums[[row, 0]] += value);
    }
    assert_close(&result.out_of_fold(&PredictOptions::new()).unwrap(), &(sums / 2.0));

    let last = |fold: &hedgerow::Fold| fold.trained.history.series()[0].values[3];
    let spread = Spread::of(&result.folds.iter().map(last).collect::<Vec<_>>());
    assert_eq!(spread.mean, result.history.values("test", "rmse").unwrap()[3]);
    let spread = Spread::of(&[1.0, f64::NAN, 5.0]);
    assert_eq!((spread.mean, spread.deviation), (3.0, 2.0));
}

#[test]
fn folds_are_seeded_and_share_out_each_class() {
    let labels = || (0..101).map(|row| [0, 0, 0, 0, 0, 0, 0, 1, 1, 2][row % 10]);
    let data = Dataset::new(Array2::<f32>::zeros((101, 1))).unwrap().with_labels(labels()).unwrap();
    let deal = |pairs: &str| {
        rows_of(&cv(
            &format!("objective=multi:softprob {pairs}"),
            &data,
            0,
            Folds::new(4).repeats(2),
        ))
    };
    let folds = deal("nthread=1");
    assert_eq!(folds, deal("nthread=3"));
    assert_ne!(folds, deal("seed=1"));
    assert_ne!(folds[..4], folds[4..]);
    for repeat in folds.chunks(4) {
        let mut rows = repeat.concat();
        rows.sort_unstable();
        assert!(rows.into_iter().eq(0..101));
        for class in 0..3 {
            let share = labels().filter(|&label| label == class).count() as f64 / 4.0;
            for rows in repeat {
                let count = rows.iter().filter(|&&row| labels().nth(row) == Some(class)).count();
                assert!((count as f64 - share).abs() < 1.0);
            }
        }
    }
}

#[test]
fn groups_stay_whole() {
    let groups = || (1..=12usize).flat_map(|size| std::iter::repeat_n(size, size));
    let data = Dataset::new(column(groups().map(|size| size as f32))).unwrap();
    let data = data.with_labels(groups().map(|size| size % 2)).unwrap().with_query_ids(groups());
    let data = data.unwrap();
    for fold in cv("objective=rank:ndcg", &data, 1, Folds::new(3)).folds {
        for rows in fold.held_out.targets().groups().unwrap() {
            assert!(
                fold.rows[rows.clone()].iter().all(|&row| groups().nth(row) == Some(rows.len()))
            );
        }
        assert!((14..=38).contains(&fold.rows.len()));
    }
    for (folds, problem) in [
        (Folds::new(13), "at most the 12 groups"),
        (Folds::new(1), "2 or more"),
        (Folds::new(2).repeats(0), "repeats"),
        (Folds::new(2).repeats(usize::MAX), "repeats"),
    ] {
        assert_refused(Training::new(&params(""), 1).cross_validate(&data, folds), &[problem]);
    }
}

#[test]
fn a_class_of_one_row_has_its_output_in_every_fold() {
    let labels = (0..30).map(|row| if row == 7 { 2 } else { row % 2 });
    let data = Dataset::new(column((0..30).map(|row| row as f32))).unwrap();
    let result =
        cv("objective=multi:softprob", &data.with_labels(labels).unwrap(), 2, Folds::new(3));
    assert_eq!(
        result.out_of_fold(&PredictOptions::new().output(Output::Probability)).unwrap().dim(),
        (30, 3)
    );
    assert_eq!(result.ensemble().unwrap().n_outputs(), 3);
}

#[test]
fn the_ensemble_has_the_mean_margin_of_the_folds() {
    let table = Table::mostly_missing(90, 1);
    for (objective, more) in [
        ("binary:logistic", "booster=dart rate_drop=0.5"),
        ("multi:softprob", "num_parallel_tree=2 subsample=0.5"),
        ("multi:softprob", "multi_strategy=multi_output_tree"),
        ("reg:gamma", "booster=gblinear lambda=1"),
    ] {
        let data = table.sparse(objective);
        let result = cv(&format!("objective={objective} {more}"), &data, 3, Folds::new(3));
        let margins = result.folds.iter().map(|x| predict(&x.trained.model, &data, Output::Margin));
        let mean = margins.reduce(|sum, margins| sum + margins).unwrap() / 3.0;
        for format in ["hedgerow", "json"] {
            let saved = result.ensemble().unwrap().to_bytes_as(format).unwrap();
            let ensemble = hedgerow::Model::from_bytes(&saved).unwrap();
            assert_eq!(ensemble.n_rounds(), 3);
            assert_close(&predict(&ensemble, &data, Output::Margin), &mean);
        }
    }
}

/// Features that say nothing of any label.
fn noise(n_rows: usize) -> Dataset<'static> {
    let draw = |(row, column)| RandomKey::new(5).child(row as u64).uniform(column as u64) as f32;
    Dataset::new(Array2::from_shape_fn((n_rows, 4), draw)).unwrap()
}

#[test]
fn early_stopping_cuts_every_fold_at_the_best_mean_and_noise_scores_at_chance() {
    let labels = (0..1200).map(|row| RandomKey::new(9).below(row, 2));
    let data = noise(1200).with_labels(labels).unwrap();
    let given = params("objective=binary:logistic eval_metric=auc,logloss");
    let training = Training::new(&given, 100).validate_on_training_rows("train").early_stopping(4);
    let result = training.cross_validate(&data, Folds::new(4).repeats(2)).unwrap();
    let (best, history) = (result.best.unwrap(), &result.history);
    assert_eq!(history.rounds().len(), best.round + 5);
    assert!(history.values("test", "logloss").unwrap().iter().all(|&loss| loss >= best.score));
    assert!(result.folds.iter().all(|fold| fold.trained.model.n_rounds() == best.round + 1));
    let last = |set| *history.values(set, "auc").unwrap().last().unwrap();
    assert!(last("train") > 0.75 && (last("test") - 0.5).abs() < 0.04, "{history:?}");
}

#[test]
fn cox_on_noise_has_a_finite_metric_and_a_fold_without_events_is_reported() {
    let run = |n_rows: u64, is_event: fn(u64) -> bool| {
        let time = |row| (1 + RandomKey::new(3).below(row, 40)) as f32;
        let labels = (0..n_rows).map(|row| if is_event(row) { time(row) } else { -time(row) });
        let data = noise(n_rows as usize).with_labels(labels).unwrap();
        let (warnings, take) = Warnings::collected();
        let training = Training::new(&params("objective=survival:cox subsample=0.8"), 15);
        let result = training.warnings(warnings).cross_validate(&data, Folds::new(5)).unwrap();
        assert!(result.history.series()[0].values.iter().all(|value| value.is_finite()));
        (result, take())
    };
    let (result, warnings) = run(6000, |row| row % 100 < 3);
    assert!(warnings.is_empty(), "{warnings:?}");
    let concordance = |fold: &hedgerow::Fold| {
        fold.trained.model.evaluate(&fold.held_out, &["c-index"], &PredictOptions::new()).unwrap()
            [0]
        .1
    };
    let mean = Spread::of(&result.folds.iter().map(concordance).collect::<Vec<_>>()).mean;
    assert!((mean - 0.5).abs() < 0.07, "{mean}");

    let (_, warnings) = run(100, |row| row < 4);
    assert!(matches!(&warnings[..], [only] if only.contains("of fold ")), "{warnings:?}");
}

#[test]
fn a_job_calibrates_intervals_on_rows_that_it_did_not_train_on() {
    let labels = |n_rows: u64| (0..n_rows).map(|row| RandomKey::new(9).uniform(row));
    let all = noise(14_000).with_labels(labels(14_000)).unwrap();
    let [data, fresh] = all.hold_out(0.3, 1).unwrap();
    // Deep trees fit the noise, so intervals from the training rows would cover far too few.
    let job = || Training::new(&params("eta=1 max_depth=12"), 3).intervals(0.9);
    let trained = job().run(&data).unwrap();
    assert_eq!(trained.n_calibration_rows, 1960);
    let result = job().cross_validate(&data, Folds::new(3)).unwrap();
    let coverage = |model: &hedgerow::Model| {
        model.evaluate(&fresh, &["coverage"], &PredictOptions::new()).unwrap()[0].1
    };
    assert!((0.88..0.92).contains(&coverage(&trained.model)), "{}", coverage(&trained.model));
    // The ensemble errs less than the single folds whose errors it is calibrated on.
    assert!(coverage(result.ensemble().unwrap()) > 0.88);

    let never =
        |_: &hedgerow::History| -> hedgerow::Result<hedgerow::Flow> { panic!("it trained") };
    let classes = noise(100).with_labels((0..100).map(|row| row % 2)).unwrap();
    let cox = || Training::new(&params("objective=survival:cox"), 1).callback(never);
    let times = noise(100).with_labels(1..=100).unwrap();
    assert_refused(cox().intervals(0.9).run(&times), &["for regression"]);
    assert_refused(cox().intervals(0.9).cross_validate(&times, Folds::new(2)), &["regression"]);
    assert_refused(job().intervals(0.99).callback(never).run(&classes), &["at least 99", "are 20"]);
}
