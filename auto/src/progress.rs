//! Runs the work in the thread pool, and between its pieces tells the caller how far it is.

use std::time::{Duration, Instant};

use hedgerow_core::Result;
use hedgerow_support::threads;
use hedgerow_train::Flow;

/// Where a job has got to.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Progress {
    /// The candidate that is being trained, from 0.
    pub candidate_idx: usize,
    /// How many candidates there are.
    pub n_candidates: usize,
    /// The rounds that this candidate has had.
    pub n_rounds: usize,
    /// The name of the metric.
    pub metric: String,
    /// The best out-of-fold score of any candidate so far.
    pub score: f64,
}

pub(crate) type Report<'a> = Box<dyn FnMut(&Progress) -> Result<Flow> + 'a>;

pub(crate) struct Monitor<'a> {
    pub(crate) progress: Progress,
    /// The loss for which `progress` has the score.
    pub(crate) best_loss: f64,
    /// Whether the caller or the clock has ended the job.
    pub(crate) is_stopped: bool,
    report: Report<'a>,
    deadline: Option<Instant>,
    n_threads: usize,
}

impl<'a> Monitor<'a> {
    /// The caller hears of progress about this often.
    pub(crate) const INTERVAL: Duration = Duration::from_millis(50);

    pub(crate) fn new(report: Report<'a>, time_limit: Option<Duration>, n_threads: usize) -> Self {
        let deadline = time_limit.and_then(|limit| Instant::now().checked_add(limit));
        let (progress, best_loss) = (Progress::default(), f64::INFINITY);
        Self { progress, best_loss, is_stopped: false, report, deadline, n_threads }
    }

    pub(crate) fn in_pool<T: Send>(&self, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
        threads::install(self.n_threads, work)
    }

    /// Reports the progress, and notes whether the job is to stop.
    pub(crate) fn poll(&mut self) -> Result<()> {
        let is_late = self.deadline.is_some_and(|deadline| Instant::now() >= deadline);
        self.is_stopped |= (self.report)(&self.progress)? == Flow::Stop || is_late;
        Ok(())
    }
}
