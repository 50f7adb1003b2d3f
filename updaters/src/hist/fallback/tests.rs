//! Whichever call a device fails at, the trees and margins are those of the CPU.

use std::sync::atomic::{AtomicI64, Ordering};

use hedgerow_core::gradients::GradientPair;
use hedgerow_core::ndarray::{Array2, s};
use hedgerow_core::params::{ParamReader, ParamSet};
use hedgerow_core::plugin::{self, Capabilities, HistogramBackend, Round, TreeJob, TreeUpdater};
use hedgerow_core::random::RandomKey;
use hedgerow_core::tree::Tree;
use hedgerow_core::{Dataset, Params, Planes, Warnings, on_threads, register_histogram_backend};

use super::*;

register_histogram_backend!("failing", Failing);

/// The CPU backend, until it has answered so many calls.
#[derive(ParamSet)]
struct Failing {
    /// How many calls succeed.
    n_calls: i64,
    /// Whether a failure ends the job.
    is_required: bool,
}

/// An object of the CPU backend, and the number of calls that will still succeed.
struct Countdown<T>(T, Arc<AtomicI64>);

impl<T> Countdown<T> {
    fn spend_call(&self) -> Result<()> {
        let is_alive = self.1.fetch_sub(1, Ordering::Relaxed) > 0;
        is_alive.then_some(()).ok_or(Error::other("it broke"))
    }
}

impl HistogramBackend for Failing {
    fn load(
        &self,
        bins: Arc<BinMatrix>,
        n_outputs: usize,
        context: &Context,
    ) -> Result<Box<dyn LoadedBins>> {
        let no_params = ParamReader::new(Params::new(), Warnings::silent());
        let cpu = plugin::create::<dyn HistogramBackend>(Device::CPU, &no_params)?;
        let loaded = Countdown(cpu.load(bins, n_outputs, context)?, Arc::new(self.n_calls.into()));
        loaded.spend_call()?;
        Ok(Box::new(loaded))
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities::ALL
    }

    fn is_optional(&self) -> bool {
        !self.is_required
    }
}

impl LoadedBins for Countdown<Box<dyn LoadedBins>> {
    fn schedule(&self) -> Schedule {
        self.0.schedule()
    }

    fn start_tree<'a>(
        &'a mut self,
        gradients: &'a [FixedGradients<'a>],
    ) -> Result<Box<dyn NodeRows + 'a>> {
        self.spend_call()?;
        Ok(Box::new(Countdown(self.0.start_tree(gradients)?, Arc::clone(&self.1))))
    }
}

impl NodeRows for Countdown<Box<dyn NodeRows + '_>> {
    fn root_sums(&self) -> &[Sums] {
        self.0.root_sums()
    }

    fn partition(&self, splits: &[&BinSplit]) -> Result<()> {
        self.spend_call().and_then(|()| self.0.partition(splits))
    }

    fn partition_by_bits(&self, splits: &[&BinSplit], moves: &[u64]) -> Result<()> {
        self.spend_call().and_then(|()| self.0.partition_by_bits(splits, moves))
    }

    fn histograms(&self, columns: Range<usize>, nodes: &mut [(usize, &mut [Sums])]) -> Result<()> {
        self.0.histograms(columns, nodes)?;
        self.spend_call().inspect_err(|_| nodes[0].1.fill(Sums { g: 7, h: 7 }))
    }

    fn add_leaves(self: Box<Self>, routes: &[Route<'_>], margins: &mut [f32]) -> Result<()> {
        self.spend_call().and_then(|()| self.0.add_leaves(routes, margins))
    }
}

const N_ROWS: usize = 500;

fn values() -> Array2<f32> {
    let key = RandomKey::new(4);
    Array2::from_shape_fn((N_ROWS, 40), |(row, idx)| key.uniform((40 * row + idx) as u64) as f32)
}

/// Two trees and their margins.
type Grown = (Vec<Tree>, Vec<f32>);

/// What hist grows on `data`, which holds some columns of [`values`], and the warnings.
fn grow(params: Params, data: &Dataset<'_>) -> Result<(Grown, Vec<String>)> {
    let mut pairs = Planes::zeros(N_ROWS, 1)?;
    for (pair, row) in pairs.plane_mut(0).iter_mut().zip(values().rows()) {
        *pair = GradientPair { g: row.sum() - 20.0, h: 1.0 };
    }
    let (warnings, take) = Warnings::collected();
    let reader = ParamReader::new(params.set("max_depth", 4), warnings.clone());
    let context = data.context().with_warnings(warnings);
    let mut updater = plugin::create::<dyn TreeUpdater>("grow_quantile_histmaker", &reader)?;
    let round = Round::new(data, &pairs, None, RandomKey::new(4), &context);
    let (mut trees, mut margins) = (vec![Tree::new(1); 2], vec![0.0; N_ROWS]);
    for tree in &mut trees {
        let outcome = updater.update(&TreeJob::new(&round, 0, 0), tree, Some(&mut margins))?;
        assert_eq!(outcome, plugin::Margins::Updated);
    }
    Ok(((trees, margins), take()))
}

fn failing_after(n_calls: usize) -> Params {
    Params::new().set("device", "failing").set("n_calls", n_calls)
}

const WARNING: &str = "device=failing: it broke; carrying on with the CPU";

#[test]
fn the_cpu_takes_over_at_any_call() {
    let data = Dataset::new(values()).unwrap();
    for max_leaves in [0, 7] {
        let (expected, _) = grow(Params::new().set("max_leaves", max_leaves), &data).unwrap();
        for n_calls in 0..16 {
            let params = failing_after(n_calls).set("max_leaves", max_leaves);
            let (grown, warnings) = grow(params, &data).unwrap();
            assert!(grown == expected, "after {n_calls} calls");
            assert_eq!(warnings, [WARNING]);
        }
    }
}

#[test]
fn the_cpu_takes_over_under_a_column_split() {
    let (expected, _) = grow(Params::new(), &Dataset::new(values()).unwrap()).unwrap();
    for outcome in on_threads(2, |worker| {
        let (first, n_calls) = [(0, 6), (20, 7)][worker.rank()];
        let own = values().slice(s![.., first..first + 20]).to_owned();
        grow(failing_after(n_calls), &Dataset::new(own)?.join_columns(worker)?)
    }) {
        let (grown, warnings) = outcome.unwrap();
        assert!(grown == expected);
        assert_eq!(warnings, [WARNING]);
    }
}

#[test]
fn a_required_backend_keeps_its_own_schedule_and_its_failure_ends_the_job() {
    let data = Dataset::new(values()).unwrap();
    let required = |n_calls| grow(failing_after(n_calls).set("is_required", true), &data);
    assert!(required(10_000).unwrap() == grow(Params::new(), &data).unwrap());
    // Whole levels would need under 25 calls, but this schedule has one for each node and group.
    assert_eq!(required(25).unwrap_err().to_string(), "device=failing: it broke");
}
