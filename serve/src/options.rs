//! A server's limits, and the format of its responses.

use std::time::Duration;

use hedgerow::Warnings;

/// How to serve. Start from the default, and set the fields to change.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The largest body of a request.
    pub max_body_bytes: usize,
    /// The time limit for each of receiving a request, scoring it, and sending the response.
    pub timeout: Duration,
    /// The threads that work on requests of more than a few rows.
    pub n_workers: usize,
    /// How many requests may wait for those `n_workers` threads.
    pub queue_len: usize,
    /// The media type for a request with no `Accept`, in place of the route's own default.
    pub default_accept: Option<String>,
    /// Whether CSV is written as SageMaker's batch transform expects it.
    pub is_batch: bool,
    /// Whether several files in a folder are an ensemble. If not, only the first is loaded.
    pub is_ensemble: bool,
    /// Whether a model from [a path](crate::Server::from_path) is reloaded when its files change, as
    /// well as on SIGHUP.
    pub reloads_on_change: bool,
    /// The keys of SageMaker's selectable output, or none for plain output.
    pub selected_keys: Vec<String>,
    /// The bytes that a multi-model server's models may take in all. By default, half the memory.
    pub memory_for_models: Option<u64>,
    /// Where warnings about the models go. Warnings about a request go in its response's headers.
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
            reloads_on_change: false,
            selected_keys: Vec::new(),
            memory_for_models: None,
            warnings: Warnings::default(),
        }
    }
}

impl Options {
    /// How many requests may be running in the pool or queued for it.
    pub(crate) fn capacity(&self) -> usize {
        const MAX_CAPACITY: usize = 1 << 20;
        self.n_workers.max(1).saturating_add(self.queue_len).min(MAX_CAPACITY)
    }
}

pub(crate) fn n_cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}
