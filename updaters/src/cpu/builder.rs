//! Builds a node's histogram from its entries: picks the kernel for the layout, and shares the work
//! among threads.

use std::mem::take;
use std::ops::Range;
use std::sync::Arc;

use hedgerow_core::bins::{BinMatrix, Layout};
use hedgerow_core::gradients::Sums;
use hedgerow_core::plugin::ColumnCells;
use hedgerow_core::{Error, Result};
use hedgerow_support::memory::Held;
use hedgerow_support::simd;
use rayon::prelude::*;

use super::dense::{self, OldSums, Tile};
use super::entry::{Entry, RowSlice, n_rows_of};
use super::outputs::{self, OutputGroups, outputs_per_group};
use super::sparse;

/// The least work worth handing to another thread.
const TASK_ADDS: usize = 40_000;

/// Adds some rows to a histogram.
type Kernel<'a, E> = dyn Fn(&[RowSlice<'_, E>], &mut [Sums]) + Sync + 'a;

pub(super) struct HistogramBuilder {
    pub(super) bins: Arc<BinMatrix>,
    /// For the dense layout, the same bins by row.
    tiles: Vec<Tile>,
    /// Whether the tiles hold only one tree's columns.
    is_selective: bool,
}

impl HistogramBuilder {
    pub(super) fn new(bins: Arc<BinMatrix>) -> Result<Self> {
        let tiles = match bins.layout() {
            Layout::Dense(dense) => dense::all_tiles(&bins, dense)?,
            Layout::Sparse(_) => Vec::new(),
        };
        Ok(Self { bins, tiles, is_selective: false })
    }

    /// Prepares for histograms of which only these `columns` will be read.
    pub(super) fn select(&mut self, columns: &[u32]) -> Result<()> {
        let (bins, is_all) = (&*self.bins, columns.len() == self.bins.columns().len());
        let Layout::Dense(dense) = bins.layout() else { return Ok(()) };
        if !is_all && dense::is_worth_selecting(bins, columns) {
            self.is_selective = true;
            self.tiles = dense::selected_tiles(bins, dense, columns, take(&mut self.tiles))?;
        } else if self.is_selective {
            self.tiles.clear();
            (self.tiles, self.is_selective) = (dense::all_tiles(bins, dense)?, false);
        }
        Ok(())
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
        old: OldSums,
        mut out: &mut [Sums],
    ) {
        let add = |group_idx: usize, out: &mut [Sums]| {
            let kernel = |slices: &[RowSlice<'_, E>], out: &mut [Sums]| {
                self.add_to_group(group_idx, slices, old, out);
            };
            add_in_parts(&kernel, self.adds_per_row(group_idx), slices, self.n_tasks(), out);
        };
        let groups = self.groups_in(columns);
        if groups.len() == 1 {
            return add(groups.start, out);
        }
        let cells_of = |idx: usize| self.bins.cells(self.tiles[idx].columns()).len();
        let groups: Vec<_> =
            groups.filter_map(|idx| Some((idx, out.split_off_mut(..cells_of(idx))?))).collect();
        groups.into_par_iter().for_each(|(idx, out)| add(idx, out));
    }

    /// Overwrites `out` with the histogram of `columns` for each of a tree's `outputs` in turn.
    pub(super) fn build_outputs<E: Entry>(
        &self,
        columns: &Range<usize>,
        slices: &[RowSlice<'_, E>],
        outputs: OutputGroups<'_>,
        out: &mut [Sums],
    ) {
        let n_cells = self.bins.cells(columns.clone()).len().max(1);
        let (Layout::Dense(dense), false) = (self.bins.layout(), simd::is_scalar()) else {
            return out.par_chunks_mut(n_cells).enumerate().for_each(|(output, out)| {
                outputs::with_output(slices, outputs, output, |slices| {
                    self.add_rows(columns, slices, OldSums::Cleared, out);
                });
            });
        };
        let (n_tasks, tiles) = (self.n_tasks(), &self.tiles[self.groups_in(columns)]);
        let n_groups = outputs.len().div_ceil(n_tasks.min(rayon::current_num_threads()));
        let n_parts = n_tasks / outputs.len().div_ceil(n_groups);
        let planes = out.par_chunks_mut(n_groups * outputs_per_group::<E>() * n_cells);
        planes.zip(outputs.par_chunks(n_groups)).for_each(|(out, outputs)| {
            let kernel = |slices: &[RowSlice<'_, E>], out: &mut [Sums]| {
                for tile in tiles {
                    let first_cell = self.bins.cells(columns.start..tile.columns().start).len();
                    tile.build_outputs(slices, outputs, (first_cell, n_cells), out);
                    let planes = out.chunks_mut(n_cells).filter(|_| tile.has_unbundled());
                    for (output, out) in planes.enumerate() {
                        outputs::with_output(slices, outputs, output, |slices| {
                            let out = &mut out[first_cell..];
                            tile.add_unbundled(&self.bins, dense, slices, OldSums::Cleared, out);
                        });
                    }
                }
            };
            let n_bundles: usize = tiles.iter().map(Tile::n_bundles).sum();
            add_in_parts(&kernel, n_bundles * outputs.len(), slices, n_parts, out);
        });
    }

    /// Calls `visit` with the histogram that some rows give each of `columns`, all of one group.
    pub(super) fn visit_columns<E: Entry>(
        &self,
        slices: &[RowSlice<'_, E>],
        columns: &[u32],
        visit: &mut dyn FnMut(u32, ColumnCells<'_>),
    ) -> Result<()> {
        let first = columns.first().map_or(0, |&idx| idx as usize);
        let tile = self.tiles.get(self.tiles.partition_point(|tile| tile.columns().end <= first));
        let (Layout::Dense(dense), Some(tile)) = (self.bins.layout(), tile) else {
            return Err(Error::other("only dense bins can be visited by column"));
        };
        tile.visit_columns(&self.bins, dense, slices, columns, visit);
        Ok(())
    }

    /// The positions among [`groups`](Self::groups) of those that make up `columns`.
    fn groups_in(&self, columns: &Range<usize>) -> Range<usize> {
        let position = |end: usize| self.tiles.partition_point(|tile| tile.columns().start < end);
        if self.tiles.is_empty() { 0..1 } else { position(columns.start)..position(columns.end) }
    }

    /// How many tasks may share one group's rows.
    fn n_tasks(&self) -> usize {
        (2 * rayon::current_num_threads() - 1).div_ceil(self.tiles.len().max(1)).next_power_of_two()
    }

    fn add_to_group<E: Entry>(
        &self,
        group_idx: usize,
        slices: &[RowSlice<'_, E>],
        old: OldSums,
        out: &mut [Sums],
    ) {
        match self.bins.layout() {
            Layout::Dense(dense) => {
                if let Some(tile) = self.tiles.get(group_idx) {
                    tile.add_rows(&self.bins, dense, slices, old, out);
                }
            }
            Layout::Sparse(sparse) => {
                if old == OldSums::Cleared {
                    out.fill(Sums::default());
                }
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

/// Runs `kernel` on up to `n_tasks` parts of the rows, and sums the parts' histograms into `out`.
fn add_in_parts<E: Entry>(
    kernel: &Kernel<'_, E>,
    adds_per_row: usize,
    slices: &[RowSlice<'_, E>],
    n_tasks: usize,
    out: &mut [Sums],
) {
    let n_adds = n_rows_of(slices) * adds_per_row;
    if n_tasks < 2 || slices.len() < 2 || n_adds < 2 * TASK_ADDS.max(8 * out.len()) {
        return kernel(slices, out);
    }
    let ((first, second), n_cells) = (slices.split_at(slices.len() / 2), out.len());
    let ((), other) = rayon::join(
        || add_in_parts(kernel, adds_per_row, first, n_tasks / 2, out),
        || {
            let mut other = bytemuck::zeroed_vec(n_cells);
            add_in_parts(kernel, adds_per_row, second, n_tasks - n_tasks / 2, &mut other);
            other
        },
    );
    simd::vectorized(
        #[inline(always)]
        || out.iter_mut().zip(&other).for_each(|(cell, &more)| *cell += more),
    );
}
