//! One worker of a job, and its link to the others.

use std::sync::Arc;

use hedgerow::{Collective, Params, Result};

use crate::job::SageMakerJob;

pub(crate) struct Worker<'a> {
    pub(crate) job: &'a SageMakerJob,
    /// The job's parameters, with this worker's own device.
    pub(crate) params: Params,
    pub(crate) collective: Arc<dyn Collective>,
    pub(crate) master_rank: usize,
}

impl Worker<'_> {
    /// Whether this is the worker that writes the outputs and prints the log.
    pub(crate) fn is_master(&self) -> bool {
        self.collective.rank() == self.master_rank
    }

    /// Whether any worker has had SIGTERM. Every worker must call this together.
    pub(crate) fn is_stopping(&self) -> Result<bool> {
        Ok(self.collective.exchange(self.job.sigterm.asks_to_stop())?.contains(&true))
    }
}
