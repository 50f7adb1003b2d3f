//! One pass over the pages, which applies any pending splits to each and then computes its
//! histograms or leaves.
//!
//! Commands gather in a batch that is sent only when it must be: at the end, before a shared slot
//! is overwritten, or when the host needs a node's size to plan its partition. So while the data is
//! resident, a level takes one submission.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use hedgerow_core::gradients::Sums;
use hedgerow_core::plugin::BinRule;
use hedgerow_support::threads::BLOCK_ROWS;
use rayon::prelude::*;

use super::gradients::Gradients;
use super::packing::{Column, Packing};
use super::paging::{HISTOGRAMS_HEADER_BYTES, Paging};
use super::split_log::SplitLog;
use super::workspace::Workspace;
use crate::activity::record;
use crate::batch::{Argument, Batch};
use crate::error::{GpuError, Result};
use crate::kernel::Kernel;

/// The rows that a workgroup takes in each kernel, as its WGSL has them.
const PARTITION_ROWS: usize = 2048;
const LEAVES_ROWS: usize = 2048;
const DENSE_ROWS: usize = 8192;
const SPARSE_ROWS: usize = 2048;

const NODE_BYTES: usize = size_of::<[u32; 2]>();
/// Most trees never outgrow a table of so many nodes.
const MIN_NODES: usize = 1024;

/// Mirrors the struct of the same name in `partition.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Split {
    node: u32,
    children: [u32; 2],
    missing_left: u32,
    n_left: u32,
    list: [u32; 2],
    column: Column,
}

pub(super) struct PagePass<'a> {
    packing: &'a Packing,
    paging: &'a Paging,
    workspace: &'a mut Workspace,
    gradients: Gradients<'a>,
    split_log: &'a mut SplitLog,
    batch: Batch,
    awaited: Vec<AwaitedSizes>,
}

/// A page's table of nodes, fetched for the sizes of one level's children.
struct AwaitedSizes {
    page_idx: usize,
    level: Vec<usize>,
    place: Range<usize>,
}

/// A page that is in a slot.
struct Page {
    idx: usize,
    n_rows: usize,
    bins: wgpu::Buffer,
    order: wgpu::Buffer,
    nodes: wgpu::Buffer,
}

impl<'a> PagePass<'a> {
    pub(super) fn new(
        packing: &'a Packing,
        paging: &'a Paging,
        workspace: &'a mut Workspace,
        gradients: Gradients<'a>,
        split_log: &'a mut SplitLog,
    ) -> Self {
        let (batch, awaited) = Default::default();
        Self { packing, paging, workspace, gradients, split_log, batch, awaited }
    }

    /// Puts every row back in the root, sends the resident pages' gradients, and sums them all.
    pub(super) fn start(mut self) -> Result<Vec<Sums>> {
        for slot in &mut self.workspace.slots {
            (slot.has_gradients, slot.n_splits) = (false, 0);
        }
        let mut totals = vec![Sums::default(); self.gradients.n_outputs()];
        for (page_idx, rows) in self.paging.pages.iter().enumerate() {
            let sums = if page_idx < self.paging.n_resident {
                self.load_bins(page_idx)?;
                self.load_gradients(page_idx)?.1
            } else {
                self.gradients.sums(rows.clone())
            };
            totals.iter_mut().zip(sums).for_each(|(total, sums)| *total += sums);
        }
        Ok(totals)
    }

    pub(super) fn histograms(mut self, nodes: &mut [(usize, &mut [Sums])]) -> Result<()> {
        let n_cells = self.packing.bins.n_cells().max(1);
        let mut requests = Vec::new();
        for (node, cells) in nodes {
            let outputs = cells.chunks_mut(n_cells).enumerate();
            requests.extend(outputs.map(|(output_idx, cells)| ((*node, output_idx), cells)));
        }
        requests.chunks_mut(self.paging.batch_histograms).try_for_each(|batch| self.build(batch))
    }

    /// Builds the histograms of some outputs of some nodes.
    fn build(&mut self, requests: &mut [((usize, usize), &mut [Sums])]) -> Result<()> {
        let (n_cells, is_narrow) = (self.packing.bins.n_cells(), self.gradients.is_narrow);
        let (is_sparse, groups) = (self.packing.row_words == 0, self.packing.groups(is_narrow));
        let block_rows = if is_sparse { SPARSE_ROWS } else { DENSE_ROWS };
        let n_bytes = HISTOGRAMS_HEADER_BYTES + requests.len() * n_cells * size_of::<Sums>();
        let table = self.load_table()?;
        let histograms =
            self.workspace.histograms.sized(&self.workspace.transfer.gpu, n_bytes as u64)?;
        self.batch.clear(&histograms, n_bytes);
        for page_idx in 0..self.paging.pages.len() {
            let page = self.catch_up(page_idx)?;
            let (gradients, _) = self.load_gradients(page_idx)?;
            let mut tasks = Vec::new();
            for (request_idx, &((node, output_idx), _)) in requests.iter().enumerate() {
                let task = |offset| [node, offset, output_idx * page.n_rows, request_idx * n_cells];
                tasks.extend(self.offsets(&page, node, block_rows).map(task).map(words));
            }
            let arguments = [
                self.header(&page, tasks.len(), groups.len()),
                self.batch.table(&tasks),
                self.batch.table(groups),
                (&table).into(),
                (&page.bins).into(),
                (&page.order).into(),
                (&page.nodes).into(),
                (&gradients).into(),
                (&histograms).into(),
            ];
            let kernel = Kernel::Histogram { is_sparse, is_narrow };
            self.batch.dispatch(kernel, tasks.len() * groups.len(), arguments);
        }
        let place = self.batch.fetch(&histograms, n_bytes);
        let n_visits = self.submit(|readback| {
            let (header, cells) = readback[place].split_at(HISTOGRAMS_HEADER_BYTES);
            let cells = cells.par_chunks(n_cells * size_of::<Sums>());
            requests.par_iter_mut().zip(cells).for_each(|((_, out), cells)| {
                bytemuck::cast_slice_mut(out).copy_from_slice(cells);
            });
            Ok(bytemuck::pod_read_unaligned::<u32>(&header[..4]))
        })?;

        let mut n_rows = 0;
        for page_idx in 0..self.paging.pages.len() {
            let size = |((node, _), _): &((usize, _), _)| self.split_log.most_rows(page_idx, *node);
            n_rows += requests.iter().map(size).sum::<usize>();
        }
        if n_visits != (n_rows as u32).wrapping_mul(groups.len() as u32) {
            return Err(GpuError::WrongAnswer("a histogram lacks some rows"));
        }
        record(|activity| activity.n_rows_summed += n_rows as u64);
        Ok(())
    }

    /// Writes each row's leaf number, plus one, to the workspace.
    pub(super) fn find_leaves(mut self) -> Result<()> {
        let mut leaves = std::mem::take(&mut self.workspace.leaves);
        leaves.resize(self.packing.bins.n_rows(), 0);
        let numbers = 1..=self.split_log.n_nodes() as u32;
        for (page_idx, rows) in self.paging.pages.iter().enumerate() {
            let (page, n_bytes) = (self.catch_up(page_idx)?, rows.len() * size_of::<u32>());
            let found =
                self.workspace.page_leaves.sized(&self.workspace.transfer.gpu, n_bytes as u64)?;
            let tasks_of =
                |node| self.offsets(&page, node, LEAVES_ROWS).map(move |offset| [node, offset]);
            let tasks: Vec<_> = self.split_log.leaves().flat_map(tasks_of).map(words).collect();
            let arguments = [
                self.header(&page, tasks.len(), 1),
                self.batch.table(&tasks),
                (&page.order).into(),
                (&page.nodes).into(),
                (&found).into(),
            ];
            self.batch.clear(&found, n_bytes);
            self.batch.dispatch(Kernel::Leaves, tasks.len(), arguments);
            let place = self.batch.fetch(&found, n_bytes);
            self.submit(|readback| {
                let found = readback[place].par_chunks(BLOCK_ROWS * size_of::<u32>());
                let blocks = leaves[rows.clone()].par_chunks_mut(BLOCK_ROWS).zip(found);
                let is_whole = blocks.all(|(leaves, found)| {
                    bytemuck::cast_slice_mut(leaves).copy_from_slice(found);
                    leaves.iter().fold(true, |is_whole, leaf| is_whole & numbers.contains(leaf))
                });
                is_whole.then_some(()).ok_or(GpuError::WrongAnswer("a row reached no leaf"))
            })?;
        }
        self.workspace.leaves = leaves;
        Ok(())
    }

    /// Loads a page into its slot, and applies every split that its row order still lacks.
    fn catch_up(&mut self, page_idx: usize) -> Result<Page> {
        let (bins, n_rows) = (self.load_bins(page_idx)?, self.paging.pages[page_idx].len());
        let Workspace { transfer, slots, .. } = &mut *self.workspace;
        let slot = &mut slots[self.paging.slot_of(page_idx)];
        let table_bytes = (self.split_log.n_nodes().max(MIN_NODES) * NODE_BYTES) as u64;
        if slot.nodes.size() < table_bytes {
            slot.n_splits = 0;
        }
        let nodes = slot.nodes.with_room(&transfer.gpu, table_bytes)?;
        let order = slot.order.sized(&transfer.gpu, (2 * n_rows * size_of::<u32>()) as u64)?;
        let n_made = std::mem::replace(&mut slot.n_splits, self.split_log.splits.len());
        if n_made == 0 {
            self.batch.clear(&nodes, nodes.size() as usize);
        }
        let page = Page { idx: page_idx, n_rows, bins, order, nodes };
        self.split_log
            .levels(n_made)
            .into_iter()
            .try_for_each(|level| self.partition(&page, level))?;
        Ok(page)
    }

    fn partition(&mut self, page: &Page, level: Vec<usize>) -> Result<()> {
        let has_size = |split_log: &SplitLog, node| split_log.size(page.idx, node).is_some();
        if !level.iter().all(|&idx| has_size(self.split_log, self.split_log.splits[idx].node)) {
            self.submit(|_| Ok(()))?;
        }
        let (mut tasks, mut splits, mut listed) = (Vec::new(), Vec::new(), Vec::<u32>::new());
        let mut has_new_sizes = false;
        for split in level.iter().map(|&idx| &self.split_log.splits[idx]) {
            let offsets = self.offsets(page, split.node, PARTITION_ROWS);
            tasks.extend(offsets.map(|offset| words([splits.len(), offset])));
            let (n_left, list) = match &split.rule {
                BinRule::Below(n_left) => (*n_left, &[][..]),
                BinRule::Right(codes) => (u32::MAX, &codes[..]),
            };
            splits.push(Split {
                node: split.node as u32,
                children: words(split.children),
                missing_left: split.missing_left.into(),
                n_left,
                list: words([listed.len(), listed.len() + list.len()]),
                column: self.packing.columns[split.column_idx],
            });
            listed.extend(list);
            has_new_sizes |= !has_size(self.split_log, split.children[0]);
        }
        let arguments = [
            self.header(page, tasks.len(), 1),
            self.batch.table(&tasks),
            self.batch.table(&splits),
            self.batch.table(&listed),
            (&page.bins).into(),
            (&page.order).into(),
            (&page.nodes).into(),
        ];
        self.batch.dispatch(Kernel::Partition, tasks.len(), arguments);
        if has_new_sizes {
            let place = self.batch.fetch(&page.nodes, self.split_log.n_nodes() * NODE_BYTES);
            self.awaited.push(AwaitedSizes { page_idx: page.idx, level, place });
        }
        Ok(())
    }

    fn load_bins(&mut self, page_idx: usize) -> Result<wgpu::Buffer> {
        let (rows, slot_idx) = (self.paging.pages[page_idx].clone(), self.paging.slot_of(page_idx));
        let is_there = self.workspace.slots[slot_idx].page_idx == Some(page_idx);
        if !is_there && !self.batch.is_empty() {
            self.submit(|_| Ok(()))?;
        }
        let Workspace { transfer, slots, .. } = &mut *self.workspace;
        let slot = &mut slots[slot_idx];
        let bins = slot.bins.sized(&transfer.gpu, self.packing.n_bytes(rows.clone()) as u64)?;
        if !is_there {
            self.packing.upload(rows, &bins, transfer)?;
            (slot.page_idx, slot.has_gradients, slot.n_splits) = (Some(page_idx), false, 0);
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
            slot.gradients.sized(&transfer.gpu, self.gradients.n_bytes(rows.len()) as u64)?;
        let sums = match std::mem::replace(&mut slot.has_gradients, true) {
            true => Vec::new(),
            false => self.gradients.upload(rows.clone(), &buffer, transfer)?,
        };
        Ok((buffer, sums))
    }

    fn load_table(&mut self) -> Result<wgpu::Buffer> {
        let Workspace { transfer, table, has_table, .. } = &mut *self.workspace;
        let buffer = table.sized(&transfer.gpu, size_of_val(&self.packing.table[..]) as u64)?;
        if !std::mem::replace(has_table, true) {
            transfer.upload_slice(&buffer, 0, &self.packing.table)?;
        }
        Ok(buffer)
    }

    /// Where each workgroup starts among a node's rows.
    fn offsets(
        &self,
        page: &Page,
        node: usize,
        block_rows: usize,
    ) -> impl Iterator<Item = usize> + use<> {
        (0..self.split_log.most_rows(page.idx, node)).step_by(block_rows)
    }

    /// `Header` in `nodes.wgsl`.
    fn header(&mut self, page: &Page, n_tasks: usize, n_groups: usize) -> Argument {
        self.batch.table(&words([
            n_tasks * n_groups,
            page.n_rows,
            self.packing.row_words,
            n_groups,
        ]))
    }

    /// Runs the batch, records the node sizes that it read back, and passes the whole readback to
    /// `read`.
    fn submit<T>(&mut self, read: impl FnOnce(&[u8]) -> Result<T>) -> Result<T> {
        self.workspace.transfer.run(std::mem::take(&mut self.batch), |readback| {
            for AwaitedSizes { page_idx, level, place } in self.awaited.drain(..) {
                self.split_log.record_sizes(
                    page_idx,
                    &level,
                    &bytemuck::pod_collect_to_vec(&readback[place]),
                )?;
            }
            read(readback)
        })
    }
}

/// Converts numbers for a kernel. Paging keeps them all within 32 bits.
fn words<const N: usize>(numbers: [usize; N]) -> [u32; N] {
    numbers.map(|number| number as u32)
}
