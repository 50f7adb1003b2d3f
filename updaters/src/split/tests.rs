//! Compares the search that skips candidates by their bound with one that computes every gain.

use hedgerow_core::bins::Layout;
use hedgerow_core::gradients::{FixedGradients, GradientPair, Precision};
use hedgerow_core::ndarray::Array2;
use hedgerow_core::random::RandomKey;
use hedgerow_core::{Context, Dataset, Warnings};

use super::*;
use crate::penalty::Penalty;

fn pick<T: Copy>(key: RandomKey, purpose: &str, choices: &[T]) -> T {
    choices[key.named(purpose).below(0, choices.len())]
}

#[test]
fn neither_the_gain_bound_nor_leaving_out_empty_bins_changes_the_best_split() {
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
        let categories = SplitParams::default();
        let signs = pick(key, "signs", &[[0; 6], [0; 6], [1, -1, 1, -1, 1, -1]]);
        let mut columns = Vec::new();
        for (column_idx, n_bins) in (0..).zip([1, 3, 8, 9, 256, 300, 3, 70, 2000]) {
            let mut cells = vec![Sums::default(); n_bins + 1];
            let n_codes = n_bins + pick(key.child(column_idx), "missing", &[0, 1]);
            for (row, &sums) in (0..).zip(&rows) {
                cells[key.child(2).child(column_idx).below(row, n_codes)] += sums;
            }
            cells.pop();
            columns.push(cells);
        }
        let best = |uses_bound: bool, has_empty_bins: bool| {
            let mut evaluator =
                SplitEvaluator::new(&penalty, &categories, &signs, &gradients, n_rows as i64);
            evaluator.gain_bound = evaluator.gain_bound.filter(|_| uses_bound);
            let mut search =
                SplitSearch::new(&evaluator, evaluator.fit(rows.iter().copied().sum()));
            for (column_idx, all) in (0..).zip(&columns) {
                let filled = (0..).zip(all).filter(|&(_, &cell)| cell != Sums::default());
                let (bins, cells): (Vec<u32>, Vec<Sums>) = filled.unzip();
                let cells = match has_empty_bins {
                    true => ColumnCells::whole(all),
                    false => ColumnCells { cells: &cells, bins: Some(&bins) },
                };
                let scratch = &mut Scratch::default();
                match column_idx {
                    0..6 => search.scan_thresholds(column_idx, all.len(), cells, scratch),
                    _ => search.scan_categories(column_idx, all.len(), cells),
                };
            }
            search.tracker.best
        };
        let expected = best(false, true);
        for (uses_bound, has_empty_bins) in [(true, true), (true, false), (false, false)] {
            assert_eq!(best(uses_bound, has_empty_bins), expected, "case {case}");
        }
        n_splits += usize::from(expected.is_some());
    }
    assert!(n_splits > 600, "only {n_splits} cases had a split");
}

#[test]
fn the_categories_at_each_end_are_those_of_a_full_sort() {
    let (penalty, categories) = (Penalty::default(), SplitParams::default());
    let pairs = [GradientPair { g: 1.0, h: 1.0 }];
    let gradients =
        FixedGradients::new(&pairs, None, Precision::Narrow, 1.0, &Context::default()).unwrap();
    let evaluator = SplitEvaluator::new(&penalty, &categories, &[], &gradients, 1);
    for case in 0..300 {
        let key = RandomKey::new(case);
        let (n_bins, n) = (pick(key, "bins", &[5, 100, 3000]), pick(key, "ends", &[0, 4, 63]));
        let (share, lowest) = (pick(key, "share", &[0.01, 0.5, 1.0]), pick(key, "g", &[-9, -4, 0]));
        let cell = |code: u64| match key.uniform(code) < share {
            true => Sums { g: lowest + key.child(0).below(code, 9) as i64, h: 1 << 16 },
            false => Sums::default(),
        };
        let cells: Vec<Sums> = (0..n_bins).map(cell).collect();
        let weight = |code: &u32| evaluator.fit(cells[*code as usize]).weight;
        let mut order: Vec<u32> = (0..n_bins as u32).collect();
        order.sort_by(|a, b| weight(a).total_cmp(&weight(b)));
        let search = SplitSearch::new(&evaluator, evaluator.fit(Sums::default()));
        let (_, [lowest, highest]) = search.ends(cells.len(), ColumnCells::whole(&cells), n);
        assert!(lowest.iter().eq(order.iter().take(n)), "case {case}");
        assert!(highest.iter().eq(order.iter().rev().take(n)), "case {case}");
    }
}

#[test]
fn the_gain_bound_never_changes_the_best_split_of_several_outputs() {
    let mut n_splits = 0;
    for case in 0..300 {
        let key = RandomKey::new(case);
        let (n_rows, n_outputs) = (pick(key, "rows", &[9, 500]), pick(key, "outputs", &[2, 3, 40]));
        let values = Array2::from_shape_fn((n_rows, 5), |(row, idx)| {
            match key.child(idx as u64).below(row as u64, [2, 9, 30, 30, 200][idx]) {
                0 if idx % 2 == 1 => f32::NAN,
                value => value as f32,
            }
        });
        let bins = Dataset::new(&values).unwrap().bins(256).unwrap();
        let Layout::Dense(dense) = bins.layout() else { panic!("the bins are dense") };
        let pairs_of = |output: u64| {
            let own = key.named("pairs").child(output);
            let (scale, offset) =
                (pick(own, "g", &[1e-20, 1.0, 1.0, 1e6]), pick(own, "offset", &[0.0, 9.0]));
            let pair = |row| GradientPair {
                g: (own.below(row, 4) as f32 - 1.5 + offset) * scale,
                h: pick(key, "h", &[0.01, -0.1]) + own.child(0).uniform(row) as f32,
            };
            (0..n_rows as u64).map(pair).collect::<Vec<_>>()
        };
        let pairs: Vec<_> = (0..n_outputs).map(pairs_of).collect();
        let precision = pick(key, "precision", &[Precision::Wide, Precision::Narrow]);
        let fix = |pairs| FixedGradients::new(pairs, None, precision, 1.0, &Context::default());
        let gradients: Vec<_> = pairs.iter().map(|pairs| fix(pairs).unwrap()).collect();
        let mut rows = vec![vec![Sums::default(); n_rows]; gradients.len()];
        gradients.iter().zip(&mut rows).for_each(|(one, rows)| one.round_into(0, rows));

        let mut penalty = Penalty::default();
        penalty.min_child_weight = pick(key, "min", &[0.0, 1.0, 30.0]);
        penalty.lambda = pick(key, "lambda", &[0.0, 1.0]);
        let (categories, signs) = (SplitParams::default(), pick(key, "signs", &[[0; 5], [1; 5]]));
        let best = |uses_bound: bool| {
            let evaluator = |one: &FixedGradients<'_>| {
                let mut evaluator =
                    SplitEvaluator::new(&penalty, &categories, &signs, one, n_rows as i64);
                evaluator.gain_bound = evaluator.gain_bound.filter(|_| uses_bound);
                evaluator
            };
            let evaluators: Vec<_> = gradients.iter().map(evaluator).collect();
            let totals = evaluators.iter().zip(&rows);
            let node: Vec<_> =
                totals.map(|(one, rows)| one.fit(rows.iter().copied().sum())).collect();
            let mut search = VectorSplitSearch::new(&evaluators, &node);
            for (idx, column) in bins.columns().iter().enumerate() {
                let mut planes = vec![vec![Sums::default(); column.n_bins() + 1]; rows.len()];
                for (cells, rows) in planes.iter_mut().zip(&rows) {
                    (0..n_rows)
                        .for_each(|row| cells[dense.column(idx).get(row) as usize] += rows[row]);
                }
                let planes: Vec<_> = planes.iter().map(|cells| &cells[..column.n_bins()]).collect();
                search.scan(idx as u32, column, &planes, &mut Scratch::default());
            }
            search.tracker.best
        };
        let expected = best(false);
        assert_eq!(best(true), expected, "case {case}");
        n_splits += usize::from(expected.is_some());
    }
    assert!(n_splits > 150, "only {n_splits} cases had a split");
}
