//! The CPU histogram backend.
//!
//! Each node stores its row numbers with their gradients beside them, so building a histogram reads
//! gradients in order and only the bins at random.
//!
//! | Module | Its job |
//! |---|---|
//! | `entry` | Packs a row number and its gradient into one value |
//! | `rows`, `segment` | Keep each node's entries |
//! | `router`, `distribute` | Partition a node: find each row's child, then move the entries |
//! | `builder` | Shares the building of a histogram among threads |
//! | `dense`, `sparse` | The histogram kernels for the two layouts of bins |
//! | `paged` | Feeds the same kernels under a memory limit |

mod builder;
mod dense;
mod distribute;
mod entry;
mod paged;
mod router;
mod rows;
mod segment;
mod sparse;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use hedgerow_core::bins::BinMatrix;
use hedgerow_core::gradients::FixedGradients;
use hedgerow_core::params::ParamSet;
use hedgerow_core::plugin::{Capabilities, HistogramBackend, LoadedBins, NodeRows, Schedule};
use hedgerow_core::{Context, Result, register_histogram_backend};
use hedgerow_support::memory;

use builder::HistogramBuilder;
use entry::{Entry, Narrow, Wide, are_narrow};
use paged::PagedBins;
use rows::TreeRows;

register_histogram_backend!("cpu", Cpu);

/// Builds histograms on the processor's cores.
#[derive(ParamSet)]
struct Cpu {}

impl HistogramBackend for Cpu {
    fn load(
        &self,
        bins: Arc<BinMatrix>,
        n_outputs: usize,
        _: &Context,
    ) -> Result<Box<dyn LoadedBins>> {
        if bins.budget().is_limited() {
            return Ok(Box::new(PagedBins::new(bins, n_outputs)?));
        }
        Ok(Box::new(CpuBins { builder: HistogramBuilder::new(bins)?, words: Vec::new() }))
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities::ALL
    }
}

struct CpuBins {
    builder: HistogramBuilder,
    /// Storage for the rows' entries, narrow or wide as the current tree needs.
    words: Vec<u64>,
}

impl CpuBins {
    fn start<E: Entry>(
        &mut self,
        gradients: &[FixedGradients<'_>],
    ) -> Result<Box<dyn NodeRows + '_>> {
        let n_words = 2 * self.builder.bins.n_rows() * size_of::<E>() / size_of::<u64>();
        if self.words.len() < n_words {
            // Freed first, so that the two are never held together.
            self.words = Vec::new();
            self.words = memory::try_zeroed(n_words)?;
        }
        let storage: &mut [E] = bytemuck::cast_slice_mut(&mut self.words[..n_words]);
        Ok(Box::new(TreeRows::new(&self.builder, storage, gradients)?))
    }
}

impl LoadedBins for CpuBins {
    fn schedule(&self) -> Schedule {
        Schedule::by_node(self.builder.groups().collect())
    }

    fn start_tree<'a>(
        &'a mut self,
        gradients: &'a [FixedGradients<'a>],
    ) -> Result<Box<dyn NodeRows + 'a>> {
        if are_narrow(gradients) {
            self.start::<Narrow>(gradients)
        } else {
            self.start::<Wide>(gradients)
        }
    }
}
