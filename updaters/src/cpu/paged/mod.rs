//! The CPU backend for data under a memory limit.
//!
//! The in-memory backend keeps two entries a row and reads bins at random. This backend keeps only
//! each row's leaf (`slots`), and reads the rows in order, one window at a time. Each level takes
//! two passes. The first moves the rows (`partition`), reading only the columns that split. The
//! second rebuilds each window's entries (`gather`) and gives them to the usual histogram kernels.

mod gather;
mod partition;
mod rows;
mod slots;

use std::ops::Range;
use std::sync::Arc;

use hedgerow_core::Result;
use hedgerow_core::bins::BinMatrix;
use hedgerow_core::gradients::{FixedGradients, Sums};
use hedgerow_core::plugin::{LoadedBins, NodeRows, Schedule};

use super::builder::HistogramBuilder;
use super::entry::{Narrow, Wide, are_narrow};
use rows::{PagedRows, State};
use slots::Slots;

/// Splitting a node takes its histogram and one child's, and as many again wait for later batches.
const HISTOGRAMS_PER_NODE: usize = 4;

pub(super) struct PagedBins {
    builder: HistogramBuilder,
    windows: Vec<Range<usize>>,
    batch_nodes: usize,
    state: State,
}

impl PagedBins {
    /// Loads `bins` for trees of `n_outputs` outputs.
    pub(super) fn new(bins: Arc<BinMatrix>, n_outputs: usize) -> Result<Self> {
        // The slots claim memory before the tiles do, since tiles suffer less from being in a file.
        let slots = Slots::new(bins.n_rows(), bins.budget())?;
        let node_bytes = HISTOGRAMS_PER_NODE * n_outputs * bins.n_cells() * size_of::<Sums>();
        Ok(Self {
            windows: bins.windows()?,
            batch_nodes: (bins.budget().histogram_bytes() / node_bytes.max(1)).max(1),
            state: State {
                slots,
                leaves: Vec::new(),
                slot_of_nodes: Vec::new(),
                words: Vec::new(),
            },
            builder: HistogramBuilder::new(bins)?,
        })
    }
}

impl LoadedBins for PagedBins {
    fn schedule(&self) -> Schedule {
        let mut schedule = Schedule::by_level(self.builder.bins.columns().len());
        schedule.batch_nodes = self.batch_nodes;
        schedule
    }

    fn start_tree<'a>(
        &'a mut self,
        gradients: &'a [FixedGradients<'a>],
    ) -> Result<Box<dyn NodeRows + 'a>> {
        let Self { builder, windows, state, .. } = self;
        state.slots.reset();
        (state.leaves, state.slot_of_nodes) = (vec![(0, builder.bins.n_rows())], vec![Some(0)]);
        Ok(match are_narrow(gradients) {
            true => Box::new(PagedRows::<Narrow>::new(builder, windows, state, gradients)),
            false => Box::new(PagedRows::<Wide>::new(builder, windows, state, gradients)),
        })
    }
}
