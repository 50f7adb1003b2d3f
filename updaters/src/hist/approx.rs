//! `tree_method=approx`: new cuts for each tree, chosen so that every bin has an equal sum of
//! hessians.
//!
//! Features are binned once, finely. A tree's cuts are a choice among those, found from each fine
//! bin's sum of hessians, so nothing is sorted again.

use std::sync::Arc;

use hedgerow_core::bins::{BinMatrix, MergePlan};
use hedgerow_core::gradients::{FixedGradients, Sums};
use hedgerow_core::params::{ParamReader, ParamSet};
use hedgerow_core::plugin::{Capabilities, Capability, Margins, Needs, TreeJob, TreeUpdater};
use hedgerow_core::tree::Tree;
use hedgerow_core::{Result, register_tree_method, register_tree_updater};
use hedgerow_support::limits;
use hedgerow_support::memory::{Budget, Buffer};
use hedgerow_support::threads::BLOCK_ROWS;
use rayon::prelude::*;

use super::engine::Engine;

/// The fine binning has this many times `max_bin` bins.
const REFINEMENT: usize = 8;

register_tree_updater!("grow_histmaker", Approx);
register_tree_method!("approx", ["grow_histmaker"]);

/// Grows a tree from histograms whose bins are renewed for it, weighted by the hessian. It is what
/// `tree_method=approx` runs.
#[derive(ParamSet)]
struct Approx {
    #[param(flatten)]
    engine: Engine,
    /// The last tree's bins, which serve again while the hessians give the same cuts.
    #[param(skip)]
    last: Option<(MergePlan, Arc<BinMatrix>)>,
}

impl TreeUpdater for Approx {
    fn configure(&mut self, params: &ParamReader) -> Result<()> {
        self.engine.configure(params)
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities::ALL.without(Capability::Prebinned).without(Capability::VectorLeaves)
    }

    fn check_plugins(&self, needs: &Needs<'_>) -> Result<()> {
        self.engine.check_plugins(needs)
    }

    fn update(
        &mut self,
        job: &TreeJob<'_>,
        tree: &mut Tree,
        margins: Option<&mut [f32]>,
    ) -> Result<Margins> {
        let (data, last) = (job.round.data, &mut self.last);
        self.engine.grow(job, tree, margins, |max_bin, gradients| {
            let fine = data.bins((max_bin * REFINEMENT).min(limits::MAX_BINS))?;
            let merging = fine.plan_merge(
                &hessians(&gradients[0], fine.budget())?,
                max_bin,
                job.round.context,
            )?;
            let bins = match last.take().filter(|(used, _)| *used == merging) {
                Some((_, bins)) => bins,
                None => Arc::new(fine.merged(&merging)?),
            };
            *last = Some((merging, Arc::clone(&bins)));
            Ok(bins)
        })
    }
}

/// Each row's hessian in fixed point, weighted and sampled, and not below zero.
fn hessians(gradients: &FixedGradients<'_>, budget: &Budget) -> Result<Buffer<i64>> {
    let mut hessians = budget.zeroed(gradients.n_rows())?;
    hessians.par_chunks_mut(BLOCK_ROWS).enumerate().for_each(|(block_idx, hessians)| {
        let mut rounded = vec![Sums::default(); hessians.len()];
        gradients.round_into(block_idx * BLOCK_ROWS, &mut rounded);
        hessians.iter_mut().zip(rounded).for_each(|(hessian, sums)| *hessian = sums.h.max(0));
    });
    Ok(hessians)
}
