//! The CPU histogram backend.
//!
//! Each node owns its rows' numbers with their gradients beside them (`entry`, `rows`), so building
//! its histogram reads gradients in order and only the bins at random. `dense` and `sparse` are the
//! two ways of reading those, and `router` tells which way a split sends each row.

mod dense;
mod distribute;
mod entry;
mod prefetch;
mod router;
mod rows;
mod segment;
mod sparse;
#[cfg(test)]
mod tests;

use std::ops::Range;
use std::sync::Arc;

use hedgerow_core::bins::{BinMatrix, Layout};
use hedgerow_core::gradients::{FixedGradients, Sums};
use hedgerow_core::params::ParamSet;
use hedgerow_core::plugin::{HistogramBackend, LoadedBins, NodeRows, Schedule};
use hedgerow_core::{Context, Result, memory, register_histogram_backend};

use dense::Tile;
use entry::{Entry, Narrow, Piece, Wide};
pub(crate) use prefetch::prefetch;
use rows::TreeRows;

register_histogram_backend!("cpu", Cpu);

/// Builds histograms on the processor's cores.
#[derive(ParamSet)]
pub(crate) struct Cpu {}

impl HistogramBackend for Cpu {
    fn load(&self, bins: Arc<BinMatrix>, _: &Context) -> Result<Box<dyn LoadedBins>> {
        let tiles = match bins.layout() {
            Layout::Dense(dense) => dense::tiles(&bins, dense),
            Layout::Sparse(_) => Vec::new(),
        };
        Ok(Box::new(CpuBins { source: Source { bins, tiles }, words: Vec::new() }))
    }
}

struct CpuBins {
    source: Source,
    /// The memory of the rows' entries, of whichever width the present tree needs.
    words: Vec<u64>,
}

/// The bins, in the forms that the kernels read.
struct Source {
    bins: Arc<BinMatrix>,
    /// For the dense layout, the same bins by row.
    tiles: Vec<Tile>,
}

impl Source {
    /// The runs of columns that [`histogram`](Self::histogram) takes.
    fn groups(&self) -> impl Iterator<Item = Range<usize>> {
        let all = self.tiles.is_empty().then(|| 0..self.bins.columns().len());
        self.tiles.iter().map(Tile::columns).chain(all)
    }

    /// Overwrites `out` with the histogram of some rows over one group of columns.
    fn histogram<E: Entry>(&self, group_idx: usize, pieces: &[Piece<'_, E>], out: &mut [Sums]) {
        match self.bins.layout() {
            Layout::Dense(dense) => {
                if let Some(tile) = self.tiles.get(group_idx) {
                    tile.histogram(&self.bins, dense, pieces, out);
                }
            }
            Layout::Sparse(sparse) => {
                sparse::histogram(sparse, pieces, self.adds_per_row(group_idx), out)
            }
        }
    }

    /// About how many additions a row costs in one group's histogram.
    fn adds_per_row(&self, group_idx: usize) -> usize {
        match self.bins.layout() {
            Layout::Dense(_) => self.tiles.get(group_idx).map_or(0, Tile::n_lanes),
            Layout::Sparse(sparse) => sparse.n_values().div_ceil(self.bins.n_rows().max(1)),
        }
    }
}

impl CpuBins {
    fn start<E: Entry>(
        &mut self,
        gradients: &[FixedGradients<'_>],
    ) -> Result<Box<dyn NodeRows + '_>> {
        let n_words = 2 * self.source.bins.n_rows() * size_of::<E>() / size_of::<u64>();
        if self.words.len() < n_words {
            // Freed first, so that the two are never held together.
            self.words = Vec::new();
            self.words = memory::try_zeroed(n_words)?;
        }
        let storage: &mut [E] = bytemuck::cast_slice_mut(&mut self.words[..n_words]);
        Ok(Box::new(TreeRows::new(&self.source, storage, gradients)?))
    }
}

impl LoadedBins for CpuBins {
    fn schedule(&self) -> Schedule {
        Schedule::by_node(self.source.groups().collect())
    }

    fn start_tree<'a>(
        &'a mut self,
        gradients: &'a [FixedGradients<'a>],
    ) -> Result<Box<dyn NodeRows + 'a>> {
        if gradients.iter().all(|output| output.is_narrow() && !output.has_negative_hessian()) {
            self.start::<Narrow>(gradients)
        } else {
            self.start::<Wide>(gradients)
        }
    }
}
