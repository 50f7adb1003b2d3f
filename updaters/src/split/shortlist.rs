//! Decides among the splits that a device has listed, and certifies that none of the others could win.

use hedgerow_core::math::MinMax;
use hedgerow_core::plugin::{ListedSplit, ScoreRule};

use super::evaluator::SplitEvaluator;
use super::gain_bound::least_score;
use super::numeric::Thresholds;
use super::search::SplitSearch;

const MAX_PENALTY: f64 = (1u64 << 62) as f64;
const MIN_WEIGHT_LIMIT: f64 = 1.0 / (1u64 << 60) as f64;

impl SplitEvaluator<'_> {
    /// The rule by which a device can bound this tree's scores, unless something more than sums
    /// decides which splits are allowed.
    pub(crate) fn score_rule(&self) -> Option<ScoreRule> {
        let is_plain = self.signs.iter().all(|&sign| sign == 0)
            && !self.params.extra_trees
            && !self.params.needs_counts();
        let [g_step, h_step] = self.steps;
        // Lower penalties and a higher limit can only raise a score.
        let in_steps =
            |value: f32, step: f64| (f64::from(value) / step).smaller(MAX_PENALTY) as i64;
        let max_weight = match f64::from(self.penalty.max_delta_step) {
            0.0 => MAX_PENALTY,
            limit => (limit * h_step / g_step).clamp(MIN_WEIGHT_LIMIT, MAX_PENALTY),
        };
        is_plain.then_some(ScoreRule {
            alpha: in_steps(self.penalty.alpha, g_step),
            lambda: in_steps(self.penalty.lambda, h_step),
            max_weight: max_weight as f32,
            min_child_h: self.min_child_h,
        })
    }
}

impl SplitSearch<'_> {
    /// Considers a `split` of a column of `n_bins` bins.
    pub(crate) fn offer_listed(&mut self, split: &ListedSplit, n_bins: usize) {
        let thresholds = Thresholds { column_idx: split.column_idx, n_bins, bins: None };
        let (place, rule) = thresholds.candidate(split.n_left as usize, split.missing_left);
        self.offer(split.left, place, rule);
    }

    /// Whether no split whose score under the [`ScoreRule`] is at most `rest` could change the result.
    pub(crate) fn is_settled(&self, rest: f64) -> bool {
        let [g_step, h_step] = self.evaluator.steps;
        let least_gain = self.evaluator.penalty.least_gain();
        let gain = self.tracker.best.as_ref().map_or(least_gain, |best| best.gain);
        rest * (g_step * g_step / h_step) < least_score(gain, self.node.score)
    }
}

#[cfg(test)]
mod tests {
    use hedgerow_core::Context;
    use hedgerow_core::gradients::{FixedGradients, GradientPair, Precision, Sums};
    use hedgerow_core::plugin::ColumnCells;
    use hedgerow_core::random::RandomKey;

    use super::*;
    use crate::penalty::Penalty;
    use crate::split::{Scratch, SplitParams};

    const N_BINS: usize = 64;
    /// The most by which a device's score may be wrong, and its bound on the rest is raised.
    const ERROR: f64 = 1.0 / (1 << 19) as f64;

    fn side_score(rule: &ScoreRule, side: Sums) -> f64 {
        let (a, b) =
            ((side.g.abs() - rule.alpha).max(0) as f64, side.h as f64 + rule.lambda as f64);
        let weight = (a / b).smaller(rule.max_weight.into());
        weight * (2.0 * a - b * weight)
    }

    #[test]
    fn a_settled_list_gives_the_full_searchs_split_however_the_device_errs() {
        let mut counts = [0; 2];
        for case in 0..2000 {
            let key = RandomKey::new(case);
            let pick = |purpose: &str, all: &[f32]| all[key.named(purpose).below(0, all.len())];
            // An offset leaves the splits' scores all but equal.
            let (scale, offset) =
                (pick("scale", &[1e-2, 1.0, 1e9]), pick("offset", &[0.0, 3.0, 30.0]));
            let pair = |row| [(key.uniform(row) as f32 - 0.5 + offset) * scale, 1.0].into();
            let pairs: Vec<GradientPair> = (0..N_BINS as u64).map(pair).collect();
            let precision = [Precision::Wide, Precision::Narrow][case as usize % 2];
            let fixed =
                FixedGradients::new(&pairs, None, precision, 1.0, &Context::default()).unwrap();
            let mut cells = vec![Sums::default(); N_BINS];
            fixed.round_into(0, &mut cells);
            let mut penalty = Penalty::default();
            (penalty.lambda, penalty.alpha) =
                (pick("lambda", &[0.0, 0.0, 1e-3, 1.0]), pick("alpha", &[0.0, 0.01]));
            penalty.max_delta_step = pick("step", &[0.0, 0.0, 0.1]);
            let (params, total) = (SplitParams::default(), cells.iter().copied().sum());
            let evaluator = SplitEvaluator::new(&penalty, &params, &[], &fixed, N_BINS as i64);
            let rule = evaluator.score_rule().unwrap();

            let scored = |n_left: usize| {
                let left: Sums = cells[..n_left].iter().copied().sum();
                let error =
                    [1.0 / (1.0 + ERROR), 1.0 + ERROR][key.child(1).below(n_left as u64, 2)];
                let split =
                    ListedSplit { column_idx: 0, n_left: n_left as u32, missing_left: false, left };
                (split, error * (side_score(&rule, left) + side_score(&rule, total - left)))
            };
            let mut splits: Vec<_> = (1..N_BINS).map(scored).collect();
            splits.sort_by(|a, b| b.1.total_cmp(&a.1));
            let (listed, rest) = splits.split_at(pick("list", &[1.0, 4.0, 32.0]) as usize);
            let [mut search, mut full] =
                [(); 2].map(|()| SplitSearch::new(&evaluator, evaluator.fit(total)));
            listed.iter().for_each(|(split, _)| search.offer_listed(split, N_BINS));
            full.scan_thresholds(0, N_BINS, ColumnCells::whole(&cells), &mut Scratch::default());
            let is_settled = search.is_settled(rest[0].1 * (1.0 + ERROR));
            assert!(!is_settled || search.tracker.best == full.tracker.best, "case {case}");
            counts[usize::from(is_settled)] += 1;
        }
        assert!(counts.iter().all(|&count| count > 200), "{counts:?}");
    }
}
