//! One pass over the pages, which applies any pending splits to each and then computes something
//! from its rows. Each file here adds one kind of pass.
//!
//! Commands gather in a batch that is sent only when it must be: at the end, before a shared slot
//! is overwritten, or when the host needs a node's size to plan its partition. So while the data is
//! resident, a level takes one submission.

mod histograms;
mod leaves;
mod partition;
mod shortlists;

use std::ops::Range;

use hedgerow_core::gradients::Sums;

pub(super) use leaves::{check_reached, leaf_values};

use super::packing::Packing;
use super::paging::Paging;
use super::tree::GrowingTree;
use super::workspace::Workspace;
use crate::activity::record;
use crate::batch::{Argument, Batch, words};
use crate::buffer::Buffer;
use crate::error::Result;

pub(super) struct PagePass<'a, 't> {
    packing: &'a Packing,
    paging: &'a Paging,
    workspace: &'a mut Workspace,
    tree: &'a mut GrowingTree<'t>,
    batch: Batch,
    awaited: Vec<AwaitedSizes>,
}

/// A page's table of nodes, fetched for the sizes of one level's children.
struct AwaitedSizes {
    page_idx: usize,
    level: Vec<usize>,
    place: Range<usize>,
}

/// A page that is in a slot, with its rows in their nodes.
struct Page {
    idx: usize,
    n_rows: usize,
    bins: wgpu::Buffer,
    order: wgpu::Buffer,
    nodes: wgpu::Buffer,
}

/// The blocks of rows that some tasks take, a workgroup to each. Every page gets as many as the
/// fullest needs, so that all share one table of tasks.
struct Blocks {
    n_rows_each: usize,
    n_tasks: usize,
    n_blocks: usize,
}

impl Blocks {
    fn new(n_rows_each: usize) -> Self {
        Self { n_rows_each, n_tasks: 0, n_blocks: 0 }
    }

    /// Adds a task of at most so many rows in any page, and returns its first block.
    fn add(&mut self, most_rows: usize) -> u32 {
        let first = self.n_blocks;
        self.n_tasks += 1;
        self.n_blocks += most_rows.div_ceil(self.n_rows_each);
        first as u32
    }
}

impl<'a, 't> PagePass<'a, 't> {
    pub(super) fn new(
        packing: &'a Packing,
        paging: &'a Paging,
        workspace: &'a mut Workspace,
        tree: &'a mut GrowingTree<'t>,
    ) -> Self {
        let batch = Batch::new(&workspace.transfer.gpu);
        Self { packing, paging, workspace, tree, batch, awaited: Vec::new() }
    }

    /// Starts a tree from the host's gradients: sends the resident pages', and sums them all.
    pub(super) fn start(mut self) -> Result<Vec<Sums>> {
        self.workspace.start_tree(false);
        let mut totals = vec![Sums::default(); self.tree.gradients.n_outputs()];
        for (page_idx, rows) in self.paging.pages.iter().enumerate() {
            let sums = if page_idx < self.paging.n_resident {
                self.load_bins(page_idx)?;
                self.load_gradients(page_idx)?.1
            } else {
                self.tree.gradients.sums(rows.clone())
            };
            totals.iter_mut().zip(sums).for_each(|(total, sums)| *total += sums);
        }
        Ok(totals)
    }

    fn load_bins(&mut self, page_idx: usize) -> Result<wgpu::Buffer> {
        let (rows, slot_idx) = (self.paging.pages[page_idx].clone(), self.paging.slot_of(page_idx));
        let earlier = self.workspace.slots[slot_idx].page_idx;
        if earlier.is_some_and(|other| other != page_idx) && !self.batch.is_empty() {
            self.submit(|_| Ok(()))?;
        }
        let Workspace { transfer, slots, .. } = &mut *self.workspace;
        let slot = &mut slots[slot_idx];
        let bins = slot.bins.sized(&transfer.gpu, self.packing.n_bytes(rows.clone()))?;
        if earlier != Some(page_idx) {
            self.packing.upload(rows, &bins, transfer)?;
            (slot.page_idx, slot.n_splits) = (Some(page_idx), 0);
            slot.has_gradients &= earlier.is_none();
            record(|activity| activity.n_pages_uploaded += 1);
        }
        Ok(bins)
    }

    /// A page's gradients, and their sums if they had to be sent.
    fn load_gradients(&mut self, page_idx: usize) -> Result<(wgpu::Buffer, Vec<Sums>)> {
        let Workspace { transfer, slots, .. } = &mut *self.workspace;
        let (rows, slot) =
            (&self.paging.pages[page_idx], &mut slots[self.paging.slot_of(page_idx)]);
        let buffer =
            slot.gradients.sized(&transfer.gpu, self.tree.gradients.n_bytes(rows.len()))?;
        let sums = match std::mem::replace(&mut slot.has_gradients, true) {
            true => Vec::new(),
            false => self.tree.gradients.upload(rows.clone(), &buffer, transfer)?,
        };
        Ok((buffer, sums))
    }

    /// The table of all columns, and the groups for this tree's gradients.
    fn load_columns(&mut self) -> Result<[wgpu::Buffer; 2]> {
        let Workspace { transfer, buffers, has_columns, .. } = &mut *self.workspace;
        let mut load = |buffer: &mut Buffer, items: &[u32]| {
            let buffer = buffer.sized(&transfer.gpu, size_of_val(items))?;
            if !*has_columns {
                transfer.upload_slice(&buffer, 0, items)?;
            }
            Result::<_>::Ok(buffer)
        };
        let columns =
            load(&mut buffers.columns, bytemuck::cast_slice(&self.packing.layout.columns))?;
        let wide = load(&mut buffers.groups[0], self.packing.group_table(false))?;
        let narrow = load(&mut buffers.groups[1], self.packing.group_table(true))?;
        *has_columns = true;
        Ok([columns, if self.tree.gradients.is_narrow { narrow } else { wide }])
    }

    /// `Header` in `nodes.wgsl`, for a workgroup on each of `blocks` and `groups`.
    fn header(
        &mut self,
        page: &Page,
        row_words: usize,
        blocks: &Blocks,
        groups: Range<usize>,
    ) -> Argument {
        self.batch.table(&words([
            blocks.n_blocks * groups.len(),
            page.n_rows,
            row_words,
            blocks.n_tasks,
            blocks.n_rows_each,
            groups.start,
            groups.len(),
        ]))
    }

    /// Runs the batch, records the node sizes that it read back, and passes the whole readback to
    /// `read`.
    fn submit<T>(&mut self, read: impl FnOnce(&[u8]) -> Result<T>) -> Result<T> {
        let Workspace { transfer, .. } = &mut *self.workspace;
        let batch = std::mem::replace(&mut self.batch, Batch::new(&transfer.gpu));
        transfer.run(batch, |readback| {
            for AwaitedSizes { page_idx, level, place } in self.awaited.drain(..) {
                let table = bytemuck::pod_collect_to_vec(&readback[place]);
                self.tree.split_log.record_sizes(page_idx, &level, &table)?;
            }
            read(readback)
        })
    }
}
