//! `tree_method=hist`: features are binned once, and each tree is grown from exact histograms.

mod device;

use std::sync::Arc;

use hedgerow_core::bins::BinMatrix;
use hedgerow_core::gradients::{FixedGradients, Precision};
use hedgerow_core::params::{ParamReader, ParamSet};
use hedgerow_core::plugin::{HistogramBackend, LoadedBins, Margins, Round, TreeJob, TreeUpdater};
use hedgerow_core::tree::Tree;
use hedgerow_core::{Error, Result, limits, register_tree_method, register_tree_updater};

use crate::grower::{self, CellPool, GrowerParams};

register_tree_updater!("grow_quantile_histmaker", Hist);
register_tree_method!("hist", ["grow_quantile_histmaker"]);

/// Grows a tree from histograms of binned features. It is what `tree_method=hist` runs.
#[derive(ParamSet)]
struct Hist {
    #[param(flatten)]
    grower: GrowerParams,
    /// The most bins for a numeric feature. By default 256, or that of data already binned.
    #[param(min = 2, max = limits::MAX_BINS)]
    max_bin: Option<usize>,
    /// How finely gradients are rounded before their exact sums: to 64 bits (wide), to 19
    /// (narrow, which is faster), or narrow for each tree where that is safe (auto).
    gradient_precision: Precision,
    /// Where histograms are built. The model does not depend on it.
    #[param(default = "cpu")]
    device: String,
    #[param(skip)]
    backend: Option<Box<dyn HistogramBackend>>,
    #[param(skip)]
    loaded: Option<Loaded>,
}

/// What is kept from one tree to the next.
struct Loaded {
    bins: Arc<BinMatrix>,
    backend: Box<dyn LoadedBins>,
    pool: CellPool,
    row_weights: Vec<f32>,
}

impl Hist {
    fn load(&self, round: &Round<'_>) -> Result<Loaded> {
        let max_bin = self.max_bin.or(round.data.prebinned_max_bin());
        let bins = round.data.bins(max_bin.unwrap_or(BinMatrix::DEFAULT_MAX_BIN))?;
        let backend =
            self.backend.as_ref().ok_or_else(|| Error::other("hist was not configured"))?;
        let backend = backend.load(Arc::clone(&bins), round.context)?;
        Ok(Loaded { bins, backend, pool: CellPool::new(), row_weights: Vec::new() })
    }
}

impl TreeUpdater for Hist {
    fn configure(&mut self, params: &ParamReader) -> Result<()> {
        self.backend = Some(device::backend(&self.device, params)?);
        Ok(())
    }

    fn update(
        &mut self,
        job: &TreeJob<'_>,
        tree: &mut Tree,
        margins: Option<&mut [f32]>,
    ) -> Result<Margins> {
        let Loaded { bins, backend, pool, row_weights } = match &mut self.loaded {
            Some(loaded) => loaded,
            None => self.loaded.insert(self.load(job.round)?),
        };
        let gradients = FixedGradients::new(
            job.round.gradients.plane(job.output_idx),
            self.grower.sampling.row_weights(job, row_weights),
            self.gradient_precision,
            self.grower.penalty.min_child_weight.into(),
            job.round.context,
        )?;
        let outcome = if margins.is_some() { Margins::Updated } else { Margins::Untouched };
        *tree = grower::grow(&self.grower, job, bins, &mut **backend, &gradients, pool, margins)?;
        Ok(outcome)
    }
}
