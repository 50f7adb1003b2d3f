//! A histogram backend that wraps another and times it: `device=timed:cpu`.

use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

use hedgerow::{Params, Result, Warnings};
use hedgerow_core::bins::BinMatrix;
use hedgerow_core::gradients::{FixedGradients, Sums};
use hedgerow_core::params::{ParamReader, ParamSet};
use hedgerow_core::plugin::{
    self, BinSplit, HistogramBackend, LoadedBins, NodeRows, Route, Schedule,
};
use hedgerow_core::{Context, register_histogram_backend};

register_histogram_backend!("timed", Timed);

#[derive(Clone, Copy)]
enum Phase {
    Load,
    Start,
    Grow,
    Leaves,
}

/// The names of the phases, in their order.
pub(crate) const PHASES: [&str; 4] = ["load bins", "round, send", "grow", "leaves"];

static SECONDS: Mutex<[f64; 4]> = Mutex::new([0.0; 4]);

/// The seconds spent in each phase since the last call.
pub(crate) fn take_seconds() -> [f64; 4] {
    std::mem::take(&mut SECONDS.lock().unwrap_or_else(PoisonError::into_inner))
}

fn charge(phase: Phase, start: Instant) {
    let mut seconds = SECONDS.lock().unwrap_or_else(PoisonError::into_inner);
    seconds[phase as usize] += start.elapsed().as_secs_f64();
}

fn timed<T>(phase: Phase, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let outcome = work();
    charge(phase, start);
    outcome
}

/// Times the backend that is named after the colon.
#[derive(ParamSet)]
struct Timed {
    #[param(skip)]
    device: String,
}

impl HistogramBackend for Timed {
    fn load(
        &self,
        bins: Arc<BinMatrix>,
        n_outputs: usize,
        context: &Context,
    ) -> Result<Box<dyn LoadedBins>> {
        let name = self.device.split(':').next().unwrap_or_default();
        let params = ParamReader::new(Params::new(), Warnings::default());
        let mut backend = plugin::create::<dyn HistogramBackend>(name, &params)?;
        backend.set_device(&self.device).map_err(hedgerow::Error::other)?;
        Ok(Box::new(TimedBins(timed(Phase::Load, || backend.load(bins, n_outputs, context))?)))
    }

    fn set_device(&mut self, device: &str) -> Result<(), String> {
        self.device = device.trim_start_matches("timed:").to_owned();
        Ok(())
    }
}

struct TimedBins(Box<dyn LoadedBins>);

impl LoadedBins for TimedBins {
    fn schedule(&self) -> Schedule {
        self.0.schedule()
    }

    fn start_tree<'a>(
        &'a mut self,
        gradients: &'a [FixedGradients<'a>],
    ) -> Result<Box<dyn NodeRows + 'a>> {
        let rows = timed(Phase::Start, || self.0.start_tree(gradients))?;
        Ok(Box::new(TimedRows { rows, started: Instant::now() }))
    }
}

/// Times the growing of one tree. The CPU overlaps partitioning, building and searching, so they
/// are one phase.
struct TimedRows<'a> {
    rows: Box<dyn NodeRows + 'a>,
    started: Instant,
}

impl NodeRows for TimedRows<'_> {
    fn root_sums(&self) -> &[Sums] {
        self.rows.root_sums()
    }

    fn n_rows(&self, node: usize) -> Option<usize> {
        self.rows.n_rows(node)
    }

    fn partition(&self, splits: &[&BinSplit]) -> Result<()> {
        self.rows.partition(splits)
    }

    fn histograms(&self, columns: Range<usize>, nodes: &mut [(usize, &mut [Sums])]) -> Result<()> {
        self.rows.histograms(columns, nodes)
    }

    fn add_leaves(self: Box<Self>, routes: &[Route<'_>], margins: &mut [f32]) -> Result<()> {
        charge(Phase::Grow, self.started);
        timed(Phase::Leaves, || self.rows.add_leaves(routes, margins))
    }
}
