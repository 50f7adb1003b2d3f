//! Saving a job as it goes, so that the same job started again ends with the same bytes.
//!
//! Every worker with a store of its own keeps whole checkpoints there, so any one of them is enough
//! to resume from, with any number of workers.
//!
//! `docs/training.md` describes the file. One saved by any release must open in every later one.

mod checkpointer;
mod file;
mod folder;
mod options;
mod store;

pub(crate) use checkpointer::Checkpointer;
pub use options::Checkpoints;
pub use store::CheckpointStore;
