//! Collective operations between processes, over [`tcp`] or, with the `mpi` feature, over MPI.
//!
//! Both transports send heartbeats from a separate thread. A worker may therefore compute for any
//! length of time, while one that dies or freezes is detected and named by all the others.
//! `docs/distributed.md` describes the protocol.

mod cluster;
mod fault;
mod heartbeat;
#[cfg(feature = "mpi")]
pub mod mpi;
mod operation;
mod step_state;
pub mod tcp;

pub use cluster::{Cluster, Traffic};
pub use fault::{faulty_worker, lost_worker};
pub use heartbeat::DEFAULT_TIMEOUT;
