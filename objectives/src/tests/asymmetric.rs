//! Absolute error, quantiles and expectiles, whose rows or outputs are tied to one another.

use super::*;

type SmoothedLoss = fn(residual: f64, scale: f64) -> f64;

/// Each objective, and the smooth loss that stands in for its own. The quantile's level is 0.2.
pub(super) const SMOOTHED: [(&str, SmoothedLoss); 2] = [
    ("reg:absoluteerror", |r, s| s * s.hypot(r)),
    ("reg:quantileerror", |r, s| s / 2.0 * (0.04 * s * (r / (0.04 * s)).cosh().ln() + 0.6 * r)),
];

const STEP: f64 = 1e-5;

fn random_margins(n_rows: usize, n_outputs: usize) -> Array2<f32> {
    let draw = |(row, k)| RandomKey::new(row as u64).uniform(k as u64) as f32 * 4.0 - 2.0;
    Array2::from_shape_fn((n_rows, n_outputs), draw)
}

#[test]
fn a_smoothed_loss_has_the_slope_given_and_lies_under_the_parabola() {
    for (name, loss) in SMOOTHED {
        let targets = random_targets(name);
        let mut objective = prepared(name, Params::new().set("quantile_alpha", 0.2), &targets);
        let margins = random_margins(targets.n_rows(), 1);
        let residual = |row: usize| f64::from(margins[[row, 0]] - targets.labels().plane(0)[row]);
        let total = |term: &dyn Fn(usize) -> f64| -> f64 {
            (0..targets.n_rows()).map(|row| targets.weight(row) * term(row)).sum()
        };
        let scale = (total(&|row| residual(row).abs().sqrt()) / total(&|_| 1.0)).powi(2);
        for (row, pair) in gradients(&mut *objective, &margins, &targets).iter().enumerate() {
            let loss = |shift: f64| loss(residual(row) + shift, scale);
            let (g, h) = (f64::from(pair.g), f64::from(pair.h));
            assert!((g - (loss(STEP) - loss(-STEP)) / (2.0 * STEP)).abs() < 1e-6, "{name}, {row}");
            for shift in [-3.0, -0.3, -0.03, 0.03, 0.3, 3.0] {
                let parabola = loss(0.0) + g * shift + h * shift * shift / 2.0;
                assert!(loss(shift) <= parabola + 1e-5, "{name}, {row}");
            }
        }
    }
}

#[test]
fn an_exact_fit_has_no_slope() {
    let (targets, margins) = (targets(&[2.0, 5.0], &[1.0; 2]), array![[2.0], [5.0]]);
    for (name, _) in SMOOTHED {
        let mut objective = prepared(name, Params::new().set("quantile_alpha", 0.2), &targets);
        let pairs = gradients(&mut *objective, &margins, &targets);
        assert!(pairs.iter().all(|pair| pair.g == 0.0 && pair.h.is_finite()), "{name}");
    }
}

#[test]
fn chained_expectiles_have_the_slope_of_their_summed_loss() {
    const NAME: &str = "reg:expectileerror";
    let targets = random_targets(NAME);
    let params = Params::new().set("expectile_alpha", "[0.1,0.5,0.8]");
    let margins = random_margins(targets.n_rows(), 3);
    let pairs = gradients(&mut *prepared(NAME, params, &targets), &margins, &targets);
    for ((row, output_idx), pair) in pairs.indexed_iter() {
        let loss = |shift: f64| {
            let (mut residual, mut total) = (-f64::from(targets.labels().plane(0)[row]), 0.0);
            for (k, alpha) in [0.1, 0.5, 0.8].into_iter().enumerate() {
                let margin = f64::from(margins[[row, k]]) + f64::from(k == output_idx) * shift;
                residual += if k == 0 { margin } else { 1e-6 + margin.exp().ln_1p() };
                total += residual.powi(2) / 2.0 * if residual >= 0.0 { 1.0 - alpha } else { alpha };
            }
            total
        };
        let slope = (loss(STEP) - loss(-STEP)) / (2.0 * STEP);
        assert!((f64::from(pair.g) - slope).abs() < 1e-5, "row {row}, output {output_idx}");
    }
}

#[test]
fn the_link_of_expectiles_undoes_their_chain() {
    let targets = targets(&[0.0], &[1.0]);
    let params = Params::new().set("expectile_alpha", "[0.1,0.5,0.8]");
    let objective = prepared("reg:expectileerror", params, &targets);
    let scores = [-3.0, -2.99, 500.0];
    let mut values = objective.link(&scores).unwrap();
    objective.transform(&mut values, 3);
    assert!(values.iter().zip(scores).all(|(value, score)| (value / score - 1.0).abs() < 1e-6));
}
