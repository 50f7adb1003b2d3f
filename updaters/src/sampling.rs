//! Which rows and columns a tree may use.
//!
//! Every draw is keyed by what it is for (a global row, or a feature and a node's path from the
//! root), never by when it is made, so no schedule can change a sample.

use hedgerow_core::bins::Column;
use hedgerow_core::params::ParamSet;
use hedgerow_core::plugin::TreeJob;
use hedgerow_core::random::RandomKey;
use hedgerow_core::threads::BLOCK_ROWS;
use rayon::prelude::*;

/// The shares of rows and features to sample.
#[derive(Clone, Debug, ParamSet)]
pub(crate) struct Sampling {
    /// The share of rows that each tree is grown on.
    #[param(default = 1.0, min = 0, max = 1)]
    subsample: f32,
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

impl Sampling {
    /// Each row's weight in one tree: its own if it is sampled, and otherwise 0.
    pub(crate) fn row_weights<'a>(
        &self,
        job: &TreeJob<'a>,
        buffer: &'a mut Vec<f32>,
    ) -> Option<&'a [f32]> {
        let round = job.round;
        if self.subsample == 1.0 {
            return round.weights;
        }
        let (key, first_row) = (job.key.named("rows"), round.context.first_row());
        let limit = (f64::from(self.subsample) * 2f64.powi(64)) as u64;
        buffer.resize(round.data.n_rows(), 0.0);
        buffer.par_chunks_mut(BLOCK_ROWS).enumerate().for_each(|(block_idx, weights)| {
            for (row, weight) in (block_idx * BLOCK_ROWS..).zip(weights) {
                let is_sampled = key.bits(first_row + row as u64) < limit;
                *weight = f32::from(is_sampled) * round.weights.map_or(1.0, |weights| weights[row]);
            }
        });
        Some(buffer)
    }

    pub(crate) fn columns<'a>(
        &'a self,
        columns: &'a [Column],
        tree_key: RandomKey,
    ) -> ColumnSample<'a> {
        let key = tree_key.named("columns");
        let mut sample = ColumnSample { shares: self, columns, key, tree_set: Vec::new() };
        let all = (0..columns.len() as u32).collect();
        sample.tree_set = sample.choose(all, self.colsample_bytree, key);
        sample.tree_set.sort_unstable();
        sample
    }
}

/// One tree's columns, from which its levels and nodes draw theirs.
pub(crate) struct ColumnSample<'a> {
    shares: &'a Sampling,
    columns: &'a [Column],
    key: RandomKey,
    tree_set: Vec<u32>,
}

impl ColumnSample<'_> {
    /// The tree's columns, ascending.
    pub(crate) fn of_tree(&self) -> &[u32] {
        &self.tree_set
    }

    /// Whether a node may use each column, or nothing if it may use all of the tree's.
    pub(crate) fn of_node(&self, depth: usize, node_key: RandomKey) -> Option<Vec<bool>> {
        let Sampling { colsample_bylevel, colsample_bynode, .. } = *self.shares;
        if colsample_bylevel == 1.0 && colsample_bynode == 1.0 {
            return None;
        }
        let level_set =
            self.choose(self.tree_set.clone(), colsample_bylevel, self.key.child(depth as u64));
        let mut allowed = vec![false; self.columns.len()];
        for column_idx in self.choose(level_set, colsample_bynode, node_key) {
            allowed[column_idx as usize] = true;
        }
        Some(allowed)
    }

    /// The `share` of `set` whose features draw the lowest numbers, and at least one.
    fn choose(&self, set: Vec<u32>, share: f32, key: RandomKey) -> Vec<u32> {
        let n_kept = ((share * set.len() as f32) as usize).max(1);
        if share == 1.0 || n_kept >= set.len() {
            return set;
        }
        let draw = |idx: u32| (key.bits(self.columns[idx as usize].feature_idx().into()), idx);
        let mut draws: Vec<_> = set.into_iter().map(draw).collect();
        draws.select_nth_unstable(n_kept);
        draws[..n_kept].iter().map(|&(_, column_idx)| column_idx).collect()
    }
}
