//! Buffers for histograms, reused so that they stay in cache and cost no page faults.

use std::sync::Mutex;

use hedgerow_core::gradients::Sums;
use hedgerow_support::threads::lock;

/// A stack of spare buffers for each thread, so that a thread gets back the buffer that it used
/// last.
pub(crate) struct HistogramPool {
    stacks: Vec<Mutex<Vec<Vec<Sums>>>>,
    /// The buffer for exchanges with other workers.
    message: Mutex<Vec<i64>>,
}

impl HistogramPool {
    pub(crate) fn new() -> Self {
        let stacks = (0..rayon::current_num_threads()).map(|_| Mutex::default()).collect();
        Self { stacks, message: Mutex::default() }
    }

    /// A buffer of at least `n_cells`, with arbitrary contents.
    pub(super) fn take(&self, n_cells: usize) -> Vec<Sums> {
        let (before, from_own) = self.stacks.split_at(self.own_idx());
        let spare = from_own.iter().chain(before).find_map(|stack| lock(stack).pop());
        spare
            .filter(|cells| cells.len() >= n_cells)
            .unwrap_or_else(|| bytemuck::zeroed_vec(n_cells))
    }

    pub(super) fn put(&self, cells: Option<Vec<Sums>>) {
        lock(&self.stacks[self.own_idx()]).extend(cells.filter(|cells| !cells.is_empty()));
    }

    /// A buffer of at least `n_words`, with arbitrary contents.
    pub(super) fn take_message(&self, n_words: usize) -> Vec<i64> {
        let spare = Some(std::mem::take(&mut *lock(&self.message)));
        spare.filter(|words| words.len() >= n_words).unwrap_or_else(|| vec![0; n_words])
    }

    pub(super) fn put_message(&self, words: Vec<i64>) {
        *lock(&self.message) = words;
    }

    fn own_idx(&self) -> usize {
        rayon::current_thread_index().unwrap_or(0) % self.stacks.len()
    }
}
