//! Chooses the trees that a round of dart drops.

use hedgerow_core::params::{ParamSet, ParamValue};
use hedgerow_core::random::RandomKey;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ParamValue)]
enum SampleType {
    #[default]
    Uniform,
    Weighted,
}

/// The probabilities with which trees are dropped.
#[derive(ParamSet)]
pub(crate) struct Dropout {
    /// The chance that a round drops each earlier tree.
    #[param(min = 0, max = 1)]
    rate_drop: f32,
    /// Whether to drop at least one tree in every round that is not skipped.
    one_drop: bool,
    /// The chance that a round drops nothing.
    #[param(min = 0, max = 1)]
    skip_drop: f32,
    /// Whether trees are dropped evenly (uniform), or in proportion to their weights (weighted).
    sample_type: SampleType,
}

impl Dropout {
    pub(crate) fn is_on(&self) -> bool {
        self.rate_drop > 0.0 || self.one_drop || self.skip_drop > 0.0
    }

    /// The trees to drop, ascending, given the weight of each.
    pub(super) fn choose(&self, weights: &[f32], key: RandomKey) -> Vec<usize> {
        let n_trees = weights.len();
        if n_trees == 0 || key.named("skip").uniform(0) < self.skip_drop.into() {
            return Vec::new();
        }
        let mean = weights.iter().copied().map(f64::from).sum::<f64>() / n_trees as f64;
        // Each tree's relative probability. The shares sum to the number of trees.
        let share = |idx: usize| match self.sample_type {
            SampleType::Weighted if mean > 0.0 => f64::from(weights[idx]) / mean,
            _ => 1.0,
        };
        let (draws, rate) = (key.named("each"), f64::from(self.rate_drop));
        let mut dropped: Vec<usize> =
            (0..n_trees).filter(|&idx| draws.uniform(idx as u64) < rate * share(idx)).collect();
        if dropped.is_empty() && self.one_drop {
            let mut left = key.named("one").uniform(0) * n_trees as f64;
            let holds_draw = |&idx: &usize| {
                left -= share(idx);
                left < 0.0
            };
            dropped.push((0..n_trees).find(holds_draw).unwrap_or(n_trees - 1));
        }
        dropped
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn trees_are_dropped_as_often_as_the_settings_say() {
        let weighted = || Dropout { sample_type: SampleType::Weighted, ..Dropout::default() };
        for (dropout, chances) in [
            (Dropout { rate_drop: 0.3, ..Dropout::default() }, [0.3, 0.3, 0.3]),
            (Dropout { rate_drop: 1.0, skip_drop: 0.8, ..Dropout::default() }, [0.2, 0.2, 0.2]),
            (Dropout { one_drop: true, ..Dropout::default() }, [1.0 / 3.0; 3]),
            (Dropout { rate_drop: 0.5, ..weighted() }, [0.15, 0.45, 0.9]),
            (Dropout { one_drop: true, ..weighted() }, [0.1, 0.3, 0.6]),
        ] {
            let mut counts = [0.0f64; 3];
            for seed in 0..10_000 {
                let dropped = dropout.choose(&[0.1, 0.3, 0.6], RandomKey::new(seed));
                dropped.into_iter().for_each(|idx| counts[idx] += 1.0);
            }
            for (count, chance) in counts.into_iter().zip(chances) {
                assert!((count / 10_000.0 - chance).abs() < 0.02, "{counts:?} for {chances:?}");
            }
        }
    }
}
