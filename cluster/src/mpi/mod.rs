//! The MPI transport, for workers that `mpirun` has started.
//!
//! One thread makes every MPI call, so the MPI library need not be thread-safe. None of those calls
//! blocks, so the same thread also sends the heartbeats.

mod control;
mod driver;
mod shared;

use std::fmt::Display;
use std::sync::atomic::Ordering;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use hedgerow_core::{Collective, Error, Reduce, Result};
use hedgerow_support::profile;
use hedgerow_support::threads::lock;

use crate::cluster::{Cluster, Traffic};
use crate::fault::Cause;
use crate::heartbeat::{TICK, checked_timeout};
use driver::{Driver, Task};
use shared::Shared;

/// This process as one of the ranks of `MPI_COMM_WORLD`.
///
/// MPI can neither continue without a rank nor cancel an operation. After a fault, closing or
/// dropping the cluster therefore ends every process of the job with `MPI_Abort`. Report the error
/// first, and then [`close`](Cluster::close).
#[derive(Debug)]
pub struct MpiCluster {
    shared: Arc<Shared>,
    tasks: Sender<Task>,
    driver: Mutex<Option<JoinHandle<()>>>,
}

impl MpiCluster {
    /// Starts MPI, which a process can do only once. A worker that sends no heartbeat for `timeout`
    /// is considered lost. A slow worker still sends heartbeats.
    pub fn start(timeout: Duration) -> Result<Arc<Self>> {
        let timeout = checked_timeout(timeout)?;
        let ((tasks, to_do), (report, started)) = (mpsc::channel(), mpsc::channel());
        let builder = thread::Builder::new().name("hedgerow-mpi".to_owned());
        let driver = builder.spawn(move || driver::run(timeout, &report, &to_do))?;
        let shared = started.recv().map_err(Error::other)??;
        Ok(Arc::new(Self { shared, tasks, driver: Mutex::new(Some(driver)) }))
    }

    /// Runs `work` on the MPI thread with the step's number. `work` must own its buffers: after a
    /// fault it never returns, and MPI may still write to them.
    fn step<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Driver, u64) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let steps = &self.shared.steps;
        let step = steps.begin_step()?;
        let (reply, replies) = mpsc::channel();
        let _ = self.tasks.send(Box::new(move |driver| drop(reply.send(work(driver, step)))));
        loop {
            match replies.recv_timeout(TICK) {
                Ok(result) => {
                    let result = result.inspect(|_| steps.finish_step());
                    return result.inspect_err(|error| self.abort(error));
                }
                Err(RecvTimeoutError::Timeout) => steps.check(step)?,
                Err(RecvTimeoutError::Disconnected) => return Err(Error::other("MPI has stopped")),
            }
        }
    }

    fn leave(&self) {
        self.shared.steps.leave(Cause::on_exit());
        self.shared.is_closing.store(true, Ordering::SeqCst);
        if let Some(driver) = lock(&self.driver).take() {
            let _ = driver.join();
        }
    }
}

impl Collective for MpiCluster {
    fn rank(&self) -> usize {
        self.shared.steps.rank
    }

    fn n_workers(&self) -> usize {
        self.shared.n_workers
    }

    fn allreduce(&self, values: &mut [i64], reduce: Reduce) -> Result<()> {
        let _phase = profile::enter("communication");
        let own = values.to_vec();
        values.copy_from_slice(&self.step(move |mpi, step| mpi.allreduce(step, &own, reduce))?);
        // MPI does not report its traffic, so count what a bandwidth-optimal allreduce would send.
        let n_bytes = 2 * size_of_val(values) * (self.n_workers() - 1) / self.n_workers();
        self.shared.steps.count_exchange(n_bytes, n_bytes);
        Ok(())
    }

    fn allgather(&self, bytes: Vec<u8>) -> Result<Vec<Vec<u8>>> {
        let _phase = profile::enter("communication");
        let n_own = bytes.len();
        let all = self.step(move |mpi, step| mpi.allgather(step, &bytes))?;
        let n_others = all.iter().map(Vec::len).sum::<usize>() - n_own;
        self.shared.steps.count_exchange(n_own * (self.n_workers() - 1), n_others);
        Ok(all)
    }

    fn abort(&self, reason: &dyn Display) {
        self.shared.steps.leave(Cause::failed(reason));
    }
}

impl Cluster for MpiCluster {
    fn traffic(&self) -> Traffic {
        self.shared.steps.traffic()
    }

    fn lost_worker(&self) -> Option<usize> {
        self.shared.steps.lost_worker()
    }

    fn close(&self) {
        self.shared.is_reported.store(self.shared.steps.own_notice().is_some(), Ordering::SeqCst);
        self.leave();
    }
}

impl Drop for MpiCluster {
    fn drop(&mut self) {
        self.leave();
    }
}
