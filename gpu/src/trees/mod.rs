//! Histograms and partitions on the device.
//!
//! The rows are cut into pages (`paging`), whose bins (`packing`) and gradients (`gradients`) sit
//! in the slots of a `workspace`. A partition is at first only recorded (`split_log`). It runs when
//! histograms or leaves are next asked for, in the same submission (`pass`).

mod gradients;
mod lineage;
mod packing;
mod paging;
mod sweep;
#[cfg(test)]
mod tests;
mod workspace;

use std::ops::Range;
use std::sync::{Arc, Mutex};

use hedgerow_core::bins::BinMatrix;
use hedgerow_core::gradients::{FixedGradients, Sums};
use hedgerow_core::plugin::{BinSplit, LoadedBins, NodeRows, Route, Schedule};
use hedgerow_core::{Context, Result};
use hedgerow_support::threads::BLOCK_ROWS;
use hedgerow_support::threads::lock;
use rayon::prelude::*;

use crate::fault::{self, Fault};
use gradients::Gradients;
use lineage::{Lineage, ROOT};
use packing::Packing;
use paging::Paging;
pub(crate) use paging::{Limits, cut};
use sweep::Sweep;
pub(crate) use workspace::Workspace;

/// How many times a job retries with less memory before it gives up.
const MAX_RETREATS: usize = 8;

/// One dataset's bins, which are uploaded page by page when first needed.
pub(crate) struct DeviceBins {
    packing: Packing,
    paging: Paging,
    limits: Limits,
    n_retreats: usize,
    workspace: Arc<Mutex<Workspace>>,
    context: Context,
}

impl DeviceBins {
    /// No other bins may be using the `workspace`.
    pub(crate) fn new(
        bins: Arc<BinMatrix>,
        workspace: Arc<Mutex<Workspace>>,
        limits: Limits,
        context: &Context,
    ) -> Self {
        let (packing, paging) = (Packing::new(bins), Paging::default());
        Self { packing, paging, limits, n_retreats: 0, workspace, context: context.clone() }
    }

    fn repage(&mut self, n_outputs: usize) -> fault::Result<()> {
        self.paging = Paging::new(&self.packing, n_outputs, self.limits)?;
        lock(&self.workspace).vacate(self.paging.n_slots());
        Ok(())
    }

    /// Starts again with less memory than the device has just refused.
    fn retreat(&mut self) -> fault::Result<()> {
        self.n_retreats += 1;
        let n_bytes = lock(&self.workspace).free()? + self.paging.page_bytes;
        self.limits.memory = self.limits.memory.min(n_bytes) / 3 * 2;
        if self.n_retreats > MAX_RETREATS || self.repage(self.paging.n_outputs).is_err() {
            return Err(Fault::OutOfMemory);
        }
        self.context.warn(
            "the GPU's memory cannot hold all the data, so some is streamed, which is slower",
        );
        Ok(())
    }
}

impl LoadedBins for DeviceBins {
    fn schedule(&self) -> Schedule {
        let bins = &self.packing.bins;
        let mut schedule = Schedule::by_level(bins.columns().len());
        let histogram_bytes = bins.n_cells().max(1) * size_of::<Sums>();
        schedule.batch_nodes =
            (paging::BATCH_BYTES / histogram_bytes).clamp(1, paging::BATCH_HISTOGRAMS);
        schedule
    }

    fn start_tree<'a>(
        &'a mut self,
        gradients: &'a [FixedGradients<'a>],
    ) -> Result<Box<dyn NodeRows + 'a>> {
        if self.paging.n_outputs < gradients.len() {
            self.repage(gradients.len())?;
        }
        let lineage = Lineage::new(&self.paging.pages);
        let mut tree = GrowingTree { bins: self, gradients: Gradients::new(gradients), lineage };
        let root_sums = tree.sweep(|sweep| sweep.start())?;
        Ok(Box::new(DeviceRows { root_sums, tree: Mutex::new(tree) }))
    }
}

struct GrowingTree<'a> {
    bins: &'a mut DeviceBins,
    gradients: Gradients<'a>,
    lineage: Lineage,
}

impl GrowingTree<'_> {
    /// Runs `work`, and retries with less memory whenever the device runs out.
    fn sweep<T>(
        &mut self,
        mut work: impl FnMut(Sweep<'_>) -> fault::Result<T>,
    ) -> fault::Result<T> {
        loop {
            let DeviceBins { packing, paging, workspace, .. } = &*self.bins;
            let outcome = work(Sweep::new(
                packing,
                paging,
                &mut lock(workspace),
                self.gradients,
                &mut self.lineage,
            ));
            if !matches!(outcome, Err(Fault::OutOfMemory)) {
                return outcome;
            }
            self.bins.retreat()?;
            self.lineage.repage(&self.bins.paging.pages);
        }
    }
}

struct DeviceRows<'a> {
    root_sums: Vec<Sums>,
    tree: Mutex<GrowingTree<'a>>,
}

impl NodeRows for DeviceRows<'_> {
    fn root_sums(&self) -> &[Sums] {
        &self.root_sums
    }

    fn partition(&self, splits: &[&BinSplit]) -> Result<()> {
        let lineage = &mut lock(&self.tree).lineage;
        splits.iter().for_each(|split| lineage.push(split));
        Ok(())
    }

    fn histograms(&self, _: Range<usize>, nodes: &mut [(usize, &mut [Sums])]) -> Result<()> {
        Ok(lock(&self.tree).sweep(|sweep| sweep.histograms(nodes))?)
    }

    fn add_leaves(self: Box<Self>, routes: &[Route<'_>], margins: &mut [f32]) -> Result<()> {
        let (mut tree, n_outputs) = (lock(&self.tree), self.root_sums.len());
        // For each output, each leaf's value, indexed as the device numbers leaves: the node plus
        // one.
        let mut values = vec![vec![0.0; routes.len() + 1]; n_outputs];
        let mut nodes = vec![ROOT];
        while let Some(node) = nodes.pop() {
            match routes[node] {
                Route::Leaf(own) => {
                    values.iter_mut().zip(own).for_each(|(all, &own)| all[node + 1] = own)
                }
                Route::Split(split) => {
                    tree.lineage.push(split);
                    nodes.extend(split.children);
                }
            }
        }
        tree.sweep(|sweep| sweep.find_leaves())?;

        let leaves = &lock(&tree.bins.workspace).leaves;
        for (margins, values) in margins.chunks_mut(leaves.len().max(1)).zip(&values) {
            let blocks = margins.par_chunks_mut(BLOCK_ROWS).zip(leaves.par_chunks(BLOCK_ROWS));
            blocks.for_each(|(margins, leaves)| {
                margins
                    .iter_mut()
                    .zip(leaves)
                    .for_each(|(margin, &leaf)| *margin += values[leaf as usize]);
            });
        }
        Ok(())
    }
}
