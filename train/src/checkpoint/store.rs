//! Where checkpoints are kept.

use std::fmt::Debug;
use std::path::{Path, PathBuf};

use hedgerow_core::Result;

/// Names, writes and retires a job's checkpoint files. Training decides when to save one, and which
/// to resume from. Give one to [`Checkpoints::in_store`](crate::Checkpoints::in_store).
pub trait CheckpointStore: Debug + Send {
    /// The store as messages name it.
    fn path(&self) -> &Path;

    /// For a platform whose checkpoints must be models, their format, such as `"ubj"`.
    ///
    /// Such a checkpoint holds one model, its best round, and what identifies the job's data and
    /// parameters. It holds no scores.
    fn model_format(&self) -> Option<&'static str> {
        None
    }

    /// Takes the store for the worker at `rank`, and says whether it could. If another worker of
    /// the job has it already, that one saves for both.
    fn open(&mut self, rank: usize) -> Result<bool>;

    /// The number of rounds and the file of each checkpoint that is worth trying, newest first.
    fn list(&self) -> Result<Vec<(usize, PathBuf)>>;

    /// Adds a checkpoint of `n_rounds`, whole or not at all, and may then remove old ones.
    /// `previous` is the newest until now that is known to be undamaged.
    fn add(&mut self, n_rounds: usize, bytes: &[u8], previous: Option<usize>) -> Result<()>;

    /// Called when the job that opened the store has ended.
    fn close(&mut self);
}
