//! Survival curves, median times, and the baseline hazard that Cox's model needs for them.

use hedgerow::ndarray::{Array2, Axis};
use hedgerow::{Dataset, Model, Output, PredictOptions, Result, Training, Warnings, usual_metrics};

use super::{DISTRIBUTIONS, OPEN, aft, as_bounds, bounded, lifetimes, score};
use crate::support::{Table, assert_refused, assert_warned_once, column, params, predict, train};

const COX: &str = "objective=survival:cox max_depth=3";

/// Times of which every third is censored.
fn signed_times(table: &Table) -> Vec<f32> {
    let signs = [1.0, 1.0, -1.0].into_iter().cycle();
    table.signal.iter().zip(signs).map(|(signal, sign)| sign * (signal / 3.0).exp()).collect()
}

fn followed(table: &Table) -> Dataset<'static> {
    as_bounds(Dataset::new(table.features.clone()).unwrap(), &signed_times(table))
}

fn curves(model: &Model, data: &Dataset<'_>, times: &[f32]) -> Result<Array2<f32>> {
    model.predict_with(data, &PredictOptions::new().output(Output::Survival).times(times))
}

#[test]
fn cox_learns_the_same_from_bounds_as_from_signed_labels() {
    let table = Table::mixed(300, 1);
    let signed = Dataset::new(&table.features).unwrap().with_labels(signed_times(&table)).unwrap();
    let [first, second] = [&signed, &followed(&table)].map(|data| {
        let model = train(COX, data, 4);
        let (loss, baseline) = (score(&model, data, "cox-nloglik"), model.baseline_hazard());
        (predict(&model, data, Output::Margin), loss, baseline.unwrap().clone())
    });
    assert_eq!(first, second);
}

#[test]
fn other_censoring_is_refused_by_row_or_left_out_of_the_usual_metrics() {
    let data = bounded(&[[1.0, 1.0], [2.0, OPEN], [3.0, 4.0]]).unwrap();
    assert_refused(hedgerow::train(&params(COX), &data, 1), &["row 2", "AFT"]);

    let table = Table::mixed(100, 2);
    let (exact, vague) = (followed(&table), lifetimes(&table, 1.0));
    for (pairs, loss, is_kept) in [(COX, "cox-nloglik", false), ("", "aft-nloglik", true)] {
        let (model, (warnings, messages)) = (train(pairs, &exact, 2), Warnings::collected());
        assert_eq!(usual_metrics(&model, &exact, &warnings), [loss, "c-index", "integrated-brier"]);
        assert!(messages().is_empty());
        let usual = usual_metrics(&model, &vague, &warnings);
        assert_eq!(usual, [loss, "c-index"][usize::from(!is_kept)..]);
        assert!(messages().last().unwrap().contains("integrated-brier is left out: row 2"));
        assert!(score(&model, &vague, "c-index") > 0.6);
    }
}

#[test]
fn a_curve_falls_from_one_and_passes_one_half_at_the_median_on_every_path() {
    let table = Table::mixed(200, 3);
    let (data, times) = (followed(&table), [0.0, 0.5, 1.0, 2.0, 1e30]);
    for pairs in DISTRIBUTIONS.map(aft).into_iter().chain([COX.to_owned()]) {
        let model = Model::from_bytes(&train(&pairs, &data, 5).to_bytes().unwrap()).unwrap();
        let (all, medians) =
            (curves(&model, &data, &times).unwrap(), predict(&model, &data, Output::MedianTime));
        let [of_curve, of_median] = [Output::Survival, Output::MedianTime]
            .map(|output| model.row_predictor(&PredictOptions::new().output(output).times(times)));
        let (of_curve, of_median) = (of_curve.unwrap(), of_median.unwrap());
        for (row, features) in table.features.rows().into_iter().enumerate() {
            let (curve, median, mut buffer) = (all.row(row).to_vec(), medians[[row, 0]], [0.0; 5]);
            assert!(curve[0] == 1.0 && curve.is_sorted_by(|a, b| a >= b), "{pairs}: {curve:?}");
            let values = features.as_slice().unwrap();
            assert_eq!(of_curve.predict(values, &mut buffer).unwrap(), curve);
            assert_eq!(of_median.predict(values, &mut buffer).unwrap(), [median]);
            if median.is_finite() {
                let alone = Dataset::new(features.insert_axis(Axis(0))).unwrap();
                let around = curves(&model, &alone, &[median * 0.9999, median * 1.0001]).unwrap();
                assert!(around[[0, 0]] > 0.5 && around[[0, 1]] <= 0.5, "{pairs}: {around}");
            } else {
                assert!(pairs == COX && curve[4] > 0.5, "{pairs}: {curve:?}");
            }
        }
    }
}

#[test]
fn a_weight_counts_as_that_many_rows_and_no_base_margin_is_too_large() {
    let signed = signed_times(&Table::mixed(90, 4));
    let outcome = |rows: Vec<usize>, weight: fn(usize) -> usize, offset: f32| {
        let margins = column(rows.iter().map(|row| offset + (row % 5) as f32 / 4.0));
        let data = Dataset::new(margins.clone()).unwrap().with_base_margin(margins.view()).unwrap();
        let data = data.with_labels(rows.iter().map(|&row| signed[row])).unwrap();
        let data = data.with_weights(rows.into_iter().map(weight)).unwrap();
        let model = train(COX, &data, 0);
        let chance = model.survival_curves().unwrap().at(1.0)(offset);
        [chance, score(&model, &data, "integrated-brier")]
    };
    let repeated = (0..90).flat_map(|row| std::iter::repeat_n(row, row % 4)).collect();
    let expected = outcome(repeated, |_| 1, 0.0);
    for (offset, tolerance) in [(0.0, 1e-7), (1000.0, 1e-4), (-1000.0, 1e-4)] {
        let weighted = outcome((0..90).collect(), |row| row % 4, offset);
        let is_near = weighted.iter().zip(expected).all(|(a, b)| (a - b).abs() < tolerance);
        assert!(is_near, "{offset}: {weighted:?}, {expected:?}");
    }
}

#[test]
fn a_baseline_of_many_times_is_thinned_and_stays_close() {
    const N_ROWS: usize = 20_000;
    let data = Dataset::new(Array2::<f32>::zeros((N_ROWS, 1))).unwrap();
    let model = train(COX, &data.with_labels(1..=N_ROWS).unwrap(), 0);
    let (times, curves) =
        (model.baseline_hazard().unwrap().times(), model.survival_curves().unwrap());
    assert!((4_000..=4_097).contains(&times.len()), "{}", times.len());
    assert_eq!([times[0], times[times.len() - 1]], [1.0, N_ROWS as f32]);
    let (margin, mut hazard) = (model.base_score()[0].ln(), 0.0);
    for time in 1..=N_ROWS {
        hazard += 1.0 / (N_ROWS + 1 - time) as f64;
        assert!((curves.at(time as f32)(margin) - (-hazard).exp()).abs() < 5e-4, "{time}");
    }
}

#[test]
fn a_baseline_is_never_used_with_other_rounds() {
    let data = followed(&Table::mixed(200, 5));
    let model = train(COX, &data, 6);
    let some_rounds = PredictOptions::new().rounds(0..3).output(Output::MedianTime);
    assert_refused(model.predict_with(&data, &some_rounds), &["0..3", "baseline hazard"]);
    assert_refused(model.evaluate(&data, &["integrated-brier"], &some_rounds), &["0..3"]);
    assert_eq!(model.slice(0..6, 1).unwrap().baseline_hazard(), model.baseline_hazard());
    assert!(model.export_warning().unwrap().contains("baseline hazard"));

    let exported = Model::from_bytes(&model.to_bytes_as("json").unwrap()).unwrap();
    for (bare, n_rounds) in [(model.slice(0..3, 1).unwrap(), 3), (exported, 6)] {
        assert_refused(curves(&bare, &data, &[1.0]), &["no baseline hazard", "--rounds 0"]);
        let (warnings, messages) = Warnings::collected();
        assert_eq!(usual_metrics(&bare, &data, &warnings), ["cox-nloglik", "c-index"]);
        assert_warned_once(&messages(), &["integrated-brier is left out", "baseline"]);
        let mended = Training::new(&params(""), 0).continue_from(bare).run(&data).unwrap().model;
        let [mended, expected] = [mended, train(COX, &data, n_rounds)]
            .map(|model| curves(&model, &data, &[0.5, 2.0]).unwrap());
        assert!((mended - expected).iter().all(|error| error.abs() < 1e-6));
    }
}

#[test]
fn training_reports_the_brier_score_of_aft_and_refuses_that_of_cox() {
    let data = followed(&Table::mixed(200, 6));
    let run = |pairs: &str| {
        let params = params(pairs).set("eval_metric", "integrated-brier");
        Training::new(&params, 3).validate_on("own", &data).run(&data)
    };
    let trained = run("").unwrap();
    let values = trained.history.values("own", "integrated-brier").unwrap();
    assert!(values[2] < values[0] && values[2] == score(&trained.model, &data, "integrated-brier"));
    assert_refused(run(COX), &["eval_metric", "when training ends"]);
}

#[test]
fn what_has_no_curve_is_refused_and_a_set_without_events_is_undefined() {
    let eventless = bounded(&[[1.0, OPEN], [2.0, OPEN]]).unwrap();
    let (model, silent) =
        (train(COX, &eventless, 1), PredictOptions::new().warnings(Warnings::silent()));
    assert_eq!(curves(&model, &eventless, &[5.0]).unwrap(), column([1.0; 2]));
    assert_eq!(predict(&model, &eventless, Output::MedianTime), column([OPEN; 2]));
    assert!(model.evaluate(&eventless, &["integrated-brier"], &silent).unwrap()[0].1.is_nan());
    assert_refused(model.evaluate(&eventless, &["integrated-brier@2"], &silent), &["below 2"]);
    for times in [&[][..], &[-1.0], &[f32::NAN], &[OPEN]] {
        assert_refused(curves(&model, &eventless, times), &["times"]);
    }
    let data = Table::mixed(5, 1).dense("reg:squarederror");
    assert_refused(curves(&train("", &data, 1), &data, &[1.0]), &["has no survival curves"]);
}
