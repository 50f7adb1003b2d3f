//! Allreduce, reduce-scatter and allgather over TCP, built from steps.
//!
//! A small allreduce is one step, in which every worker sends all its values to every other. A
//! large one is a reduce-scatter and then an allgather: each worker totals one segment and sends it
//! to all. A worker then sends less than twice the values' size, however many workers there are.

use std::fmt::Display;
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use bytemuck::cast_slice;
use hedgerow_core::{Collective, Error, Reduce, Result};
use hedgerow_support::offsets::runs_mut;
use hedgerow_support::profile;
use hedgerow_support::threads::lock;

use super::inbox::Inbox;
use super::join::Peer;
use super::monitor::{self, ControlConnection, MonitorState};
use super::step::{self, DataConnection};
use crate::cluster::{Cluster, Traffic};
use crate::fault::Cause;
use crate::operation::Operation;

/// The most that a one-step allreduce sends in all. More would take longer than a second step.
const MAX_ONE_STEP_BYTES: usize = 64 << 10;

/// One worker's connections to all the others.
#[derive(Debug)]
pub struct TcpCluster {
    shared: Arc<MonitorState>,
    links: Mutex<Vec<DataConnection>>,
    monitor: Mutex<Option<JoinHandle<()>>>,
}

impl TcpCluster {
    pub(super) fn start(
        rank: usize,
        peers: Vec<Peer>,
        timeout: Duration,
        join_timeout: Duration,
    ) -> Result<Self> {
        let shared = Arc::new(MonitorState::new(rank, peers.len() + 1, timeout));
        let (mut links, mut controls) = (Vec::new(), Vec::new());
        for peer in peers {
            links.push(DataConnection::new(peer.rank, peer.data)?);
            controls.push(ControlConnection::new(
                peer.rank,
                peer.control,
                join_timeout.max(timeout),
            )?);
        }
        // Each worker starts with the next rank, so that they do not all write to worker 0 at once.
        links.rotate_left(rank);
        let monitor_state = Arc::clone(&shared);
        let builder = thread::Builder::new().name("hedgerow-heartbeat".to_owned());
        let monitor = builder.spawn(move || monitor::run(controls, &monitor_state))?;
        Ok(Self { shared, links: Mutex::new(links), monitor: Mutex::new(Some(monitor)) })
    }

    /// Leaves the job, and waits until the other workers have the exit notice or are gone.
    fn leave(&self, cause: Cause) {
        self.shared.steps.leave(cause);
        if let Some(monitor) = lock(&self.monitor).take() {
            monitor.thread().unpark();
            let _ = monitor.join();
        }
    }
}

impl Collective for TcpCluster {
    fn rank(&self) -> usize {
        self.shared.steps.rank
    }

    fn n_workers(&self) -> usize {
        self.shared.n_workers()
    }

    fn allreduce(&self, values: &mut [i64], reduce: Reduce) -> Result<()> {
        let _phase = profile::enter("communication");
        let (links, shared) = (&mut *lock(&self.links), &*self.shared);
        let n_values = values.len();
        let describe = |step| Operation::reduce(step, reduce, n_values);
        if size_of_val(values) * links.len() <= MAX_ONE_STEP_BYTES {
            let own = values.to_vec();
            let inbox = Inbox::Accumulate { totals: values, reduce };
            let [sent, received] = step::run(links, shared, describe, |_| cast_slice(&own), inbox)?;
            shared.steps.count_exchange(sent, received);
            return Ok(());
        }
        let mut segments: Vec<_> = values.chunks_mut(n_values.div_ceil(self.n_workers())).collect();
        segments.resize_with(self.n_workers(), Default::default);
        let own = std::mem::take(&mut segments[self.rank()]);
        let inbox = Inbox::Accumulate { totals: own, reduce };
        let first = step::run(links, shared, describe, |rank| cast_slice(segments[rank]), inbox)?;
        let second =
            step::run(links, shared, describe, |_| cast_slice(own), Inbox::Place(segments))?;
        shared.steps.count_exchange(first[0] + second[0], first[1] + second[1]);
        Ok(())
    }

    fn reduce_scatter(&self, values: &mut [i64], starts: &[usize]) -> Result<()> {
        let _phase = profile::enter("communication");
        let (links, shared, n_values) = (&mut *lock(&self.links), &*self.shared, values.len());
        let has_all = starts.len() == self.n_workers() + 1 && starts.last() == Some(&n_values);
        if !has_all || starts[0] != 0 || !starts.is_sorted() {
            return Err(Error::other(
                "a reduce-scatter needs one run of its values for each worker",
            ));
        }
        let mut segments = runs_mut(values, starts);
        let totals = std::mem::take(&mut segments[self.rank()]);
        let inbox = Inbox::Accumulate { totals, reduce: Reduce::Sum };
        let describe = |step| Operation::scatter(step, n_values);
        let [sent, received] =
            step::run(links, shared, describe, |rank| cast_slice(segments[rank]), inbox)?;
        shared.steps.count_exchange(sent, received);
        Ok(())
    }

    fn allgather(&self, bytes: Vec<u8>) -> Result<Vec<Vec<u8>>> {
        let _phase = profile::enter("communication");
        let (links, shared) = (&mut *lock(&self.links), &*self.shared);
        let mut all = vec![Vec::new(); self.n_workers()];
        let inbox = Inbox::Gather(&mut all);
        let [sent, received] = step::run(links, shared, Operation::gather, |_| &bytes, inbox)?;
        shared.steps.count_exchange(sent, received);
        all[self.rank()] = bytes;
        Ok(all)
    }

    fn abort(&self, reason: &dyn Display) {
        self.leave(Cause::failed(reason));
    }
}

impl Cluster for TcpCluster {
    fn traffic(&self) -> Traffic {
        self.shared.steps.traffic()
    }

    fn lost_worker(&self) -> Option<usize> {
        self.shared.steps.lost_worker()
    }

    fn close(&self) {
        self.leave(Cause::on_exit());
    }
}

impl Drop for TcpCluster {
    fn drop(&mut self) {
        self.close();
    }
}
