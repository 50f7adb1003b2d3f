//! How far a worker has come, and what stops it from going further.
//!
//! A job is a numbered series of steps, in each of which every worker hears from every other. A
//! worker that leaves gives a last word: a fault, and the last step that it spares. One that leaves
//! because of another passes that one's fault on, so no bystander is ever named.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, OnceLock};

use hedgerow_support::threads::lock;
use serde::{Deserialize, Serialize};

use crate::Traffic;
use crate::fault::{Cause, Fault};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Ending {
    pub(crate) fault: Fault,
    /// Steps up to this one can still be finished.
    pub(crate) last_step: u64,
}

impl Ending {
    fn is_failure(&self) -> bool {
        !matches!(self.fault.cause, Cause::Finished)
    }
}

/// Shared by the thread that makes an exchange and the one that watches the other workers.
#[derive(Debug, Default)]
pub(crate) struct Ledger {
    pub(crate) rank: usize,
    n_begun: AtomicU64,
    n_done: AtomicU64,
    /// In the order in which they became known.
    endings: Mutex<Vec<Ending>>,
    last_word: OnceLock<Ending>,
    traffic: Mutex<Traffic>,
}

impl Ledger {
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
        match self.obstacle(step) {
            Some(ending) => Err(self.last_word.get_or_init(|| ending).fault.clone()),
            None => Ok(()),
        }
    }

    fn obstacle(&self, step: u64) -> Option<Ending> {
        lock(&self.endings).iter().find(|ending| ending.last_step < step).cloned()
    }

    pub(crate) fn record(&self, ending: Ending) {
        lock(&self.endings).push(ending);
    }

    /// Records that a worker is gone, and with it whatever it had yet to send.
    pub(crate) fn lose(&self, rank: usize, cause: Cause) {
        self.record(Ending { fault: Fault { rank, cause }, last_step: 0 });
    }

    /// Ends this worker's part in the job for this `cause`, unless the job is already over.
    pub(crate) fn leave(&self, cause: Cause) {
        let last_step = self.n_done();
        let own = Ending { fault: Fault { rank: self.rank, cause }, last_step };
        // That others have finished is no reason to leave.
        let word = self.obstacle(last_step + 1).filter(Ending::is_failure).unwrap_or(own);
        if self.last_word.set(word.clone()).is_ok() {
            self.record(word);
        }
    }

    /// What to tell the others, once this worker's part is over.
    pub(crate) fn last_word(&self) -> Option<&Ending> {
        self.last_word.get()
    }

    pub(crate) fn lost_worker(&self) -> Option<usize> {
        self.last_word()
            .map_or_else(|| self.failure(), |word| Some(word.fault.clone()))?
            .lost_worker()
    }

    /// The first fault that is more than a worker's having finished.
    pub(crate) fn failure(&self) -> Option<Fault> {
        lock(&self.endings).iter().find(|ending| ending.is_failure()).map(|one| one.fault.clone())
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
