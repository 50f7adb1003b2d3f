//! A collective whose workers are threads of one process, for tests.

use std::fmt::Display;
use std::sync::{Arc, Condvar, Mutex, PoisonError};

use hedgerow_support::threads::{self, lock};

use super::operations::{Collective, Reduce};
use crate::{Error, Result};

/// Runs `work` as `n_workers` workers, each on its own thread, and returns the results in rank
/// order. Use it to test that a plugin's result does not depend on which worker holds which rows.
///
/// ```
/// use hedgerow_core::{Reduce, on_threads};
///
/// let sums = on_threads(3, |worker| {
///     let mut values = [worker.rank() as i64];
///     worker.allreduce(&mut values, Reduce::Sum).map(|()| values[0])
/// });
/// assert!(sums.into_iter().all(|sum| sum.unwrap() == 3));
/// ```
pub fn on_threads<T: Send>(
    n_workers: usize,
    work: impl Fn(Arc<dyn Collective>) -> Result<T> + Sync,
) -> Vec<Result<T>> {
    let rendezvous =
        Arc::new(Rendezvous { n_workers, state: Mutex::default(), changed: Condvar::new() });
    let run = |rank| {
        let worker = Arc::new(Worker { rank, rendezvous: Arc::clone(&rendezvous) });
        let _guard = AbortOnDrop(&worker);
        threads::install_apart(1, || work(worker.clone())).inspect_err(|error| worker.abort(error))
    };
    std::thread::scope(|scope| {
        let threads: Vec<_> = (0..n_workers).map(|rank| scope.spawn(move || run(rank))).collect();
        let results = threads.into_iter().map(|thread| thread.join());
        results
            .map(|result| result.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    })
}

#[derive(Debug)]
struct Rendezvous {
    n_workers: usize,
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Debug, Default)]
struct State {
    /// The rank and bytes of each worker that has reached the exchange in progress.
    pending: Vec<(usize, Vec<u8>)>,
    /// The number of exchanges done, and the outcome of the last.
    n_done: u64,
    last: Vec<Vec<u8>>,
    /// Why no further exchange can be done.
    end: Option<String>,
}

#[derive(Debug)]
struct Worker {
    rank: usize,
    rendezvous: Arc<Rendezvous>,
}

/// Aborts the job when a worker returns or panics, so that the others do not wait for it.
struct AbortOnDrop<'a>(&'a Worker);

impl Drop for AbortOnDrop<'_> {
    fn drop(&mut self) {
        self.0.abort(&"it has left the job");
    }
}

impl Collective for Worker {
    fn rank(&self) -> usize {
        self.rank
    }

    fn n_workers(&self) -> usize {
        self.rendezvous.n_workers
    }

    fn allreduce(&self, values: &mut [i64], reduce: Reduce) -> Result<()> {
        let shares = self.allgather(bytemuck::cast_slice(values).to_vec())?;
        if shares.iter().any(|bytes| bytes.len() != size_of_val(values)) {
            return Err(Error::other("the workers are out of step"));
        }
        for (idx, value) in values.iter_mut().enumerate() {
            let each = shares.iter().map(|bytes| i64::from_ne_bytes(bytes.as_chunks().0[idx]));
            *value = match reduce {
                Reduce::Sum => each.fold(0, i64::wrapping_add),
                Reduce::Max => each.fold(i64::MIN, i64::max),
            };
        }
        Ok(())
    }

    /// Clears the other workers' segments, so that a test fails if it reads them.
    fn reduce_scatter(&self, values: &mut [i64], starts: &[usize]) -> Result<()> {
        self.allreduce(values, Reduce::Sum)?;
        values[..starts[self.rank]].fill(0);
        values[starts[self.rank + 1]..].fill(0);
        Ok(())
    }

    fn allgather(&self, bytes: Vec<u8>) -> Result<Vec<Vec<u8>>> {
        let Rendezvous { n_workers, state, changed } = &*self.rendezvous;
        let mut state = lock(state);
        let exchange = state.n_done;
        state.pending.push((self.rank, bytes));
        if state.pending.len() == *n_workers {
            state.pending.sort_unstable_by_key(|&(rank, _)| rank);
            state.last = state.pending.drain(..).map(|(_, bytes)| bytes).collect();
            state.n_done += 1;
            changed.notify_all();
        }
        let is_open = |state: &mut State| state.n_done == exchange && state.end.is_none();
        let state = changed.wait_while(state, is_open).unwrap_or_else(PoisonError::into_inner);
        match &state.end {
            Some(end) if state.n_done == exchange => Err(Error::other(end.as_str())),
            _ => Ok(state.last.clone()),
        }
    }

    fn abort(&self, reason: &dyn Display) {
        let end = || format!("worker {} failed: {reason}", self.rank);
        lock(&self.rendezvous.state).end.get_or_insert_with(end);
        self.rendezvous.changed.notify_all();
    }
}
