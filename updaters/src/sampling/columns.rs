//! The columns that each node may split on: nested samples by tree, level and node, less the
//! columns that interaction constraints rule out.

use hedgerow_core::math::{self, MinMax};
use hedgerow_core::params::ParamSet;
use hedgerow_core::plugin::TreeJob;
use hedgerow_core::random::RandomKey;

use crate::constraints::Constraints;

/// A feature of weight 0 is drawn only when there are too few others.
const MIN_FEATURE_WEIGHT: f32 = 1e-6;

/// The shares of features to sample.
#[derive(Clone, Debug, ParamSet)]
pub(crate) struct ColumnSampling {
    /// The share of features that each tree may use.
    #[param(default = 1.0, min = 0, max = 1)]
    colsample_bytree: f32,
    /// The share of a tree's features that each level may use.
    #[param(default = 1.0, min = 0, max = 1)]
    colsample_bylevel: f32,
    /// The share of a level's features that each node may use.
    #[param(default = 1.0, min = 0, max = 1)]
    colsample_bynode: f32,
}

/// One tree's columns, from which its levels and nodes draw theirs.
pub(crate) struct ColumnChoice<'a> {
    shares: &'a ColumnSampling,
    constraints: &'a Constraints,
    /// Each column's feature, ascending.
    features: &'a [u32],
    feature_weights: Option<&'a [f32]>,
    key: RandomKey,
    tree_set: Vec<u32>,
}

impl<'a> ColumnChoice<'a> {
    pub(crate) fn new(
        shares: &'a ColumnSampling,
        constraints: &'a Constraints,
        features: &'a [u32],
        job: &TreeJob<'a>,
    ) -> Self {
        let (key, feature_weights) = (job.key.named("columns"), job.round.data.feature_weights());
        let mut choice =
            Self { shares, constraints, features, feature_weights, key, tree_set: Vec::new() };
        choice.tree_set =
            choice.draw((0..features.len() as u32).collect(), shares.colsample_bytree, key);
        choice.tree_set.sort_unstable();
        choice
    }

    /// The tree's columns, ascending.
    pub(crate) fn of_tree(&self) -> &[u32] {
        &self.tree_set
    }

    /// The path of the children of a node that has `path` and splits on a column.
    pub(crate) fn path_below(&self, path: &[u32], column_idx: usize) -> Vec<u32> {
        self.constraints.path_below(path, self.features[column_idx])
    }

    /// Whether a node may use each column, or `None` if it may use all of the tree's.
    pub(crate) fn of_node(
        &self,
        depth: usize,
        node_key: RandomKey,
        path: &[u32],
    ) -> Option<Vec<bool>> {
        let ColumnSampling { colsample_bylevel, colsample_bynode, .. } = *self.shares;
        let sampled = (colsample_bylevel < 1.0 || colsample_bynode < 1.0).then(|| {
            let level_set =
                self.draw(self.tree_set.clone(), colsample_bylevel, self.key.child(depth as u64));
            self.mask(
                self.draw(level_set, colsample_bynode, node_key)
                    .into_iter()
                    .map(|idx| idx as usize),
            )
        });
        let Some(features) = self.constraints.allowed_after(path) else { return sampled };
        let columns =
            features.filter_map(|feature_idx| self.features.binary_search(&feature_idx).ok());
        Some(self.mask(columns.filter(|&idx| sampled.as_ref().is_none_or(|sampled| sampled[idx]))))
    }

    fn mask(&self, columns: impl Iterator<Item = usize>) -> Vec<bool> {
        let mut mask = vec![false; self.features.len()];
        columns.for_each(|column_idx| mask[column_idx] = true);
        mask
    }

    /// A random `share` of the columns in `set`, and at least one: those whose features draw the
    /// lowest numbers.
    fn draw(&self, set: Vec<u32>, share: f32, key: RandomKey) -> Vec<u32> {
        let n_kept = ((share * set.len() as f32) as usize).max(1);
        if share == 1.0 || n_kept >= set.len() {
            return set;
        }
        let number = |feature_idx: u32| match self.feature_weights {
            None => key.bits(feature_idx.into()),
            // The smallest of exponential draws falls on each feature in proportion to its rate.
            Some(weights) => {
                let rate = weights[feature_idx as usize].larger(MIN_FEATURE_WEIGHT);
                (math::ln(key.uniform(feature_idx.into())).abs() / f64::from(rate)).to_bits()
            }
        };
        let mut draws: Vec<_> =
            set.into_iter().map(|idx| (number(self.features[idx as usize]), idx)).collect();
        draws.select_nth_unstable(n_kept);
        draws[..n_kept].iter().map(|&(_, column_idx)| column_idx).collect()
    }
}
