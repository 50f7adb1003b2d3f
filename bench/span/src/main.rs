//! Prints, for each phase of training on the dense workload, its work and its part of the longest
//! chain of dependent work. P threads take at least as long as that chain, and at most that plus
//! the rest of the work over P (Brent, 1974), if memory keeps up and waking a thread costs nothing.
//!
//! Usage: `cargo run --release --manifest-path bench/span/Cargo.toml [THREADS]`

#[allow(dead_code)]
#[path = "../../gpu/src/workloads.rs"]
mod workloads;

use hedgerow::plugin::math::MinMax;
use hedgerow::profile::Profile;
use hedgerow::{Error, Result, Training};
use rayon_core::trace;

const N_ROUNDS: usize = 100;

fn main() -> Result<()> {
    let n_threads: usize =
        std::env::args().nth(1).map_or(Ok(64), |n| n.parse()).map_err(Error::other)?;
    let workload = &workloads::DENSE;
    let (data, params) = (workload.data(900_000)?, workload.params().set("nthread", n_threads));
    Profile::start();
    let train = || Training::new(&params, N_ROUNDS).run(&data);
    let (trained, trace) = trace::run(|| Profile::take().seconds, train);
    trained?;

    println!("phase          work ms  chain ms  speed-up");
    let print = |phase: &str, work: f64, chain: f64| {
        let n_threads = n_threads as f64;
        let (least, most) =
            (work / ((work - chain) / n_threads + chain), n_threads.smaller(work / chain));
        println!("{phase:12}{:10.0}{:10.1}  {least:.0} to {most:.0}", 1e3 * work, 1e3 * chain);
    };
    for (phase, &work) in &trace.work {
        print(phase, work, trace.chain.get(phase).copied().unwrap_or(0.0));
    }
    print("all", trace.work.values().sum(), trace.chain.values().sum());
    Ok(())
}
