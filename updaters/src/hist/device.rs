//! From the `device` parameter to a histogram backend.

use hedgerow_core::Result;
use hedgerow_core::params::ParamReader;
use hedgerow_core::plugin::{self, HistogramBackend};

/// XGBoost's names for a GPU. As there, training goes on without one.
const OPTIONAL_DEVICES: [&str; 3] = ["cuda", "gpu", "sycl"];

pub(super) fn backend(device: &str, params: &ParamReader) -> Result<Box<dyn HistogramBackend>> {
    // What follows a colon, such as a card's number, is for the backend to read.
    let name = device.split_once(':').map_or(device, |(name, _)| name);
    match plugin::find::<dyn HistogramBackend>(name) {
        Ok(backend) => backend.create(params),
        Err(_) if name == "auto" => Ok(Box::new(crate::cpu::Cpu::default())),
        Err(_) if OPTIONAL_DEVICES.contains(&name) => {
            params.warn(format!(
                "device={device}: this build has no GPU backend, so it trains on the CPU"
            ));
            Ok(Box::new(crate::cpu::Cpu::default()))
        }
        Err(error) => Err(error),
    }
}
