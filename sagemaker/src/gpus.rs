//! How many workers a host runs: one, or under `use_dask_gpu_training` one for each GPU.

use hedgerow::Warnings;
use hedgerow::formats::Format;

use crate::channels::Channel;
use crate::failure::{Failure, Outcome};
use crate::hyper::Hyperparameters;

pub(crate) fn n_workers(
    hyper: &Hyperparameters,
    channels: &[Channel],
    n_hosts: usize,
    warnings: &Warnings,
) -> Outcome<usize> {
    let method = hyper.params.get("tree_method");
    let wants_gpu =
        method == Some("gpu_hist") || hyper.params.get("device").is_some_and(|name| name != "cpu");
    let n_gpus = if wants_gpu || hyper.uses_every_gpu { count(hyper) } else { 0 };
    if !hyper.uses_every_gpu {
        if n_gpus > 1 {
            warnings.warn(format!(
                "only one of {n_gpus} GPUs is used; use_dask_gpu_training=true uses all"
            ));
        }
        return Ok(1);
    }
    let all = |holds: fn(&Channel) -> bool| channels.iter().all(holds);
    let rules = [
        (n_gpus > 0, "a GPU"),
        (matches!(method, Some("gpu_hist" | "hist")), "tree_method gpu_hist or hist"),
        (all(|channel| !channel.is_pipe), "File mode"),
        (all(|channel| matches!(channel.format, Format::Csv | Format::Parquet)), "CSV or Parquet"),
        (
            n_hosts == 1 || all(|channel| channel.is_replicated),
            "FullyReplicated channels on several hosts",
        ),
    ];
    let lacking: Vec<&str> =
        rules.iter().filter(|(holds, _)| !holds).map(|(_, need)| *need).collect();
    match lacking.is_empty() {
        true => Ok(n_gpus),
        false => {
            Err(Failure::user(format!("use_dask_gpu_training needs {}", lacking.join("; and "))))
        }
    }
}

#[cfg(feature = "gpu")]
fn count(hyper: &Hyperparameters) -> usize {
    use hedgerow::ParamValue;
    use hedgerow::gpu::{AdapterKind, visible_adapters};

    let takes_software =
        hyper.params.get("gpu_software").and_then(<bool as ParamValue>::parse) == Some(true);
    visible_adapters()
        .unwrap_or_default()
        .iter()
        .filter(|adapter| takes_software || adapter.kind != AdapterKind::Software)
        .count()
}

#[cfg(not(feature = "gpu"))]
fn count(_: &Hyperparameters) -> usize {
    0
}
