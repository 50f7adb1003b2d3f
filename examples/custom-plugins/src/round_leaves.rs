//! Rounds each leaf to a multiple of a step, so that a model can be added up by hand like a
//! scorecard. It runs on each tree as it is made, so later trees make up for the rounding.

use hedgerow_core::Result;
use hedgerow_core::params::ParamSet;
use hedgerow_core::plugin::{Margins, TreeJob, TreeUpdater};
use hedgerow_core::tree::Tree;

hedgerow_core::register_tree_updater!("round_leaves", RoundLeaves);

/// Rounds the leaves of the tree that the updater before it grew.
#[derive(ParamSet)]
struct RoundLeaves {
    /// Every leaf's value becomes a multiple of this.
    #[param(default = 0.125, above = 0)]
    leaf_step: f32,
}

impl TreeUpdater for RoundLeaves {
    fn grows(&self) -> bool {
        false
    }

    fn update(
        &mut self,
        _: &TreeJob<'_>,
        tree: &mut Tree,
        _: Option<&mut [f32]>,
    ) -> Result<Margins> {
        let round = |value: &f32| (value / self.leaf_step).round() * self.leaf_step;
        for node in 0..tree.n_nodes() {
            let rounded: Vec<f32> = tree.value(node).iter().map(round).collect();
            tree.set_fit(node, tree.cover(node), &rounded, 1.0);
        }
        // The booster scores the changed tree itself.
        Ok(Margins::Untouched)
    }
}
