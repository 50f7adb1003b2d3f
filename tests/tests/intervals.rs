//! Conformal prediction intervals.

use hedgerow::ndarray::{Array2, Axis, stack};
use hedgerow::{Dataset, Model, Output, PredictOptions, Result, Training, Warnings, usual_metrics};
use hedgerow_core::random::RandomKey;

use crate::support::{Table, assert_refused, column, params, predict, train};

/// A label, from a feature that is uniform from 0 to 1 and from the row's random numbers.
type Law = fn(f64, RandomKey) -> f64;

fn noise(draws: RandomKey) -> f64 {
    (1..=4).map(|idx| draws.uniform(idx) - 0.5).sum()
}

fn poisson(mean: f64, draws: RandomKey) -> f64 {
    let mut waited = 0.0;
    let arrives = |&idx: &u64| {
        waited -= draws.uniform(idx).ln();
        waited < mean
    };
    (1..).take_while(arrives).count() as f64
}

fn sample(law: Law, n_rows: u64, seed: u64) -> Dataset<'static> {
    let draws = || (0..n_rows).map(|row| RandomKey::new(seed).child(row));
    let data = Dataset::new(column(draws().map(|draws| draws.uniform(0) as f32))).unwrap();
    data.with_labels(draws().map(|draws| law(draws.uniform(0), draws))).unwrap()
}

fn calibrated(mut model: Model, data: &Dataset<'_>, coverage: f64) -> Result<Model> {
    model.calibrate_intervals(data, coverage, &PredictOptions::new())?;
    Model::from_bytes(&model.to_bytes()?)
}

/// A model that predicts 0, and rows whose labels count from 1.
fn ladder(n_rows: usize) -> (Model, Dataset<'static>) {
    let data = Dataset::new(Array2::<f32>::zeros((n_rows, 1))).unwrap();
    let data = data.with_labels(1..=n_rows).unwrap();
    (train("base_score=0", &data, 0), data)
}

#[test]
fn nine_in_ten_new_rows_are_covered_and_widths_follow_the_noise() {
    let quantiles = "objective=reg:quantileerror quantile_alpha=[0.05,0.5,0.95]";
    let expectiles = "objective=reg:expectileerror expectile_alpha=[0.05,0.95]";
    let widening: Law = |x, draws| x + 3.0 * x * noise(draws);
    let cases: [(&str, Law, bool); 5] = [
        ("", |x, draws| 3.0 * x + noise(draws), false),
        (quantiles, widening, true),
        (expectiles, widening, true),
        ("objective=count:poisson", |x, draws| poisson(0.3 + 12.0 * x * x, draws), true),
        ("objective=reg:gamma", |x, draws| (3.0 * x + noise(draws)).exp(), true),
    ];
    for (pairs, law, widens) in cases {
        let model = train(&format!("{pairs} max_depth=3"), &sample(law, 1_000, 1), 20);
        let (model, test) =
            (calibrated(model, &sample(law, 3_000, 2), 0.9).unwrap(), sample(law, 5_000, 3));
        assert_eq!(model.interval_coverage(), Some(0.9));
        let names = usual_metrics(&model, &test, &Warnings::silent());
        assert_eq!(names[1..], ["coverage", "interval-width"]);
        let scores =
            model.evaluate(&test, &[&names[1], &names[2]], &PredictOptions::new()).unwrap();
        assert!((0.88..=0.92).contains(&scores[0].1), "{pairs}: {scores:?}");

        let intervals = predict(&model, &test, Output::Interval);
        let rows = intervals.rows().into_iter().zip(test.targets().labels().plane(0));
        let n_covered = rows.filter(|(row, label)| (row[1]..=row[2]).contains(label)).count();
        assert_eq!(n_covered as f64 / 5_000.0, scores[0].1);
        let widths = (&intervals.column(2) - &intervals.column(1)).mapv(f64::from);
        assert!((widths.sum() / 5_000.0 - scores[1].1).abs() < 1e-5);
        assert!(intervals.rows().into_iter().all(|row| row[1] <= row[0] && row[0] <= row[2]));
        if test.targets().labels().plane(0).iter().all(|&label| label >= 0.0) {
            assert!(intervals.iter().all(|&end| end >= 0.0), "{pairs}");
        }
        let ends = predict(&model, &Dataset::new(column([0.1, 0.9])).unwrap(), Output::Interval);
        let ratio = (ends[[1, 2]] - ends[[1, 1]]) / (ends[[0, 2]] - ends[[0, 1]]);
        assert!(if widens { ratio > 2.0 } else { (ratio - 1.0).abs() < 1e-5 }, "{pairs}: {ratio}");
    }
}

#[test]
fn the_slack_has_the_finite_sample_rank() {
    for (n_rows, coverage, rank) in
        [(9, 0.9, 9.0), (19, 0.9, 18.0), (20, 0.9, 19.0), (99, 0.55, 55.0)]
    {
        let (model, data) = ladder(n_rows);
        // Only the weights' proportions matter.
        for data in [data.clone(), data.with_weights(vec![1e-3; n_rows]).unwrap()] {
            let model = calibrated(model.clone(), &data, coverage).unwrap();
            assert_eq!(
                predict(&model, &data, Output::Interval).row(0).to_vec(),
                [0.0, -rank, rank]
            );
        }
    }
    let (model, data) = ladder(8);
    assert_refused(calibrated(model, &data, 0.9), &["at least 9", "there are 8"]);
}

#[test]
fn heavy_rows_count_for_more_and_weightless_ones_for_nothing() {
    let (model, data) = ladder(40);
    let upper = |weight: fn(usize) -> f32| {
        let data = data.clone().with_weights((0..40).map(weight)).unwrap();
        Ok(predict(&calibrated(model.clone(), &data, 0.9)?, &data, Output::Interval)[[0, 2]])
    };
    assert_eq!(upper(|row| f32::from(row < 19)).unwrap(), 18.0);
    assert_eq!(upper(|row| if row < 10 { 1e4 } else { 1.0 }).unwrap(), 10.0);
    assert_refused(upper(|row| f32::from(row < 5)), &["there are 5"]);
}

#[test]
fn each_label_has_its_own_and_every_path_agrees() {
    let table = Table::mixed(120, 1);
    let signal = column(table.signal.clone()).remove_axis(Axis(1));
    let two = stack![Axis(1), signal, &signal * 128.0];
    let two = Dataset::new(&table.features).unwrap().with_label_columns(two.view()).unwrap();
    let one = Dataset::new(&table.features).unwrap().with_labels(&signal).unwrap();
    let quantiles = |levels| format!("objective=reg:quantileerror quantile_alpha={levels}");
    for (pairs, data, middle) in [
        (String::new(), &two, [0, 0]),
        (quantiles("[0.05,0.95]"), &one, [0, 1]),
        (quantiles("[0.1,0.2,0.3,0.45,0.9]"), &one, [3, 3]),
    ] {
        let model = calibrated(train(&pairs, data, 2), data, 0.8).unwrap();
        let (all, values) = (predict(&model, data, Output::Interval), model.predict(data).unwrap());
        let single = model.row_predictor(&PredictOptions::new().output(Output::Interval)).unwrap();
        let mut buffer = vec![0.0; single.buffer_len()];
        for (row, features) in table.features.rows().into_iter().enumerate() {
            let ends = single.predict(features.as_slice().unwrap(), &mut buffer).unwrap();
            assert_eq!(ends, all.row(row).to_vec(), "{pairs}");
            assert_eq!(ends[0], values[[row, middle[0]]].midpoint(values[[row, middle[1]]]));
        }
        assert_eq!(all.ncols(), 3 * data.targets().labels().n_outputs());
        if all.ncols() == 6 {
            let ratio = (all[[0, 5]] - all[[0, 4]]) / (all[[0, 2]] - all[[0, 1]]);
            assert!((ratio - 128.0).abs() < 0.1, "{ratio}");
        }
    }
}

#[test]
fn what_cannot_have_intervals_is_refused() {
    let table = Table::mixed(50, 2);
    for objective in ["rank:ndcg", "survival:aft"] {
        let data = table.dense(objective);
        let model = train(&format!("objective={objective} verbosity=0"), &data, 1);
        assert_refused(calibrated(model, &data, 0.9), &["for regression", objective]);
    }
    let data = table.dense("reg:squarederror");
    let model = train("", &data, 4);
    for coverage in [0.0, 1.0, 90.0, f64::NAN] {
        assert_refused(calibrated(model.clone(), &data, coverage), &["below 1"]);
    }
    let options = PredictOptions::new().output(Output::Interval);
    assert_refused(model.predict_with(&data, &options), &["--intervals"]);
    assert_refused(model.evaluate(&data, &["coverage"], &options), &["coverage", "--intervals"]);
    let training = Training::new(&params("eval_metric=coverage"), 1).validate_on("own", &data);
    assert_refused(training.run(&data), &["when training ends"]);

    let model = calibrated(model, &data, 0.9).unwrap();
    assert_refused(model.predict_with(&data, &options.rounds(0..2)), &["0..2", "intervals"]);
    assert_eq!(model.slice(0..2, 1).unwrap().interval_coverage(), None);
    assert!(model.export_warning().unwrap().contains("intervals"));
}
