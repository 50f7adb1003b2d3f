//! The parameters of the tree grower.

use hedgerow_core::params::{ParamSet, ParamValue};

use crate::constraints::Constraints;
use crate::penalty::{Depth, Penalty};
use crate::sampling::ColumnSampling;
use crate::split::SplitParams;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ParamValue)]
pub(super) enum GrowPolicy {
    #[default]
    Depthwise,
    Lossguide,
}

/// The shape of the trees.
#[derive(Clone, Debug, ParamSet)]
pub(crate) struct GrowerParams {
    #[param(flatten)]
    pub(crate) penalty: Penalty,
    #[param(flatten)]
    pub(super) depth: Depth,
    /// The most leaves in a tree; 0 means no limit.
    pub(super) max_leaves: usize,
    /// Which leaf is split next: the shallowest (depthwise), or the one that gains most
    /// (lossguide).
    pub(super) grow_policy: GrowPolicy,
    #[param(flatten)]
    pub(super) sampling: ColumnSampling,
    #[param(flatten)]
    pub(super) constraints: Constraints,
    #[param(flatten)]
    pub(crate) splits: SplitParams,
    /// The most histograms kept for leaves that wait under `max_leaves`. Fewer save memory and
    /// cost time; the model does not depend on it.
    #[param(default = 65_536, min = 1)]
    pub(super) max_cached_hist_node: usize,
}
