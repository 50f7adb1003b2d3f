//! Compares the search that skips candidates by their bound with one that computes every gain.

use hedgerow_core::gradients::{FixedGradients, GradientPair, Precision};
use hedgerow_core::random::RandomKey;
use hedgerow_core::{Context, Warnings};

use super::*;
use crate::penalty::Penalty;

fn pick<T: Copy>(key: RandomKey, purpose: &str, choices: &[T]) -> T {
    choices[key.named(purpose).below(0, choices.len())]
}

#[test]
fn the_gain_bound_never_changes_the_best_split() {
    let mut n_splits = 0;
    for case in 0..1500 {
        let key = RandomKey::new(case);
        let n_rows = pick(key, "rows", &[3, 40, 700]);
        let (g_scale, offset) =
            (pick(key, "g", &[1e-3, 1.0, 1e9]), pick(key, "offset", &[0.0, 50.0]));
        let (lowest_h, n_levels) =
            (pick(key, "h", &[1.0, 0.01, -0.2]), pick(key, "ties", &[2, 1 << 20]));
        let pair = |row: u64| GradientPair {
            g: (key.below(row, n_levels) as f32 / n_levels as f32 - 0.4 + offset) * g_scale,
            h: lowest_h + (1.0 - lowest_h) * key.child(1).uniform(row) as f32,
        };
        let pairs: Vec<_> = (0..n_rows as u64).map(pair).collect();
        let heavy = pick(key, "weights", &[1.0, 1.0, 1e12]);
        let weights: Vec<f32> =
            (0..n_rows).map(|row| if row % 37 == 0 { heavy } else { 1.0 }).collect();
        let precision = pick(key, "precision", &[Precision::Wide, Precision::Narrow]);
        let context = Context::solo(Warnings::silent());
        let gradients =
            FixedGradients::new(&pairs, Some(&weights), precision, 1.0, &context).unwrap();
        let mut rows = vec![Sums::default(); n_rows];
        gradients.round_into(0, &mut rows);

        let mut penalty = Penalty::default();
        penalty.gamma = pick(key, "gamma", &[0.0, 0.0, 0.5]);
        penalty.min_child_weight = pick(key, "min", &[0.0, 1.0, 5.0]);
        penalty.lambda = pick(key, "lambda", &[0.0, 1.0, 1e3]);
        penalty.alpha = pick(key, "alpha", &[0.0, 0.7]);
        penalty.max_delta_step = pick(key, "step", &[0.0, 0.0, 0.1]);
        let categories = CategoryParams::default();
        let signs = pick(key, "signs", &[[0; 6], [0; 6], [1, -1, 1, -1, 1, -1]]);
        let best = |uses_bound: bool| {
            let mut evaluator =
                SplitEvaluator::new(&penalty, &categories, &signs, &gradients, n_rows as i64);
            evaluator.gain_bound = evaluator.gain_bound.filter(|_| uses_bound);
            let mut search =
                SplitSearch::new(&evaluator, evaluator.fit(rows.iter().copied().sum()));
            for (column_idx, n_bins) in (0..).zip([1, 3, 8, 9, 256, 300, 3, 70]) {
                let mut cells = vec![Sums::default(); n_bins + 1];
                let n_codes = n_bins + pick(key.child(column_idx.into()), "missing", &[0, 1]);
                for (row, &sums) in (0..).zip(&rows) {
                    cells[key.child(2).child(column_idx.into()).below(row, n_codes)] += sums;
                }
                match column_idx {
                    0..6 => search.scan_thresholds(
                        column_idx,
                        &cells[..n_bins],
                        &mut Scratch::default(),
                    ),
                    _ => search.scan_categories(column_idx, &cells[..n_bins]),
                };
            }
            search.tracker.best
        };
        assert_eq!(best(true), best(false), "case {case}");
        n_splits += usize::from(best(true).is_some());
    }
    assert!(n_splits > 600, "only {n_splits} cases had a split");
}
