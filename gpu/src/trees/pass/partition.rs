//! Moves a page's rows to the nodes that the splits so far have made.

use bytemuck::{Pod, Zeroable};

use super::super::rule::Rule;
use super::super::split_log::SplitLog;
use super::super::workspace::Workspace;
use super::{AwaitedSizes, Blocks, Page, PagePass};
use crate::batch::words;
use crate::error::Result;
use crate::kernel::Kernel;

const NODE_BYTES: usize = size_of::<[u32; 2]>();
/// Most trees never outgrow a table of so many nodes.
const MIN_NODES: usize = 1024;

/// Mirrors the struct of the same name in `partition.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Task {
    first_block: u32,
    node: u32,
    children: [u32; 2],
    rule: Rule,
}

impl PagePass<'_, '_> {
    /// Loads a page into its slot, and applies every split that its row order still lacks.
    pub(super) fn catch_up(&mut self, page_idx: usize) -> Result<Page> {
        let (bins, n_rows) = (self.load_bins(page_idx)?, self.paging.pages[page_idx].len());
        let (Workspace { transfer, slots, .. }, split_log) =
            (&mut *self.workspace, &self.tree.split_log);
        let slot = &mut slots[self.paging.slot_of(page_idx)];
        let table_bytes = split_log.n_nodes().max(MIN_NODES) * NODE_BYTES;
        if slot.nodes.size() < table_bytes {
            slot.n_splits = 0;
        }
        let nodes = slot.nodes.with_room(&transfer.gpu, table_bytes)?;
        let order = slot.order.sized(&transfer.gpu, 2 * n_rows * size_of::<u32>())?;
        let n_made = std::mem::replace(&mut slot.n_splits, split_log.splits.len());
        let levels = split_log.levels(n_made);
        if n_made == 0 && !levels.is_empty() {
            self.batch.clear(&nodes, 0..slot.nodes.size());
        }
        let page = Page { idx: page_idx, n_rows, bins, order, nodes };
        levels.into_iter().try_for_each(|level| self.partition(&page, level))?;
        Ok(page)
    }

    fn partition(&mut self, page: &Page, level: Vec<usize>) -> Result<()> {
        let has_size = |split_log: &SplitLog, node| split_log.size(page.idx, node).is_some();
        let split_log = &self.tree.split_log;
        if !level.iter().all(|&idx| has_size(split_log, split_log.splits[idx].node)) {
            self.submit(|_| Ok(()))?;
        }
        let [columns, _] = self.load_columns()?;
        let split_log = &self.tree.split_log;
        let (mut blocks, mut listed) =
            (Blocks::new(self.packing.tuning.partition_rows), Vec::new());
        let splits = || level.iter().map(|&idx| &split_log.splits[idx]);
        let tasks = splits().map(|split| Task {
            first_block: blocks.add(split_log.most_rows(split.node)),
            node: split.node as u32,
            children: words(split.children),
            rule: Rule::new(split, &mut listed),
        });
        let tasks: Vec<Task> = tasks.collect();
        let has_new_sizes = splits().any(|split| !has_size(split_log, split.children[0]));
        let table_bytes = split_log.n_nodes() * NODE_BYTES;
        let header = self.header(page, self.packing.layout.row_words, &blocks, 0..1);
        let tables = [header, self.batch.table(&tasks), self.batch.table(&listed)];
        let buffers = [&columns, &page.bins, &page.order, &page.nodes].map(Into::into);
        self.batch.dispatch(Kernel::Partition, blocks.n_blocks, tables.into_iter().chain(buffers));
        if has_new_sizes {
            let place = self.batch.fetch(&page.nodes, 0..table_bytes);
            self.awaited.push(AwaitedSizes { page_idx: page.idx, level, place });
        }
        Ok(())
    }
}
