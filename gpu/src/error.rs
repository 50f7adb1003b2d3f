//! The errors of a GPU, and the conversion of wgpu's panics into them.

use std::panic::{AssertUnwindSafe, catch_unwind};

pub(crate) type Result<T, E = GpuError> = std::result::Result<T, E>;

#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum GpuError {
    /// The device still works, and the job may succeed with less memory.
    #[error("the GPU is out of memory")]
    OutOfMemory,
    #[error("the GPU was lost ({0})")]
    Lost(String),
    #[error("the GPU failed ({0})")]
    Failed(String),
    #[error("the GPU gave a wrong answer: {0}")]
    WrongAnswer(&'static str),
    #[error("{0}")]
    Unsupported(String),
}

impl From<GpuError> for hedgerow_core::Error {
    fn from(failure: GpuError) -> Self {
        Self::other(failure)
    }
}

impl GpuError {
    /// A failure with this `cause`, on one line, since wgpu's messages run over several.
    pub(crate) fn failed(cause: impl ToString) -> Self {
        Self::Failed(cause.to_string().split_whitespace().collect::<Vec<_>>().join(" "))
    }
}

/// Runs some wgpu calls and catches any panic, which is how wgpu reports some driver failures.
pub(crate) fn catch_panics<T>(calls: impl FnOnce() -> T) -> Result<T> {
    catch_unwind(AssertUnwindSafe(calls)).map_err(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str);
        GpuError::failed(
            message.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no reason given"),
        )
    })
}
