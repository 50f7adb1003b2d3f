//! Workers that connect to each other over TCP, and prove that they share a token.
//!
//! Each worker first binds its own address, so that a scheduler can learn every port, and then
//! connects to the rest:
//!
//! ```
//! use hedgerow_cluster::tcp::{Listener, Options};
//! use hedgerow_core::{Collective, Reduce, Result};
//!
//! let listeners = [Listener::bind("127.0.0.1:0")?, Listener::bind("127.0.0.1:0")?];
//! let peers = listeners.each_ref().map(Listener::address);
//! let workers = listeners.into_iter().enumerate().map(|(rank, listener)| {
//!     std::thread::spawn(move || -> Result<i64> {
//!         let cluster = listener.connect(&Options::new(rank, peers, "a long random secret"))?;
//!         let mut values = [10 + rank as i64];
//!         cluster.allreduce(&mut values, Reduce::Sum)?;
//!         Ok(values[0])
//!     })
//! });
//! for worker in workers.collect::<Vec<_>>() {
//!     assert_eq!(worker.join().unwrap()?, 21);
//! }
//! # Ok::<(), hedgerow_core::Error>(())
//! ```
//!
//! Nothing is encrypted, and a message is not signed: use a network that you trust.

mod collective;
mod handshake;
mod inbox;
mod join;
mod monitor;
mod step;
#[cfg(test)]
mod tests;

use std::fmt::{self, Debug, Display};
use std::io::{self, ErrorKind};
use std::net::{SocketAddr, TcpListener, ToSocketAddrs};
use std::sync::Arc;
use std::time::Duration;

use hedgerow_core::{Error, Result};

pub use collective::TcpCluster;

use crate::DEFAULT_TIMEOUT;
use crate::watch::checked_timeout;

/// A worker's own address, bound but not yet connected to the others.
#[derive(Debug)]
pub struct Listener {
    socket: TcpListener,
    address: SocketAddr,
}

impl Listener {
    /// Listens at `address`, which is `HOST:PORT`, and nowhere else. Port 0 takes any free one.
    pub fn bind(address: impl ToSocketAddrs + Display) -> Result<Self> {
        let bound = TcpListener::bind(&address).and_then(|socket| {
            socket.set_nonblocking(true)?;
            Ok(Self { address: socket.local_addr()?, socket })
        });
        bound.map_err(|cause| Error::other(format!("cannot listen at {address}: {cause}")))
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Waits for all the other workers, which may start in any order, and then stops listening.
    pub fn connect(self, options: &Options) -> Result<Arc<TcpCluster>> {
        options.check()?;
        let (timeout, join_timeout) = options.timeouts()?;
        let peers = join::join(&self.socket, options, join_timeout)?;
        Ok(Arc::new(TcpCluster::start(options.rank, peers, timeout, join_timeout)?))
    }
}

/// A worker's place in a job.
#[derive(Clone)]
#[must_use]
pub struct Options {
    rank: usize,
    peers: Vec<String>,
    token: Vec<u8>,
    timeout: Duration,
    join_timeout: Option<Duration>,
}

impl Options {
    /// The worker `rank` of those at `peers`, which are every worker's `HOST:PORT` in rank order,
    /// its own among them. All must have the same secret `token`.
    pub fn new(
        rank: usize,
        peers: impl IntoIterator<Item = impl ToString>,
        token: impl Into<Vec<u8>>,
    ) -> Self {
        let peers = peers.into_iter().map(|peer| peer.to_string()).collect();
        Self { rank, peers, token: token.into(), timeout: DEFAULT_TIMEOUT, join_timeout: None }
    }

    /// Sets how long another worker may be silent before it is taken for lost. One that is only
    /// slow is never silent. Give every worker the same.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Sets how long to wait for the others to start and for their names to resolve, if that is not
    /// to be the [`timeout`](Self::timeout).
    pub fn join_timeout(self, timeout: Duration) -> Self {
        Self { join_timeout: Some(timeout), ..self }
    }

    /// Refuses options that no job could start with. [`Listener::connect`] does this too.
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

    /// For silence, and for joining.
    fn timeouts(&self) -> Result<(Duration, Duration)> {
        let join_timeout = self.join_timeout.unwrap_or(self.timeout);
        Ok((checked_timeout(self.timeout)?, checked_timeout(join_timeout)?))
    }
}

/// Without the token.
impl Debug for Options {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut out = out.debug_struct("Options");
        out.field("rank", &self.rank).field("peers", &self.peers).finish_non_exhaustive()
    }
}

/// Whether `error` says only that a socket is to be tried again later.
fn is_not_ready(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut | ErrorKind::Interrupted)
}
