//! Builds histograms in the device's pool, and reads them back.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use hedgerow_core::gradients::Sums;
use rayon::prelude::*;

use super::super::layout::NONE;
use super::super::pool::Pool;
use super::super::workspace::Workspace;
use super::{Blocks, Page, PagePass};
use crate::activity::record;
use crate::batch::{Argument, words};
use crate::error::{GpuError, Result};
use crate::kernel::{Kernel, THREADS};

/// The rows of a workgroup, if they are sparse.
const SPARSE_ROWS: usize = 2048;

/// One histogram to build, and the slot of the pool that it goes in.
#[derive(Clone, Copy)]
pub(super) struct Request {
    pub(super) node: usize,
    pub(super) output_idx: usize,
    pub(super) slot: usize,
    /// The node's sibling, and the slot where their parent's histogram is to become that one's.
    pub(super) sibling: Option<(usize, usize)>,
}

/// Histograms whose commands are in the batch, with the place of their `Counts` in its readback.
pub(super) struct Build {
    pub(super) pool: wgpu::Buffer,
    requests: Vec<Request>,
    n_groups: usize,
    counts: Range<usize>,
}

/// Mirrors the struct of the same name in `task.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Task {
    first_block: u32,
    node: u32,
    sibling: u32,
    output_idx: u32,
    first_cells: [u32; 2],
}

impl PagePass<'_, '_> {
    /// Gives the host each node's histogram: from the pool if all are there, or else from their rows.
    pub(crate) fn histograms(mut self, nodes: &mut [(usize, &mut [Sums])]) -> Result<()> {
        if self.tree.is_screened {
            record(|activity| activity.n_fallbacks += nodes.len() as u64);
        }
        let slots = nodes.iter().map(|&(node, _)| self.workspace.pool.slot_of(node));
        if let Some(slots) = slots.collect::<Option<Vec<_>>>() {
            let pool = self.pool_with_room(0)?;
            let places = slots.into_iter().map(|slot| self.bytes_of(slot..slot + 1));
            let places: Vec<_> = places.collect();
            let places = places.into_iter().map(|bytes| self.batch.fetch(&pool, bytes)).collect();
            let outs = nodes.iter_mut().map(|(_, cells)| &mut **cells).collect();
            return self.submit(|readback| {
                copy_cells(readback, places, outs);
                Ok(())
            });
        }

        self.workspace.pool = Pool::default();
        let n_cells = self.packing.bins.n_cells().max(1);
        let mut all = Vec::new();
        for (node, cells) in nodes {
            all.extend(
                cells.chunks_mut(n_cells).enumerate().map(|(idx, cells)| (*node, idx, cells)),
            );
        }
        for some in all.chunks_mut(self.paging.pool_slots) {
            let request =
                |(slot, &(node, output_idx, _))| Request { node, output_idx, slot, sibling: None };
            let build = self.build(some.iter().enumerate().map(request).collect(), some.len())?;
            let (start, each) = (
                self.batch.fetch(&build.pool, self.bytes_of(0..some.len())).start,
                self.bytes_of(0..1).len(),
            );
            let places = (0..some.len())
                .map(|slot| start + slot * each..start + (slot + 1) * each)
                .collect();
            let outs = some.iter_mut().map(|(_, _, cells)| &mut **cells).collect();
            self.finish_build(build, |readback| {
                copy_cells(readback, places, outs);
                Ok(())
            })?;
        }
        Ok(())
    }

    /// Adds the commands for some `requests`, whose slots are all below `n_slots`.
    pub(super) fn build(&mut self, requests: Vec<Request>, n_slots: usize) -> Result<Build> {
        let pool = self.pool_with_room(n_slots)?;
        for request in &requests {
            self.batch.clear(&pool, self.bytes_of(request.slot..request.slot + 1));
        }
        let counts_bytes = (1 + requests.len()) * size_of::<u32>();
        let Workspace { transfer, buffers, .. } = &mut *self.workspace;
        let counts = buffers.counts.with_room(&transfer.gpu, counts_bytes)?;
        self.batch.clear(&counts, 0..counts_bytes);
        let has_siblings = requests.iter().any(|request| request.sibling.is_some());

        // A streamed page is summed before the later ones are partitioned, so there the request decides.
        if has_siblings && !self.paging.is_streamed() {
            let pages = (0..self.paging.pages.len()).map(|page_idx| self.catch_up(page_idx));
            let pages: Vec<Page> = pages.collect::<Result<_>>()?;
            let (tasks, _) = self.tasks(&requests);
            for page in pages {
                let tables = [self.batch.table(&words([tasks.len()])), self.batch.table(&tasks)];
                let arguments = tables.into_iter().chain([&counts, &page.nodes].map(Into::into));
                self.batch.dispatch(Kernel::CompareSizes, tasks.len().div_ceil(THREADS), arguments);
            }
        }
        let ((tasks, blocks), mut n_groups) = (self.tasks(&requests), 0);
        for page_idx in 0..self.paging.pages.len() {
            let page = self.catch_up(page_idx)?;
            n_groups = self.sum_page(&page, &tasks, &blocks, [&counts, &pool])?;
        }
        if has_siblings {
            let n_cells = self.packing.bins.n_cells();
            let tables =
                [self.batch.table(&words([tasks.len(), n_cells])), self.batch.table(&tasks)];
            let arguments = tables.into_iter().chain([&counts, &pool].map(Into::into));
            self.batch.dispatch(
                Kernel::Subtract,
                (tasks.len() * n_cells).div_ceil(THREADS),
                arguments,
            );
        }
        Ok(Build { pool, requests, n_groups, counts: self.batch.fetch(&counts, 0..counts_bytes) })
    }

    /// Submits the batch, passes its readback to `read`, and checks that every row was summed.
    pub(super) fn finish_build<T>(
        &mut self,
        build: Build,
        read: impl FnOnce(&[u8]) -> Result<T>,
    ) -> Result<T> {
        let (counts, outcome): (Vec<i32>, T) = self.submit(|readback| {
            Ok((bytemuck::pod_collect_to_vec(&readback[build.counts]), read(readback)?))
        })?;
        let n_rows_of = |(request, &excess): (&Request, &i32)| {
            let sibling = request.sibling.filter(|_| excess > 0);
            self.tree.split_log.n_rows(sibling.map_or(request.node, |(node, _)| node))
        };
        let n_rows: usize = build.requests.iter().zip(&counts[1..]).map(n_rows_of).sum();
        if counts[0] != (n_rows as i32).wrapping_mul(build.n_groups as i32) {
            return Err(GpuError::WrongAnswer("a histogram lacks some rows"));
        }
        record(|activity| activity.n_rows_summed += n_rows as u64);
        Ok(outcome)
    }

    fn tasks(&self, requests: &[Request]) -> (Vec<Task>, Blocks) {
        let (packing, split_log) = (self.packing, &self.tree.split_log);
        let block_rows = packing.tuning.histogram_rows;
        let mut blocks =
            Blocks::new(if packing.is_sparse() { SPARSE_ROWS.min(block_rows) } else { block_rows });
        let task = |&Request { node, output_idx, slot, sibling }: &Request| {
            let (other, other_slot) = sibling.unwrap_or((node, slot));
            let most_rows = split_log.most_rows(node).max(split_log.most_rows(other));
            Task {
                first_block: blocks.add(most_rows),
                node: node as u32,
                sibling: sibling.map_or(NONE, |(node, _)| node as u32),
                output_idx: output_idx as u32,
                first_cells: words([slot, other_slot].map(|slot| slot * packing.bins.n_cells())),
            }
        };
        (requests.iter().map(task).collect(), blocks)
    }

    /// Adds the commands that sum one page, and returns how many groups each row is summed in.
    fn sum_page(
        &mut self,
        page: &Page,
        tasks: &[Task],
        blocks: &Blocks,
        [counts, pool]: [&wgpu::Buffer; 2],
    ) -> Result<usize> {
        let (packing, is_narrow) = (self.packing, self.tree.gradients.is_narrow);
        let ((gradients, _), [columns, groups]) =
            (self.load_gradients(page.idx)?, self.load_columns()?);
        let [groups, bins] =
            self.compact_rows(page, &columns)?.unwrap_or([groups, page.bins.clone()]);
        let (row_words, [n_banked, n_groups]) = match &self.tree.compact {
            Some(rows) => (rows.row_words, [rows.groups.n_banked, rows.groups.all.len()]),
            None => (packing.layout.row_words, packing.n_groups(is_narrow)),
        };
        let banked = Kernel::BankedHistogram { n_columns: packing.tuning.banked_columns };
        let plain = Kernel::Histogram { is_sparse: packing.is_sparse(), is_narrow };
        for (kernel, own) in [(banked, 0..n_banked), (plain, n_banked..n_groups)] {
            if !own.is_empty() {
                let tables =
                    [self.header(page, row_words, blocks, own.clone()), self.batch.table(tasks)];
                let buffers = [counts, &groups, &bins, &page.order, &page.nodes, &gradients, pool];
                let arguments = tables.into_iter().chain(buffers.map(Argument::from));
                self.batch.dispatch(kernel, blocks.n_blocks * own.len(), arguments);
            }
        }
        Ok(n_groups)
    }

    /// The groups and a page's bins of the tree's compact rows, if it has such. They are made at first use.
    fn compact_rows(
        &mut self,
        page: &Page,
        columns: &wgpu::Buffer,
    ) -> Result<Option<[wgpu::Buffer; 2]>> {
        let Some(rows) = &self.tree.compact else { return Ok(None) };
        let Workspace { transfer, slots, buffers, .. } = &mut *self.workspace;
        let (slot, n_words) = (&mut slots[page.idx], page.n_rows * rows.row_words);
        let groups =
            buffers.compact_groups.sized(&transfer.gpu, size_of_val(&rows.groups.all[..]))?;
        let bins = slot.compact_bins.sized(&transfer.gpu, n_words * size_of::<u32>())?;
        if !std::mem::replace(&mut slot.has_compact_bins, true) {
            if page.idx == 0 {
                self.batch.write(&groups, &rows.groups.all);
            }
            let header = words([page.n_rows, self.packing.layout.row_words, rows.row_words]);
            let tables = [self.batch.table(&header), self.batch.table(&rows.sources)];
            let arguments = tables.into_iter().chain([columns, &page.bins, &bins].map(Into::into));
            self.batch.dispatch(Kernel::Compact, n_words.div_ceil(THREADS), arguments);
        }
        Ok(Some([groups, bins]))
    }

    /// The pool's buffer, grown to `n_slots` if need be, with the histograms that it had.
    fn pool_with_room(&mut self, n_slots: usize) -> Result<wgpu::Buffer> {
        let ample = n_slots.next_power_of_two().min(self.paging.pool_slots);
        let n_bytes = self.bytes_of(0..ample).end;
        let Workspace { transfer, buffers, .. } = &mut *self.workspace;
        let (earlier, pool) = (buffers.pool.get(), buffers.pool.sized(&transfer.gpu, n_bytes)?);
        if let Some(earlier) = earlier.filter(|earlier| *earlier != pool) {
            self.batch.copy(&earlier, &pool);
        }
        Ok(pool)
    }

    fn bytes_of(&self, slots: Range<usize>) -> Range<usize> {
        let each = self.packing.bins.n_cells() * size_of::<Sums>();
        slots.start * each..slots.end * each
    }
}

fn copy_cells(readback: &[u8], places: Vec<Range<usize>>, outs: Vec<&mut [Sums]>) {
    places.into_par_iter().zip(outs).for_each(|(place, out)| {
        bytemuck::cast_slice_mut(out).copy_from_slice(&readback[place]);
    });
}
