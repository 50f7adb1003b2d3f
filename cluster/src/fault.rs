//! Why a job cannot go on, and which worker that is down to.

use std::fmt::{self, Display};
use std::time::Duration;

use hedgerow_core::Error;
use serde::{Deserialize, Serialize};

/// A reason is cut to this many bytes, so that any transport sends it at once and in one piece.
const MAX_REASON_BYTES: usize = 2000;

/// The worker whose death, silence or absence caused `error`, if that is what did.
///
/// Such a job is worth starting again without that worker. One that a worker ended with an error of
/// its own is not, and gives `None`.
pub fn lost_worker(error: &Error) -> Option<usize> {
    fault_in(error)?.lost_worker()
}

/// The worker whose loss or failure caused `error`, if that is what did.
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

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Cause {
    /// It never joined. The text is the whole message, which may name others too.
    Absent(String),
    /// Its connection closed with no last word.
    Dead,
    /// Its heartbeats stopped for this long.
    Silent(Duration),
    /// Its heartbeats came, but its data did not reach this other worker.
    CutOff { from: usize },
    /// It had an error of its own.
    Failed(String),
    /// It had no more to do.
    Finished,
}

impl Cause {
    pub(crate) fn failed(reason: &dyn Display) -> Self {
        let mut reason = reason.to_string();
        reason.truncate(reason.floor_char_boundary(MAX_REASON_BYTES));
        Self::Failed(reason)
    }

    /// That of a worker that leaves without having reported an error.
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
