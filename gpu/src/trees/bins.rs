//! One dataset's bins on the device, and what is done when its memory runs out.

use std::sync::{Arc, Mutex};

use hedgerow_core::Context;
use hedgerow_core::bins::BinMatrix;
use hedgerow_support::threads::lock;

use super::packing::{Packing, Tuning};
use super::paging::{Limits, Paging, RowBytes};
use super::pass::PagePass;
use super::tree::GrowingTree;
use super::workspace::Workspace;
use crate::error::{GpuError, Result};

/// How many times a job retries with less memory before it gives up.
const MAX_RETRIES: usize = 8;

/// The bins are uploaded page by page when first needed.
pub(super) struct DeviceBins {
    pub(super) packing: Packing,
    pub(super) paging: Paging,
    pub(super) workspace: Arc<Mutex<Workspace>>,
    /// The columns of the next tree.
    pub(super) columns: Vec<u32>,
    pub(super) limits: Limits,
    n_retries: usize,
    context: Context,
}

impl DeviceBins {
    /// No other bins may be using the `workspace`.
    pub(super) fn new(
        bins: Arc<BinMatrix>,
        workspace: Arc<Mutex<Workspace>>,
        limits: Limits,
        tuning: Tuning,
        context: &Context,
    ) -> Self {
        let columns = (0..bins.columns().len() as u32).collect();
        let (packing, paging) = (Packing::new(bins, tuning), Paging::default());
        Self { packing, paging, workspace, columns, limits, n_retries: 0, context: context.clone() }
    }

    pub(super) fn set_paging(&mut self, paging: Paging) {
        lock(&self.workspace).reset_slots(paging.n_slots());
        self.paging = paging;
    }

    /// Cuts the pages for trees of so many outputs, from the host's gradients.
    pub(super) fn repage(&mut self, n_outputs: usize) -> Result<()> {
        let row_bytes = RowBytes { n_outputs, for_margins: 0 };
        Paging::new(&self.packing, row_bytes, self.limits).map(|paging| self.set_paging(paging))
    }

    /// Runs `work`. If the device runs out of memory, it is retried with less, unless it needs the
    /// margins that were there.
    pub(super) fn run_pass<'t, T>(
        &mut self,
        tree: &mut GrowingTree<'t>,
        mut work: impl FnMut(PagePass<'_, 't>) -> Result<T>,
    ) -> Result<T> {
        loop {
            let outcome =
                work(PagePass::new(&self.packing, &self.paging, &mut lock(&self.workspace), tree));
            if !matches!(outcome, Err(GpuError::OutOfMemory)) || tree.gradients.are_on_device() {
                return self.note(outcome);
            }
            self.reduce_memory()?;
            tree.repage(&self.paging);
        }
    }

    /// Makes sure that an error is not forgotten with the margins: a wrong answer ends the device's
    /// use, and a lack of memory frees what the margins took.
    pub(super) fn note<T>(&mut self, outcome: Result<T>) -> Result<T> {
        match &outcome {
            Err(GpuError::OutOfMemory) => {
                self.paging = Paging::default();
                lock(&self.workspace).free()?;
            }
            Err(failure @ GpuError::WrongAnswer(_)) => {
                lock(&self.workspace).transfer.gpu.fail(failure)
            }
            _ => {}
        }
        outcome
    }

    /// Starts again with less memory than the device has just refused.
    fn reduce_memory(&mut self) -> Result<()> {
        self.n_retries += 1;
        let n_bytes = lock(&self.workspace).free()? + self.paging.page_bytes;
        self.limits.memory = self.limits.memory.min(n_bytes) / 3 * 2;
        if self.n_retries > MAX_RETRIES || self.repage(self.paging.row_bytes.n_outputs).is_err() {
            return Err(GpuError::OutOfMemory);
        }
        self.context.warn(
            "the GPU's memory cannot hold all the data, so some is streamed, which is slower",
        );
        Ok(())
    }
}
