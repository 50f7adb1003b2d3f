//! The formulas for a leaf's weight and a split's gain, under the L1 and L2 penalties.
//!
//! With G and H the sums of a node's gradients and hessians, a weight `v` changes the loss by
//! `G v + (H + lambda) v^2 / 2 + alpha |v|`. The *score* is minus twice that, and a split's *gain*
//! is its children's scores less its parent's. Each is rounded to 32 bits where XGBoost rounds it,
//! so that near ties break the same way.

use hedgerow_core::math::MinMax;
use hedgerow_core::params::ParamSet;
use hedgerow_core::plugin::TreeJob;

/// A gain must exceed this, whatever `gamma` is.
const MIN_GAIN: f32 = 1e-6;

/// How leaves are fitted and which splits are worth making.
#[derive(Clone, Debug, ParamSet)]
pub(crate) struct Penalty {
    /// The learning rate, which multiplies every leaf's weight.
    #[param(default = 0.3, min = 0, alias = "learning_rate")]
    eta: f32,
    /// The least gain that a split needs.
    #[param(min = 0, alias = "min_split_loss")]
    pub(crate) gamma: f32,
    /// The least sum of hessians in each child.
    #[param(default = 1.0, min = 0)]
    pub(crate) min_child_weight: f32,
    /// The L2 penalty on leaf weights.
    #[param(default = 1.0, min = 0, alias = "reg_lambda")]
    pub(crate) lambda: f32,
    /// The L1 penalty on leaf weights.
    #[param(min = 0, alias = "reg_alpha")]
    pub(crate) alpha: f32,
    /// The largest size of a leaf's weight, before `eta`; 0 means no limit.
    #[param(min = 0)]
    pub(crate) max_delta_step: f32,
}

/// How deep a tree may be.
#[derive(Clone, Copy, Debug, ParamSet)]
pub(crate) struct Depth {
    /// The most splits on the way to a leaf; 0 means no limit.
    #[param(default = 6)]
    max_depth: usize,
}

impl Depth {
    /// Whether a node at `depth` may have children.
    pub(crate) fn allows_split_at(self, depth: usize) -> bool {
        self.max_depth == 0 || depth < self.max_depth
    }
}

impl Penalty {
    /// The learning rate of one tree: `eta`, shared among the trees of its forest.
    pub(crate) fn rate(&self, job: &TreeJob<'_>) -> f32 {
        self.eta / job.forest_size as f32
    }

    /// These penalties with `gamma` at zero, for a grower that leaves `gamma` to pruning.
    pub(crate) fn without_gamma(&self) -> Self {
        Self { gamma: 0.0, ..*self }
    }

    /// These penalties with `lambda` and `alpha` doubled, as for two leaves that must share a
    /// weight.
    pub(crate) fn doubled(&self) -> Self {
        Self { lambda: 2.0 * self.lambda, alpha: 2.0 * self.alpha, ..*self }
    }

    /// The weight that minimises the penalised loss.
    #[inline]
    pub(crate) fn weight(&self, [g, h]: [f64; 2]) -> f32 {
        if h <= 0.0 {
            return 0.0;
        }
        let shrunk = (g.abs() - f64::from(self.alpha)).larger(0.0);
        let size = shrunk / (h + f64::from(self.lambda));
        let size =
            if self.max_delta_step > 0.0 { size.smaller(self.max_delta_step.into()) } else { size };
        // Adding zero turns -0 into 0, so that equal weights sort and save alike.
        size.copysign(-g) as f32 + 0.0
    }

    /// The score of a node that has this weight.
    #[inline]
    pub(crate) fn score(&self, [g, h]: [f64; 2], weight: f32) -> f32 {
        if h <= 0.0 {
            return 0.0;
        }
        let square = f64::from(weight * weight);
        let l1 = f64::from(self.alpha) * f64::from(weight.abs());
        -(2.0 * g * f64::from(weight) + (h + f64::from(self.lambda)) * square + 2.0 * l1) as f32
    }

    /// The least gain at which a split is made.
    pub(crate) fn least_gain(&self) -> f32 {
        self.gamma.larger(MIN_GAIN.next_up())
    }
}
