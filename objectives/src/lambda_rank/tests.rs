//! The tuned gradients against a reference that swaps each pair and computes the metric afresh.

use hedgerow_core::math::MinMax;
use hedgerow_core::ndarray::{Array2, ArrayView2};
use hedgerow_core::params::ParamReader;
use hedgerow_core::plugin::{self, SavedObjective};
use hedgerow_core::random::RandomKey;
use hedgerow_core::{Dataset, Params, Warnings};

use super::*;

/// Of labels in ranked order, given how many ranks the ideal list has.
type Measure = fn(&[f32], usize) -> f64;

fn ndcg(labels: &[f32], n_ideal: usize) -> f64 {
    let dcg = |labels: &[f32]| -> f64 {
        let term = |(&label, rank): (&f32, u32)| {
            (f64::from(label).exp2() - 1.0) / f64::from(rank + 2).log2()
        };
        labels.iter().zip(0..).map(term).sum()
    };
    let mut ideal = labels.to_vec();
    ideal.sort_by(|a, b| b.total_cmp(a));
    ideal.truncate(n_ideal);
    dcg(labels) / dcg(&ideal)
}

fn average_precision(labels: &[f32], _: usize) -> f64 {
    let places = (1..=labels.len()).filter(|place| labels[place - 1] > 0.0);
    let precisions: Vec<f64> =
        places.zip(1..).map(|(place, hits)| f64::from(hits) / place as f64).collect();
    precisions.iter().sum::<f64>() / precisions.len() as f64
}

fn gradients(name: &str, params: Params, margins: &[f32], labels: &[f32]) -> Vec<GradientPair> {
    let params = ParamReader::new(params, Warnings::silent());
    let mut objective = plugin::create::<dyn SavedObjective>(name, &params).unwrap();
    let data = Dataset::new(Array2::<f32>::zeros((labels.len(), 1))).unwrap();
    let (data, context) = (data.with_labels(labels).unwrap(), Context::solo(Warnings::silent()));
    let margins = Planes::from_array(ArrayView2::from_shape((labels.len(), 1), margins).unwrap());
    let mut out = Planes::zeros(labels.len(), 1).unwrap();
    let job = GradientJob::new(&margins, data.targets(), RandomKey::new(0), &context);
    objective.gradients(&job, &mut out).unwrap();
    out.plane(0).to_vec()
}

fn unnormalised() -> Params {
    Params::new().set("lambdarank_normalization", 0).set("lambdarank_score_normalization", 0)
}

#[test]
fn top_pairs_are_weighted_by_what_swapping_them_changes() {
    const N_TOP: usize = 10;
    let cases: [(&str, Measure, usize); 2] =
        [("rank:ndcg", ndcg, 5), ("rank:map", average_precision, 2)];
    for (name, measure, n_grades) in cases {
        for n_rows in [1, 2, 7, 8, 9, 16, 17, 43] {
            // Falling, with ties, so that each row's rank is its position.
            let margins: Vec<f32> = (0..n_rows).map(|row| 2.0 - (row / 2) as f32 * 0.3).collect();
            let grade = |row| RandomKey::new(n_rows as u64).below(row as u64, n_grades) as f32;
            let labels: Vec<f32> = (0..n_rows).map(grade).collect();
            let mut expected = vec![[0.0; 2]; n_rows];
            for (i, j) in (0..n_rows).flat_map(|i| (0..n_rows).map(move |j| (i, j))) {
                if labels[i] > labels[j] && i.min(j) < N_TOP {
                    let mut swapped = labels.clone();
                    swapped.swap(i, j);
                    let change = (measure(&swapped, N_TOP) - measure(&labels, N_TOP)).abs();
                    let q = 1.0 / (1.0 + f64::from(margins[i] - margins[j]).exp());
                    for (row, sign) in [(i, -1.0), (j, 1.0)] {
                        expected[row][0] += sign * q * change;
                        expected[row][1] += 2.0 * change * q * (1.0 - q);
                    }
                }
            }
            // In its first round, the correction for position takes the other path to no effect.
            for is_unbiased in [false, true] {
                let params = unnormalised().set("lambdarank_num_pair_per_sample", N_TOP);
                let params = params.set("lambdarank_unbiased", is_unbiased);
                for (pair, [g, h]) in
                    gradients(name, params, &margins, &labels).iter().zip(&expected)
                {
                    let error = (f64::from(pair.g) - g).abs().larger((f64::from(pair.h) - h).abs());
                    assert!(error < 2e-6, "{name}, {n_rows} rows: {pair:?} against {g}, {h}");
                }
            }
        }
    }
}

#[test]
fn partners_are_drawn_evenly_from_the_other_labels() {
    let labels = [1.0, 2.0, 0.0, 1.0, 0.0, 0.0];
    let params = Params::new().set("lambdarank_pair_method", "mean");
    let params = params.set("lambdarank_num_pair_per_sample", 20_000);
    let pairs = gradients("rank:pairwise", params, &[0.0; 6], &labels);
    let chance = |label: f32| 1.0 / labels.iter().filter(|&&other| other != label).count() as f32;
    for (pair, own) in pairs.iter().zip(labels) {
        let others = labels.into_iter().filter(|&other| other != own);
        let lambda = |other: f32| (other - own).signum() * (chance(own) + chance(other)) / 2.0;
        assert!((pair.g - others.map(lambda).sum::<f32>()).abs() < 0.02, "{pairs:?}");
    }
}

#[test]
fn extreme_margins_give_finite_gradients() {
    let margins =
        [f32::NEG_INFINITY, f32::MIN, -100.0, 0.0, f32::MAX, f32::INFINITY, f32::INFINITY];
    let labels = [1.0, 0.0, 1.0, 0.0, 0.0, 1.0, 0.0];
    for name in ["rank:pairwise", "rank:ndcg", "rank:map"] {
        for params in [Params::new(), unnormalised().set("lambdarank_unbiased", true)] {
            let pairs = gradients(name, params, &margins, &labels);
            assert!(
                pairs.iter().all(|p| p.g.is_finite() && p.h.is_finite() && p.h >= 0.0),
                "{name}"
            );
        }
    }
}
