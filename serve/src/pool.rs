//! The threads that do whatever may take long, and the bounded queue before them.

use std::sync::Arc;
use std::time::Duration;

use axum::http::StatusCode;
use hedgerow::{Error, Result};
use rayon::{ThreadPool, ThreadPoolBuilder};
use tokio::sync::{Semaphore, oneshot};

use crate::error::{HttpError, HttpResult};
use crate::options::Options;

pub(crate) struct WorkerPool {
    /// The library's parallel parts stay in the pool that calls them, so idle workers help a busy one.
    pool: ThreadPool,
    permits: Arc<Semaphore>,
    capacity: usize,
    timeout: Duration,
}

impl WorkerPool {
    pub(crate) fn start(options: &Options) -> Result<Self> {
        const MAX_WORKERS: usize = 1024;
        let builder = ThreadPoolBuilder::new().num_threads(options.n_workers.clamp(1, MAX_WORKERS));
        // A plugin that panics costs its own request, and not the process.
        let pool = builder.panic_handler(drop).build().map_err(Error::other)?;
        let capacity = options.capacity();
        Ok(Self {
            pool,
            permits: Semaphore::new(capacity).into(),
            capacity,
            timeout: options.timeout,
        })
    }

    /// How many jobs are being done or are waiting.
    pub(crate) fn n_jobs(&self) -> usize {
        self.capacity - self.permits.available_permits()
    }

    pub(crate) async fn run<T: Send + 'static>(
        &self,
        job: impl FnOnce() -> HttpResult<T> + Send + 'static,
    ) -> HttpResult<T> {
        let permit =
            Arc::clone(&self.permits).try_acquire_owned().map_err(|_| HttpError::busy())?;
        let (reply, replied) = oneshot::channel();
        self.pool.spawn_fifo(move || {
            let result = (!reply.is_closed()).then(job);
            // Before the reply, so that a caller who then asks again finds the place free.
            drop(permit);
            result.map(|result| reply.send(result));
        });
        match tokio::time::timeout(self.timeout, replied).await {
            Ok(Ok(result)) => result,
            Ok(Err(_)) => Err(HttpError::new(StatusCode::INTERNAL_SERVER_ERROR, "a worker failed")),
            Err(_) => {
                let problem = format!("there was no answer in {} s", self.timeout.as_secs_f64());
                Err(HttpError::new(StatusCode::GATEWAY_TIMEOUT, problem))
            }
        }
    }
}
