//! A tree does not depend on the backend's batches, the threads, the workers or the histogram
//! cache.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use hedgerow_core::gradients::{GradientPair, Precision};
use hedgerow_core::ndarray::{Array2, s};
use hedgerow_core::params::ParamReader;
use hedgerow_core::plugin::{BinSplit, Device, NodeRows, Round, Route, Schedule};
use hedgerow_core::random::RandomKey;
use hedgerow_core::{Context, Dataset, Planes, Warnings, on_threads};
use hedgerow_support::threads;

use super::*;

const N_ROWS: usize = 6000;
const N_COLUMNS: usize = 40;

/// The CPU backend with another schedule, such as a GPU's.
struct Rescheduled(Box<dyn LoadedBins>, Schedule);

impl LoadedBins for Rescheduled {
    fn schedule(&self) -> Schedule {
        self.1.clone()
    }

    fn start_tree<'a>(
        &'a mut self,
        gradients: &'a [FixedGradients<'a>],
    ) -> Result<Box<dyn NodeRows + 'a>> {
        self.0.start_tree(gradients)
    }
}

/// A backend, or its rows, that counts its partitions and is slow over the second.
struct Stalling<T>(T, Arc<AtomicUsize>);

impl LoadedBins for Stalling<Box<dyn LoadedBins>> {
    fn schedule(&self) -> Schedule {
        let mut schedule = self.0.schedule();
        schedule.visits_columns = false;
        schedule
    }

    fn start_tree<'a>(
        &'a mut self,
        gradients: &'a [FixedGradients<'a>],
    ) -> Result<Box<dyn NodeRows + 'a>> {
        Ok(Box::new(Stalling(self.0.start_tree(gradients)?, Arc::clone(&self.1))))
    }
}

impl NodeRows for Stalling<Box<dyn NodeRows + '_>> {
    fn root_sums(&self) -> &[Sums] {
        self.0.root_sums()
    }

    fn partition(&self, splits: &[&BinSplit]) -> Result<()> {
        if self.1.fetch_add(splits.len(), Ordering::Relaxed) == 1 {
            std::thread::sleep(Duration::from_millis(300));
        }
        self.0.partition(splits)
    }

    fn histograms(&self, columns: Range<usize>, nodes: &mut [(usize, &mut [Sums])]) -> Result<()> {
        self.0.histograms(columns, nodes)
    }

    fn add_leaves(self: Box<Self>, routes: &[Route<'_>], margins: &mut [f32]) -> Result<()> {
        self.0.add_leaves(routes, margins)
    }
}

/// As [`grow_with`], on the CPU backend with its own schedule or with batches of `batch_nodes`.
fn grow_on(
    rows: Range<usize>,
    settings: &[(&str, &str)],
    batch_nodes: Option<usize>,
    precision: Precision,
    context: &Context,
) -> (Tree, Vec<f32>) {
    grow_with(rows, settings, precision, context, |backend| {
        let Some(batch_nodes) = batch_nodes else { return backend };
        let mut schedule = Schedule::by_level(N_COLUMNS);
        schedule.batch_nodes = batch_nodes;
        Box::new(Rescheduled(backend, schedule))
    })
}

/// The tree and margins from some of the rows, on what `wrap` makes of the CPU backend. Any few
/// hundred rows hold every value, and so all workers make the same bins.
fn grow_with(
    rows: Range<usize>,
    settings: &[(&str, &str)],
    precision: Precision,
    context: &Context,
    wrap: impl FnOnce(Box<dyn LoadedBins>) -> Box<dyn LoadedBins>,
) -> (Tree, Vec<f32>) {
    let key = RandomKey::new(9);
    let values = Array2::from_shape_fn((N_ROWS, N_COLUMNS), |(row, idx)| {
        match key.child(idx as u64).below(row as u64, 12) {
            0 => f32::NAN,
            value => value as f32,
        }
    });
    let mut pairs = Planes::zeros(rows.len(), 1).unwrap();
    for (pair, row) in pairs.plane_mut(0).iter_mut().zip(rows.clone()) {
        let signal = values.row(row).iter().step_by(5).filter(|&&value| value > 4.0).count();
        *pair = GradientPair { g: signal as f32 - 8.0 * key.uniform(row as u64) as f32, h: 1.0 };
    }
    let data = Dataset::new(values.slice(s![rows.clone(), ..])).unwrap();
    let bins = data.bins(256).unwrap();
    let no_params = ParamReader::new(Default::default(), Warnings::silent());
    let device = Device::named("device", Device::CPU, &no_params).unwrap();
    let mut backend = wrap(device.cpu().unwrap().load(Arc::clone(&bins), 1, context).unwrap());

    let sampled = [("subsample", "0.8"), ("colsample_bylevel", "0.8"), ("colsample_bynode", "0.7")];
    let reader =
        ParamReader::new(sampled.iter().chain(settings).copied().collect(), Warnings::silent());
    let params: GrowerParams = reader.read().unwrap();
    let round = Round::new(&data, &pairs, None, key, context);
    let job = TreeJob::new(&round, 0, 0);
    let mut buffer = Default::default();
    let weights =
        reader.read::<crate::sampling::RowSampling>().unwrap().weights(&job, &mut buffer).unwrap();
    let gradients = FixedGradients::new(pairs.plane(0), weights, precision, 1.0, context).unwrap();
    let mut margins = vec![0.0; rows.len()];
    let tree = grow(
        &params,
        &job,
        &bins,
        &mut *backend,
        TreeInput::OnHost(&[gradients], Some(&mut margins)),
        &HistogramPool::new(),
    )
    .unwrap()
    .unwrap();
    for (row, &margin) in rows.zip(&margins) {
        assert_eq!([margin], tree.value(tree.leaf(|idx| values[[row, idx as usize]])));
    }
    (tree, margins)
}

const SHAPES: [&[(&str, &str)]; 6] = [
    &[("max_depth", "7"), ("sampling_method", "gradient_based")],
    &[("max_leaves", "45")],
    &[("max_depth", "12"), ("colsample_bytree", "0.3")],
    &[("max_depth", "12"), ("colsample_bynode", "0.2")],
    &[("max_depth", "0"), ("grow_policy", "lossguide"), ("min_child_weight", "20")],
    &[("max_depth", "0"), ("grow_policy", "lossguide"), ("max_leaves", "90")],
];

#[test]
fn batches_threads_and_cache_size_do_not_change_the_tree() {
    for settings in SHAPES {
        let grow = |n_threads, settings: &[_], batch_nodes| {
            threads::install(n_threads, || {
                Ok(grow_on(0..N_ROWS, settings, batch_nodes, Precision::Wide, &Context::default()))
            })
            .unwrap()
        };
        let expected = grow(1, settings, None);
        assert!(expected.0.n_leaves() >= 45);
        assert!(grow(5, settings, None) == expected);
        assert!(grow(2, settings, Some(3)) == expected);
        assert!(grow(2, settings, Some(usize::MAX)) == expected);
        assert!(grow(2, &[settings, &[("max_cached_hist_node", "1")]].concat(), None) == expected);
    }
}

#[test]
fn every_limit_on_leaves_is_met_whichever_nodes_threads_guess() {
    for n_leaves in 1..20 {
        let limit = n_leaves.to_string();
        let settings = [("grow_policy", "lossguide"), ("max_leaves", limit.as_str())];
        let grow = || Ok(grow_on(0..900, &settings, None, Precision::Wide, &Context::default()));
        let expected = threads::install(1, grow).unwrap();
        assert_eq!(expected.0.n_leaves(), n_leaves);
        assert!(threads::install(5, grow).unwrap() == expected);
    }
}

#[test]
fn threads_guess_only_a_few_nodes_while_the_needed_one_is_delayed() {
    let settings = [("max_depth", "0"), ("grow_policy", "lossguide"), ("max_leaves", "16")];
    let n_partitions = Arc::new(AtomicUsize::new(0));
    let stall = |cpu| Box::new(Stalling(cpu, Arc::clone(&n_partitions))) as Box<dyn LoadedBins>;
    let grow = || Ok(grow_with(0..N_ROWS, &settings, Precision::Wide, &Context::default(), stall));
    assert_eq!(threads::install(3, grow).unwrap().0.n_leaves(), 16);
    let n_partitions = n_partitions.load(Ordering::Relaxed);
    assert!(n_partitions <= 3 * 16, "{n_partitions} nodes were expanded");
}

#[test]
fn workers_with_uneven_shares_grow_the_tree_of_one() {
    for (settings, precision) in
        SHAPES.into_iter().zip([Precision::Narrow, Precision::Wide].repeat(3))
    {
        let (expected, _) = grow_on(0..N_ROWS, settings, None, precision, &Context::default());
        let trees = on_threads(3, |worker| {
            let rank = worker.rank();
            let rows = [0..500, 500..4700, 4700..N_ROWS][rank].clone();
            let context = Context::join(worker, rows.len(), Warnings::silent())?;
            // One worker has a GPU's schedule, and so groups the columns differently.
            let batch_nodes = (rank == 1).then_some(3);
            threads::install_apart(rank + 1, || {
                Ok(grow_on(rows, settings, batch_nodes, precision, &context).0)
            })
        });
        assert!(trees.into_iter().all(|tree| tree.unwrap() == expected));
    }
}
