//! The thread that makes every MPI call.

use std::io::{self, Write};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::sync::mpsc::{Receiver, Sender};
use std::thread;
use std::time::{Duration, Instant};

use bytemuck::{Zeroable, bytes_of, cast_slice_mut};
use hedgerow_core::{Error, Reduce, Result};
use mpi::collective::SystemOperation;
use mpi::datatype::PartitionMut;
use mpi::request::{Request, Scope, scope};
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, CommunicatorCollectives};
use mpi::{Count, Threading};

use super::control::{ControlChannel, Stage};
use super::shared::Shared;
use crate::heartbeat::TICK;
use crate::operation::{Header, Operation};
use crate::step_state::StepState;

/// The most bytes in one MPI call. MPI's counts are 32-bit, and it copies what it reduces.
const MAX_CALL_BYTES: usize = 16 << 20;
/// How long to poll without sleeping. An operation that takes longer is waiting for another worker.
const SPIN_TIME: Duration = Duration::from_millis(20);
const POLL_INTERVAL: Duration = Duration::from_micros(100);
/// After a fault, the other ranks have this long to report it before `MPI_Abort` ends them.
const ABORT_DELAY: Duration = Duration::from_secs(2);

pub(super) type Task = Box<dyn FnOnce(&mut Driver) + Send>;

pub(super) struct Driver {
    shared: Arc<Shared>,
    control: ControlChannel,
}

/// Starts MPI, runs the `tasks` until the cluster is closed, and finalises MPI.
pub(super) fn run(
    timeout: Duration,
    started: &Sender<Result<Arc<Shared>>>,
    tasks: &Receiver<Task>,
) {
    let Some((universe, _)) = mpi::initialize_with_threading(Threading::Funneled) else {
        let _ = started.send(Err(Error::other("this process has already started MPI")));
        return;
    };
    let world = universe.world();
    let (steps, n_workers) = (StepState::new(world.rank() as usize), world.size() as usize);
    let (is_closing, is_reported) = Default::default();
    let shared = Arc::new(Shared { steps, n_workers, is_closing, is_reported });
    let control = ControlChannel::new(Arc::clone(&shared), timeout);
    let _ = started.send(Ok(Arc::clone(&shared)));
    let mut driver = Driver { shared, control };
    while !driver.shared.is_closing.load(Ordering::SeqCst) {
        tasks.recv_timeout(TICK).into_iter().for_each(|task| task(&mut driver));
        driver.control.poll();
    }
    // `MPI_Finalize` would wait for ever for a frozen rank, so first confirm that all are closing.
    for stage in [Stage::Closing, Stage::Closed] {
        driver.control.announce(stage);
        while driver.shared.steps.failure().is_none() && !driver.control.all_have_reached(stage) {
            driver.sleep_and_poll();
        }
        if driver.shared.steps.failure().is_some() {
            driver.abort();
        }
    }
}

impl Driver {
    pub(super) fn allreduce(&mut self, step: u64, own: &[i64], reduce: Reduce) -> Result<Vec<i64>> {
        self.exchange_headers(Operation::reduce(step, reduce, own.len()), size_of_val(own))?;
        let operation = match reduce {
            Reduce::Sum => SystemOperation::sum(),
            Reduce::Max => SystemOperation::max(),
        };
        let (world, mut totals) = (SimpleCommunicator::world(), vec![0; own.len()]);
        let n_per_call = MAX_CALL_BYTES / size_of::<i64>();
        for (own, totals) in own.chunks(n_per_call).zip(totals.chunks_mut(n_per_call)) {
            scope(|scope| {
                self.complete(world.immediate_all_reduce_into(scope, own, totals, operation))
            });
        }
        Ok(totals)
    }

    pub(super) fn allgather(&mut self, step: u64, own: &[u8]) -> Result<Vec<Vec<u8>>> {
        let lengths = self.exchange_headers(Operation::gather(step), own.len())?;
        let (world, mut all) = (SimpleCommunicator::world(), vec![Vec::new(); lengths.len()]);
        let n_per_call = MAX_CALL_BYTES.div_ceil(lengths.len());
        for start in (0..lengths.iter().copied().max().unwrap_or(0)).step_by(n_per_call) {
            let part = |length: usize| start.min(length)..length.min(start + n_per_call);
            let counts: Vec<Count> = lengths.iter().map(|&all| part(all).len() as Count).collect();
            let advance =
                |next: &mut Count, count: &Count| Some(std::mem::replace(next, *next + count));
            let starts: Vec<Count> = counts.iter().scan(0, advance).collect();
            let mut parts = vec![0u8; counts.iter().sum::<Count>() as usize];
            let mut places = PartitionMut::new(&mut parts[..], &counts[..], &starts[..]);
            let own = &own[part(own.len())];
            scope(|scope| {
                self.complete(world.immediate_all_gather_varcount_into(scope, own, &mut places))
            });
            for ((bytes, &start), &count) in all.iter_mut().zip(&starts).zip(&counts) {
                bytes.extend_from_slice(&parts[start as usize..][..count as usize]);
            }
        }
        Ok(all)
    }

    /// Checks that all workers are in the same `operation`, which MPI does not, and returns the
    /// length of each one's data.
    fn exchange_headers(&mut self, operation: Operation, n_bytes: usize) -> Result<Vec<usize>> {
        let (world, own) =
            (SimpleCommunicator::world(), Header { operation, n_bytes: n_bytes as u64 });
        let mut all = vec![Header::zeroed(); self.shared.n_workers];
        let places: &mut [u8] = cast_slice_mut(&mut all);
        scope(|scope| {
            self.complete(world.immediate_all_gather_into(scope, bytes_of(&own), places))
        });
        let check = |(rank, theirs): (usize, &Header)| {
            operation.check(self.shared.steps.rank, theirs.operation, rank)?;
            Ok(theirs.n_bytes as usize)
        };
        all.iter().enumerate().map(check).collect()
    }

    /// Waits for `request`, and keeps up the heartbeats. If the cluster is closed first, the
    /// process aborts.
    fn complete<'a, D: ?Sized, S: Scope<'a>>(&mut self, mut request: Request<'a, D, S>) {
        let started = Instant::now();
        while let Err(pending) = request.test() {
            request = pending;
            self.control.poll();
            if self.shared.is_closing.load(Ordering::SeqCst) {
                self.abort();
            }
            if started.elapsed() < SPIN_TIME {
                thread::yield_now()
            } else {
                thread::sleep(POLL_INTERVAL)
            }
        }
    }

    fn sleep_and_poll(&mut self) {
        thread::sleep(TICK / 2);
        self.control.poll();
    }

    fn abort(&mut self) -> ! {
        let is_reported = self.shared.is_reported.load(Ordering::SeqCst);
        if let Some(fault) = self.shared.steps.failure().filter(|_| !is_reported) {
            let _ = writeln!(io::stderr(), "error: {fault}");
        }
        let deadline = Instant::now() + ABORT_DELAY;
        self.control.announce(Stage::Closing);
        while !self.control.all_have_reached(Stage::Closing) && Instant::now() < deadline {
            self.sleep_and_poll();
        }
        SimpleCommunicator::world().abort(1)
    }
}
