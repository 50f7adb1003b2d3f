//! Checks that a GPU gives the CPU's bytes, and then prints the time of each by phase.

mod stopwatch;
mod workloads;

use std::process::ExitCode;
use std::time::Instant;

use clap::Parser;
use clap::builder::PossibleValuesParser;
use hedgerow::gpu::{AdapterKind, activity, adapters};
use hedgerow::{Dataset, Error, Result};

use stopwatch::PHASES;
use workloads::{WORKLOADS, Workload};

/// Trains on the CPU and on a GPU, from tables that it makes itself
#[derive(Parser)]
struct Options {
    /// The tables to train on; all of them by default
    #[arg(value_parser = PossibleValuesParser::new(WORKLOADS.map(|workload| workload.name)))]
    workloads: Vec<String>,
    /// The GPU's number in `hedgerow devices`
    #[arg(long, default_value_t = 0)]
    gpu: usize,
    /// Multiplies the number of rows
    #[arg(long, default_value_t = 1.0)]
    scale: f64,
    /// In place of each table's own number of rounds
    #[arg(long)]
    rounds: Option<usize>,
    /// Runs on each device, of which the median is shown
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    repeats: u32,
}

/// One training run.
struct Run {
    bytes: Vec<u8>,
    seconds: f64,
    phases: [f64; PHASES.len()],
    waiting: f64,
}

fn main() -> ExitCode {
    compare(&Options::parse()).map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn compare(options: &Options) -> Result<()> {
    let adapter = adapters().get(options.gpu).ok_or(Error::other("there is no such GPU"))?;
    println!(
        "{} ({}, {}), and {} threads",
        adapter.name,
        adapter.api,
        adapter.driver,
        rayon::current_num_threads()
    );
    if adapter.kind == AdapterKind::Software {
        println!("This is a software driver: its times say nothing about a GPU.");
    }
    let is_chosen = |workload: &&Workload| {
        options.workloads.is_empty() || options.workloads.iter().any(|name| name == workload.name)
    };
    WORKLOADS.iter().filter(is_chosen).try_for_each(|workload| compare_on(workload, options))
}

fn compare_on(workload: &Workload, options: &Options) -> Result<()> {
    let n_rows = (workload.n_rows as f64 * options.scale) as usize;
    let n_rounds = options.rounds.unwrap_or(workload.n_rounds);
    let data = workload.data(n_rows)?;
    let start = Instant::now();
    let data = data.to_binned(256, 0)?;
    let binning = start.elapsed().as_secs_f64();

    let devices = ["cpu".to_owned(), format!("wgpu:{}", options.gpu)];
    let mut runs = [Vec::new(), Vec::new()];
    for _ in 0..options.repeats {
        for (device, runs) in devices.iter().zip(&mut runs) {
            runs.push(train(workload, &data, device, n_rounds)?);
        }
    }
    if !runs.iter().flatten().all(|run| run.bytes == runs[0][0].bytes) {
        return Err(Error::other(format!("the models of {} differ", workload.name)));
    }
    let [cpu, gpu] = runs.map(|mut runs| {
        runs.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
        runs.swap_remove(runs.len() / 2)
    });

    println!(
        "\n{}: {n_rows} x {}, {n_rounds} rounds, equal bytes",
        workload.name, workload.n_columns
    );
    println!("{:14}{:>10}{:>10}", "seconds", "CPU", "GPU");
    let show = |name: &str, of: &dyn Fn(&Run) -> f64| {
        println!("{name:14}{:10.3}{:10.3}", of(&cpu), of(&gpu))
    };
    show("binning", &|_| binning);
    show("gradients", &|run| run.seconds - run.phases.iter().sum::<f64>());
    PHASES.iter().enumerate().for_each(|(idx, name)| show(name, &|run| run.phases[idx]));
    show("total", &|run| binning + run.seconds);
    let ratio = (binning + cpu.seconds) / (binning + gpu.seconds);
    println!("The GPU is {ratio:.2}x as fast, and is waited for {:.3} s.", gpu.waiting);
    Ok(())
}

fn train(workload: &Workload, data: &Dataset<'_>, device: &str, n_rounds: usize) -> Result<Run> {
    let params = workload.params().set("device", format!("timed:{device}"));
    let params = params.set("disable_default_eval_metric", true);
    let (before, start) = (activity(), Instant::now());
    let model = hedgerow::train(&params, data, n_rounds)?;
    let seconds = start.elapsed().as_secs_f64();
    let waiting = activity().since(&before).waiting.as_secs_f64();
    Ok(Run { bytes: model.to_bytes()?, seconds, phases: stopwatch::take_seconds(), waiting })
}
