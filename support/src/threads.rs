//! The thread pool, and cutting rows into blocks for it.

use std::cell::Cell;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::{Error, Result};

/// Rows in one task of a simple pass over them: some tens of microseconds of work.
pub const BLOCK_ROWS: usize = 16_384;

/// More threads than this are surely a mistake, and would take long to start.
const MAX_THREADS: usize = 1024;
/// Pools are kept between calls, since starting one costs more than a small prediction.
const KEPT_POOLS: usize = 4;

thread_local! {
    /// Whether this thread is in a pool that [`install_apart`] made.
    static IS_APART: Cell<bool> = const { Cell::new(false) };
}

/// Runs `work` with `n_threads` threads for its parallel parts.
///
/// Zero means every core, or the caller's own rayon pool if it is running in one.
pub fn install<T: Send>(n_threads: usize, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    if IS_APART.get() || (n_threads == 0 && rayon::current_thread_index().is_some()) {
        return work();
    }
    let (mut work, mut result) = (Some(work), None);
    install_dyn(n_threads, &mut || result = work.take().map(|work| work()))?;
    result.expect("the pool has run the work")
}

/// As [`install`], unless `work` is a simple pass over so few `n_values` that waking a thread would
/// take longer.
pub fn install_for<T: Send>(
    n_values: usize,
    n_threads: usize,
    work: impl FnOnce() -> Result<T> + Send,
) -> Result<T> {
    if n_values < 8 * BLOCK_ROWS { work() } else { install(n_threads, work) }
}

/// Not generic, so that rayon's code for entering a pool is compiled only once.
fn install_dyn(n_threads: usize, work: &mut (dyn FnMut() + Send)) -> Result<()> {
    pool(n_threads.min(MAX_THREADS))?.install(work);
    Ok(())
}

/// Runs `work` on threads that no other call shares, and that serve every [`install`] within it.
///
/// Each of several workers in one process needs its own pool. In a shared pool, a thread that waits
/// for one worker's tasks could steal another worker's, and deadlock in a collective call.
pub fn install_apart<T: Send>(
    n_threads: usize,
    work: impl FnOnce() -> Result<T> + Send,
) -> Result<T> {
    let builder = builder(n_threads.min(MAX_THREADS)).start_handler(|_| IS_APART.set(true));
    builder.build().map_err(Error::other)?.install(work)
}

fn builder(n_threads: usize) -> ThreadPoolBuilder {
    ThreadPoolBuilder::new().num_threads(n_threads).thread_name(|idx| format!("hedgerow-{idx}"))
}

fn pool(n_threads: usize) -> Result<Arc<ThreadPool>> {
    static POOLS: Mutex<Vec<(u32, usize, Arc<ThreadPool>)>> = Mutex::new(Vec::new());
    let mut pools = lock(&POOLS);
    let process = std::process::id();
    // A forked child inherits its parent's pools but not their threads: even a drop could hang.
    pools.extract_if(.., |(owner, ..)| *owner != process).for_each(std::mem::forget);
    if let Some((.., pool)) = pools.iter().find(|(_, size, _)| *size == n_threads) {
        return Ok(Arc::clone(pool));
    }
    let pool = Arc::new(builder(n_threads).build().map_err(Error::other)?);
    if pools.len() == KEPT_POOLS {
        pools.remove(0);
    }
    pools.push((process, n_threads, Arc::clone(&pool)));
    Ok(pool)
}

/// Locks a mutex whose value stays usable if a thread panics while holding it.
pub fn lock<T: ?Sized>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// `0..len` in consecutive ranges of at most `block_len`.
pub fn blocks(len: usize, block_len: usize) -> impl ExactSizeIterator<Item = Range<usize>> {
    (0..len).step_by(block_len).map(move |start| start..len.min(start + block_len))
}

/// As [`blocks`], in parallel.
pub fn par_blocks(
    len: usize,
    block_len: usize,
) -> impl IndexedParallelIterator<Item = Range<usize>> {
    (0..len).into_par_iter().step_by(block_len).map(move |start| start..len.min(start + block_len))
}

/// Maps `work` over `items`, in parallel if the caller is on a pool's thread. A caller with little
/// to do therefore need not [`install`] a pool.
pub fn map<'a, T: Sync, U: Send>(items: &'a [T], work: impl Fn(&'a T) -> U + Sync) -> Vec<U> {
    match rayon::current_thread_index() {
        Some(_) => items.par_iter().map(&work).collect(),
        None => items.iter().map(work).collect(),
    }
}

/// Fills `values`, in parallel if this is a thread of a pool.
pub fn fill<T: Copy + Send + Sync>(values: &mut [T], value: T) {
    match rayon::current_thread_index() {
        Some(_) => values.par_chunks_mut(BLOCK_ROWS).for_each(|block| block.fill(value)),
        None => values.fill(value),
    }
}

/// The position of the first of `values` that is not `allowed`, sought in parallel if this is a
/// thread of a pool.
pub fn first_refused(values: &[f32], allowed: impl Fn(f32) -> bool + Sync) -> Option<usize> {
    /// Not generic, so that rayon's code is compiled only once.
    fn first_block(values: &[f32], refuses: &(dyn Fn(&[f32]) -> bool + Sync)) -> Option<usize> {
        match rayon::current_thread_index() {
            Some(_) => values.par_chunks(4 * BLOCK_ROWS).position_first(refuses),
            None => values.chunks(4 * BLOCK_ROWS).position(refuses),
        }
    }
    // A fold vectorises, and a search does not.
    let refuses = |block: &[f32]| !block.iter().fold(true, |all, &value| all & allowed(value));
    (first_block(values, &refuses)? * 4 * BLOCK_ROWS..values.len())
        .find(|&idx| !allowed(values[idx]))
}
