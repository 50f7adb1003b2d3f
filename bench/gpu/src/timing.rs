//! Times the rounds of one table: on the CPU, on the GPU, by kernel, and for each of the kernels' sizes.

use std::collections::BTreeMap;
use std::time::Instant;

use hedgerow::gpu::{activity, time_kernels};
use hedgerow::{Dataset, Params, Result, Stepper, Training};
use serde_json::{Value, json};

use crate::workloads::Workload;

/// The values that are tried for each parameter, beside its default.
const SWEEP: [(&str, &[usize]); 4] = [
    ("gpu_histogram_rows", &[1024, 2048, 4096]),
    ("gpu_histogram_columns", &[0, 8]),
    ("gpu_partition_rows", &[256, 512, 1024]),
    ("gpu_shortlist", &[0, 32]),
];

/// Trains some rounds with each setting, and notes whether all give one model.
struct Trials<'a> {
    data: &'a Dataset<'static>,
    n_rounds: u32,
    models: Vec<Vec<u8>>,
}

impl Trials<'_> {
    /// A job after its first round, which sends the table and compiles the kernels.
    fn start(&self, params: &Params) -> Result<Stepper<'static>> {
        let stepper = Training::new(params, 0).step_by_step(self.data)?;
        stepper.step().map(|()| stepper)
    }

    fn time(&mut self, name: &str, params: &Params) -> Result<Value> {
        let started = Instant::now();
        let stepper = self.start(params)?;
        let (first_round, before, started) = (started.elapsed(), activity(), Instant::now());
        (0..self.n_rounds).try_for_each(|_| stepper.step())?;
        let (round, work) = (started.elapsed() / self.n_rounds, activity().since(&before));
        self.models.push(stepper.unfinalized_model().to_bytes()?);
        eprintln!("  {name:32}{:9.2} ms a round", 1e3 * round.as_secs_f64());
        let mut times = json!({
            "first_round_ms": 1e3 * first_round.as_secs_f64(),
            "round_ms": 1e3 * round.as_secs_f64(),
        });
        if work.n_submissions > 0 {
            let each = |count: u64| count as f64 / f64::from(self.n_rounds);
            times["each_round"] = json!({
                "waiting_ms": 1e3 * (work.waiting / self.n_rounds).as_secs_f64(),
                "bytes_up": each(work.bytes_uploaded),
                "bytes_down": each(work.bytes_read),
                "waits": each(work.n_waits),
                "dispatches": each(work.n_dispatches),
                "fallbacks": each(work.n_fallbacks),
                "rows_summed": each(work.n_rows_summed),
            });
        }
        Ok(times)
    }

    /// Each kernel's milliseconds a round.
    fn time_kernels(&self, params: &Params) -> Result<Value> {
        let stepper = self.start(params)?;
        let (outcome, mut times) =
            time_kernels(|| (0..self.n_rounds).try_for_each(|_| stepper.step()));
        for (name, time) in &mut times {
            *time *= 1e3 / f64::from(self.n_rounds);
            eprintln!("    {name:30}{time:9.2}");
        }
        outcome.map(|()| json!(times))
    }
}

pub(crate) fn measure(
    workload: &Workload,
    n_rows: usize,
    n_rounds: u32,
    device: &str,
    threads: &[usize],
) -> Result<Value> {
    eprintln!("{}: {n_rows} x {}", workload.name, workload.n_columns);
    let data = workload.data(n_rows)?.to_binned(256, 0)?;
    let mut trials = Trials { data: &data, n_rounds, models: Vec::new() };
    let on_gpu = || workload.params().set("device", device);
    let gpu = trials.time("GPU", &on_gpu())?;
    let kernels = trials.time_kernels(&on_gpu())?;
    let (mut cpu, mut sweep) = (BTreeMap::new(), BTreeMap::new());
    for &n_threads in threads {
        let params = workload.params().set("nthread", n_threads);
        cpu.insert(n_threads, trials.time(&format!("CPU, nthread={n_threads}"), &params)?);
    }
    for (param, values) in SWEEP {
        for &value in values {
            let name = format!("{param}={value}");
            sweep.insert(name.clone(), trials.time(&name, &on_gpu().set(param, value))?);
        }
    }
    Ok(json!({
        "rows": n_rows,
        "columns": workload.n_columns,
        "same_bytes": trials.models.iter().all(|model| *model == trials.models[0]),
        "gpu": gpu,
        "kernels_ms": kernels,
        "cpu_by_threads": cpu,
        "sweep": sweep,
    }))
}
