//! Training on a GPU, or on a driver that stands in for one.
//!
//! A test that needs either has `on_a_gpu` in its name, so that a machine with neither can skip it.

mod counts;
mod faults;
mod floats;
mod margins;
mod same_bytes;

use std::sync::{Mutex, MutexGuard, PoisonError};

use hedgerow::{Dataset, Result, Training, Warnings};

use crate::support::params;

/// Keeps the device, and the count of its work, to one test at a time.
fn take_turn() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A model's bytes, and the warnings of its training.
fn trained(pairs: &str, data: &Dataset<'_>, n_rounds: usize) -> Result<(Vec<u8>, Vec<String>)> {
    let (warnings, take) = Warnings::collected();
    let model = Training::new(&params(pairs), n_rounds).warnings(warnings).run(data)?.model;
    Ok((model.to_bytes()?, take()))
}
