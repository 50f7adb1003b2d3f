//! The TCP transport. Workers connect to each other directly, and prove that they share a token.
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
mod options;
mod socket;
mod step;
#[cfg(test)]
mod tests;

use std::fmt::Display;
use std::net::{SocketAddr, TcpListener, ToSocketAddrs};
use std::sync::Arc;

use hedgerow_core::{Error, Result};

pub use collective::TcpCluster;
pub use options::Options;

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

    /// The bound address, with the port that the system chose if 0 was asked for.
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
