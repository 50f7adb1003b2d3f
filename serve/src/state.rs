//! The state that every route of a server shares.

use hedgerow::Result;

use crate::body::BodyReader;
use crate::metrics::Metrics;
use crate::options::Options;
use crate::pool::WorkerPool;

pub(crate) struct AppState {
    pub(crate) options: Options,
    pub(crate) body_reader: BodyReader,
    pub(crate) pool: WorkerPool,
    pub(crate) metrics: Metrics,
}

impl AppState {
    /// Starts the worker pool.
    pub(crate) fn start(options: Options) -> Result<Self> {
        let (body_reader, pool) = (BodyReader::new(&options), WorkerPool::start(&options)?);
        Ok(Self { options, body_reader, pool, metrics: Metrics::new() })
    }
}
