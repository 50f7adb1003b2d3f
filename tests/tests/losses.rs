//! What holds for every objective whose rows are independent, and the hard cases of each.

use hedgerow::ndarray::Array2;
use hedgerow::{Dataset, Output, Params, PredictOptions, Result, Task, Warnings};
use hedgerow_core::gradients::GradientPair;
use hedgerow_core::params::ParamReader;
use hedgerow_core::plugin::{self, GradientJob, SavedObjective};
use hedgerow_core::random::RandomKey;
use hedgerow_core::{Context, Planes, on_threads};

use crate::support::{LEVELS, Table, assert_refused, column, params, predict, train};

fn objective(name: &str) -> Box<dyn SavedObjective> {
    let params = ParamReader::new(params(LEVELS), Warnings::silent());
    plugin::create::<dyn SavedObjective>(name, &params).unwrap()
}

/// Every objective in the registry but those that compare rows with one another.
fn row_wise_objectives() -> impl Iterator<Item = &'static str> {
    let objectives = hedgerow::all_plugins().into_iter().filter(|p| p.kind == "objective");
    objectives.map(|plugin| plugin.name).filter(|name| {
        matches!(objective(name).task(), Task::Regression | Task::Binary | Task::Multiclass)
    })
}

/// Labels that follow `signal` and that the objective accepts.
fn labels(name: &str, signal: &[f32]) -> Vec<f32> {
    let label = |&signal: &f32| match objective(name).task() {
        Task::Regression => 1.0 / (1.0 + (-signal).exp()),
        Task::Binary => f32::from(signal > 0.0),
        _ => signal.round().clamp(-1.0, 1.0) + 1.0,
    };
    signal.iter().map(label).collect()
}

fn bytes(name: &str, pairs: &str, data: &Dataset<'_>) -> Vec<u8> {
    train(&format!("objective={name} {LEVELS} {pairs}"), data, 3).to_bytes().unwrap()
}

#[test]
fn whole_weights_equal_repeated_rows() {
    let table = Table::mixed(200, 21);
    let weight = |row: usize| RandomKey::new(3).below(row as u64, 4);
    let copies: Vec<usize> = (0..200).flat_map(|row| vec![row; weight(row)]).collect();
    let repeated = table.features.select(hedgerow::ndarray::Axis(0), &copies);
    for name in row_wise_objectives() {
        let labels = labels(name, &table.signal);
        let weighted = Dataset::new(&table.features).unwrap().with_labels(&labels).unwrap();
        let weighted = weighted.with_weights((0..200).map(weight)).unwrap();
        let repeated = Dataset::new(&repeated).unwrap();
        let repeated = repeated.with_labels(copies.iter().map(|&row| labels[row])).unwrap();
        // As in XGBoost, a quantile of the labels is interpolated only if there are no weights.
        let start = if name == "reg:quantileerror" { "base_score=0.5" } else { "" };
        let pairs = format!("objective={name} {LEVELS} max_depth=3 {start}");
        let [by_weight, by_repeats] = [&weighted, &repeated]
            .map(|data| predict(&train(&pairs, data, 4), &repeated, Output::Margin));
        assert!(by_weight.iter().any(|&margin| margin != by_weight[[0, 0]]), "{name}");
        assert_eq!(by_weight, by_repeats, "{name}");
    }
}

#[test]
fn threads_do_not_change_a_byte() {
    // Enough rows for several blocks, and for narrow gradients.
    let table = Table::mixed(35_001, 22);
    let weights = (0..35_001).map(|row| (row % 7) as f32 / 3.0);
    let data = Dataset::new(&table.features).unwrap().with_weights(weights).unwrap();
    for name in row_wise_objectives() {
        let data = data.clone().with_labels(labels(name, &table.signal)).unwrap();
        let [one, many] = [1, 5].map(|n| bytes(name, &format!("max_depth=3 nthread={n}"), &data));
        assert!(one == many, "{name}");
    }
}

/// The start over all workers, and the gradients there of this worker's rows.
fn first_round(name: &str, labels: &[f32], context: &Context) -> (Vec<f32>, Vec<GradientPair>) {
    let data = Dataset::new(Array2::<f32>::zeros((labels.len(), 1))).unwrap();
    let data = data.with_labels(labels).unwrap();
    let mut objective = objective(name);
    objective.prepare(data.targets(), None, context).unwrap();
    let start = objective.link(&objective.base_score(data.targets(), context).unwrap()).unwrap();
    let margins = Array2::from_shape_fn((labels.len(), start.len()), |(_, idx)| start[idx]);
    let margins = Planes::from_array(margins.view());
    let mut out = Planes::zeros(labels.len(), start.len()).unwrap();
    let job = GradientJob::new(&margins, data.targets(), RandomKey::new(0), context);
    objective.gradients(&job, &mut out).unwrap();
    (start, out.to_rows().into_iter().collect())
}

#[test]
fn workers_do_not_change_a_bit() {
    let signal = Table::mixed(500, 23).signal;
    for name in row_wise_objectives() {
        let labels = labels(name, &signal);
        let (start, gradients) = first_round(name, &labels, &Context::default());
        let shares = on_threads(3, |worker| {
            let labels = &labels[[0..7, 7..7, 7..500][worker.rank()].clone()];
            Ok(first_round(name, labels, &Context::join(worker, labels.len(), Warnings::silent())?))
        });
        let shares: Vec<_> = shares.into_iter().map(Result::unwrap).collect();
        assert!(shares.iter().all(|share| share.0 == start), "{name}");
        assert!(shares.into_iter().flat_map(|share| share.1).eq(gradients), "{name}");
    }
}

#[test]
fn constant_labels_give_finite_predictions_and_metrics() {
    let features = column((0..50).map(|row| row as f32));
    for name in row_wise_objectives() {
        // The edge of most domains, and for gamma the nearest thing to it.
        let label = if name == "reg:gamma" { 1e-20 } else { 0.0 };
        let data = Dataset::new(&features).unwrap().with_labels([label; 50]).unwrap();
        let model =
            train(&format!("objective={name} {LEVELS} lambda=0 min_child_weight=0"), &data, 20);
        assert!(model.predict(&data).unwrap().iter().all(|value| value.is_finite()), "{name}");
        let scores = model.evaluate(&data, &[], &PredictOptions::new()).unwrap();
        assert!(scores[0].1.is_finite(), "{name}: {scores:?}");
    }
}

#[test]
fn extreme_poisson_weights_give_predictions_of_the_labels_size() {
    let table = Table::mixed(200, 24);
    let draw = |row: u64, bound| RandomKey::new(row).below(bound as u64, bound);
    let data = Dataset::new(&table.features).unwrap();
    let data = data.with_labels((0..200).map(|row| draw(row, 6))).unwrap();
    let data = data.with_weights((0..200).map(|row| [1.0, 1e12][draw(row, 2)])).unwrap();
    let predictions = train("objective=count:poisson", &data, 100).predict(&data).unwrap();
    assert!(predictions.iter().all(|count| (0.0..20.0).contains(count)), "{predictions}");
    let error = |row: u64| (predictions[[row as usize, 0]] - draw(row, 6) as f32).abs();
    assert!((0..200).filter(|&row| draw(row, 2) == 1).all(|row| error(row) < 0.1));
}

#[test]
fn a_label_outside_the_domain_is_refused_by_row() {
    let cases = [
        ("count:poisson", -1.0, "not negative"),
        ("reg:tweedie", -0.5, "not negative"),
        ("reg:gamma", 0.0, "above 0"),
        ("reg:squaredlogerror", -1.0, "above -1"),
        ("binary:hinge", -1.0, "0 or 1"),
    ];
    for (name, label, expected) in cases {
        let data = Dataset::new(column([0.0; 3])).unwrap().with_labels([1.0, 1.0, label]).unwrap();
        let trained = hedgerow::train(&Params::new().set("objective", name), &data, 1);
        assert_refused(trained, &["row 2: the label is", expected]);
    }
}

#[test]
fn levels_must_be_given_in_order_and_for_one_label() {
    let one = Dataset::new(column([0.0; 3])).unwrap().with_labels([1, 2, 3]).unwrap();
    let two = one.clone().with_label_columns(Array2::zeros((3, 2)).view()).unwrap();
    for kind in ["quantile", "expectile"] {
        let (name, param) = (format!("reg:{kind}error"), format!("{kind}_alpha"));
        let attempt = |levels: &str, data| {
            hedgerow::train(&Params::new().set("objective", &name).set(&param, levels), data, 1)
        };
        assert_refused(attempt("[]", &one), &[&param, "give a level"]);
        assert_refused(attempt("[0.9,0.1]", &one), &[&param, "ascending"]);
        assert_refused(attempt("1.5", &one), &[&param, "at most 1"]);
        assert_refused(attempt("0.5", &two), &["2 label columns"]);
    }
}

#[test]
fn quantiles_and_expectiles_never_cross() {
    let (seen, unseen) = (Table::mixed(400, 25), Table::mixed(2_000, 26));
    let [seen, unseen] = [seen, unseen].map(|table| table.dense("reg:squarederror"));
    let is_ordered =
        |values: Array2<f32>| values.rows().into_iter().all(|row| row.iter().is_sorted());
    for kind in ["quantile", "expectile"] {
        let pairs = format!("objective=reg:{kind}error {kind}_alpha=[0.05,0.5,0.95] max_depth=12");
        let model = train(&pairs, &seen, 60);
        assert!(!is_ordered(predict(&model, &unseen, Output::Margin)), "{kind}");
        assert!(is_ordered(predict(&model, &unseen, Output::Value)), "{kind}");
    }
}

#[test]
fn a_quantile_has_its_share_of_new_rows_below_it() {
    let (seen, unseen) = (Table::mixed(4_000, 27), Table::mixed(4_000, 28));
    let pairs = "objective=reg:quantileerror quantile_alpha=[0.1,0.5,0.9] max_depth=2";
    let model = train(pairs, &seen.dense("reg:squarederror"), 60);
    let quantiles = model.predict(&unseen.dense("reg:squarederror")).unwrap();
    for (level, quantiles) in [0.1, 0.5, 0.9].into_iter().zip(quantiles.columns()) {
        let n_below = quantiles.iter().zip(&unseen.signal).filter(|(q, label)| label < q).count();
        assert!((n_below as f64 / 4_000.0 - level).abs() < 0.04, "{n_below} below {level}");
    }
}

#[test]
fn pseudo_huber_fits_labels_that_are_far_larger_than_its_slope() {
    let features = column((0..200).map(|row| (row % 4) as f32));
    for (offset, unit) in [(1000.0, 100.0), (0.0, 1e4), (50.0, 1.0)] {
        let labels = features.mapv(|value| offset + unit * (value - 1.5));
        let data = Dataset::new(&features).unwrap().with_labels(&labels).unwrap();
        let model = train("objective=reg:pseudohubererror", &data, 60);
        assert!((model.base_score()[0] - offset).abs() < unit, "{:?}", model.base_score());
        let errors = model.predict(&data).unwrap() - labels;
        assert!(errors.iter().all(|error| error.abs() < 0.05), "{offset} and {unit}: {errors}");
    }
}

#[test]
fn class_metrics_see_probabilities_when_margins_are_predicted() {
    let data = Table::mixed(300, 29).dense("binary:logitraw");
    let model = train("objective=binary:logitraw", &data, 1);
    let names = ["accuracy", "error@0", "error"];
    let scores = model.evaluate(&data, &names, &PredictOptions::new()).unwrap();
    assert!((scores[0].1 + scores[1].1 - 1.0).abs() < 1e-12, "{scores:?}");
    assert_eq!(scores[1].1, scores[2].1);

    let twin = train("objective=binary:logistic", &data, 1);
    let logloss =
        |model: &hedgerow::Model| model.evaluate(&data, &[], &PredictOptions::new()).unwrap()[0].1;
    assert!((logloss(&model) - logloss(&twin)).abs() < 1e-6);
}
