//! Finishes a tree on the CPU when an accelerator fails part way through it.
//!
//! Every backend gives the same sums, so the CPU backend only has to repeat the partitions made so
//! far. Neither the grower nor the other workers notice the switch. If the accelerator is not
//! optional, its failure becomes an error that names the `device` setting.

#[cfg(test)]
mod tests;

use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock};

use hedgerow_core::bins::BinMatrix;
use hedgerow_core::gradients::{FixedGradients, Sums};
use hedgerow_core::plugin::{
    BinSplit, ColumnCells, Device, LoadedBins, NodeRows, Route, Schedule, ScoreRule, ScreenedNode,
    Shortlist,
};
use hedgerow_core::{Context, Error, Result};
use hedgerow_support::threads::lock;

/// Wraps an accelerator's bins for one tree, and loads them on the CPU if the accelerator fails.
pub(super) struct CpuFallback<'a> {
    on_device: &'a mut dyn LoadedBins,
    on_cpu: Option<Box<dyn LoadedBins>>,
    /// The accelerator's error from before the tree started.
    failure: Option<Error>,
    input: FallbackInput<'a>,
}

/// What it takes to load the bins on the CPU.
#[derive(Clone, Copy)]
pub(super) struct FallbackInput<'a> {
    pub(super) device: &'a Device,
    pub(super) bins: &'a Arc<BinMatrix>,
    pub(super) context: &'a Context,
}

impl FallbackInput<'_> {
    fn may_fall_back(&self) -> bool {
        self.device.accelerator().is_some_and(|backend| backend.is_optional())
    }
}

impl<'a> CpuFallback<'a> {
    pub(super) fn new(on_device: &'a mut dyn LoadedBins, input: FallbackInput<'a>) -> Self {
        Self { on_device, on_cpu: None, failure: None, input }
    }
}

impl LoadedBins for CpuFallback<'_> {
    fn select_columns(&mut self, columns: &[u32]) -> Result<()> {
        self.failure = self.on_device.select_columns(columns).err();
        Ok(())
    }

    fn schedule(&self) -> Schedule {
        let own = self.on_device.schedule();
        if !self.input.may_fall_back() {
            return own;
        }
        // Every backend accepts one call at a time for all columns.
        let mut schedule = Schedule::by_level(self.input.bins.columns().len());
        (schedule.batch_nodes, schedule.makes_shortlists) = (own.batch_nodes, own.makes_shortlists);
        schedule
    }

    fn start_tree<'a>(
        &'a mut self,
        gradients: &'a [FixedGradients<'a>],
    ) -> Result<Box<dyn NodeRows + 'a>> {
        let cpu_bins = Some(&mut self.on_cpu);
        let mut replay = Replay { input: self.input, gradients, cpu_bins, partitions: Vec::new() };
        match self.failure.take().map_or_else(|| self.on_device.start_tree(gradients), Err) {
            Ok(on_device) => {
                let (on_cpu, replay) = (OnceLock::new(), Mutex::new(replay));
                Ok(Box::new(FallbackRows { on_device, on_cpu, replay }))
            }
            Err(failure) => replay.on_cpu(failure),
        }
    }
}

/// The record from which the CPU backend reaches the state that the accelerator was in.
struct Replay<'a> {
    input: FallbackInput<'a>,
    gradients: &'a [FixedGradients<'a>],
    /// Where the CPU's bins will be kept. It is taken when the CPU takes over.
    cpu_bins: Option<&'a mut Option<Box<dyn LoadedBins>>>,
    /// The splits of each partition so far, and under a column split the rows that they moved.
    partitions: Vec<(Vec<BinSplit>, Option<Vec<u64>>)>,
}

impl<'a> Replay<'a> {
    /// The tree's rows on the CPU, after the accelerator's `failure`.
    fn on_cpu(&mut self, failure: Error) -> Result<Box<dyn NodeRows + 'a>> {
        let FallbackInput { device, bins, context } = self.input;
        device.fall_back(failure, context)?;
        let cpu_bins = self.cpu_bins.take().ok_or_else(|| Error::other("the CPU failed too"))?;
        let loaded = device.cpu()?.load(Arc::clone(bins), self.gradients.len(), context)?;
        let rows = cpu_bins.insert(loaded).start_tree(self.gradients)?;
        for (splits, moves) in &self.partitions {
            partition(&*rows, &splits.iter().collect::<Vec<_>>(), moves.as_deref())?;
        }
        Ok(rows)
    }
}

fn partition(rows: &dyn NodeRows, splits: &[&BinSplit], moves: Option<&[u64]>) -> Result<()> {
    match moves {
        Some(moves) => rows.partition_by_bits(splits, moves),
        None => rows.partition(splits),
    }
}

struct FallbackRows<'a> {
    on_device: Box<dyn NodeRows + 'a>,
    on_cpu: OnceLock<Box<dyn NodeRows + 'a>>,
    replay: Mutex<Replay<'a>>,
}

impl FallbackRows<'_> {
    /// Makes a `call` of the backend in use, and repeats it on the CPU if the accelerator fails.
    fn run<T>(&self, mut call: impl FnMut(&dyn NodeRows) -> Result<T>) -> Result<T> {
        if let Some(rows) = self.on_cpu.get() {
            return call(&**rows);
        }
        call(&*self.on_device).or_else(|failure| {
            let rows = lock(&self.replay).on_cpu(failure)?;
            call(&**self.on_cpu.get_or_init(|| rows))
        })
    }

    fn partition_and_record(&self, splits: &[&BinSplit], moves: Option<&[u64]>) -> Result<()> {
        self.run(|rows| partition(rows, splits, moves))?;
        let mut replay = lock(&self.replay);
        if replay.input.may_fall_back() {
            let splits = splits.iter().copied().cloned().collect();
            replay.partitions.push((splits, moves.map(<[u64]>::to_vec)));
        }
        Ok(())
    }
}

impl NodeRows for FallbackRows<'_> {
    fn root_sums(&self) -> &[Sums] {
        self.on_device.root_sums()
    }

    fn n_rows(&self, node: usize) -> Option<usize> {
        self.on_cpu.get().unwrap_or(&self.on_device).n_rows(node)
    }

    fn partition(&self, splits: &[&BinSplit]) -> Result<()> {
        self.partition_and_record(splits, None)
    }

    fn partition_by_bits(&self, splits: &[&BinSplit], moves: &[u64]) -> Result<()> {
        self.partition_and_record(splits, Some(moves))
    }

    fn histograms(&self, columns: Range<usize>, nodes: &mut [(usize, &mut [Sums])]) -> Result<()> {
        self.run(|rows| rows.histograms(columns.clone(), nodes))
    }

    fn visit_columns(
        &self,
        node: usize,
        columns: &[u32],
        visit: &mut dyn FnMut(u32, ColumnCells<'_>),
    ) -> Result<()> {
        self.run(|rows| rows.visit_columns(node, columns, visit))
    }

    fn shortlists(
        &self,
        rule: &ScoreRule,
        nodes: &[ScreenedNode<'_>],
    ) -> Result<Option<Vec<Shortlist>>> {
        self.run(|rows| rows.shortlists(rule, nodes))
    }

    fn add_leaves(self: Box<Self>, routes: &[Route<'_>], margins: &mut [f32]) -> Result<()> {
        let Self { on_device, on_cpu, replay } = *self;
        if let Some(rows) = on_cpu.into_inner() {
            return rows.add_leaves(routes, margins);
        }
        on_device.add_leaves(routes, margins).or_else(|failure| {
            let rows = lock(&replay).on_cpu(failure)?;
            rows.add_leaves(routes, margins)
        })
    }
}
