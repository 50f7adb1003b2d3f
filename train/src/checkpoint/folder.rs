//! The default store: a folder with the newest checkpoint, the one before it, and a lock.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use hedgerow_core::{Error, Result};

use super::store::CheckpointStore;

const PREFIX: &str = "round-";
const SUFFIX: &str = ".checkpoint";
const LOCK: &str = ".hedgerow-lock";
/// With a rank, the one name for all of a worker's writes, so that killed jobs do not pile up files.
const PARTIAL: &str = ".hedgerow-partial-";

#[derive(Debug)]
pub(super) struct Folder {
    path: PathBuf,
    rank: usize,
    /// The system releases the lock however the process ends.
    lock: Option<File>,
}

impl Folder {
    pub(super) fn new(path: PathBuf) -> Self {
        Self { path, rank: 0, lock: None }
    }

    fn file(&self, n_rounds: usize) -> PathBuf {
        self.path.join(format!("{PREFIX}{n_rounds:06}{SUFFIX}"))
    }

    fn named_in(&self, error: io::Error) -> Error {
        Error::from(error).in_file(&self.path)
    }
}

impl CheckpointStore for Folder {
    fn path(&self) -> &Path {
        &self.path
    }

    fn open(&mut self, rank: usize) -> Result<bool> {
        let lock = fs::create_dir_all(&self.path).and_then(|()| File::create(self.path.join(LOCK)));
        let lock = lock.map_err(|error| self.named_in(error))?;
        // Any other error means a file system without locks, as some network ones are.
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            return Ok(false);
        }
        (self.rank, self.lock) = (rank, Some(lock));
        Ok(true)
    }

    fn list(&self) -> Result<Vec<(usize, PathBuf)>> {
        let mut files = Vec::new();
        for entry in fs::read_dir(&self.path).map_err(|error| self.named_in(error))? {
            let path = entry.map_err(|error| self.named_in(error))?.path();
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            let number = || name.strip_prefix(PREFIX)?.strip_suffix(SUFFIX)?.parse().ok();
            if let Some(n_rounds) = number().filter(|&n_rounds| self.file(n_rounds) == path) {
                files.push((n_rounds, path));
            }
        }
        files.sort_unstable_by(|a, b| b.cmp(a));
        Ok(files)
    }

    fn add(&mut self, n_rounds: usize, bytes: &[u8], previous: Option<usize>) -> Result<()> {
        let partial = self.path.join(format!("{PARTIAL}{}", self.rank));
        let write = || {
            let mut file = File::create(&partial)?;
            file.write_all(bytes)?;
            file.sync_all()?;
            fs::rename(&partial, self.file(n_rounds))
        };
        write().map_err(|error| self.named_in(error))?;
        for (other, path) in self.list()? {
            if other != n_rounds && Some(other) != previous {
                // A file left behind does no harm, and without locks another worker may have been first.
                let _ = fs::remove_file(path);
            }
        }
        Ok(())
    }

    fn close(&mut self) {
        self.lock = None;
    }
}
