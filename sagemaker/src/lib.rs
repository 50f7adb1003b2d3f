//! Runs jobs written for SageMaker's built-in XGBoost algorithm. It only translates: the `hedgerow`
//! crate trains, and `hedgerow-serve` serves. `docs/sagemaker.md` has the contract.
//!
//! A job goes `layout` (its files) -> `hyper` and `channels` (checked before any data is read) ->
//! `launch` (which hosts have rows, and their workers) -> `fit` for one model, or `kfold` for several.

mod channels;
mod checkpoints;
mod failure;
mod fit;
mod gpus;
mod hosts;
mod hyper;
mod job;
mod kfold;
mod launch;
mod layout;
mod model_folder;
mod scores;
mod serving;
mod sigterm;
mod walk;
mod worker;

use std::panic::{AssertUnwindSafe, catch_unwind};

pub use failure::Failure;
pub use serving::serve;

use hedgerow::Warnings;
use layout::Layout;

/// Runs the training job under `SAGEMAKER_BASE_DIR`, or `/opt/ml`. It takes over SIGTERM, and writes
/// any failure to the file from which the platform reads it.
pub fn train(warnings: &Warnings) -> Result<(), Failure> {
    let layout = Layout::from_env();
    let ran = catch_unwind(AssertUnwindSafe(|| launch::run(&layout, warnings)));
    let outcome = ran.unwrap_or_else(|_| Err(Failure::algorithm("a panic, which the log shows")));
    outcome.inspect_err(|failure| layout.write_failure(failure))
}
