//! How far a worker has come, and what stops it from going further.
//!
//! A job is a numbered series of steps, in each of which every worker hears from every other. A
//! worker that leaves gives a last word: a fault, and the last step that it spares. One that leaves
//! because of another passes that one's fault on, so no bystander is ever named.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, OnceLock};

use hedgerow_support::threads::lock;
use serde::{Deserialize, Serialize};

use crate::cluster::Traffic;
use crate::fault::{Cause, Fault};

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

/// Shared by the thread that makes an exchange and the one that watches the other workers.
#[derive(Debug, Default)]
pub(crate) struct StepState {
    pub(crate) rank: usize,
    n_begun: AtomicU64,
    n_done: AtomicU64,
    /// In the order in which they became known.
    notices: Mutex<Vec<ExitNotice>>,
    own_notice: OnceLock<ExitNotice>,
    traffic: Mutex<Traffic>,
}

impl StepState {
    pub(crate) fn new(rank: usize) -> Self {
        Self { rank, ..Self::default() }
    }

    /// The number of the next step, from 1, unless it cannot be done.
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

    /// Fails if `step` can never be finished. This worker's part in the job is then over.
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

    /// Records that a worker is gone, and with it whatever it had yet to send.
    pub(crate) fn record_loss(&self, rank: usize, cause: Cause) {
        self.record(ExitNotice { fault: Fault { rank, cause }, last_step: 0 });
    }

    /// Ends this worker's part in the job for this `cause`, unless the job is already over.
    pub(crate) fn leave(&self, cause: Cause) {
        let last_step = self.n_done();
        let own = ExitNotice { fault: Fault { rank: self.rank, cause }, last_step };
        // That others have finished is no reason to leave.
        let notice =
            self.blocking_notice(last_step + 1).filter(ExitNotice::is_failure).unwrap_or(own);
        if self.own_notice.set(notice.clone()).is_ok() {
            self.record(notice);
        }
    }

    /// What to tell the others, once this worker's part is over.
    pub(crate) fn own_notice(&self) -> Option<&ExitNotice> {
        self.own_notice.get()
    }

    pub(crate) fn lost_worker(&self) -> Option<usize> {
        self.own_notice()
            .map_or_else(|| self.failure(), |notice| Some(notice.fault.clone()))?
            .lost_worker()
    }

    /// The first fault that is more than a worker's having finished.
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
