//! Lists this machine's GPUs, in the order in which `device=gpu:N` numbers them.

use std::fmt::{self, Display};
use std::sync::LazyLock;

use crate::error::catch_panics;

/// A GPU, or a driver that stands in for one.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Adapter {
    /// The adapter's number, as in `device=wgpu:1`.
    pub ordinal: usize,
    /// The product name that the driver reports.
    pub name: String,
    /// The kind of hardware.
    pub kind: AdapterKind,
    /// The graphics API in use: `vulkan`, `metal` or `dx12`.
    pub api: &'static str,
    /// The driver's name and version, where known.
    pub driver: String,
    /// The maker's PCI number.
    pub(crate) vendor: u32,
    pub(crate) handle: wgpu::Adapter,
}

/// The kinds of adapter, the most capable first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum AdapterKind {
    /// A card with memory of its own.
    Discrete,
    /// A GPU that shares the CPU's memory.
    Integrated,
    /// A GPU behind a virtual machine, or one that does not say.
    Other,
    /// A driver that runs on the CPU. It is far slower than `device=cpu`, and serves for tests.
    Software,
}

impl Display for AdapterKind {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Discrete => "discrete",
            Self::Integrated => "integrated",
            Self::Other => "other",
            Self::Software => "software",
        })
    }
}

/// This machine's adapters, the most capable first. There are none if it has no driver.
pub fn adapters() -> &'static [Adapter] {
    static ADAPTERS: LazyLock<Vec<Adapter>> =
        LazyLock::new(|| catch_panics(find).unwrap_or_default());
    &ADAPTERS
}

fn find() -> Vec<Adapter> {
    let mut options = wgpu::InstanceDescriptor::new_without_display_handle();
    // Turns off the driver's debugging layers, which a debug build would otherwise enable.
    options.flags = wgpu::InstanceFlags::empty();
    let mut options = options.with_env();
    // Past its budget a driver pages to the host's memory, where an error would have the job stream.
    // This comes after `with_env`, which resets it.
    options.memory_budget_thresholds.for_resource_creation = Some(90);
    let backends = options.backends;
    let handles = pollster::block_on(wgpu::Instance::new(options).enumerate_adapters(backends));
    let infos: Vec<wgpu::AdapterInfo> = handles.iter().map(wgpu::Adapter::get_info).collect();
    // Windows offers each card through two APIs, and a container may have two manifests of one driver.
    let is_repeat = |idx: usize| {
        let own = &infos[idx];
        infos[..idx].iter().any(|earlier| {
            (earlier.vendor, earlier.device) == (own.vendor, own.device)
                && (earlier.backend != own.backend
                    || (earlier.device_pci_bus_id == own.device_pci_bus_id
                        && !own.device_pci_bus_id.is_empty()))
        })
    };
    let describe = |idx: usize| Adapter {
        ordinal: 0,
        name: infos[idx].name.clone(),
        kind: match infos[idx].device_type {
            wgpu::DeviceType::DiscreteGpu => AdapterKind::Discrete,
            wgpu::DeviceType::IntegratedGpu => AdapterKind::Integrated,
            wgpu::DeviceType::VirtualGpu | wgpu::DeviceType::Other => AdapterKind::Other,
            wgpu::DeviceType::Cpu => AdapterKind::Software,
        },
        api: infos[idx].backend.to_str(),
        driver: format!("{} {}", infos[idx].driver, infos[idx].driver_info).trim().to_owned(),
        vendor: infos[idx].vendor,
        handle: handles[idx].clone(),
    };
    // Cards of one kind go by their places on the bus, as in `nvidia-smi`.
    let mut kept: Vec<usize> = (0..infos.len()).filter(|&idx| !is_repeat(idx)).collect();
    kept.sort_by_key(|&idx| {
        (infos[idx].device_pci_bus_id.is_empty(), &infos[idx].device_pci_bus_id)
    });
    let mut adapters: Vec<_> = kept.into_iter().map(describe).collect();
    adapters.sort_by_key(|adapter| adapter.kind);
    adapters.into_iter().zip(0..).map(|(adapter, ordinal)| Adapter { ordinal, ..adapter }).collect()
}
