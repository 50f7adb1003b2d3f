//! The threads that do whatever may take long, and the bounded queue before them.

use std::sync::Arc;
use std::time::Duration;

use axum::http::StatusCode;
use hedgerow::{Error, Result};
use rayon::{ThreadPool, ThreadPoolBuilder};
use tokio::sync::{Semaphore, oneshot};

use crate::Options;
use crate::refusal::{Outcome, Refusal};

pub(crate) struct Workers {
    /// The library's parallel parts stay in the pool that calls them, so idle workers help a busy one.
    pool: ThreadPool,
    places: Arc<Semaphore>,
    n_places: usize,
    timeout: Duration,
}

impl Workers {
    pub(crate) fn start(options: &Options) -> Result<Self> {
        const MAX_WORKERS: usize = 1024;
        let builder = ThreadPoolBuilder::new().num_threads(options.n_workers.clamp(1, MAX_WORKERS));
        // A plugin that panics costs its own request, and not the process.
        let pool = builder.panic_handler(drop).build().map_err(Error::other)?;
        let n_places = options.n_places();
        Ok(Self {
            pool,
            places: Semaphore::new(n_places).into(),
            n_places,
            timeout: options.timeout,
        })
    }

    /// How many jobs are being done or are waiting.
    pub(crate) fn n_jobs(&self) -> usize {
        self.n_places - self.places.available_permits()
    }

    pub(crate) async fn run<T: Send + 'static>(
        &self,
        job: impl FnOnce() -> Outcome<T> + Send + 'static,
    ) -> Outcome<T> {
        let place = Arc::clone(&self.places).try_acquire_owned().map_err(|_| Refusal::busy())?;
        let (reply, replied) = oneshot::channel();
        self.pool.spawn_fifo(move || {
            let outcome = (!reply.is_closed()).then(job);
            // Before the reply, so that a caller who then asks again finds the place free.
            drop(place);
            outcome.map(|outcome| reply.send(outcome));
        });
        match tokio::time::timeout(self.timeout, replied).await {
            Ok(Ok(outcome)) => outcome,
            Ok(Err(_)) => Err(Refusal::new(StatusCode::INTERNAL_SERVER_ERROR, "a worker failed")),
            Err(_) => {
                let problem = format!("there was no answer in {} s", self.timeout.as_secs_f64());
                Err(Refusal::new(StatusCode::GATEWAY_TIMEOUT, problem))
            }
        }
    }
}
