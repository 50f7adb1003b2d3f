//! Whichever call a device fails at, the trees and margins are those of the CPU.

use std::sync::atomic::{AtomicI64, Ordering};

use hedgerow_core::gradients::GradientPair;
use hedgerow_core::ndarray::Array2;
use hedgerow_core::params::{ParamReader, ParamSet};
use hedgerow_core::plugin::{self, HistogramBackend, Round, TreeJob, TreeUpdater};
use hedgerow_core::random::RandomKey;
use hedgerow_core::tree::Tree;
use hedgerow_core::{Dataset, Params, Planes, Warnings, register_histogram_backend};

use super::*;

register_histogram_backend!("failing", Failing);

/// The CPU backend, until it has answered so many calls.
#[derive(ParamSet)]
struct Failing {
    /// How many calls succeed.
    n_calls: i64,
}

/// An object of the CPU backend, and the number of calls that will still succeed.
struct Doomed<T>(T, Arc<AtomicI64>);

impl<T> Doomed<T> {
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
        let loaded = Doomed(cpu.load(bins, n_outputs, context)?, Arc::new(self.n_calls.into()));
        loaded.spend_call()?;
        Ok(Box::new(loaded))
    }

    fn is_optional(&self) -> bool {
        true
    }
}

impl LoadedBins for Doomed<Box<dyn LoadedBins>> {
    fn schedule(&self) -> Schedule {
        Schedule::by_level(0)
    }

    fn start_tree<'a>(
        &'a mut self,
        gradients: &'a [FixedGradients<'a>],
    ) -> Result<Box<dyn NodeRows + 'a>> {
        self.spend_call()?;
        Ok(Box::new(Doomed(self.0.start_tree(gradients)?, Arc::clone(&self.1))))
    }
}

impl NodeRows for Doomed<Box<dyn NodeRows + '_>> {
    fn root_sums(&self) -> &[Sums] {
        self.0.root_sums()
    }

    fn partition(&self, splits: &[&BinSplit]) -> Result<()> {
        self.spend_call().and_then(|()| self.0.partition(splits))
    }

    fn histograms(&self, columns: Range<usize>, nodes: &mut [(usize, &mut [Sums])]) -> Result<()> {
        self.0.histograms(columns, nodes)?;
        self.spend_call().inspect_err(|_| nodes[0].1.fill(Sums { g: 7, h: 7 }))
    }

    fn add_leaves(self: Box<Self>, routes: &[Route<'_>], margins: &mut [f32]) -> Result<()> {
        self.spend_call().and_then(|()| self.0.add_leaves(routes, margins))
    }
}

/// Two trees and their margins, and the warnings.
fn grow(params: Params) -> ((Vec<Tree>, Vec<f32>), Vec<String>) {
    let key = RandomKey::new(4);
    let values =
        Array2::from_shape_fn((500, 40), |(row, idx)| key.uniform((40 * row + idx) as u64) as f32);
    let mut pairs = Planes::zeros(500, 1).unwrap();
    for (pair, row) in pairs.plane_mut(0).iter_mut().zip(values.rows()) {
        *pair = GradientPair { g: row.sum() - 20.0, h: 1.0 };
    }
    let (data, (warnings, take)) = (Dataset::new(&values).unwrap(), Warnings::collected());
    let (reader, context) = (ParamReader::new(params, warnings.clone()), Context::solo(warnings));
    let mut updater =
        plugin::create::<dyn TreeUpdater>("grow_quantile_histmaker", &reader).unwrap();
    let round = Round::new(&data, &pairs, None, key, &context);
    let (mut trees, mut margins) = (vec![Tree::new(1); 2], vec![0.0; 500]);
    for tree in &mut trees {
        let outcome = updater.update(&TreeJob::new(&round, 0, 0), tree, Some(&mut margins));
        assert_eq!(outcome.unwrap(), plugin::Margins::Updated);
    }
    ((trees, margins), take())
}

#[test]
fn the_cpu_takes_over_at_any_call() {
    for max_leaves in [0, 7] {
        let params = Params::new().set("max_depth", 4).set("max_leaves", max_leaves);
        let (expected, _) = grow(params.clone());
        for n_calls in 0..16 {
            let (grown, warnings) =
                grow(params.clone().set("device", "failing").set("n_calls", n_calls));
            assert!(grown == expected, "after {n_calls} calls");
            assert_eq!(warnings, ["device=failing: it broke; carrying on with the CPU"]);
        }
    }
}
