//! hedgerow's GPU backend, for Vulkan, Metal and DX12. Linking this crate registers it under the
//! names that `device` takes.
//!
//! For trees, all that reaches the model is computed in integers, floats included, so it has the same
//! bytes as on the CPU. The backend needs no optional feature of any API, and no driver until a job asks for a
//! GPU.
//!
//! | Module | Its job |
//! |---|---|
//! | `backend` | What each value of `device` means |
//! | `adapter`, `visible`, `gpu`, `error` | Finding and opening a device, and noticing that it has failed |
//! | `kernel`, `shaders/`, `formula` | The WGSL |
//! | `batch`, `transfer`, `buffer` | One submission's commands, and the buffers that carry data both ways |
//! | `trees` | Gradients, histograms, partitions and shortlists, in pages |
//! | `linear`, `survival` | The two floating-point paths |
//! | `activity`, `timing` | Counters and clocks for tests and benchmarks |

mod activity;
mod adapter;
mod backend;
mod batch;
mod buffer;
mod error;
mod formula;
mod gpu;
mod kernel;
mod linear;
mod survival;
mod timing;
mod transfer;
mod trees;
mod visible;

pub use activity::{Activity, activity};
pub use adapter::{Adapter, AdapterKind, adapters};
pub use gpu::{close_devices, lose_device_at};
pub use timing::time_kernels;
pub use visible::visible_adapters;
