//! The files of a checkpoint folder: the newest checkpoint, the one before it, and a lock.

use std::fs::{self, File, TryLockError};
use std::io::Write;
use std::path::{Path, PathBuf};

use hedgerow_core::{Error, Result};

const PREFIX: &str = "round-";
const SUFFIX: &str = ".checkpoint";
const LOCK: &str = ".hedgerow-lock";
/// With a rank, one name for all its writes, so that killed jobs do not leave files to pile up.
const PARTIAL: &str = ".hedgerow-partial-";

pub(super) struct Folder {
    path: PathBuf,
    rank: usize,
    /// The system releases it however the process ends.
    _lock: File,
}

impl Folder {
    /// Makes the folder if need be, and keeps others out of it, unless another has it already.
    pub(super) fn open(path: &Path, rank: usize) -> Result<Option<Self>> {
        let lock = fs::create_dir_all(path).and_then(|()| File::create(path.join(LOCK)));
        let lock = lock.map_err(|error| Error::from(error).in_file(path))?;
        Ok(match lock.try_lock() {
            Err(TryLockError::WouldBlock) => None,
            // Some network file systems have no locks.
            Ok(()) | Err(TryLockError::Error(_)) => {
                Some(Self { path: path.to_owned(), rank, _lock: lock })
            }
        })
    }

    /// The file of the checkpoint after so many rounds.
    pub(super) fn file(&self, n_rounds: usize) -> PathBuf {
        file(&self.path, n_rounds)
    }

    /// The rounds of the checkpoints here, newest first.
    pub(super) fn list(&self) -> Result<Vec<usize>> {
        list(&self.path).map_err(|error| self.about(error))
    }

    /// Adds a checkpoint, and then removes every other but that of the round `previous`.
    pub(super) fn add(&self, n_rounds: usize, bytes: &[u8], previous: Option<usize>) -> Result<()> {
        let partial = self.path.join(format!("{PARTIAL}{}", self.rank));
        let write = || {
            let mut file = File::create(&partial)?;
            file.write_all(bytes)?;
            file.sync_all()?;
            fs::rename(&partial, self.file(n_rounds))
        };
        write().map_err(|error| self.about(error))?;
        let is_spare = |&other: &usize| other != n_rounds && Some(other) != previous;
        for other in self.list()?.into_iter().filter(is_spare) {
            // One left behind does no harm, and without locks another worker may have been first.
            let _ = fs::remove_file(self.file(other));
        }
        Ok(())
    }

    fn about(&self, error: std::io::Error) -> Error {
        Error::from(error).in_file(&self.path)
    }
}

pub(super) fn file(folder: &Path, n_rounds: usize) -> PathBuf {
    folder.join(format!("{PREFIX}{n_rounds:06}{SUFFIX}"))
}

/// As [`Folder::list`], without taking the folder.
pub(super) fn list(folder: &Path) -> std::io::Result<Vec<usize>> {
    let mut rounds = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let number = || name.strip_prefix(PREFIX)?.strip_suffix(SUFFIX)?.parse().ok();
        rounds.extend(number().filter(|&n_rounds| file(folder, n_rounds) == path));
    }
    rounds.sort_unstable_by(|a, b| b.cmp(a));
    Ok(rounds)
}
