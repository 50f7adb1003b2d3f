//! The GPU's `HistogramBackend`, and what each value of `device` means.
//!
//! | Value | Takes | With no such GPU, or if it fails |
//! |---|---|---|
//! | `wgpu[:N]` | Any adapter | An error |
//! | `gpu[:N]`, `cuda[:N]`, `sycl[:N]` | A real GPU | A warning, and the CPU |
//! | `auto` | A GPU with memory of its own, if the data is large | The CPU, with a warning only after a failure |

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
use crate::trees::{DeviceData, Limits, Tuning, Workspace};
use crate::visible::visible_adapters;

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
    /// The rows that a GPU's workgroup sums into a histogram. This and the next three change only the
    /// speed.
    #[param(default = 8192, min = 256, max = 8192, incidental)]
    gpu_histogram_rows: usize,
    /// The most columns that it sums at once with no conflict between memory banks: 16 or 8. Fewer
    /// turn that kernel off.
    #[param(default = 16, max = 16, incidental)]
    gpu_histogram_columns: usize,
    /// The rows that a workgroup partitions.
    #[param(default = 2048, min = 256, max = 2048, incidental)]
    gpu_partition_rows: usize,
    /// The most splits of a node that a GPU lists for the host to decide among. With 0 it sends whole
    /// histograms.
    #[param(default = 256, max = 4096, incidental)]
    gpu_shortlist: usize,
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
    fn candidates(&self) -> Result<Vec<&'static Adapter>> {
        if self.policy == DevicePolicy::Required {
            return Ok(adapters().iter().collect());
        }
        let mut visible = visible_adapters().map_err(Error::other)?;
        visible.retain(|adapter| self.gpu_software || adapter.kind != AdapterKind::Software);
        Ok(visible)
    }

    fn gpu(&self) -> Result<Arc<Gpu>> {
        let candidates = self.candidates()?;
        let problem = match (candidates.get(self.ordinal), candidates.len()) {
            (Some(adapter), _) => return Ok(Gpu::of(adapter)?),
            (None, 0) if adapters().is_empty() => {
                "no GPU was found with a Vulkan, Metal or DX12 driver".to_owned()
            }
            (None, 0) if visible_adapters().is_ok_and(|all| all.is_empty()) => {
                "CUDA_VISIBLE_DEVICES leaves no GPU".to_owned()
            }
            (None, 0) => "no GPU was found, only a software driver".to_owned(),
            (None, n_gpus) => format!("there is no such GPU; the last is number {}", n_gpus - 1),
        };
        Err(Error::other(problem))
    }

    fn tuning(&self, gpu: &Gpu) -> Tuning {
        // A column takes two words for each of 256 bins.
        let most_columns = self.gpu_histogram_columns.min(gpu.workgroup_bytes as usize / 2048);
        Tuning {
            histogram_rows: self.gpu_histogram_rows,
            partition_rows: self.gpu_partition_rows,
            banked_columns: most_columns / 8 * 8,
            list_splits: self.gpu_shortlist,
        }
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
        let (limits, tuning) = (self.limits(&gpu), self.tuning(&gpu));
        // A workspace that earlier bins still use cannot be reused.
        kept.take_if(|workspace| Arc::strong_count(workspace) > 1);
        let workspace = kept.get_or_insert_with(|| Arc::new(Mutex::new(Workspace::new(gpu))));
        Ok(Box::new(DeviceData::new(bins, Arc::clone(workspace), limits, tuning, context)))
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
            DevicePolicy::Auto => {
                // An integrated GPU has the CPU's memory, and so seldom outruns it.
                let is_fast = |adapter: &&Adapter| adapter.kind != AdapterKind::Integrated;
                let has_fast = |all: Vec<&Adapter>| all.get(self.ordinal).is_some_and(is_fast);
                n_values >= AUTO_MIN_VALUES && self.candidates().is_ok_and(has_fast)
            }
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
