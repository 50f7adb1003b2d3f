//! Finishes a tree on the CPU when its device fails.
//!
//! Every backend gives the same sums, so the CPU need only repeat the partitions made so far. The
//! grower sees nothing of it, and neither do other workers.

#[cfg(test)]
mod tests;

use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use hedgerow_core::bins::BinMatrix;
use hedgerow_core::gradients::{FixedGradients, Sums};
use hedgerow_core::plugin::{
    BinSplit, Device, HistogramBackend, LoadedBins, NodeRows, Route, Schedule,
};
use hedgerow_core::{Context, Error, Result};
use hedgerow_support::threads::lock;

use crate::cpu::Cpu;

/// A device's bins for the length of one tree, with the CPU standing by.
pub(super) struct Rescued<'a> {
    on_device: &'a mut dyn LoadedBins,
    on_cpu: Option<Box<dyn LoadedBins>>,
    job: Job<'a>,
}

#[derive(Clone, Copy)]
pub(super) struct Job<'a> {
    pub(super) device: &'a Device,
    pub(super) bins: &'a Arc<BinMatrix>,
    pub(super) context: &'a Context,
}

impl<'a> Rescued<'a> {
    pub(super) fn new(on_device: &'a mut dyn LoadedBins, job: Job<'a>) -> Self {
        Self { on_device, on_cpu: None, job }
    }
}

impl LoadedBins for Rescued<'_> {
    /// One call at a time and all columns together, which both backends take.
    fn schedule(&self) -> Schedule {
        let mut schedule = Schedule::by_level(self.job.bins.columns().len());
        schedule.batch_nodes = self.on_device.schedule().batch_nodes;
        schedule
    }

    fn start_tree<'a>(
        &'a mut self,
        gradients: &'a [FixedGradients<'a>],
    ) -> Result<Box<dyn NodeRows + 'a>> {
        let home = Some(&mut self.on_cpu);
        let mut standby = Standby { job: self.job, gradients, home, splits: Vec::new() };
        let rows =
            self.on_device.start_tree(gradients).or_else(|error| standby.take_over(error))?;
        let root_sums = rows.root_sums().to_vec();
        Ok(Box::new(RescuedRows { root_sums, state: Mutex::new((rows, standby)) }))
    }
}

/// All that the CPU needs to get to where the device was.
struct Standby<'a> {
    job: Job<'a>,
    gradients: &'a [FixedGradients<'a>],
    /// A place for the CPU's bins, until it has taken over.
    home: Option<&'a mut Option<Box<dyn LoadedBins>>>,
    splits: Vec<BinSplit>,
}

impl<'a> Standby<'a> {
    fn take_over(&mut self, failure: Error) -> Result<Box<dyn NodeRows + 'a>> {
        let Some(home) = self.home.take() else { return Err(failure) };
        let Job { device, bins, context } = self.job;
        device.give_up(failure, context)?;
        let loaded = home.insert(Cpu::default().load(Arc::clone(bins), context)?);
        let rows = loaded.start_tree(self.gradients)?;
        self.splits.iter().try_for_each(|split| rows.partition(&[split]))?;
        Ok(rows)
    }
}

struct RescuedRows<'a> {
    root_sums: Vec<Sums>,
    state: Mutex<(Box<dyn NodeRows + 'a>, Standby<'a>)>,
}

impl RescuedRows<'_> {
    fn persist(&self, mut call: impl FnMut(&dyn NodeRows) -> Result<()>) -> Result<()> {
        let (rows, standby) = &mut *lock(&self.state);
        call(&**rows).or_else(|failure| {
            *rows = standby.take_over(failure)?;
            call(&**rows)
        })
    }
}

impl NodeRows for RescuedRows<'_> {
    fn root_sums(&self) -> &[Sums] {
        &self.root_sums
    }

    fn n_rows(&self, node: usize) -> Option<usize> {
        lock(&self.state).0.n_rows(node)
    }

    fn partition(&self, splits: &[&BinSplit]) -> Result<()> {
        self.persist(|rows| rows.partition(splits))?;
        lock(&self.state).1.splits.extend(splits.iter().copied().cloned());
        Ok(())
    }

    /// A device that cannot do this gives way at the first call, so none needs repeating.
    fn partition_as_told(&self, splits: &[&BinSplit], moves: &[u64]) -> Result<()> {
        self.persist(|rows| rows.partition_as_told(splits, moves))
    }

    fn histograms(&self, columns: Range<usize>, nodes: &mut [(usize, &mut [Sums])]) -> Result<()> {
        self.persist(|rows| rows.histograms(columns.clone(), nodes))
    }

    fn add_leaves(self: Box<Self>, routes: &[Route<'_>], margins: &mut [f32]) -> Result<()> {
        let (rows, mut standby) = self.state.into_inner().unwrap_or_else(PoisonError::into_inner);
        rows.add_leaves(routes, margins)
            .or_else(|failure| standby.take_over(failure)?.add_leaves(routes, margins))
    }
}
