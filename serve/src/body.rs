//! Reads request bodies, with limits on each one's size and time, and on their total memory.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use axum::body::{Body, HttpBody};
use axum::http::StatusCode;
use http_body_util::BodyExt;

use crate::error::{HttpError, HttpResult};
use crate::options::Options;

/// A body up to this size is exempt from the total limit, and may be scored on the connection's
/// thread.
pub(crate) const SMALL_BYTES: usize = 16 << 10;

pub(crate) struct BodyReader {
    max_body_bytes: usize,
    timeout: Duration,
    max_buffered: usize,
    /// The bytes in all buffered bodies. They count as they arrive, so a slow client reserves
    /// nothing.
    n_buffered: Arc<AtomicUsize>,
}

/// A request body, which counts towards the total limit until it is dropped.
pub(crate) struct BufferedBody {
    bytes: Vec<u8>,
    n_buffered: Arc<AtomicUsize>,
}

impl AsRef<[u8]> for BufferedBody {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

impl Drop for BufferedBody {
    fn drop(&mut self) {
        self.n_buffered.fetch_sub(self.bytes.len(), Ordering::Relaxed);
    }
}

impl BodyReader {
    pub(crate) fn new(options: &Options) -> Self {
        let &Options { max_body_bytes, timeout, .. } = options;
        let max_buffered = max_body_bytes.saturating_mul(options.capacity());
        Self { max_body_bytes, timeout, max_buffered, n_buffered: Arc::default() }
    }

    pub(crate) async fn receive(&self, body: Body) -> HttpResult<BufferedBody> {
        tokio::time::timeout(self.timeout, self.read(body)).await.unwrap_or_else(|_| {
            let problem = format!("the body took over {} s to arrive", self.timeout.as_secs_f64());
            Err(HttpError::new(StatusCode::REQUEST_TIMEOUT, problem))
        })
    }

    async fn read(&self, mut body: Body) -> HttpResult<BufferedBody> {
        self.check_len(body.size_hint().lower())?;
        let mut received =
            BufferedBody { bytes: Vec::new(), n_buffered: Arc::clone(&self.n_buffered) };
        while let Some(frame) = body.frame().await {
            let broken = |cause| HttpError::new(StatusCode::BAD_REQUEST, cause);
            let Ok(chunk) = frame.map_err(broken)?.into_data() else { continue };
            self.check_len((received.bytes.len() + chunk.len()) as u64)?;
            received.bytes.extend_from_slice(&chunk);
            let n_buffered =
                self.n_buffered.fetch_add(chunk.len(), Ordering::Relaxed) + chunk.len();
            if n_buffered > self.max_buffered && received.bytes.len() > SMALL_BYTES {
                return Err(HttpError::busy());
            }
        }
        Ok(received)
    }

    fn check_len(&self, len: u64) -> HttpResult<()> {
        if len > self.max_body_bytes as u64 {
            let problem = format!("the body is over the limit of {} bytes", self.max_body_bytes);
            return Err(HttpError::new(StatusCode::PAYLOAD_TOO_LARGE, problem));
        }
        Ok(())
    }
}
