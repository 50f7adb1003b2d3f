//! hedgerow's GPU backend, for Vulkan, Metal and DX12. Linking this crate registers it under the
//! names that `device` takes.
//!
//! For trees, the GPU only partitions rows and sums integers, so the model has the same bytes as on
//! the CPU. The backend needs no optional feature of any API, and no driver until a job asks for a
//! GPU.
//!
//! | Module | Its job |
//! |---|---|
//! | `backend` | What each value of `device` means |
//! | `adapter`, `gpu`, `error` | Finding and opening a device, and noticing that it has failed |
//! | `kernel`, `shaders/` | The WGSL |
//! | `batch`, `transfer`, `buffer` | One submission's commands, and the buffers that carry data both ways |
//! | `trees` | Histograms and partitions, in pages |
//! | `linear`, `survival` | The two floating-point paths |
//! | `activity` | Counters for tests and benchmarks |

mod activity;
mod adapter;
mod backend;
mod batch;
mod buffer;
mod error;
mod gpu;
mod kernel;
mod linear;
mod survival;
mod transfer;
mod trees;

pub use activity::{Activity, activity};
pub use adapter::{Adapter, AdapterKind, adapters};
pub use gpu::close_devices;
