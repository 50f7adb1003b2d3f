//! What hist and approx share: sample the rows, round the gradients, load the bins and grow.

mod on_device;

use std::sync::Arc;

use hedgerow_core::bins::BinMatrix;
use hedgerow_core::gradients::{FixedGradients, Precision};
use hedgerow_core::params::{ParamReader, ParamSet};
use hedgerow_core::plugin::{Device, HistogramBackend, LoadedBins, Margins, Needs, TreeJob};
use hedgerow_core::tree::Tree;
use hedgerow_core::{Context, Dataset, Result};
use hedgerow_support::limits;
use hedgerow_support::memory::Buffer;
use hedgerow_support::profile;

use super::fallback::{CpuFallback, FallbackInput};
use crate::grower::{self, GrowerParams, HistogramPool, TreeInput};
use crate::sampling::RowSampling;

/// The parameters of a histogram updater, and what it keeps from one tree to the next.
#[derive(ParamSet)]
pub(super) struct Engine {
    #[param(flatten)]
    grower: GrowerParams,
    #[param(flatten)]
    rows: RowSampling,
    /// The most bins for a numeric feature. By default 256, or that of data already binned.
    #[param(min = 2, max = limits::MAX_BINS)]
    max_bin: Option<usize>,
    /// How finely gradients are rounded before their exact sums: to 64 bits (wide), to 19
    /// (narrow, which is faster and loses rows that the rest dwarf), or narrow for each tree where
    /// that loses none (auto).
    gradient_precision: Precision,
    /// Where histograms are built: cpu, gpu or cuda, wgpu or auto, and for one of several cards
    /// its number, as in gpu:1. The model does not depend on it.
    #[param(name = "device", default = "cpu", incidental)]
    device_name: String,
    #[param(skip)]
    device: Device,
    #[param(skip)]
    loaded: Option<Loaded>,
    #[param(skip)]
    pool: Option<HistogramPool>,
    #[param(skip)]
    row_weights: Buffer<f32>,
}

impl Engine {
    pub(super) fn configure(&mut self, params: &ParamReader) -> Result<()> {
        self.device = Device::named("device", &self.device_name, params)?;
        if self.gradient_precision == Precision::Narrow && self.grower.splits.needs_counts() {
            params.warn("parameter gradient_precision: unused, since counting rows needs wide");
        }
        Ok(())
    }

    pub(super) fn check_plugins(&self, needs: &Needs<'_>) -> Result<()> {
        self.device.check(needs)
    }

    /// Takes new parameters and keeps the loaded bins, unless the device changes.
    pub(super) fn reconfigure(&mut self, params: &ParamReader) -> Result<bool> {
        let Self { grower, rows, max_bin, gradient_precision, device_name, .. } = params.read()?;
        (self.grower, self.rows) = (grower, rows);
        (self.max_bin, self.gradient_precision) = (max_bin, gradient_precision);
        Ok(device_name == self.device_name)
    }

    /// Grows `tree` on the bins that `bins_for(max_bin, gradients)` gives, which are loaded again
    /// only if they are not those of the last tree.
    pub(super) fn grow(
        &mut self,
        job: &TreeJob<'_>,
        tree: &mut Tree,
        mut margins: Option<&mut [f32]>,
        mut bins_for: impl FnMut(usize, &[FixedGradients<'_>]) -> Result<Arc<BinMatrix>>,
    ) -> Result<Margins> {
        let mut precision = self.gradient_precision;
        *tree = loop {
            match self.grow_at(precision, job, margins.as_deref_mut(), &mut bins_for)? {
                Some(grown) => break grown,
                None => precision = Precision::Wide,
            }
        };
        Ok(if margins.is_some() { Margins::Updated } else { Margins::Untouched })
    }

    /// Returns `None` if auto chose narrow, and that proved too coarse.
    fn grow_at(
        &mut self,
        precision: Precision,
        job: &TreeJob<'_>,
        margins: Option<&mut [f32]>,
        bins_for: impl FnOnce(usize, &[FixedGradients<'_>]) -> Result<Arc<BinMatrix>>,
    ) -> Result<Option<Tree>> {
        let round = job.round;
        let phase = profile::enter("gradients");
        let max_bin = self.max_bin(round.data);
        let weights = self.rows.weights(job, &mut self.row_weights)?;
        let negligible_hessian = self.grower.penalty.min_child_weight.into();
        let fix = |idx| {
            let pairs = round.gradients.plane(job.output_idx + idx);
            match self.grower.splits.needs_counts() {
                true => FixedGradients::counting(pairs, weights, negligible_hessian, round.context),
                false => FixedGradients::new(
                    pairs,
                    weights,
                    precision,
                    negligible_hessian,
                    round.context,
                ),
            }
        };
        let gradients = (0..job.n_outputs).map(fix).collect::<Result<Vec<_>>>()?;
        drop(phase);

        let bins = bins_for(max_bin, &gradients)?;
        let (device, context) = (&self.device, round.context);
        let loaded = Loaded::keep(&mut self.loaded, &bins, job.n_outputs, device, context)?;
        // This tree goes into the host's margins, so any that a device keeps are out of date.
        loaded.has_margins = false;
        let backend: &mut dyn LoadedBins = match loaded.is_on_device {
            true => &mut CpuFallback::new(
                &mut *loaded.backend,
                FallbackInput { device, bins: &bins, context },
            ),
            false => &mut *loaded.backend,
        };
        let pool = self.pool.get_or_insert_with(HistogramPool::new);
        let input = TreeInput::OnHost(&gradients, margins);
        let tree = grower::grow(&self.grower, job, &bins, backend, input, pool)?;
        if tree.is_some() && loaded.is_on_device {
            profile::end_tree();
        }
        Ok(tree)
    }

    fn max_bin(&self, data: &Dataset<'_>) -> usize {
        self.max_bin.or(data.prebinned_max_bin()).unwrap_or(BinMatrix::DEFAULT_MAX_BIN)
    }
}

/// A dataset's bins, and a backend's loaded form of them.
struct Loaded {
    bins: Arc<BinMatrix>,
    backend: Box<dyn LoadedBins>,
    is_on_device: bool,
    /// Whether the device has the training rows' margins.
    has_margins: bool,
    /// Whether it has had no room for them, or has lost them. It is not given them again.
    refuses_margins: bool,
}

impl Loaded {
    /// The `kept` form of `bins`, loaded now if it is of other bins or its device has failed.
    fn keep<'a>(
        kept: &'a mut Option<Self>,
        bins: &Arc<BinMatrix>,
        n_outputs: usize,
        device: &Device,
        context: &Context,
    ) -> Result<&'a mut Self> {
        kept.take_if(|loaded| {
            !Arc::ptr_eq(&loaded.bins, bins)
                || (loaded.is_on_device && device.accelerator().is_none())
        });
        Ok(match kept {
            Some(loaded) => loaded,
            none => none.insert(Self::new(bins, n_outputs, device, context)?),
        })
    }

    fn new(
        bins: &Arc<BinMatrix>,
        n_outputs: usize,
        device: &Device,
        context: &Context,
    ) -> Result<Self> {
        let _phase = profile::enter("binning");
        let load =
            |backend: &dyn HistogramBackend| backend.load(Arc::clone(bins), n_outputs, context);
        let on_device = device.attempt(bins.n_values(), context, load)?;
        let is_on_device = on_device.is_some();
        let backend = on_device.map_or_else(|| load(device.cpu()?), Ok)?;
        let bins = Arc::clone(bins);
        Ok(Self { bins, backend, is_on_device, has_margins: false, refuses_margins: false })
    }
}
