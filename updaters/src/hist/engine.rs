//! What hist and approx share: sample the rows, round the gradients, load the bins and grow.

use std::sync::Arc;

use hedgerow_core::bins::BinMatrix;
use hedgerow_core::gradients::{FixedGradients, Precision};
use hedgerow_core::params::{ParamReader, ParamSet};
use hedgerow_core::plugin::{HistogramBackend, LoadedBins, Margins, TreeJob};
use hedgerow_core::tree::Tree;
use hedgerow_core::{Error, Result, limits};

use super::device;
use crate::grower::{self, CellPool, GrowerParams};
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
    /// (narrow, which is faster), or narrow for each tree where that is safe (auto).
    gradient_precision: Precision,
    /// Where histograms are built. The model does not depend on it.
    #[param(default = "cpu")]
    device: String,
    #[param(skip)]
    backend: Option<Box<dyn HistogramBackend>>,
    #[param(skip)]
    loaded: Option<(Arc<BinMatrix>, Box<dyn LoadedBins>)>,
    #[param(skip)]
    pool: Option<CellPool>,
    #[param(skip)]
    row_weights: Vec<f32>,
}

impl Engine {
    pub(super) fn configure(&mut self, params: &ParamReader) -> Result<()> {
        self.backend = Some(device::backend(&self.device, params)?);
        Ok(())
    }

    /// Grows `tree` on the bins that `bins_for(max_bin, gradients)` gives, which are loaded again
    /// only if they are not those of the last tree.
    pub(super) fn grow(
        &mut self,
        job: &TreeJob<'_>,
        tree: &mut Tree,
        margins: Option<&mut [f32]>,
        bins_for: impl FnOnce(usize, &[FixedGradients<'_>]) -> Result<Arc<BinMatrix>>,
    ) -> Result<Margins> {
        let round = job.round;
        let weights = self.rows.weights(job, &mut self.row_weights)?;
        let negligible_hessian = self.grower.penalty.min_child_weight.into();
        let fix = |idx| {
            let pairs = round.gradients.plane(job.output_idx + idx);
            FixedGradients::new(
                pairs,
                weights,
                self.gradient_precision,
                negligible_hessian,
                round.context,
            )
        };
        let gradients = (0..job.n_outputs).map(fix).collect::<Result<Vec<_>>>()?;

        let max_bin = self.max_bin.or(round.data.prebinned_max_bin());
        let bins = bins_for(max_bin.unwrap_or(BinMatrix::DEFAULT_MAX_BIN), &gradients)?;
        self.loaded.take_if(|(loaded, _)| !Arc::ptr_eq(loaded, &bins));
        let (_, loaded) = match &mut self.loaded {
            Some(loaded) => loaded,
            unloaded => {
                let backend = self
                    .backend
                    .as_ref()
                    .ok_or_else(|| Error::other("the updater was not configured"))?;
                unloaded
                    .insert((Arc::clone(&bins), backend.load(Arc::clone(&bins), round.context)?))
            }
        };
        let outcome = if margins.is_some() { Margins::Updated } else { Margins::Untouched };
        let pool = self.pool.get_or_insert_with(CellPool::new);
        *tree = grower::grow(&self.grower, job, &bins, &mut **loaded, &gradients, pool, margins)?;
        Ok(outcome)
    }
}
