//! The names of GPUs in a build that has no backend for them. As in XGBoost, a job that asks for
//! one still runs.

use std::sync::Arc;

use hedgerow_core::bins::BinMatrix;
use hedgerow_core::params::ParamSet;
use hedgerow_core::plugin::{Capabilities, HistogramBackend, LoadedBins};
use hedgerow_core::{Context, Error, Result, register_histogram_backend};

register_histogram_backend!("auto", NoGpu);
register_histogram_backend!("cuda", NoGpu);
register_histogram_backend!("gpu", NoGpu);
register_histogram_backend!("sycl", NoGpu);
register_histogram_backend!("wgpu", NoGpu);

const ADVICE: &str = "this build has no GPU backend, which needs the Cargo feature `gpu`";

/// Leaves the work to the CPU, since this build lacks the Cargo feature `gpu`.
#[derive(ParamSet)]
struct NoGpu {
    #[param(skip)]
    is_wanted: bool,
}

impl HistogramBackend for NoGpu {
    fn load(&self, _: Arc<BinMatrix>, _: usize, _: &Context) -> Result<Box<dyn LoadedBins>> {
        Err(Error::other(ADVICE))
    }

    /// Everything, so that the warning is about the missing feature and not about the job.
    fn capabilities(&self) -> Capabilities {
        Capabilities::ALL
    }

    fn set_device(&mut self, device: &str) -> Result<(), String> {
        self.is_wanted = device != "auto";
        if device.starts_with("wgpu") { Err(ADVICE.to_owned()) } else { Ok(()) }
    }

    fn is_optional(&self) -> bool {
        true
    }

    fn suits(&self, _: usize) -> bool {
        self.is_wanted
    }
}
