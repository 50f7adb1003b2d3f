//! The caller's choice of where checkpoints go, and how often.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use hedgerow_core::data::Schema;
use hedgerow_support::threads::lock;

use super::file::SavedState;
use super::folder::Folder;
use super::store::CheckpointStore;

/// Where a job keeps its checkpoints, and how often it saves one.
#[derive(Clone, Debug)]
#[must_use]
pub struct Checkpoints {
    pub(super) store: Arc<Mutex<dyn CheckpointStore>>,
    pub(super) frequency: Frequency,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Frequency {
    Time,
    Rounds(usize),
    Growth,
}

impl Checkpoints {
    /// In this folder, after the first round and the last, and between them about once a second,
    /// or less often if saving would take more than 2% of the time.
    pub fn in_folder(folder: impl Into<PathBuf>) -> Self {
        Self::in_store(Folder::new(folder.into()))
    }

    /// As [`in_folder`](Self::in_folder), for a platform with a layout of its own.
    pub fn in_store(store: impl CheckpointStore + 'static) -> Self {
        Self { store: Arc::new(Mutex::new(store)), frequency: Frequency::Time }
    }

    /// Saves after every `n_rounds` rounds instead, and after the last.
    pub fn every(self, n_rounds: usize) -> Self {
        Self { frequency: Frequency::Rounds(n_rounds.max(1)), ..self }
    }

    /// Saves whenever the model has grown by a tenth instead, or after a minute, and after the last
    /// round. A quick job then writes about eleven times its model's size in all, however many
    /// rounds it has, which suits a store that uploads every file.
    pub fn as_model_grows(self) -> Self {
        Self { frequency: Frequency::Growth, ..self }
    }

    /// The schema of the job that saved the newest undamaged checkpoint, if there is one. A job of
    /// [format 1](Schema::is_format_1) resumes only on tables that are read with it.
    pub fn schema(&self) -> Option<Schema> {
        let files = lock(&self.store).list().ok()?.into_iter();
        let mut contents = files.filter_map(|(_, path)| std::fs::read(path).ok());
        let state = contents.find_map(|bytes| SavedState::from_bytes(&bytes).ok())?;
        Some(state.sessions.into_iter().next()?.metadata.schema)
    }
}

impl<P: AsRef<Path>> From<P> for Checkpoints {
    fn from(folder: P) -> Self {
        Self::in_folder(folder.as_ref())
    }
}
