//! Tracks which step a worker has reached, and the faults that block later steps.
//!
//! A job is a numbered series of steps, in each of which every worker hears from every other. An
//! exiting worker sends an [`ExitNotice`]: its reason, and the last step that the others can still
//! finish. A worker that exits because of another forwards that worker's notice, so that all name
//! the same culprit.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, OnceLock};

use hedgerow_support::threads::lock;
use serde::{Deserialize, Serialize};

use crate::cluster::Traffic;
use crate::fault::{Cause, Fault};

/// Why a worker left the job, and after which step.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct ExitNotice {
    pub(crate) fault: Fault,
    /// Steps up to this one can still be finished.
    pub(crate) last_step: u64,
}

impl ExitNotice {
    fn is_failure(&self) -> bool {
        !matches!(self.fault.cause, Cause::Finished)
    }
}

/// One worker's progress, shared by the thread that exchanges data and the heartbeat thread.
#[derive(Debug, Default)]
pub(crate) struct StepState {
    pub(crate) rank: usize,
    n_begun: AtomicU64,
    n_done: AtomicU64,
    /// Every known exit or loss, in the order in which this worker learned of them.
    notices: Mutex<Vec<ExitNotice>>,
    own_notice: OnceLock<ExitNotice>,
    traffic: Mutex<Traffic>,
}

impl StepState {
    pub(crate) fn new(rank: usize) -> Self {
        Self { rank, ..Self::default() }
    }

    /// Starts the next step and returns its number, from 1. Fails if a fault blocks that step.
    pub(crate) fn begin_step(&self) -> Result<u64, Fault> {
        let step = self.n_done() + 1;
        self.check(step)?;
        self.n_begun.store(step, Ordering::SeqCst);
        Ok(step)
    }

    pub(crate) fn finish_step(&self) {
        self.n_done.fetch_add(1, Ordering::SeqCst);
    }

    pub(crate) fn n_begun(&self) -> u64 {
        self.n_begun.load(Ordering::SeqCst)
    }

    pub(crate) fn n_done(&self) -> u64 {
        self.n_done.load(Ordering::SeqCst)
    }

    /// Fails if `step` can never be finished. The blocking notice then becomes this worker's own.
    pub(crate) fn check(&self, step: u64) -> Result<(), Fault> {
        match self.blocking_notice(step) {
            Some(notice) => Err(self.own_notice.get_or_init(|| notice).fault.clone()),
            None => Ok(()),
        }
    }

    fn blocking_notice(&self, step: u64) -> Option<ExitNotice> {
        lock(&self.notices).iter().find(|notice| notice.last_step < step).cloned()
    }

    pub(crate) fn record(&self, notice: ExitNotice) {
        lock(&self.notices).push(notice);
    }

    /// Records that a worker is gone. Its unsent data is gone too, so every step is blocked.
    pub(crate) fn record_loss(&self, rank: usize, cause: Cause) {
        self.record(ExitNotice { fault: Fault { rank, cause }, last_step: 0 });
    }

    /// Sets this worker's exit notice, unless it has one. A failure already known takes the place
    /// of `cause`.
    pub(crate) fn leave(&self, cause: Cause) {
        let last_step = self.n_done();
        let own = ExitNotice { fault: Fault { rank: self.rank, cause }, last_step };
        // Another worker's normal exit is not forwarded as this worker's reason.
        let notice =
            self.blocking_notice(last_step + 1).filter(ExitNotice::is_failure).unwrap_or(own);
        if self.own_notice.set(notice.clone()).is_ok() {
            self.record(notice);
        }
    }

    /// The notice to send to the other workers, once this one has left the job.
    pub(crate) fn own_notice(&self) -> Option<&ExitNotice> {
        self.own_notice.get()
    }

    pub(crate) fn lost_worker(&self) -> Option<usize> {
        self.own_notice()
            .map_or_else(|| self.failure(), |notice| Some(notice.fault.clone()))?
            .lost_worker()
    }

    /// The first fault other than a normal exit.
    pub(crate) fn failure(&self) -> Option<Fault> {
        lock(&self.notices).iter().find(|notice| notice.is_failure()).map(|one| one.fault.clone())
    }

    pub(crate) fn count_exchange(&self, bytes_sent: usize, bytes_received: usize) {
        let mut traffic = lock(&self.traffic);
        traffic.bytes_sent += bytes_sent as u64;
        traffic.bytes_received += bytes_received as u64;
        traffic.n_exchanges += 1;
    }

    pub(crate) fn traffic(&self) -> Traffic {
        *lock(&self.traffic)
    }
}
