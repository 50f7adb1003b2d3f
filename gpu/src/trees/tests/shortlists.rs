//! Compares a shortlist with the exact scores of all of a node's splits.

use hedgerow_core::math::MinMax;
use hedgerow_core::plugin::{ListedSplit, ScoreRule, ScreenedNode};

use super::*;

fn score(rule: &ScoreRule, side: Sums) -> f64 {
    let (a, b) = ((side.g.abs() - rule.alpha).max(0) as f64, side.h as f64 + rule.lambda as f64);
    let weight = (a / b).smaller(rule.max_weight.into());
    weight * (2.0 * a - b * weight)
}

/// Every split of a `histogram` that the rule allows and no empty bin repeats, with its score.
fn all_splits(
    bins: &BinMatrix,
    histogram: &[Sums],
    total: Sums,
    rule: &ScoreRule,
) -> Vec<(ListedSplit, f64)> {
    let mut splits = Vec::new();
    for idx in 0..bins.columns().len() {
        let cells = &histogram[bins.cells(idx..idx + 1)];
        let missing = total - cells.iter().copied().sum();
        for bin in (0..cells.len()).filter(|&bin| cells[bin] != Sums::default()) {
            let below: Sums = cells[..bin].iter().copied().sum();
            let column_idx = idx as u32;
            let split = |n_left: usize, missing_left, left| ListedSplit {
                column_idx,
                n_left: n_left as u32,
                missing_left,
                left,
            };
            splits.push(split(bin + 1, false, below + cells[bin]));
            splits.extend(
                (bin > 0 && missing != Sums::default()).then(|| split(bin, true, below + missing)),
            );
        }
    }
    splits.retain(|split| split.left.h.min((total - split.left).h) >= rule.min_child_h);
    splits
        .into_iter()
        .map(|one| (one, score(rule, one.left) + score(rule, total - one.left)))
        .collect()
}

#[test]
fn on_a_gpu_no_split_that_is_left_out_scores_above_the_rest() {
    let (mut case, context) =
        (Case::new(4_000, &[2, 40, 256, 700, 256, 9], |_| 0.9, 1), Context::default());
    case.bins = Dataset::new(&case.values).unwrap().bins(1000).unwrap();
    for precision in [Precision::Narrow, Precision::Wide] {
        let gradients =
            [FixedGradients::new(&case.pairs[0], None, precision, 1.0, &context).unwrap()];
        let [g_step, h_step] = gradients[0].steps();
        for (alpha, lambda, max_weight, list_splits) in
            [(0.0, 0.0, 1e3, 256), (30.0, 5.0, 1e3, 1), (0.0, 1.0, 0.5, 3), (0.0, 100.0, 1e-9, 256)]
        {
            let rule = ScoreRule {
                alpha: (alpha / g_step) as i64,
                lambda: (lambda / h_step) as i64,
                max_weight: (max_weight * h_step / g_step) as f32,
                min_child_h: (0.5 / h_step) as i64,
            };
            case.tuning.list_splits = list_splits;
            let mut backend = case.load(Gpu::for_tests(), AMPLE, &context);
            let rows = LoadedBins::start_tree(&mut backend, &gradients).unwrap();
            let sums = rows.root_sums()[0];
            let root = ScreenedNode { node: ROOT, sums, allowed_columns: None };
            let list = rows.shortlists(&rule, &[root]).unwrap().unwrap().remove(0);
            let mut histogram = vec![Sums::default(); case.bins.n_cells()];
            rows.histograms(0..6, &mut [(ROOT, &mut histogram)]).unwrap();

            let all = all_splits(&case.bins, &histogram, sums, &rule);
            let (listed, others): (Vec<_>, Vec<_>) =
                all.iter().partition(|(split, _)| list.splits.contains(split));
            assert!(listed.len() == list.splits.len() && (1..=list_splits).contains(&listed.len()));
            let best_other = others.iter().map(|(_, score)| *score).fold(0.0, f64::larger);
            // The bound has room for the whole error that WGSL allows, and little more.
            let excess = list.rest / best_other - 1.0;
            assert!((1e-6..3e-6).contains(&excess), "{rule:?}: {excess}");
        }
    }
}
