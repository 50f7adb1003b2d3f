//! The parameters that the three ranking objectives share.

use hedgerow_core::params::{ParamSet, ParamValue};
use serde::{Deserialize, Serialize};

use super::position_bias::PositionBias;

/// Which pairs to learn from, and how to weigh them.
#[derive(Clone, Debug, Serialize, Deserialize, ParamSet)]
#[serde(default, deny_unknown_fields)]
pub(super) struct LambdaRank {
    /// With topk, each of a query's best-ranked rows is paired with every row below it. With mean,
    /// each row is paired with random rows of other labels.
    #[param(name = "lambdarank_pair_method", default = PairMethod::Topk)]
    pair_method: PairMethod,
    /// For topk, how many rows are the best-ranked, by default 32. For mean, how many partners a
    /// row draws, by default 1.
    #[param(name = "lambdarank_num_pair_per_sample", min = 1)]
    num_pair_per_sample: Option<u32>,
    /// Whether to scale each query's gradients, so that those with many pairs do not dominate.
    #[param(name = "lambdarank_normalization", default = true)]
    pub(super) normalization: bool,
    /// Whether to divide a pair's weight by the gap between its margins.
    #[param(name = "lambdarank_score_normalization", default = true)]
    pub(super) score_normalization: bool,
    #[param(flatten)]
    pub(super) position_bias: PositionBias,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ParamValue)]
#[serde(rename_all = "lowercase")]
enum PairMethod {
    Topk,
    Mean,
}

/// The default number of top ranks under `topk`.
pub(super) const DEFAULT_CUTOFF: usize = 32;

impl LambdaRank {
    /// The number of top ranks that are paired with all lower ones, or `None` if pairs are sampled.
    pub(super) fn cutoff(&self) -> Option<usize> {
        // XGBoost's saved settings write "not set" as the largest value.
        let given = self.num_pair_per_sample.filter(|&count| count != u32::MAX);
        (self.pair_method == PairMethod::Topk).then(|| given.map_or(DEFAULT_CUTOFF, |k| k as usize))
    }

    /// The number of partners that each row draws, if pairs are sampled.
    pub(super) fn n_draws(&self) -> u32 {
        self.num_pair_per_sample.filter(|&count| count != u32::MAX).unwrap_or(1)
    }
}
