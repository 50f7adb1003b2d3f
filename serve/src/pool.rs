//! The thread pool for large requests and for loading models, with a bounded queue.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use axum::http::StatusCode;
use hedgerow::{Error, Result};
use rayon::{ThreadPool, ThreadPoolBuilder};
use tokio::sync::{Semaphore, oneshot};

use crate::error::{HttpError, HttpResult};
use crate::options::Options;

pub(crate) struct WorkerPool {
    /// The library's parallel work stays in the pool that calls it, so idle threads help a busy
    /// one.
    pool: ThreadPool,
    permits: Arc<Semaphore>,
    capacity: usize,
    timeout: Duration,
}

impl WorkerPool {
    pub(crate) fn start(options: &Options) -> Result<Self> {
        const MAX_WORKERS: usize = 1024;
        let builder = ThreadPoolBuilder::new().num_threads(options.n_workers.clamp(1, MAX_WORKERS));
        // A panic in a plugin fails its own request, and does not abort the process.
        let pool = builder.panic_handler(drop).build().map_err(Error::other)?;
        let capacity = options.capacity();
        Ok(Self {
            pool,
            permits: Semaphore::new(capacity).into(),
            capacity,
            timeout: options.timeout,
        })
    }

    /// How many tasks are running or queued.
    pub(crate) fn n_jobs(&self) -> usize {
        self.capacity - self.permits.available_permits()
    }

    /// Runs `task` on the pool. Its argument is set once nobody waits for the result, because the
    /// time ran out or the client left.
    pub(crate) async fn run<T: Send + 'static>(
        &self,
        task: impl FnOnce(Arc<AtomicBool>) -> HttpResult<T> + Send + 'static,
    ) -> HttpResult<T> {
        let permit =
            Arc::clone(&self.permits).try_acquire_owned().map_err(|_| HttpError::busy())?;
        let (reply, replied) = oneshot::channel();
        let is_cancelled = Arc::<AtomicBool>::default();
        let _cancel = CancelOnDrop(Arc::clone(&is_cancelled));
        self.pool.spawn_fifo(move || {
            let result = (!reply.is_closed()).then(|| task(is_cancelled));
            // The permit is released before the reply, so that the client's next request finds it
            // free.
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

/// Sets its flag when it is dropped. A connection that closes drops its request's future.
struct CancelOnDrop(Arc<AtomicBool>);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}
