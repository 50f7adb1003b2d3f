//! A server's limits, and the form of its answers.

use std::time::Duration;

use hedgerow::Warnings;

/// How to serve. Start from the default, and set the fields to change.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The largest body of a request.
    pub max_body_bytes: usize,
    /// The longest that a request may take to arrive, to be worked out, or to be taken back.
    pub timeout: Duration,
    /// The threads that work on requests of more than a few rows.
    pub n_workers: usize,
    /// How many such requests may wait for them.
    pub queue_len: usize,
    /// What to send if a request has no `Accept`, in place of the route's own default.
    pub default_accept: Option<String>,
    /// Whether CSV is written as SageMaker's batch transform expects it.
    pub is_batch: bool,
    /// Whether several files in a folder are an ensemble. If not, only the first is loaded.
    pub is_ensemble: bool,
    /// The keys of SageMaker's selectable output, or none for plain output.
    pub selected_keys: Vec<String>,
    /// For many models, the bytes that they may take together. By default, half the memory.
    pub memory_for_models: Option<u64>,
    /// Where warnings about the models go. Those about a request go back in its answer.
    pub warnings: Warnings,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            max_body_bytes: 6 << 20,
            timeout: Duration::from_secs(60),
            n_workers: n_cores(),
            queue_len: 100,
            default_accept: None,
            is_batch: false,
            is_ensemble: true,
            selected_keys: Vec::new(),
            memory_for_models: None,
            warnings: Warnings::default(),
        }
    }
}

impl Options {
    /// How many requests may be with the workers or waiting for them.
    pub(crate) fn capacity(&self) -> usize {
        const MAX_CAPACITY: usize = 1 << 20;
        self.n_workers.max(1).saturating_add(self.queue_len).min(MAX_CAPACITY)
    }
}

pub(crate) fn n_cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}
