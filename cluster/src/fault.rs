//! Why a job cannot continue, and which worker is responsible.

use std::fmt::{self, Display};
use std::time::Duration;

use hedgerow_core::Error;
use serde::{Deserialize, Serialize};

/// A failure's message is truncated to this many bytes, so that any transport sends it in one
/// piece.
const MAX_REASON_BYTES: usize = 2000;

/// The rank of the worker whose death, silence or absence caused `error`, if any.
///
/// Such a job is worth restarting without that worker. A worker that failed with an error of its
/// own would fail again, and gives `None`.
pub fn lost_worker(error: &Error) -> Option<usize> {
    fault_in(error)?.lost_worker()
}

/// The rank of the worker whose loss or failure caused `error`, if any.
pub fn faulty_worker(error: &Error) -> Option<usize> {
    fault_in(error).map(|fault| fault.rank)
}

fn fault_in(error: &Error) -> Option<&Fault> {
    match error {
        Error::File { cause, .. } => fault_in(cause),
        Error::Other(cause) => cause.downcast_ref(),
        _ => None,
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Fault {
    pub(crate) rank: usize,
    pub(crate) cause: Cause,
}

/// What happened to the worker that a [`Fault`] names.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Cause {
    /// The worker never joined. The text is the whole message, which may name other workers too.
    Absent(String),
    /// The worker's connection closed with no exit notice.
    Dead,
    /// The worker's heartbeats stopped for this long.
    Silent(Duration),
    /// The worker's heartbeats arrived, but its data did not reach the worker `from`.
    CutOff { from: usize },
    /// The worker had an error of its own.
    Failed(String),
    /// The worker finished its work and left.
    Finished,
}

impl Cause {
    pub(crate) fn failed(reason: &dyn Display) -> Self {
        let mut reason = reason.to_string();
        reason.truncate(reason.floor_char_boundary(MAX_REASON_BYTES));
        Self::Failed(reason)
    }

    /// The cause for a worker that exits without having reported an error.
    pub(crate) fn on_exit() -> Self {
        if std::thread::panicking() { Self::failed(&"it panicked") } else { Self::Finished }
    }
}

impl Fault {
    pub(crate) fn lost_worker(&self) -> Option<usize> {
        (!matches!(self.cause, Cause::Failed(_) | Cause::Finished)).then_some(self.rank)
    }
}

impl Display for Fault {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rank = self.rank;
        match &self.cause {
            Cause::Absent(message) => out.write_str(message),
            Cause::Dead => write!(out, "worker {rank} was lost: it died, or its connection broke"),
            Cause::Silent(time) => write!(
                out,
                "worker {rank} was lost: it was frozen or out of reach for {} s",
                time.as_secs_f64()
            ),
            Cause::CutOff { from } => write!(
                out,
                "worker {rank} was lost: data no longer passes between it and worker {from}"
            ),
            Cause::Failed(reason) => write!(out, "worker {rank} failed: {reason}"),
            Cause::Finished => write!(out, "worker {rank} has left the job, which is not done"),
        }
    }
}

impl std::error::Error for Fault {}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        Self::other(fault)
    }
}
