//! Histograms and partitions on the device.
//!
//! The rows are cut into pages (`paging`), whose bins (`packing`) and gradients (`gradients`) sit
//! in the slots of a `workspace`. A partition is at first only recorded (`split_log`). It runs when
//! histograms or leaves are next asked for, in the same submission (`pass`).

mod gradients;
mod packing;
mod paging;
mod pass;
mod split_log;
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

use crate::error::{self, GpuError};
use gradients::Gradients;
use packing::Packing;
use paging::Paging;
pub(crate) use paging::{Limits, split_rows};
use pass::PagePass;
use split_log::{ROOT, SplitLog};
pub(crate) use workspace::Workspace;

/// How many times a job retries with less memory before it gives up.
const MAX_RETRIES: usize = 8;

/// One dataset's bins, which are uploaded page by page when first needed.
pub(crate) struct DeviceBins {
    packing: Packing,
    paging: Paging,
    limits: Limits,
    n_retries: usize,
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
        Self { packing, paging, limits, n_retries: 0, workspace, context: context.clone() }
    }

    fn repage(&mut self, n_outputs: usize) -> error::Result<()> {
        self.paging = Paging::new(&self.packing, n_outputs, self.limits)?;
        lock(&self.workspace).reset_slots(self.paging.n_slots());
        Ok(())
    }

    /// Starts again with less memory than the device has just refused.
    fn reduce_memory(&mut self) -> error::Result<()> {
        self.n_retries += 1;
        let n_bytes = lock(&self.workspace).free()? + self.paging.page_bytes;
        self.limits.memory = self.limits.memory.min(n_bytes) / 3 * 2;
        if self.n_retries > MAX_RETRIES || self.repage(self.paging.n_outputs).is_err() {
            return Err(GpuError::OutOfMemory);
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
        let split_log = SplitLog::new(&self.paging.pages);
        let mut tree = GrowingTree { bins: self, gradients: Gradients::new(gradients), split_log };
        let root_sums = tree.run_pass(|pass| pass.start())?;
        Ok(Box::new(DeviceRows { root_sums, tree: Mutex::new(tree) }))
    }
}

struct GrowingTree<'a> {
    bins: &'a mut DeviceBins,
    gradients: Gradients<'a>,
    split_log: SplitLog,
}

impl GrowingTree<'_> {
    /// Runs `work`, and retries with less memory whenever the device runs out.
    fn run_pass<T>(
        &mut self,
        mut work: impl FnMut(PagePass<'_>) -> error::Result<T>,
    ) -> error::Result<T> {
        loop {
            let DeviceBins { packing, paging, workspace, .. } = &*self.bins;
            let outcome = work(PagePass::new(
                packing,
                paging,
                &mut lock(workspace),
                self.gradients,
                &mut self.split_log,
            ));
            if !matches!(outcome, Err(GpuError::OutOfMemory)) {
                return outcome;
            }
            self.bins.reduce_memory()?;
            self.split_log.repage(&self.bins.paging.pages);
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
        let split_log = &mut lock(&self.tree).split_log;
        splits.iter().for_each(|split| split_log.push(split));
        Ok(())
    }

    fn histograms(&self, _: Range<usize>, nodes: &mut [(usize, &mut [Sums])]) -> Result<()> {
        Ok(lock(&self.tree).run_pass(|pass| pass.histograms(nodes))?)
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
                    tree.split_log.push(split);
                    nodes.extend(split.children);
                }
            }
        }
        tree.run_pass(|pass| pass.find_leaves())?;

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
