//! A histogram backend made of plain loops, chosen by `device=plain`.
//!
//! The tree grower decides what to split, and a backend does all the work that touches rows. That
//! work is integer arithmetic, so this slow backend gives the same model bytes as the CPU's.
//!
//! A backend is three types, which live for a job, for one dataset's bins, and for one tree.

use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use hedgerow_core::bins::{BinMatrix, Layout};
use hedgerow_core::gradients::{FixedGradients, Sums};
use hedgerow_core::params::ParamSet;
use hedgerow_core::plugin::{BinSplit, HistogramBackend, LoadedBins, NodeRows, Route, Schedule};
use hedgerow_core::{Context, Result};

hedgerow_core::register_histogram_backend!("plain", Plain);

/// Builds histograms with plain loops on one thread.
#[derive(ParamSet)]
struct Plain;

impl HistogramBackend for Plain {
    fn load(&self, bins: Arc<BinMatrix>, _: usize, _: &Context) -> Result<Box<dyn LoadedBins>> {
        let column = |column_idx: usize| {
            let n_bins = bins.columns()[column_idx].n_bins() as u32;
            // The code after the last bin stands for a missing value.
            let bin = |code: u32| (code < n_bins).then_some(code);
            let mut column = vec![None; bins.n_rows()];
            match bins.layout() {
                Layout::Dense(dense) => {
                    let codes = dense.column(column_idx);
                    (0..bins.n_rows()).for_each(|row| column[row] = bin(codes.get(row)));
                }
                Layout::Sparse(sparse) => {
                    let (rows, codes) = sparse.column(column_idx);
                    rows.iter()
                        .zip(codes)
                        .for_each(|(&row, &code)| column[row as usize] = bin(code));
                }
            }
            column
        };
        let columns = (0..bins.columns().len()).map(column).collect();
        Ok(Box::new(PlainBins { bins, columns }))
    }
}

struct PlainBins {
    bins: Arc<BinMatrix>,
    /// For each column, each row's bin, or `None` where its value is missing.
    columns: Vec<Vec<Option<u32>>>,
}

impl PlainBins {
    fn child(&self, split: &BinSplit, row: usize) -> usize {
        split.child(self.columns[split.column_idx][row])
    }
}

impl LoadedBins for PlainBins {
    fn schedule(&self) -> Schedule {
        Schedule::by_level(self.columns.len())
    }

    fn start_tree<'a>(
        &'a mut self,
        gradients: &'a [FixedGradients<'a>],
    ) -> Result<Box<dyn NodeRows + 'a>> {
        // Rounding applies the row weights, so a row that was not sampled gets zeros.
        let round = |output: &FixedGradients<'_>| {
            let mut rounded = vec![Sums::default(); output.n_rows()];
            output.round_into(0, &mut rounded);
            rounded
        };
        let gradients: Vec<Vec<Sums>> = gradients.iter().map(round).collect();
        let root_sums = gradients.iter().map(|output| output.iter().copied().sum()).collect();
        let nodes = Mutex::new(vec![0; self.bins.n_rows()]);
        Ok(Box::new(PlainRows { loaded: self, gradients, root_sums, nodes }))
    }
}

struct PlainRows<'a> {
    loaded: &'a PlainBins,
    /// For each of the tree's outputs, each row's gradient and hessian as integers.
    gradients: Vec<Vec<Sums>>,
    root_sums: Vec<Sums>,
    /// The node that each row is in. The root is 0.
    nodes: Mutex<Vec<usize>>,
}

impl PlainRows<'_> {
    fn nodes(&self) -> MutexGuard<'_, Vec<usize>> {
        self.nodes.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl NodeRows for PlainRows<'_> {
    fn root_sums(&self) -> &[Sums] {
        &self.root_sums
    }

    fn partition(&self, splits: &[&BinSplit]) -> Result<()> {
        for (row, node) in self.nodes().iter_mut().enumerate() {
            if let Some(split) = splits.iter().find(|split| split.node == *node) {
                *node = self.loaded.child(split, row);
            }
        }
        Ok(())
    }

    fn histograms(&self, columns: Range<usize>, nodes: &mut [(usize, &mut [Sums])]) -> Result<()> {
        // A histogram has a cell for each bin of each column, and repeats them for each output.
        let bins = &self.loaded.bins;
        let n_cells = bins.cells(columns.clone()).len();
        for (node, histogram) in nodes {
            histogram.fill(Sums::default());
            for (row, _) in self.nodes().iter().enumerate().filter(|(_, own)| *own == node) {
                for column_idx in columns.clone() {
                    // Missing values have no cell: the grower finds their sums by subtraction.
                    let Some(bin) = self.loaded.columns[column_idx][row] else { continue };
                    let cell = bins.cells(columns.start..column_idx).len() + bin as usize;
                    for (output_idx, gradients) in self.gradients.iter().enumerate() {
                        histogram[output_idx * n_cells + cell] += gradients[row];
                    }
                }
            }
        }
        Ok(())
    }

    fn add_leaves(self: Box<Self>, routes: &[Route<'_>], margins: &mut [f32]) -> Result<()> {
        let nodes = self.nodes();
        for (row, mut node) in nodes.iter().copied().enumerate() {
            // The grower does not partition by a split whose children need no histogram.
            let values = loop {
                match routes[node] {
                    Route::Split(split) => node = self.loaded.child(split, row),
                    Route::Leaf(values) => break values,
                }
            };
            for (output_idx, value) in values.iter().enumerate() {
                margins[output_idx * nodes.len() + row] += value;
            }
        }
        Ok(())
    }
}
