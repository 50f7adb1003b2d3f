//! What the TCP and MPI transports offer beyond the collective operations.

use hedgerow_core::Collective;

/// A [`Collective`] whose workers are processes, and so can be lost.
pub trait Cluster: Collective {
    /// The bytes and operations that this worker has exchanged so far.
    fn traffic(&self) -> Traffic;

    /// The rank of the worker whose death or silence ended the job, if any.
    fn lost_worker(&self) -> Option<usize>;

    /// Leaves the job, once the others have all that this worker sent. No operation may follow.
    /// Dropping the cluster does the same.
    fn close(&self);
}

/// What one worker has exchanged with all the others, heartbeats aside.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Traffic {
    /// The bytes sent.
    pub bytes_sent: u64,
    /// The bytes received.
    pub bytes_received: u64,
    /// The number of collective operations finished.
    pub n_exchanges: u64,
}
