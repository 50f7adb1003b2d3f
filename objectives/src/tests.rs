//! Each objective against its loss, written out plainly and reached only through the registry.

mod asymmetric;
mod row_wise;

use hedgerow_core::data::Targets;
use hedgerow_core::gradients::GradientPair;
use hedgerow_core::math::MinMax;
use hedgerow_core::ndarray::{Array2, array};
use hedgerow_core::params::ParamReader;
use hedgerow_core::plugin::{self, GradientJob, SavedObjective};
use hedgerow_core::random::RandomKey;
use hedgerow_core::{Context, Dataset, Params, Planes, Warnings};

type Loss = fn(margins: &[f64], label: f32) -> f64;

/// Each objective's name, its loss, and its hessian as a multiple of the second derivative.
const LOSSES: [(&str, Loss, f64); 6] = [
    ("binary:logistic", logistic, 1.0),
    ("binary:logitraw", logistic, 1.0),
    ("multi:softmax", cross_entropy, 2.0),
    ("multi:softprob", cross_entropy, 2.0),
    ("reg:logistic", logistic, 1.0),
    ("reg:squarederror", |margins, label| (margins[0] - f64::from(label)).powi(2) / 2.0, 1.0),
];

fn logistic(margins: &[f64], label: f32) -> f64 {
    margins[0].exp().ln_1p() - f64::from(label) * margins[0]
}

fn cross_entropy(margins: &[f64], label: f32) -> f64 {
    margins.iter().map(|margin| margin.exp()).sum::<f64>().ln() - margins[label as usize]
}

fn targets(labels: &[f32], weights: &[f32]) -> Targets {
    let data = Dataset::new(Array2::<f32>::zeros((labels.len(), 1))).unwrap();
    data.with_labels(labels).unwrap().with_weights(weights).unwrap().targets().clone()
}

/// Enough rows for several blocks and a ragged end, with labels that the objective accepts.
fn random_targets(name: &str) -> Targets {
    let (key, n_classes) = (RandomKey::new(1), if name.starts_with("multi:") { 5 } else { 2 });
    let draws = || (0..2_501).map(|row| key.child(row));
    let labels: Vec<f32> =
        draws().map(|draw| draw.below(0, n_classes).min(draw.below(1, n_classes)) as f32).collect();
    targets(&labels, &draws().map(|draw| draw.uniform(2) as f32).collect::<Vec<_>>())
}

fn prepared(name: &str, params: Params, targets: &Targets) -> Box<dyn SavedObjective> {
    let params = ParamReader::new(params, Warnings::silent());
    let mut objective = plugin::create::<dyn SavedObjective>(name, &params).unwrap();
    objective.prepare(targets, None, &Context::default()).unwrap();
    objective
}

fn gradients(
    objective: &mut dyn SavedObjective,
    margins: &Array2<f32>,
    targets: &Targets,
) -> Array2<GradientPair> {
    let (margins, context) = (Planes::from_array(margins.view()), Context::default());
    let mut out = Planes::zeros(margins.n_rows(), margins.n_outputs()).unwrap();
    let job = GradientJob::new(&margins, targets, RandomKey::new(0), &context);
    objective.gradients(&job, &mut out).unwrap();
    out.to_rows()
}

/// The largest weighted mean gradient of any output, at the objective's own intercept.
fn slope_at_intercept(name: &str, params: Params) -> f64 {
    let targets = random_targets(name);
    let mut objective = prepared(name, params, &targets);
    let base_score = objective.base_score(&targets, &Context::default()).unwrap();
    let intercept = objective.link(&base_score).unwrap();
    let margins = Array2::from_shape_fn((targets.n_rows(), intercept.len()), |(_, k)| intercept[k]);
    let pairs = gradients(&mut *objective, &margins, &targets);
    let slopes = pairs.columns().into_iter().map(|pairs| {
        let terms = pairs.iter().enumerate().map(|(row, p)| targets.weight(row) * f64::from(p.g));
        terms.sum::<f64>().abs() / targets.n_rows() as f64
    });
    slopes.fold(0.0, f64::larger)
}

#[test]
fn gradients_are_the_unweighted_derivatives_of_the_loss() {
    const STEP: f64 = 1e-3;
    for (name, loss, hessian_factor) in LOSSES {
        let targets = random_targets(name);
        let mut objective = prepared(name, Params::new(), &targets);
        let draw = |(row, k)| RandomKey::new(row as u64).uniform(k as u64) as f32 * 8.0 - 4.0;
        let margins = Array2::from_shape_fn((targets.n_rows(), objective.n_outputs(1)), draw);
        for ((row, k), pair) in gradients(&mut *objective, &margins, &targets).indexed_iter() {
            let [down, here, up] = [-STEP, 0.0, STEP].map(|shift| {
                let mut margins = margins.row(row).mapv(f64::from).to_vec();
                margins[k] += shift;
                loss(&margins, targets.labels().plane(0)[row])
            });
            let g = (up - down) / (2.0 * STEP);
            let h = hessian_factor * (up - 2.0 * here + down) / (STEP * STEP);
            let error = (f64::from(pair.g) - g).abs().larger((f64::from(pair.h) - h).abs());
            assert!(error < 1e-6, "{name}, row {row}, output {k}: {pair:?} against {g}, {h}");
        }
    }
}

#[test]
fn the_intercept_is_the_best_constant() {
    for (name, ..) in LOSSES {
        assert!(slope_at_intercept(name, Params::new()) < 1e-6, "{name}");
    }
    for name in ["reg:squarederror", "binary:logitraw"] {
        assert!(
            slope_at_intercept(name, Params::new().set("scale_pos_weight", 4)) < 1e-6,
            "{name}"
        );
    }
}

#[test]
fn scale_pos_weight_touches_only_labels_of_exactly_one() {
    let (targets, margins) = (targets(&[0.0, 0.9, 1.0], &[1.0; 3]), array![[0.3], [0.3], [0.3]]);
    for name in ["reg:squarederror", "reg:logistic", "binary:logistic", "binary:logitraw"] {
        let [mut plain, scaled] = [1, 4].map(|factor| {
            let params = Params::new().set("scale_pos_weight", factor);
            gradients(&mut *prepared(name, params, &targets), &margins, &targets)
        });
        plain[[2, 0]].g *= 4.0;
        plain[[2, 0]].h *= 4.0;
        assert_eq!(scaled, plain, "{name}");
    }
}

#[test]
fn extreme_margins_give_probabilities_and_positive_hessians() {
    let extremes = [f32::NEG_INFINITY, f32::MIN, -100.0, 0.0, 100.0, f32::MAX, f32::INFINITY];
    let targets = targets(&[1.0; 49], &[1.0; 49]);
    for (name, ..) in LOSSES.into_iter().filter(|loss| loss.0 != "reg:squarederror") {
        let mut objective = prepared(name, Params::new(), &targets);
        let n_outputs = objective.n_outputs(1);
        let pick = |(row, k): (usize, usize)| extremes[[row % 7, row / 7][k]];
        let mut values = Array2::from_shape_fn((49, n_outputs), pick);
        let pairs = gradients(&mut *objective, &values, &targets);
        assert!(pairs.iter().all(|pair| pair.g.abs() <= 1.0 && pair.h > 0.0), "{name}");
        objective.transform_to_probabilities(values.as_slice_mut().unwrap(), n_outputs);
        assert!(values.iter().all(|p| (0.0..=1.0).contains(p)), "{name}: {values}");
    }
}

#[test]
fn the_class_count_comes_from_the_parameter_the_names_or_the_labels() {
    let count = |params, n_names, labels: &[f32]| {
        let params = ParamReader::new(params, Warnings::silent());
        let mut objective =
            plugin::create::<dyn SavedObjective>("multi:softprob", &params).unwrap();
        objective.prepare(&targets(labels, &[1.0; 2]), n_names, &Context::default()).unwrap();
        objective.n_outputs(1)
    };
    assert_eq!(count(Params::new().set("num_class", 9), Some(6), &[0.0, 3.0]), 9);
    assert_eq!(count(Params::new(), Some(6), &[0.0, 3.0]), 6);
    assert_eq!(count(Params::new(), None, &[0.0, 3.0]), 4);
    assert_eq!(count(Params::new(), None, &[0.0, 0.0]), 2);
}

#[test]
fn a_label_outside_the_domain_is_refused_by_row() {
    for (name, ..) in LOSSES.into_iter().filter(|loss| loss.0 != "reg:squarederror") {
        for label in [-1.0, 1.5, 1e30] {
            let targets = targets(&[1.0, label], &[1.0; 2]);
            let error = prepared(name, Params::new(), &targets).check_labels(&targets).unwrap_err();
            assert!(error.to_string().starts_with("row 1: the label is"), "{name}: {error}");
        }
    }
}
