//! Checks that a GPU gives the CPU's bytes, times both, and writes the results as JSON.

mod objectives;
mod timing;
mod workloads;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use clap::builder::PossibleValuesParser;
use hedgerow::gpu::{AdapterKind, adapters};
use hedgerow::{Error, Result};
use serde_json::{Value, json};

use workloads::WORKLOADS;

/// Trains on the CPU and on a GPU, from tables that it makes itself
#[derive(Parser)]
struct Options {
    /// The tables to time; all of them by default
    #[arg(value_parser = PossibleValuesParser::new(WORKLOADS.map(|workload| workload.name)))]
    workloads: Vec<String>,
    /// The JSON file, which is written again after each part
    #[arg(short, long, default_value = "gpu-bench.json")]
    output: PathBuf,
    /// The GPU's number in `hedgerow devices`
    #[arg(long, default_value_t = 0)]
    gpu: usize,
    /// Multiplies the number of rows
    #[arg(long, default_value_t = 1.0)]
    scale: f64,
    /// The rounds that are timed, after the first
    #[arg(long, default_value_t = 30, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// The numbers of threads at which the CPU is timed, as far as the machine has them
    #[arg(long, value_delimiter = ',', default_value = "1,2,4,8,16")]
    threads: Vec<usize>,
}

fn main() -> ExitCode {
    run(&Options::parse()).map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn run(options: &Options) -> Result<()> {
    let adapter = adapters().get(options.gpu).ok_or(Error::other("there is no such GPU"))?;
    let (device, n_cores) = (format!("wgpu:{}", options.gpu), rayon::current_num_threads());
    eprintln!("{} ({}, {}), and {n_cores} cores", adapter.name, adapter.api, adapter.driver);
    if adapter.kind == AdapterKind::Software {
        eprintln!("This is a software driver: its times say nothing about a GPU.");
    }
    let gpu = json!({
        "name": adapter.name, "kind": adapter.kind.to_string(), "api": adapter.api, "driver": adapter.driver,
    });
    let mut results = json!({ "gpu": gpu, "cores": n_cores });
    let mut add = |name: &str, part: Value| {
        results[name] = part;
        std::fs::write(&options.output, format!("{results:#}\n"))
            .map_err(|error| Error::other(format!("{}: {error}", options.output.display())))
    };

    let same_bytes = objectives::compare(&device)?;
    let mut all_agree = same_bytes.values().all(|&is_same| is_same);
    add("same_bytes", json!(same_bytes))?;
    let threads: Vec<usize> = options.threads.iter().copied().filter(|&n| n <= n_cores).collect();
    for workload in &WORKLOADS {
        if options.workloads.is_empty()
            || options.workloads.iter().any(|name| name == workload.name)
        {
            let n_rows = (workload.n_rows as f64 * options.scale) as usize;
            let times = timing::measure(workload, n_rows, options.rounds, &device, &threads)?;
            all_agree &= times["same_bytes"] == true;
            add(workload.name, times)?;
        }
    }
    let problem = || format!("some models differ; see same_bytes in {}", options.output.display());
    all_agree.then_some(()).ok_or_else(|| Error::other(problem()))
}
