//! The ways in which a GPU fails.

use std::panic::{AssertUnwindSafe, catch_unwind};

pub(crate) type Result<T, E = Fault> = std::result::Result<T, E>;

#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum Fault {
    /// The device is still sound, and may manage with less.
    #[error("the GPU is out of memory")]
    OutOfMemory,
    #[error("the GPU was lost ({0})")]
    Lost(String),
    #[error("the GPU failed ({0})")]
    Failed(String),
    #[error("the GPU gave a wrong answer: {0}")]
    WrongAnswer(&'static str),
    #[error("{0}")]
    Unfit(String),
}

impl From<Fault> for hedgerow_core::Error {
    fn from(fault: Fault) -> Self {
        Self::other(fault)
    }
}

impl Fault {
    /// wgpu's messages run over several lines.
    pub(crate) fn failed(cause: impl ToString) -> Self {
        Self::Failed(cause.to_string().split_whitespace().collect::<Vec<_>>().join(" "))
    }
}

/// Runs some calls of wgpu, which reports some failures of a driver by panicking.
pub(crate) fn caught<T>(calls: impl FnOnce() -> T) -> Result<T> {
    catch_unwind(AssertUnwindSafe(calls)).map_err(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str);
        Fault::failed(
            message.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no reason given"),
        )
    })
}
