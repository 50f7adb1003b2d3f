//! The CPU histogram backend.
//!
//! Each node stores its row numbers with their gradients beside them, so building a histogram reads
//! gradients in order and only the bins at random.
//!
//! | Module | Its job |
//! |---|---|
//! | `entry` | Packs a row number and its gradient into one value |
//! | `outputs` | Keeps the gradients of a tree with vector leaves |
//! | `rows`, `segment` | Keep each node's entries |
//! | `router`, `distribute` | Partition a node: find each row's child, then move the entries |
//! | `leaves` | Adds a finished tree to the margins |
//! | `builder` | Shares the building of a histogram among threads |
//! | `dense`, `sparse` | The histogram kernels for the two layouts of bins |
//! | `paged` | Feeds the same kernels under a memory limit |

mod builder;
mod dense;
mod distribute;
mod entry;
mod leaves;
mod outputs;
mod paged;
mod router;
mod rows;
mod segment;
mod sparse;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use hedgerow_core::bins::{BinMatrix, Layout};
use hedgerow_core::gradients::FixedGradients;
use hedgerow_core::params::ParamSet;
use hedgerow_core::plugin::{Capabilities, HistogramBackend, LoadedBins, NodeRows, Schedule};
use hedgerow_core::{Context, Result, register_histogram_backend};
use hedgerow_support::memory;

use builder::HistogramBuilder;
use entry::{Entry, Narrow, Wide, are_narrow};
use outputs::{Lanes, n_output_groups};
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
    /// Storage for the rows' entries and outputs, narrow or wide as the current tree needs.
    words: Vec<u64>,
}

impl CpuBins {
    fn start<E: Entry>(
        &mut self,
        gradients: &[FixedGradients<'_>],
    ) -> Result<Box<dyn NodeRows + '_>> {
        let n_rows = self.builder.bins.n_rows();
        let n_entry_words = 2 * n_rows * size_of::<E>() / size_of::<u64>();
        let n_lanes = n_rows * n_output_groups::<E>(gradients.len());
        let n_words = n_entry_words + n_lanes * size_of::<Lanes>() / size_of::<u64>();
        if self.words.len() < n_words {
            // Freed first, so that the two are never held together.
            self.words = Vec::new();
            self.words = memory::try_zeroed(n_words)?;
        }
        let (entries, lanes) = self.words[..n_words].split_at_mut(n_entry_words);
        let (entries, lanes) = (bytemuck::cast_slice_mut(entries), bytemuck::cast_slice_mut(lanes));
        Ok(Box::new(TreeRows::<E>::new(&self.builder, entries, lanes, gradients)?))
    }
}

impl LoadedBins for CpuBins {
    fn select_columns(&mut self, columns: &[u32]) -> Result<()> {
        self.builder.select(columns)
    }

    fn schedule(&self) -> Schedule {
        let mut schedule = Schedule::by_node(self.builder.groups().collect());
        schedule.visits_columns = matches!(self.builder.bins.layout(), Layout::Dense(_));
        schedule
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
