//! The CPU backend for data under a memory limit.
//!
//! The usual one keeps two entries a row and reads bins at random. This one keeps only each row's
//! slot, and goes a level at a time through the rows in order, holding one window of them. One
//! pass moves the rows (`steps`), which reads the columns that split. Another builds histograms:
//! it makes a window's entries afresh (`gather`) and gives them to the usual kernels.

mod gather;
mod rows;
mod slots;
mod steps;

use std::ops::Range;
use std::sync::Arc;

use hedgerow_core::Result;
use hedgerow_core::bins::BinMatrix;
use hedgerow_core::gradients::{FixedGradients, Sums};
use hedgerow_core::plugin::{LoadedBins, NodeRows, Schedule};

use super::entry::{Narrow, Wide};
use super::{Source, are_narrow};
use rows::PagedRows;
use slots::Slots;

/// Splitting a node takes its histogram and one more, and as many again wait for later batches.
const HISTOGRAMS_PER_NODE: usize = 4;

pub(super) struct PagedBins {
    source: Source,
    windows: Vec<Range<usize>>,
    batch_nodes: usize,
    state: State,
}

/// What changes as a tree grows.
struct State {
    slots: Slots,
    /// The node in each slot, and how many rows it has.
    leaves: Vec<(usize, usize)>,
    /// For each node, its slot while it is a leaf.
    slot_of_nodes: Vec<Option<usize>>,
    /// The memory of one window's entries, of whichever width the present tree needs.
    words: Vec<u64>,
}

impl PagedBins {
    /// For trees of `n_outputs`.
    pub(super) fn new(bins: Arc<BinMatrix>, n_outputs: usize) -> Result<Self> {
        // Before the tiles, which lose less by being in a file.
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
            source: Source::new(bins)?,
        })
    }
}

impl LoadedBins for PagedBins {
    fn schedule(&self) -> Schedule {
        let mut schedule = Schedule::by_level(self.source.bins.columns().len());
        schedule.batch_nodes = self.batch_nodes;
        schedule
    }

    fn start_tree<'a>(
        &'a mut self,
        gradients: &'a [FixedGradients<'a>],
    ) -> Result<Box<dyn NodeRows + 'a>> {
        let Self { source, windows, state, .. } = self;
        state.slots.reset();
        (state.leaves, state.slot_of_nodes) = (vec![(0, source.bins.n_rows())], vec![Some(0)]);
        Ok(match are_narrow(gradients) {
            true => Box::new(PagedRows::<Narrow>::new(source, windows, state, gradients)),
            false => Box::new(PagedRows::<Wide>::new(source, windows, state, gradients)),
        })
    }
}
