//! Unbiased LambdaMART (Hu, Wang, Peng and Li, 2019), for labels that are clicks.
//!
//! A row that was shown first is clicked more, whatever its relevance. Its *position* is its place
//! in its query as supplied. Two propensities are learned for each position, `t⁺` for a pair's
//! better row and `t⁻` for its worse, and a pair's gradients are divided by `t⁺_i t⁻_j`. After each
//! round, with `C` a pair's cost, `t⁺_i ∝ (Σ C / t⁻_j)^(1 / (1 + p))`, scaled so that the first
//! position has 1; and `t⁻` likewise.

use hedgerow_core::math::libm;
use hedgerow_core::params::ParamSet;
use hedgerow_core::{Context, ExactSum, Reduce, Result};
use serde::{Deserialize, Serialize};

/// Nothing is divided by less than this.
const MIN_DIVISOR: f64 = 1e-16;
/// Later positions are not corrected. Nobody is shown that many results, and each position costs
/// every thread 2 KB.
const MAX_POSITIONS: usize = 4096;

/// The settings, and what has been learned. Both are saved, so that training can resume.
#[derive(Clone, Debug, Serialize, Deserialize, ParamSet)]
#[serde(default, deny_unknown_fields)]
pub(super) struct PositionBias {
    /// Whether to estimate and remove the advantage of rows that were shown first. Each query's
    /// rows must then be in the order in which they were shown.
    #[param(name = "lambdarank_unbiased")]
    unbiased: bool,
    /// How strongly that estimate is pulled towards no bias.
    #[param(name = "lambdarank_bias_norm", default = 1.0, min = 0)]
    norm: f64,
    /// `[t⁺, t⁻]` for each position.
    #[param(skip)]
    propensities: Vec<[f64; 2]>,
}

/// For each position, the sums from which `[t⁺, t⁻]` are estimated.
pub(super) struct BiasSums {
    /// The sums for the current query. Its pairs come in a fixed order, so floats are reproducible.
    query: Vec<[f64; 2]>,
    /// The sums for all earlier queries. Their order depends on the threads, so these are exact.
    totals: Vec<[ExactSum; 2]>,
}

impl PositionBias {
    pub(super) fn is_corrected(&self) -> bool {
        self.unbiased
    }

    /// Tracks the first `n_positions` from now on, or more if another worker needs more.
    pub(super) fn track(&mut self, n_positions: usize, context: &Context) -> Result<()> {
        let mut n_tracked = [if self.unbiased { n_positions.min(MAX_POSITIONS) as i64 } else { 0 }];
        context.collective().allreduce(&mut n_tracked, Reduce::Max)?;
        self.propensities.resize(n_tracked[0] as usize, [1.0; 2]);
        Ok(())
    }

    pub(super) fn zeroed_sums(&self) -> BiasSums {
        let n_positions = self.propensities.len();
        let totals = vec![Default::default(); n_positions];
        BiasSums { query: vec![[0.0; 2]; n_positions], totals }
    }

    /// Records the `cost` of a pair, given its better and its worse row's positions, and returns
    /// the factor for its gradients.
    #[inline]
    pub(super) fn observe(
        &self,
        [better, worse]: [usize; 2],
        cost: impl FnOnce() -> f64,
        bias_sums: &mut BiasSums,
    ) -> f32 {
        let (Some(&[t_better, _]), Some(&[_, t_worse])) =
            (self.propensities.get(better), self.propensities.get(worse))
        else {
            return 1.0;
        };
        let inverse = |t: f64| (t >= MIN_DIVISOR).then(|| 1.0 / t);
        let (per_better, per_worse, cost) = (inverse(t_better), inverse(t_worse), cost());
        bias_sums.query[better][0] += cost * per_worse.unwrap_or(0.0);
        bias_sums.query[worse][1] += cost * per_better.unwrap_or(0.0);
        per_better.zip(per_worse).map_or(1.0, |(a, b)| (a * b) as f32)
    }

    /// Re-estimates the propensities from the sums of all workers.
    pub(super) fn learn(&mut self, bias_sums: &BiasSums, context: &Context) -> Result<()> {
        let totals = ExactSum::totals(bias_sums.totals.as_flattened(), context)?;
        let totals = totals.as_chunks::<2>().0;
        let exponent = 1.0 / (1.0 + self.norm);
        for (propensities, sums) in self.propensities.iter_mut().zip(totals) {
            for side in (0..2).filter(|&side| totals[0][side] >= MIN_DIVISOR) {
                propensities[side] = libm::pow(sums[side] / totals[0][side], exponent);
            }
        }
        Ok(())
    }
}

impl BiasSums {
    pub(super) fn end_query(&mut self) {
        let sums = self.query.as_flattened_mut().iter_mut();
        for (total, sum) in self.totals.as_flattened_mut().iter_mut().zip(sums) {
            total.add(std::mem::take(sum));
        }
    }

    pub(super) fn merge(mut self, other: Self) -> Self {
        let totals = self.totals.as_flattened_mut().iter_mut();
        totals.zip(other.totals.as_flattened()).for_each(|(total, more)| total.merge(more));
        self
    }
}
