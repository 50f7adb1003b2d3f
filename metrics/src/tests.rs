//! Each metric against cases small enough to work out, reached only through the registry.

mod edges;

use hedgerow_core::ndarray::{Array2, ArrayView2, array, s};
use hedgerow_core::params::ParamReader;
use hedgerow_core::random::RandomKey;
use hedgerow_core::{Context, Dataset, Params, Result, Warnings, on_threads, plugin};
use hedgerow_support::threads;

fn evaluate_in(
    context: &Context,
    name: &str,
    predictions: ArrayView2<'_, f32>,
    labels: ArrayView2<'_, f32>,
    weights: &[f32],
) -> Result<f64> {
    let data = Dataset::new(predictions)?.with_label_columns(labels)?.with_weights(weights)?;
    let levels = Params::new().set("quantile_alpha", 0.25).set("expectile_alpha", 0.25);
    let metric = plugin::metric(name, &ParamReader::new(levels, Warnings::silent()))?;
    metric.evaluate(predictions, data.targets(), context)
}

fn evaluate(name: &str, predictions: &Array2<f32>, labels: &Array2<f32>) -> Result<f64> {
    let weights = vec![1.0; labels.nrows()];
    evaluate_in(&Context::default(), name, predictions.view(), labels.view(), &weights)
}

/// Scores with many ties and both zeros, labels of `n_classes`, and fractional weights.
fn random_rows(n_rows: usize, n_outputs: usize) -> (Array2<f32>, Array2<f32>, Vec<f32>) {
    let draw = |row: usize| RandomKey::new(row as u64);
    let score = |(row, k)| [-3.0, -0.5, -0.0, 0.0, 0.25, 0.7][draw(row).below(2 + k as u64, 6)];
    let label = |(row, _)| draw(row).below(0, n_outputs.max(2)) as f32;
    let weights = (0..n_rows).map(|row| (draw(row).uniform(1) as f32).powi(9)).collect();
    let scores = Array2::from_shape_fn((n_rows, n_outputs), score);
    (scores, Array2::from_shape_fn((n_rows, 1), label), weights)
}

#[test]
fn row_metrics_are_weighted_means() {
    let (yes, classes) = (array![[0.75], [0.5]], array![[0.5, 0.25, 0.25], [0.125, 0.375, 0.375]]);
    let cases = [
        ("rmse", &yes, [1.0, 0.0], (0.25f64 * 0.25 * 0.25 + 0.75 * 0.5 * 0.5).sqrt()),
        ("mae", &yes, [1.0, 0.0], 0.25 * 0.25 + 0.75 * 0.5),
        ("logloss", &yes, [1.0, 0.0], -0.25 * 0.75f64.ln() - 0.75 * 0.5f64.ln()),
        ("logloss", &yes, [0.5, 0.0], -0.125 * (0.75f64 * 0.25).ln() - 0.75 * 0.5f64.ln()),
        ("error", &yes, [1.0, 1.0], 0.75),
        ("error@0.8", &yes, [1.0, 0.0], 0.25),
        ("mlogloss", &classes, [0.0, 2.0], -0.25 * 0.5f64.ln() - 0.75 * 0.375f64.ln()),
        ("merror", &classes, [0.0, 2.0], 0.75),
    ];
    for (name, predictions, [first, second], expected) in cases {
        let (labels, context) = (array![[first], [second]], Context::default());
        let value = evaluate_in(&context, name, predictions.view(), labels.view(), &[1.0, 3.0]);
        assert!((value.unwrap() - expected).abs() < 1e-12, "{name}");
    }
}

#[test]
fn a_confident_mistake_is_finite() {
    let cap = -1e-16f64.ln();
    assert!((evaluate("logloss", &array![[1.0]], &array![[0.0]]).unwrap() - cap).abs() < 1e-12);
    let multiclass = evaluate("mlogloss", &array![[1.0, 0.0]], &array![[1.0]]).unwrap();
    assert!((multiclass - cap).abs() < 1e-12);
}

#[test]
fn auc_is_the_weighted_share_of_ordered_pairs() {
    for n_outputs in [1, 3] {
        let (scores, labels, weights) = random_rows(200, n_outputs);
        let (mut total, mut total_weight) = (0.0, 0.0);
        for (k, column) in scores.columns().into_iter().enumerate() {
            let class = if n_outputs == 1 { 1.0 } else { k as f32 };
            let (yes, no): (Vec<_>, Vec<_>) = (0..200).partition(|&row| labels[[row, 0]] == class);
            let weight = |rows: &[usize]| rows.iter().map(|&r| f64::from(weights[r])).sum::<f64>();
            for (&a, &b) in yes.iter().flat_map(|a| no.iter().map(move |b| (a, b))) {
                let win =
                    f64::from(column[a] > column[b]) + f64::from(column[a] == column[b]) / 2.0;
                total += win * weight(&[a]) * weight(&[b]) / weight(&no);
            }
            total_weight += weight(&yes);
        }
        let auc = evaluate_in(&Context::default(), "auc", scores.view(), labels.view(), &weights);
        assert!((auc.unwrap() - total / total_weight).abs() < 1e-12);
    }
}

#[test]
fn auc_of_several_labels_is_their_plain_mean() {
    let (scores, labels) = (array![[0.1, 0.5], [0.9, 0.5]], array![[0.0, 1.0], [1.0, 0.0]]);
    assert_eq!(evaluate("auc", &scores, &labels).unwrap(), 0.75);
}

#[test]
fn auc_is_undefined_when_a_class_is_absent() {
    let is_undefined = |scores, labels| evaluate("auc", &scores, &labels).unwrap().is_nan();
    assert!(is_undefined(array![[0.1], [0.9]], array![[1.0], [1.0]]));
    assert!(is_undefined(array![[0.1], [0.9]], array![[0.0], [0.0]]));
    assert!(is_undefined(array![[0.1, 0.2, 0.7], [0.5, 0.4, 0.1]], array![[0.0], [1.0]]));
    assert!(is_undefined(Array2::zeros((0, 1)), Array2::zeros((0, 1))));
}

#[test]
fn wrong_shapes_labels_and_suffixes_are_errors() {
    let (one, two, three) = (array![[0.5]], array![[0.0, 1.0]], array![[0.2, 0.3, 0.5]]);
    let cases = [
        ("rmse", &three, array![[1.0]], "one prediction for each label"),
        ("logloss", &one, array![[2.0]], "row 0: the label is 2; expected a number from 0 to 1"),
        ("error", &one, array![[-1.0]], "row 0: the label is -1"),
        ("auc", &one, array![[2.0]], "row 0: the label is 2"),
        ("auc", &three, array![[3.0]], "from 0 to 2"),
        ("auc", &three, two.clone(), "a row has 2 and 3"),
        ("auc", &one, two.clone(), "a row has 2 and 1"),
        ("mlogloss", &one, array![[0.0]], "several classes"),
        ("mlogloss", &three, array![[-1.0]], "from 0 to 2"),
        ("merror", &three, array![[0.5]], "from 0 to 2"),
        ("error@0.5-", &one, array![[1.0]], "no - suffix"),
        ("auc@3", &one, array![[1.0]], "no @ or - suffix"),
    ];
    for (name, predictions, labels, expected) in cases {
        let error = evaluate(name, predictions, &labels).unwrap_err().to_string();
        assert!(error.contains(expected), "{name}: {error}");
    }
}

#[test]
fn workers_give_the_same_bits_for_queries_and_survival_times() {
    let (scores, _, weights) = random_rows(3_000, 1);
    let hazards = scores.mapv(f32::exp);
    let draw = |row: usize, bound| RandomKey::new(7).below(row as u64, bound) as f32;
    for name in ["ndcg@3", "map", "pre@2", "auc", "aucpr", "cox-nloglik", "c-index"] {
        let score = |context: &Context, rows: std::ops::Range<usize>| {
            let hazards = hazards.slice(s![rows.clone(), ..]);
            let data = Dataset::new(hazards)?;
            let data = if matches!(name, "cox-nloglik" | "c-index") {
                let times = rows.clone().map(|row| draw(row, 50) - 20.0);
                data.with_labels(times)?.with_weights(&weights[rows])?
            } else {
                let data = data.with_labels(rows.clone().map(|row| draw(row, 2)))?;
                data.with_query_ids(rows.map(|row| row / 10))?
            };
            let metric = plugin::metric(name, &ParamReader::new(Params::new(), Warnings::silent()));
            metric?.evaluate(hazards, data.targets(), context)
        };
        let expected = score(&Context::default(), 0..3_000).unwrap();
        let shares = on_threads(3, |worker| {
            let rows = [0..120, 120..120, 120..3_000][worker.rank()].clone();
            score(&Context::join(worker, rows.len(), Warnings::silent())?, rows)
        });
        assert!(shares.into_iter().all(|share| share.unwrap() == expected), "{name}");
    }
}

#[test]
fn threads_and_workers_do_not_change_a_bit() {
    let binary = ["rmse", "mae", "logloss", "error", "auc", "r2", "quantile", "ams@0.3", "f1"]
        .map(|name| (name, 1));
    for (name, n_outputs) in binary.into_iter().chain([("mlogloss", 3), ("merror", 3), ("auc", 3)])
    {
        let (scores, labels, weights) = random_rows(40_000, n_outputs);
        let score = |context: &Context, start: usize, end: usize| {
            let (scores, labels) =
                (scores.slice(s![start..end, ..]), labels.slice(s![start..end, ..]));
            evaluate_in(context, name, scores, labels, &weights[start..end])
        };
        let alone =
            |n_threads| threads::install(n_threads, || score(&Context::default(), 0, 40_000));
        let expected = alone(1).unwrap();
        assert_eq!(alone(7).unwrap(), expected, "{name}");

        let shares = on_threads(3, |worker| {
            let (start, end) = [(0, 123), (123, 123), (123, 40_000)][worker.rank()];
            score(&Context::join(worker, end - start, Warnings::silent())?, start, end)
        });
        assert!(shares.into_iter().all(|share| share.unwrap() == expected), "{name}");
    }
}
