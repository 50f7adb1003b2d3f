//! `hedgerow devices`: lists the CPU and the GPU adapters.

use clap::Args;

use crate::console::print_table;
use crate::error::CliResult;

const EXAMPLES: &str = "\
Examples:
  hedgerow devices
  hedgerow train big.csv --label y device=wgpu:0";

/// List the CPU and the GPUs that can train, with the value of `device` that selects each
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Devices {}

impl Devices {
    pub(crate) fn run(self) -> CliResult {
        let n_threads = std::thread::available_parallelism().map_or(1, usize::from);
        let threads = crate::console::pluralize(n_threads, "thread");
        let head = [["DEVICE", "KIND", "API", "NAME", "DRIVER"], ["cpu", "", "", &threads, ""]];
        let rows: Vec<_> =
            head.map(|row| row.map(String::from)).into_iter().chain(gpus()).collect();
        Ok(print_table(0, &rows)?)
    }
}

#[cfg(feature = "gpu")]
fn gpus() -> Vec<[String; 5]> {
    let adapters = hedgerow::gpu::adapters();
    if adapters.is_empty() {
        crate::console::note("no GPU was found with a Vulkan, Metal or DX12 driver");
    }
    let row = |adapter: &hedgerow::gpu::Adapter| {
        let (device, kind) = (format!("wgpu:{}", adapter.ordinal), adapter.kind.to_string());
        [device, kind, adapter.api.to_owned(), adapter.name.clone(), adapter.driver.clone()]
    };
    adapters.iter().map(row).collect()
}

#[cfg(not(feature = "gpu"))]
fn gpus() -> Vec<[String; 5]> {
    crate::console::note("this build has no GPU backend, which needs the Cargo feature `gpu`");
    Vec::new()
}
