//! Builds a node's histogram from its entries: picks the kernel for the layout, and shares the work
//! among threads.

use std::ops::Range;
use std::sync::Arc;

use hedgerow_core::Result;
use hedgerow_core::bins::{BinMatrix, Layout};
use hedgerow_core::gradients::Sums;
use hedgerow_support::memory::Held;
use rayon::prelude::*;

use super::dense::{self, Tile};
use super::entry::{Entry, RowSlice};
use super::sparse;

/// The least work worth handing to another thread.
const TASK_ADDS: usize = 100_000;

pub(super) struct HistogramBuilder {
    pub(super) bins: Arc<BinMatrix>,
    /// For the dense layout, the same bins by row.
    tiles: Vec<Tile>,
}

impl HistogramBuilder {
    pub(super) fn new(bins: Arc<BinMatrix>) -> Result<Self> {
        let tiles = match bins.layout() {
            Layout::Dense(dense) => dense::tiles(&bins, dense)?,
            Layout::Sparse(_) => Vec::new(),
        };
        Ok(Self { bins, tiles })
    }

    /// The groups of columns that one kernel call covers: one for each tile, or all sparse columns.
    pub(super) fn groups(&self) -> impl Iterator<Item = Range<usize>> {
        let all = self.tiles.is_empty().then(|| 0..self.bins.columns().len());
        self.tiles.iter().map(Tile::columns).chain(all)
    }

    /// Pages in all the bins that histograms need for some `rows`, if they are in a file.
    pub(super) fn hold(&self, rows: Range<usize>) -> Result<Held> {
        let mut held =
            self.bins.hold(rows.clone(), self.tiles.iter().flat_map(Tile::other_columns))?;
        self.tiles.iter().try_for_each(|tile| tile.hold(rows.clone(), &mut held))?;
        Ok(held)
    }

    /// Adds some rows to `out`, the histogram of `columns`, which are whole groups.
    pub(super) fn add_rows<E: Entry>(
        &self,
        columns: &Range<usize>,
        slices: &[RowSlice<'_, E>],
        mut out: &mut [Sums],
    ) {
        let n_threads = rayon::current_num_threads();
        let n_tasks = (2 * n_threads - 1).div_ceil(self.tiles.len().max(1)).next_power_of_two();
        let groups = self.groups().enumerate().filter(|(_, group)| columns.contains(&group.start));
        let groups: Vec<_> = groups
            .filter_map(|(idx, group)| {
                Some((idx, out.split_off_mut(..self.bins.cells(group).len())?))
            })
            .collect();
        groups.into_par_iter().for_each(|(idx, out)| self.add_in_parts(idx, slices, n_tasks, out));
    }

    /// Adds to one group's histogram, in up to `n_tasks` parts.
    fn add_in_parts<E: Entry>(
        &self,
        group_idx: usize,
        slices: &[RowSlice<'_, E>],
        n_tasks: usize,
        out: &mut [Sums],
    ) {
        let n_adds = slices.iter().map(|slice| slice.entries.len()).sum::<usize>()
            * self.adds_per_row(group_idx);
        if n_tasks < 2 || slices.len() < 2 || n_adds < 2 * TASK_ADDS.max(8 * out.len()) {
            return self.add_to_group(group_idx, slices, out);
        }
        let (first, second) = slices.split_at(slices.len() / 2);
        let mut other = bytemuck::zeroed_vec(out.len());
        rayon::join(
            || self.add_in_parts(group_idx, first, n_tasks / 2, out),
            || self.add_in_parts(group_idx, second, n_tasks - n_tasks / 2, &mut other),
        );
        out.iter_mut().zip(other).for_each(|(cell, more)| *cell += more);
    }

    fn add_to_group<E: Entry>(
        &self,
        group_idx: usize,
        slices: &[RowSlice<'_, E>],
        out: &mut [Sums],
    ) {
        match self.bins.layout() {
            Layout::Dense(dense) => {
                if let Some(tile) = self.tiles.get(group_idx) {
                    tile.add_rows(&self.bins, dense, slices, out);
                }
            }
            Layout::Sparse(sparse) => {
                sparse::add_to_histogram(sparse, slices, self.adds_per_row(group_idx), out)
            }
        }
    }

    /// About how many additions a row costs in one group's histogram.
    fn adds_per_row(&self, group_idx: usize) -> usize {
        match self.bins.layout() {
            Layout::Dense(_) => self.tiles.get(group_idx).map_or(0, Tile::n_bundles),
            Layout::Sparse(sparse) => sparse.n_values().div_ceil(self.bins.n_rows().max(1)),
        }
    }
}
