//! The GPU's `HistogramBackend`, and what each value of `device` means.
//!
//! | Value | Takes | With no such GPU, or if it fails |
//! |---|---|---|
//! | `wgpu[:N]` | Any adapter | An error |
//! | `gpu[:N]`, `cuda[:N]`, `sycl[:N]` | A real GPU | A warning, and the CPU |
//! | `auto` | A real GPU, if the data is large | The CPU, with a warning only after a failure |

use std::sync::{Arc, Mutex};

use hedgerow_core::bins::BinMatrix;
use hedgerow_core::params::{ByteSize, ParamSet};
use hedgerow_core::plugin::{Capabilities, Capability, ColumnSums, HistogramBackend, LoadedBins};
use hedgerow_core::survival::SurvivalJob;
use hedgerow_core::{Context, Dataset, Error, Result, register_histogram_backend};
use hedgerow_support::threads::lock;

use crate::adapter::{Adapter, AdapterKind, adapters};
use crate::gpu::Gpu;
use crate::linear::DeviceColumns;
use crate::survival::SurvivalScorer;
use crate::trees::{DeviceBins, Limits, Workspace};

register_histogram_backend!("auto", Backend);
register_histogram_backend!("cuda", Backend);
register_histogram_backend!("gpu", Backend);
register_histogram_backend!("sycl", Backend);
register_histogram_backend!("wgpu", Backend);

/// The least data for which `device=auto` uses a GPU. With fewer values, a tree takes the CPU a few
/// tens of milliseconds at most, too little to repay starting a GPU and a round trip for each
/// level.
const AUTO_MIN_VALUES: usize = 1 << 25;

/// Builds histograms on a GPU, through Vulkan, Metal or DX12. If there is none or it fails, wgpu
/// stops and the other names carry on with the CPU; auto also leaves small data to the CPU.
#[derive(ParamSet)]
struct Backend {
    /// The most GPU memory for a tree's data; what does not fit is streamed. By default, all that
    /// the driver gives.
    #[param(incidental)]
    gpu_memory: Option<ByteSize>,
    /// The largest page of rows on a GPU. The driver may allow less.
    #[param(default = ByteSize(512 << 20))]
    gpu_page_size: ByteSize,
    /// Whether a software driver counts as a GPU under names other than wgpu. It is slow, and
    /// serves for tests.
    gpu_software: bool,
    #[param(skip)]
    policy: DevicePolicy,
    #[param(skip)]
    ordinal: usize,
    /// The device buffers, kept from one set of bins to the next.
    #[param(skip)]
    workspace: Mutex<Option<Arc<Mutex<Workspace>>>>,
    #[param(skip)]
    scorer: Mutex<Option<SurvivalScorer>>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum DevicePolicy {
    Required,
    #[default]
    Preferred,
    Auto,
    CpuOnly,
}

impl Backend {
    fn candidates(&self) -> &'static [Adapter] {
        let takes_software = self.gpu_software || self.policy == DevicePolicy::Required;
        let is_taken = |adapter: &Adapter| takes_software || adapter.kind != AdapterKind::Software;
        &adapters()[..adapters().partition_point(is_taken)]
    }

    fn gpu(&self) -> Result<Arc<Gpu>> {
        let problem = match (self.candidates().get(self.ordinal), self.candidates().len()) {
            (Some(adapter), _) => return Ok(Gpu::of(adapter)?),
            (None, 0) if adapters().is_empty() => {
                "no GPU was found with a Vulkan, Metal or DX12 driver".to_owned()
            }
            (None, 0) => "no GPU was found, only a software driver".to_owned(),
            (None, n_gpus) => format!("there is no such GPU; the last is number {}", n_gpus - 1),
        };
        Err(Error::other(problem))
    }

    fn limits(&self, gpu: &Gpu) -> Limits {
        let bytes = |count: u64| usize::try_from(count).unwrap_or(usize::MAX);
        Limits {
            binding: bytes(gpu.binding_bytes),
            page: bytes(self.gpu_page_size.0.min(gpu.binding_bytes)),
            memory: self.gpu_memory.map_or(usize::MAX, |size| bytes(size.0)),
        }
    }
}

impl HistogramBackend for Backend {
    fn load(
        &self,
        bins: Arc<BinMatrix>,
        _: usize,
        context: &Context,
    ) -> Result<Box<dyn LoadedBins>> {
        let (gpu, mut kept) = (self.gpu()?, lock(&self.workspace));
        let limits = self.limits(&gpu);
        // A workspace that earlier bins still use cannot be reused.
        kept.take_if(|workspace| Arc::strong_count(workspace) > 1);
        let workspace = kept.get_or_insert_with(|| Arc::new(Mutex::new(Workspace::new(gpu))));
        Ok(Box::new(DeviceBins::new(bins, Arc::clone(workspace), limits, context)))
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities::ALL.without(Capability::ColumnSplit).without(Capability::Pages)
    }

    fn set_device(&mut self, device: &str) -> Result<(), String> {
        let parts: Vec<&str> = device.split(':').collect();
        let ordinal;
        (self.policy, ordinal) = match &parts[..] {
            ["sycl", "cpu", rest @ ..] => (DevicePolicy::CpuOnly, rest),
            ["wgpu", rest @ ..] => (DevicePolicy::Required, rest),
            ["auto", rest @ ..] => (DevicePolicy::Auto, rest),
            ["sycl", "gpu", rest @ ..] | [_, rest @ ..] => (DevicePolicy::Preferred, rest),
            [] => (DevicePolicy::Preferred, &[][..]),
        };
        if !ordinal.is_empty() {
            let refusal = |_| "expected a card's number after the colon, as in gpu:0";
            self.ordinal = ordinal.join(":").parse().map_err(refusal)?;
        }
        if self.policy == DevicePolicy::Required {
            // A missing GPU is reported now, before any data is binned.
            self.gpu().map_err(|error| error.to_string())?;
        }
        Ok(())
    }

    fn is_optional(&self) -> bool {
        self.policy != DevicePolicy::Required
    }

    fn suits(&self, n_values: usize) -> bool {
        match self.policy {
            DevicePolicy::Required | DevicePolicy::Preferred => true,
            DevicePolicy::Auto => n_values >= AUTO_MIN_VALUES && !self.candidates().is_empty(),
            DevicePolicy::CpuOnly => false,
        }
    }

    fn column_sums(&self, data: &Dataset<'_>) -> Result<Box<dyn ColumnSums>> {
        let gpu = self.gpu()?;
        let limits = self.limits(&gpu);
        Ok(Box::new(DeviceColumns::new(data, gpu, limits)?))
    }

    fn survival_sums(&self, job: &SurvivalJob<'_>) -> Result<[f64; 2]> {
        // The scorer is taken out of its mutex, so that no lock is held during parallel work.
        let kept = lock(&self.scorer).take();
        let mut scorer = kept.map_or_else(|| self.gpu().map(SurvivalScorer::new), Ok)?;
        let sums = scorer.sums(job, self.limits(scorer.gpu()))?;
        *lock(&self.scorer) = Some(scorer);
        Ok(sums)
    }
}
