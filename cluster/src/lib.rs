//! Collective operations between processes, over [`tcp`] or, with the `mpi` feature, over MPI.
//!
//! Both transports send heartbeats from a thread of their own. So a worker may compute for as long
//! as it likes, and one that dies or freezes is named by all the rest.
//! `docs/cluster-transports.md` describes the protocol.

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
