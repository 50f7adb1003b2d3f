//! The `prune` updater: removes splits that gain too little or lie too deep, from the leaves up.
//!
//! Unlike stopping early, pruning keeps a weak split that has a strong one below it.

use hedgerow_core::params::ParamSet;
use hedgerow_core::plugin::{Capabilities, Capability, Margins, TreeJob, TreeUpdater};
use hedgerow_core::tree::Tree;
use hedgerow_core::{Result, register_tree_updater};

use crate::penalty::{Depth, Penalty};

register_tree_updater!("prune", Prune);

/// Undoes the splits at the bottom of a tree that gain less than `gamma` or lie past `max_depth`.
#[derive(ParamSet)]
struct Prune {
    #[param(flatten)]
    penalty: Penalty,
    #[param(flatten)]
    depth: Depth,
}

impl TreeUpdater for Prune {
    fn grows(&self) -> bool {
        false
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities::ALL.without(Capability::VectorLeaves)
    }

    fn update(
        &mut self,
        job: &TreeJob<'_>,
        tree: &mut Tree,
        _: Option<&mut [f32]>,
    ) -> Result<Margins> {
        for (node, depth) in tree.walk().into_iter().rev() {
            let Some(branch) = tree.branch(node) else { continue };
            let is_lowest = branch.children.iter().all(|&child| tree.branch(child).is_none());
            if is_lowest && (branch.gain < self.penalty.gamma || !self.depth.allows_split_at(depth))
            {
                let weight = tree.weight(node).to_vec();
                tree.unsplit(node);
                tree.set_fit(node, tree.cover(node), &weight, self.penalty.rate(job));
            }
        }
        Ok(Margins::Untouched)
    }
}
