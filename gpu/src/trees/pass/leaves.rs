//! Takes every row down a finished tree, and does one of three things at its leaf.

use bytemuck::{Pod, Zeroable};
use hedgerow_core::plugin::Route;
use hedgerow_support::threads::BLOCK_ROWS;
use rayon::prelude::*;

use super::super::rule::Rule;
use super::super::split_log::ROOT;
use super::super::workspace::Workspace;
use super::PagePass;
use crate::batch::{Argument, words};
use crate::error::{GpuError, Result};
use crate::kernel::{Kernel, THREADS};

/// As in `walk.wgsl`.
const LEAF: u32 = 1 << 31;
const COUNT_BYTES: usize = size_of::<u32>();

/// Mirrors the struct of the same name in `walk.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Split {
    children: [u32; 2],
    rule: Rule,
}

/// A finished tree, as the kernels read it.
struct Walk {
    root: u32,
    splits: Vec<Split>,
    listed: Vec<u32>,
}

impl Walk {
    fn new(routes: &[Route<'_>]) -> Self {
        let mut n_splits = 0;
        let place = |(node, route): (u32, &Route<'_>)| match route {
            Route::Leaf(_) => LEAF | node,
            Route::Split(_) => {
                n_splits += 1;
                n_splits - 1
            }
        };
        let (places, mut listed): (Vec<u32>, _) =
            ((0..).zip(routes).map(place).collect(), Vec::new());
        let splits = routes.iter().filter_map(|route| match route {
            Route::Leaf(_) => None,
            Route::Split(split) => Some(Split {
                children: split.children.map(|child| places[child]),
                rule: Rule::new(split, &mut listed),
            }),
        });
        Self { root: places[ROOT], splits: splits.collect(), listed }
    }
}

/// The value of each node for one output, or 0 if it is no leaf.
pub(crate) fn leaf_values(routes: &[Route<'_>], output_idx: usize) -> Vec<f32> {
    let value =
        |route: &Route<'_>| if let Route::Leaf(all) = route { all[output_idx] } else { 0.0 };
    routes.iter().map(value).collect()
}

/// Checks the device's count of the rows that reached a leaf.
pub(crate) fn check_reached(count: &[u8], n_rows: usize) -> Result<()> {
    let is_whole = bytemuck::pod_read_unaligned::<u32>(count) == n_rows as u32;
    is_whole.then_some(()).ok_or(GpuError::WrongAnswer("a row reached no leaf"))
}

impl PagePass<'_, '_> {
    /// Writes each row's leaf to the workspace.
    pub(crate) fn find_leaves(mut self, routes: &[Route<'_>]) -> Result<()> {
        let (walk, mut leaves) = (Walk::new(routes), std::mem::take(&mut self.workspace.leaves));
        leaves.resize(self.packing.bins.n_rows(), 0);
        for (page_idx, rows) in self.paging.pages.iter().enumerate() {
            let n_bytes = rows.len() * size_of::<u32>();
            let (n_reached, outputs) = (self.start_count()?, self.outputs(n_bytes)?);
            self.walk(Kernel::FindLeaves, &walk, page_idx, 0, vec![(&outputs).into()])?;
            let count = self.batch.fetch(&n_reached, 0..COUNT_BYTES);
            let place = self.batch.fetch(&outputs, 0..n_bytes);
            self.submit(|readback| {
                check_reached(&readback[count], rows.len())?;
                let found = readback[place].par_chunks(BLOCK_ROWS * size_of::<u32>());
                let blocks = leaves[rows.clone()].par_chunks_mut(BLOCK_ROWS).zip(found);
                let are_nodes = blocks.all(|(leaves, found)| {
                    bytemuck::cast_slice_mut(leaves).copy_from_slice(found);
                    leaves.iter().max() < Some(&(routes.len() as u32))
                });
                are_nodes.then_some(()).ok_or(GpuError::WrongAnswer("a leaf does not exist"))
            })?;
        }
        self.workspace.leaves = leaves;
        Ok(())
    }

    /// Adds the tree to the device's margins of one output, and does not wait for that. The count of
    /// the rows that reached a leaf is left for the next answer.
    pub(crate) fn add_leaves(mut self, routes: &[Route<'_>], output_idx: usize) -> Result<()> {
        let (walk, values) = (Walk::new(routes), leaf_values(routes, 0));
        self.start_count()?;
        for (page_idx, rows) in self.paging.pages.iter().enumerate() {
            let margins = self.workspace.slots[page_idx].margins.made()?.into();
            let own = vec![margins, self.batch.table(&values)];
            self.walk(Kernel::AddLeaves, &walk, page_idx, output_idx * rows.len(), own)?;
        }
        self.workspace.has_unread_count = true;
        self.workspace.transfer.send(self.batch)
    }

    /// The number of coarse rows that end in each node.
    pub(crate) fn count_coarse(mut self, routes: &[Route<'_>]) -> Result<Vec<i64>> {
        let (walk, n_bytes) = (Walk::new(routes), routes.len() * size_of::<u32>());
        let (n_reached, outputs) = (self.start_count()?, self.outputs(n_bytes)?);
        self.batch.clear(&outputs, 0..n_bytes);
        for page_idx in 0..self.paging.pages.len() {
            let own =
                vec![(&outputs).into(), self.workspace.slots[page_idx].coarse_rows.made()?.into()];
            self.walk(Kernel::CountCoarse, &walk, page_idx, 0, own)?;
        }
        let count = self.batch.fetch(&n_reached, 0..COUNT_BYTES);
        let (place, n_rows) = (self.batch.fetch(&outputs, 0..n_bytes), self.packing.bins.n_rows());
        self.submit(|readback| {
            check_reached(&readback[count], n_rows)?;
            let counts: Vec<u32> = bytemuck::pod_collect_to_vec(&readback[place]);
            Ok(counts.into_iter().map(i64::from).collect())
        })
    }

    /// Adds a walk of one page. The kernel's `own` arguments follow those that all walks take.
    fn walk(
        &mut self,
        kernel: Kernel,
        walk: &Walk,
        page_idx: usize,
        first_output: usize,
        own: Vec<Argument>,
    ) -> Result<()> {
        let (bins, [columns, _]) = (self.load_bins(page_idx)?, self.load_columns()?);
        let (n_rows, row_words) =
            (self.paging.pages[page_idx].len(), self.packing.layout.row_words);
        let shared = [
            self.batch.table(&words([n_rows, row_words, walk.root as usize, first_output])),
            self.batch.table(&walk.splits),
            self.batch.table(&walk.listed),
            (&columns).into(),
            (&bins).into(),
            self.workspace.buffers.n_reached.made()?.into(),
        ];
        self.batch.dispatch(kernel, n_rows.div_ceil(THREADS), shared.into_iter().chain(own));
        Ok(())
    }

    /// Zeroes the count of the rows that have reached a leaf.
    fn start_count(&mut self) -> Result<wgpu::Buffer> {
        let Workspace { transfer, buffers, .. } = &mut *self.workspace;
        let n_reached = buffers.n_reached.sized(&transfer.gpu, COUNT_BYTES)?;
        self.batch.clear(&n_reached, 0..COUNT_BYTES);
        self.workspace.has_unread_count = false;
        Ok(n_reached)
    }

    fn outputs(&mut self, n_bytes: usize) -> Result<wgpu::Buffer> {
        self.workspace.buffers.outputs.sized(&self.workspace.transfer.gpu, n_bytes)
    }
}
