//! Turns one tree's integer sums into leaf weights and scores.

use hedgerow_core::bins::Column;
use hedgerow_core::gradients::{FixedPoint, Sums};
use hedgerow_core::math::MinMax;
use hedgerow_core::params::ParamSet;
use hedgerow_support::simd;

use super::fit::{NodeFit, UNBOUNDED};
use super::gain_bound::GainBound;
use crate::penalty::Penalty;

/// Which splits are tried.
#[derive(Clone, Debug, ParamSet)]
pub(crate) struct SplitParams {
    /// A feature with fewer categories than this is split one against the rest.
    #[param(default = 4, min = 1)]
    pub(super) max_cat_to_onehot: usize,
    /// A split moves fewer than this many categories away from the missing values.
    #[param(default = 64, min = 1)]
    pub(super) max_cat_threshold: usize,
    /// Is added to each category's sum of hessians when categories are put in order for a split, so
    /// that rare ones are seldom at either end.
    #[param(min = 0)]
    cat_smooth: f32,
    /// A category with fewer rows than this in a node is not split off on its own evidence, and goes
    /// with the rest.
    min_data_per_group: usize,
    /// The least number of rows in a leaf, among those that the tree is grown on.
    #[param(alias = "min_child_samples", alias = "min_samples_leaf")]
    min_data_in_leaf: usize,
    /// Whether a node tries one random threshold of each numeric feature, in place of all. Many such
    /// trees add up to a smoother function.
    pub(crate) extra_trees: bool,
}

impl SplitParams {
    /// Whether sums of gradients must [count](hedgerow_core::gradients::FixedGradients::counting) their rows.
    pub(crate) fn needs_counts(&self) -> bool {
        self.min_data_in_leaf.max(self.min_data_per_group) > 1
    }
}

/// What all the split searches of one tree share: the penalties, the constraints and the scale of
/// the sums.
pub(crate) struct SplitEvaluator<'a> {
    pub(super) penalty: &'a Penalty,
    pub(super) params: &'a SplitParams,
    /// Each column's monotone sign. Empty if there are no monotone constraints.
    pub(super) signs: &'a [i8],
    pub(super) steps: [f64; 2],
    /// `min_child_weight`, in integer steps.
    pub(super) min_child_h: i64,
    has_negative_hessian: bool,
    /// As [`FixedPoint::count_mask`].
    count_mask: i64,
    pub(super) gain_bound: Option<GainBound>,
}

impl<'a> SplitEvaluator<'a> {
    /// `n_rows` counts the rows of all workers.
    pub(crate) fn new(
        penalty: &'a Penalty,
        params: &'a SplitParams,
        signs: &'a [i8],
        gradients: &FixedPoint,
        n_rows: i64,
    ) -> Self {
        let steps = gradients.steps();
        let min_child_h = ((f64::from(penalty.min_child_weight) / steps[1]).ceil() as i64).max(1);
        let gain_bound =
            (!simd::is_scalar()).then(|| GainBound::new(penalty, gradients, n_rows, min_child_h));
        let (has_negative_hessian, count_mask) =
            (gradients.has_negative_hessian(), gradients.count_mask());
        Self {
            penalty,
            params,
            signs,
            steps,
            min_child_h,
            has_negative_hessian,
            count_mask,
            gain_bound,
        }
    }

    /// G and H as real numbers.
    #[inline]
    pub(crate) fn real(&self, sums: Sums) -> [f64; 2] {
        [sums.g as f64 * self.steps[0], (sums.h & !self.count_mask) as f64 * self.steps[1]]
    }

    /// Whether `sums` are of at least `n_rows` rows. Sums that count none always pass.
    #[inline]
    fn has_rows(&self, sums: Sums, n_rows: usize) -> bool {
        self.count_mask == 0 || (sums.h & self.count_mask) as usize >= n_rows
    }

    /// Whether a child with these sums has `min_data_in_leaf` rows.
    #[inline]
    pub(super) fn fills_leaf(&self, sums: Sums) -> bool {
        self.has_rows(sums, self.params.min_data_in_leaf)
    }

    /// Whether a category with these sums has `min_data_per_group` rows.
    #[inline]
    pub(super) fn is_frequent(&self, sums: Sums) -> bool {
        self.has_rows(sums, self.params.min_data_per_group)
    }

    /// The weight by which a category with these sums is put in order.
    #[inline]
    pub(super) fn smoothed_weight(&self, sums: Sums) -> f32 {
        let [g, h] = self.real(sums);
        self.penalty.weight([g, if h > 0.0 { h + f64::from(self.params.cat_smooth) } else { h }])
    }

    /// The fit of a node whose weight no constraint limits.
    pub(crate) fn fit(&self, sums: Sums) -> NodeFit {
        self.fit_within(sums, UNBOUNDED)
    }

    #[inline]
    pub(super) fn fit_within(&self, sums: Sums, bounds: [f32; 2]) -> NodeFit {
        self.fit_at(sums, self.penalty.weight(self.real(sums)), bounds)
    }

    #[inline]
    pub(super) fn fit_at(&self, sums: Sums, weight: f32, bounds: [f32; 2]) -> NodeFit {
        let weight = weight.larger(bounds[0]).smaller(bounds[1]);
        NodeFit { sums, weight, score: self.penalty.score(self.real(sums), weight), bounds }
    }

    pub(super) fn sign(&self, column_idx: u32) -> i8 {
        self.signs.get(column_idx as usize).copied().unwrap_or(0)
    }

    /// Whether a column is split into any two sets of categories. Under a monotone constraint its
    /// categories have an order, and are split by thresholds as numbers are.
    #[inline]
    pub(super) fn splits_by_sets(&self, column_idx: u32, column: &Column) -> bool {
        column.is_categorical() && self.sign(column_idx) == 0
    }

    /// Whether a node is large enough for two children of `min_child_weight` and `min_data_in_leaf`.
    pub(crate) fn can_split(&self, node: &NodeFit) -> bool {
        let least_rows = self.params.min_data_in_leaf.saturating_mul(2);
        node.sums.h / 2 >= self.min_child_h && self.has_rows(node.sums, least_rows)
    }

    /// Whether a column whose non-missing values sum to `present` could split a node or a
    /// descendant. One side of every split has no missing values, and sums of hessians only shrink
    /// with depth.
    #[inline]
    pub(crate) fn is_live(&self, present: Sums) -> bool {
        present.h >= self.min_child_h || self.has_negative_hessian
    }
}
