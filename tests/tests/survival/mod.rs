//! Censored times, and the data on which survival models tend to break.

mod curves;
mod recorded;

use hedgerow::{Dataset, Model, Output, PredictOptions, Training, Warnings};
use hedgerow_core::random::RandomKey;

use crate::support::{Table, assert_refused, assert_warned_once, column, params, predict, train};

const OPEN: f32 = f32::INFINITY;
const DISTRIBUTIONS: [&str; 3] = ["normal", "logistic", "extreme"];

fn aft(distribution: &str) -> String {
    format!("objective=survival:aft aft_loss_distribution={distribution} max_depth=3")
}

fn bounded(bounds: &[[f32; 2]]) -> hedgerow::Result<Dataset<'static>> {
    let data = Dataset::new(column((0..bounds.len()).map(|row| row as f32)))?;
    data.with_time_bounds(bounds.iter().map(|ends| ends[0]), bounds.iter().map(|ends| ends[1]))
}

/// The rows with XGBoost's signed labels as bounds.
fn as_bounds<'a>(rows: Dataset<'a>, signed_times: &[f32]) -> Dataset<'a> {
    let upper = signed_times.iter().map(|&time| if time > 0.0 { time } else { OPEN });
    rows.with_time_bounds(signed_times.iter().map(|time| time.abs()), upper).unwrap()
}

/// Times in some unit, as bounds with every kind of censoring.
fn lifetimes(table: &Table, unit: f32) -> Dataset<'static> {
    let ends = |factors: [f32; 4]| {
        let rows = table.signal.iter().zip(factors.into_iter().cycle());
        rows.map(move |(signal, factor)| (signal / 3.0).exp() * factor * unit)
    };
    let data = Dataset::new(table.features.clone()).unwrap();
    data.with_time_bounds(ends([1.0, 0.7, 0.0, 0.8]), ends([1.0, OPEN, 1.5, 1.3])).unwrap()
}

fn score(model: &Model, data: &Dataset<'_>, metric: &str) -> f64 {
    model.evaluate(data, &[metric], &PredictOptions::new()).unwrap()[0].1
}

#[test]
fn every_kind_of_bound_has_a_finite_loss_and_no_bound_has_none() {
    let bounds = [[2.0, 2.0], [3.0, OPEN], [0.0, 4.0], [4.0, 5.0], [0.0, OPEN]];
    for distribution in DISTRIBUTIONS {
        let pairs = format!("{} min_child_weight=0", aft(distribution));
        let model = train(&pairs, &bounded(&bounds).unwrap(), 20);
        for ends in bounds {
            let loss = score(&model, &bounded(&[ends]).unwrap(), "aft-nloglik");
            assert!(loss.is_finite() && (loss == 0.0) == (ends == [0.0, OPEN]), "{ends:?}: {loss}");
        }
    }
}

#[test]
fn impossible_bounds_are_refused_by_row() {
    for ends in [[0.0, 0.0], [5.0, 1.0], [OPEN, OPEN], [f32::NAN, 1.0], [1.0, f32::NAN]] {
        assert_refused(bounded(&[[1.0, 2.0], ends]), &["row 1", "bound"]);
    }
}

#[test]
fn an_objective_or_metric_for_other_labels_is_refused() {
    let (times, labels) =
        (bounded(&[[1.0, 2.0]]).unwrap(), Table::mixed(5, 1).dense("reg:squarederror"));
    let refusal =
        |pairs: &str, data| Training::new(&params(pairs), 1).validate_on("v", data).run(data);
    assert_refused(refusal("objective=survival:aft", &labels), &["lower and an upper bound"]);
    assert_refused(refusal("objective=survival:cox", &times), &["row 0", "AFT"]);
    assert_refused(refusal("objective=reg:squarederror", &times), &["needs labels"]);
    assert_refused(refusal("eval_metric=c-index", &labels), &["survival objective"]);
    assert_refused(refusal("eval_metric=rmse", &times), &["rmse"]);
}

#[test]
fn aft_starts_at_its_best_constant() {
    let data = lifetimes(&Table::mixed(400, 2), 365.0).with_weights((0..400).map(|row| row % 3));
    let data = data.unwrap();
    for distribution in DISTRIBUTIONS {
        let start = train(&aft(distribution), &data, 0).base_score()[0];
        let [below, at, above] = [0.999, 1.0, 1.001].map(|factor| {
            let pairs = format!("{} base_score={}", aft(distribution), start * factor);
            score(&train(&pairs, &data, 0), &data, "aft-nloglik")
        });
        assert!(at < below && at < above, "{distribution}: {below}, {at}, {above}");
    }
}

#[test]
fn aft_is_finite_where_no_constant_is_best() {
    for ends in [[3.0, OPEN], [0.0, 3.0], [0.0, OPEN], [3e38, OPEN], [0.0, 1e-44]] {
        let data = bounded(&[ends; 4]).unwrap();
        for distribution in DISTRIBUTIONS {
            let times = train(&aft(distribution), &data, 3).predict(&data).unwrap();
            assert!(times.iter().all(|&time| time.is_finite() && time > 0.0), "{ends:?}");
        }
    }
}

#[test]
fn the_unit_of_time_only_shifts_the_margins() {
    const SECONDS_A_DAY: f32 = 86_400.0;
    let table = Table::mixed(1_000, 3);
    for distribution in DISTRIBUTIONS {
        let [(days, ranking), (seconds, same_ranking)] = [1.0, SECONDS_A_DAY].map(|unit| {
            let data = lifetimes(&table, unit);
            let model = train(&aft(distribution), &data, 10);
            (predict(&model, &data, Output::Margin), score(&model, &data, "c-index"))
        });
        let shifts = (seconds - days).mapv(|shift| (shift - SECONDS_A_DAY.ln()).abs());
        assert!(shifts.iter().all(|&error| error < 2e-5), "{distribution}");
        assert!(ranking > 0.7 && (ranking - same_ranking).abs() < 1e-4, "{distribution}");
    }
}

#[test]
fn cox_on_noise_stays_finite_and_a_set_without_events_is_reported() {
    let noise = |n_rows: usize, seed: u64, event_rate: f64| {
        let label = |row| {
            let draws = RandomKey::new(seed).named("times").child(row as u64);
            (1 + draws.below(0, 40)) as f32 * if draws.uniform(1) < event_rate { 1.0 } else { -1.0 }
        };
        let data = Dataset::new(Table::mixed(n_rows, seed).features).unwrap();
        data.with_labels((0..n_rows).map(label)).unwrap()
    };
    let (data, valid, eventless) =
        (noise(6_000, 4, 0.03), noise(1_500, 5, 0.03), noise(50, 6, 0.0));
    let (warnings, messages) = Warnings::collected();
    let job =
        Training::new(&params("objective=survival:cox subsample=0.8"), 200).warnings(warnings);
    let job = job.validate_on("valid", &valid).validate_on("eventless", &eventless);
    let history = job.run(&data).unwrap().history;
    assert!(history.values("valid", "cox-nloglik").unwrap().iter().all(|loss| loss.is_finite()));
    assert!(history.values("eventless", "cox-nloglik").unwrap().iter().all(|loss| loss.is_nan()));
    assert_warned_once(&messages(), &["cox-nloglik is undefined", "eventless"]);
}

#[test]
fn neither_threads_nor_resuming_change_a_model() {
    let table = Table::mixed(40_000, 7);
    let signed = table.signal.iter().map(|signal| (signal * 50.0).round());
    let data = lifetimes(&table, 1.0).with_labels(signed).unwrap();
    let cox = "objective=survival:cox max_depth=3".to_owned();
    for pairs in DISTRIBUTIONS.map(aft).into_iter().chain([cox]) {
        let [one, two, seven] = [1, 2, 7].map(|n_threads| {
            train(&format!("{pairs} nthread={n_threads}"), &data, 2).to_bytes().unwrap()
        });
        let halfway = Model::from_bytes(&train(&pairs, &data, 1).to_bytes().unwrap()).unwrap();
        let resumed = Training::new(&params(&pairs), 1).continue_from(halfway).run(&data).unwrap();
        assert!(one == two && one == seven && one == resumed.model.to_bytes().unwrap(), "{pairs}");
    }
}
