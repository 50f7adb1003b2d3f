//! The settings with which a worker joins a job over TCP.

use std::fmt::{self, Debug};
use std::time::Duration;

use hedgerow_core::{Error, Result};

use crate::heartbeat::{DEFAULT_TIMEOUT, checked_timeout};

/// A worker's rank, its peers, their shared token, and the timeouts.
#[derive(Clone)]
#[must_use]
pub struct Options {
    pub(super) rank: usize,
    pub(super) peers: Vec<String>,
    pub(super) token: Vec<u8>,
    timeout: Duration,
    join_timeout: Option<Duration>,
}

impl Options {
    /// Options for the worker `rank`. `peers` has every worker's `HOST:PORT` in rank order, this
    /// worker's included. All must have the same secret `token`.
    pub fn new(
        rank: usize,
        peers: impl IntoIterator<Item = impl ToString>,
        token: impl Into<Vec<u8>>,
    ) -> Self {
        let peers = peers.into_iter().map(|peer| peer.to_string()).collect();
        Self { rank, peers, token: token.into(), timeout: DEFAULT_TIMEOUT, join_timeout: None }
    }

    /// Sets how long another worker may send no heartbeat before it is considered lost. A slow
    /// worker still sends heartbeats. Give every worker the same timeout.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Sets how long to wait for the others to start and for their names to resolve. The default is
    /// the [`timeout`](Self::timeout).
    pub fn join_timeout(self, timeout: Duration) -> Self {
        Self { join_timeout: Some(timeout), ..self }
    }

    /// Refuses options that no job could start with. Connecting does this too.
    pub fn check(&self) -> Result<()> {
        let Self { rank, peers, token, .. } = self;
        for (idx, peer) in peers.iter().enumerate() {
            let parts = peer.rsplit_once(':').filter(|(host, _)| !host.is_empty());
            if parts.and_then(|(_, port)| port.parse::<u16>().ok()).is_none_or(|port| port == 0) {
                let problem = format!("got {peer:?}; expected HOST:PORT, such as 10.0.0.7:9099");
                return Err(Error::param("peers", problem));
            }
            if peers[..idx].contains(peer) {
                let problem = format!("{peer} is there twice; each worker needs its own address");
                return Err(Error::param("peers", problem));
            }
        }
        if *rank >= peers.len() {
            let problem =
                format!("got {rank}; expected less than {}, the peers' number", peers.len());
            return Err(Error::param("rank", problem));
        }
        self.timeouts()?;
        if token.is_empty() {
            return Err(Error::param("token", "it is empty; the workers need a shared secret"));
        }
        Ok(())
    }

    /// The heartbeat timeout and the join timeout, both checked.
    pub(super) fn timeouts(&self) -> Result<(Duration, Duration)> {
        let join_timeout = self.join_timeout.unwrap_or(self.timeout);
        Ok((checked_timeout(self.timeout)?, checked_timeout(join_timeout)?))
    }
}

/// Leaves out the token, which is secret.
impl Debug for Options {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut out = out.debug_struct("Options");
        out.field("rank", &self.rank).field("peers", &self.peers).finish_non_exhaustive()
    }
}
