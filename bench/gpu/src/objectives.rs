//! Compares the GPU's bytes with the CPU's, for every objective in this build.

use std::collections::BTreeMap;

use hedgerow::{Params, Result, all_plugins};

use crate::workloads::DENSE;

/// Enough for `gradient_precision=auto` to go narrow.
const N_ROWS: usize = 25_000;
const SETTINGS: [&[(&str, &str)]; 2] = [
    &[("max_depth", "6")],
    &[("gradient_precision", "wide"), ("subsample", "0.7"), ("colsample_bytree", "0.4")],
];

/// Whether each objective's models are equal.
pub(crate) fn compare(device: &str) -> Result<BTreeMap<String, bool>> {
    let binary = DENSE.data(N_ROWS)?;
    let times: Vec<f32> =
        binary.targets().labels().plane(0).iter().map(|y| 0.5 + 2.0 * y).collect();
    let mut same_bytes = BTreeMap::new();
    for plugin in all_plugins().into_iter().filter(|plugin| plugin.kind == "objective") {
        let data = match plugin.name {
            "reg:gamma" | "survival:cox" => binary.clone().with_labels(&times)?,
            "survival:aft" => binary.clone().with_time_bounds(&times, &times)?,
            _ => binary.clone(),
        };
        let common = Params::new().set("objective", plugin.name).set("verbosity", 0);
        let common = common.set("quantile_alpha", "[0.2,0.8]").set("expectile_alpha", "0.3");
        let mut is_same = true;
        for settings in SETTINGS {
            let bytes_on = |device: &str| {
                let params: Params = common.iter().chain(settings.iter().copied()).collect();
                hedgerow::train(&params.set("device", device), &data, 3)?.to_bytes()
            };
            is_same &= bytes_on("cpu")? == bytes_on(device)?;
        }
        eprintln!("{:28}{}", plugin.name, if is_same { "same bytes" } else { "OTHER BYTES" });
        same_bytes.insert(plugin.name.to_owned(), is_same);
    }
    Ok(same_bytes)
}
