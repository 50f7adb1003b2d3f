//! A thread pool in name only: it sets the number of threads that tasks are told of.

use std::convert::Infallible;
use std::sync::atomic::{AtomicUsize, Ordering};

/// The size of the pool that is in use, or 0 outside any.
static N_THREADS: AtomicUsize = AtomicUsize::new(0);

pub fn current_num_threads() -> usize {
    N_THREADS.load(Ordering::Relaxed).max(1)
}

pub fn current_thread_index() -> Option<usize> {
    (N_THREADS.load(Ordering::Relaxed) > 0).then_some(0)
}

pub type ThreadPoolBuildError = Infallible;

#[derive(Default)]
pub struct ThreadPoolBuilder(usize);

impl ThreadPoolBuilder {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn num_threads(self, n_threads: usize) -> Self {
        Self(n_threads)
    }

    pub fn thread_name(self, _: impl FnMut(usize) -> String) -> Self {
        self
    }

    pub fn start_handler(self, _: impl Fn(usize)) -> Self {
        self
    }

    pub fn build(self) -> Result<ThreadPool, ThreadPoolBuildError> {
        Ok(ThreadPool(self.0.max(1)))
    }
}

pub struct ThreadPool(usize);

impl ThreadPool {
    pub fn install<T>(&self, work: impl FnOnce() -> T) -> T {
        let outer = N_THREADS.swap(self.0, Ordering::Relaxed);
        let result = work();
        N_THREADS.store(outer, Ordering::Relaxed);
        result
    }
}
