//! The updaters of `tree_method=hist` (here) and `approx`, which grow trees from histograms.
//!
//! They differ only in their bins. `engine` is what they share, and it calls [`crate::grower`].

mod approx;
mod engine;
mod fallback;

use hedgerow_core::params::{ParamReader, ParamSet};
use hedgerow_core::plugin::{Capabilities, DeviceUpdater, Margins, Needs, TreeJob, TreeUpdater};
use hedgerow_core::tree::Tree;
use hedgerow_core::{Result, register_tree_method, register_tree_updater};

use engine::Engine;

register_tree_updater!("grow_quantile_histmaker", Hist);
register_tree_method!("hist", ["grow_quantile_histmaker"]);

/// Grows a tree from histograms of features that are binned once. It is what `tree_method=hist`
/// runs.
#[derive(ParamSet)]
struct Hist {
    #[param(flatten)]
    engine: Engine,
}

impl TreeUpdater for Hist {
    fn configure(&mut self, params: &ParamReader) -> Result<()> {
        self.engine.configure(params)
    }

    fn reconfigure(&mut self, params: &ParamReader) -> Result<bool> {
        self.engine.reconfigure(params)
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities::ALL
    }

    fn check_plugins(&self, needs: &Needs<'_>) -> Result<()> {
        self.engine.check_plugins(needs)
    }

    fn update(
        &mut self,
        job: &TreeJob<'_>,
        tree: &mut Tree,
        margins: Option<&mut [f32]>,
    ) -> Result<Margins> {
        self.engine.grow(job, tree, margins, |max_bin, _| job.round.data.bins(max_bin))
    }

    fn on_device(&mut self) -> Option<&mut dyn DeviceUpdater> {
        Some(&mut self.engine)
    }
}
