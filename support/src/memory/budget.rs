//! Decides which large arrays stay in memory under a limit.
//!
//! | Share of the limit | Use |
//! |---|---|
//! | 2/3 | Arrays in memory. Bins, which are only read, get what is left of the first half |
//! | 1/6 | The parts of files that are mapped at one time |
//! | 1/8 | Histograms |

use std::fmt::Display;
use std::fs::File;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::mapping::Mapping;
use super::trimmer::Trimmer;
use crate::{Error, Result};

/// The bytes of all arrays that are in memory under a limit. The process has only one memory, so
/// the training and validation sets count together.
static N_CLAIMED: AtomicUsize = AtomicUsize::new(0);

/// About how many per-row arrays, such as margins and gradients, one pass reads or writes.
const STATE_RUNS: usize = 8;

/// An allocator of large arrays, which puts those that exceed its memory limit in mapped files. The
/// default has no limit.
#[derive(Clone, Debug, Default)]
pub struct Budget(Option<Arc<Limit>>);

#[derive(Debug)]
struct Limit {
    n_bytes: usize,
    folder: PathBuf,
    trimmer: Trimmer,
}

/// A number of bytes that count against every limit until the claim is dropped.
#[derive(Debug, Default)]
pub(super) struct Claim(usize);

impl Drop for Claim {
    fn drop(&mut self) {
        if self.0 > 0 {
            N_CLAIMED.fetch_sub(self.0, Ordering::Relaxed);
        }
    }
}

/// Where a budget has found room for an array.
pub(super) enum Reservation {
    Memory(Claim),
    /// A new mapping, filled with zeros.
    File(Arc<Mapping>),
}

impl Budget {
    /// At most `n_bytes` of memory. What does not fit goes to files in `folder`.
    pub fn limited(n_bytes: usize, folder: PathBuf) -> Self {
        Self(Some(Arc::new(Limit { n_bytes, folder, trimmer: Trimmer::new(n_bytes / 6) })))
    }

    /// Whether there is a limit.
    pub fn is_limited(&self) -> bool {
        self.0.is_some()
    }

    /// Finds room for an array that changes every round.
    pub(super) fn reserve(&self, n_bytes: usize) -> Result<Reservation> {
        self.place(n_bytes, self.share(3) * 2, STATE_RUNS)
    }

    /// Finds room for an array that is written once, and read at `n_runs` places at a time.
    pub(super) fn reserve_to_keep(&self, n_bytes: usize, n_runs: usize) -> Result<Reservation> {
        self.place(n_bytes, self.share(2), n_runs)
    }

    /// The most bytes of pages that a pass over the rows should hold at a time.
    pub fn window_bytes(&self) -> usize {
        self.share(12)
    }

    /// The most bytes that a tree's histograms should take.
    pub fn histogram_bytes(&self) -> usize {
        self.share(8)
    }

    /// An empty file that has no name, and so cannot outlive the process.
    pub fn file(&self) -> Result<File> {
        let limit = self.0.as_ref().ok_or_else(|| Error::other("pages need a memory limit"))?;
        tempfile::tempfile_in(&limit.folder).map_err(|cause| self.cannot_write(cause))
    }

    /// The error for a failed write to the spill folder.
    pub fn cannot_write(&self, cause: impl Display) -> Error {
        self.about_folder(format!(
            "cannot write pages here: {cause}; make room, or choose another folder for them"
        ))
    }

    /// The error for a failed read from the spill folder.
    pub fn cannot_read(&self, cause: impl Display) -> Error {
        self.about_folder(format!("cannot read back the pages written here: {cause}"))
    }

    fn about_folder(&self, problem: String) -> Error {
        let folder = self.0.as_ref().map(|limit| limit.folder.clone());
        Error::Io(std::io::Error::other(problem)).in_file(folder.unwrap_or_default())
    }

    fn share(&self, divisor: usize) -> usize {
        self.0.as_ref().map_or(usize::MAX, |limit| limit.n_bytes) / divisor
    }

    /// Reserves memory if all budgeted arrays would then take at most `ceiling` bytes, and
    /// otherwise a file.
    fn place(&self, n_bytes: usize, ceiling: usize, n_runs: usize) -> Result<Reservation> {
        let Some(limit) = self.0.as_ref().filter(|_| n_bytes > 0) else {
            return Ok(Reservation::Memory(Claim::default()));
        };
        let claim = |n_claimed: usize| n_claimed.checked_add(n_bytes).filter(|&sum| sum <= ceiling);
        if N_CLAIMED.fetch_update(Ordering::Relaxed, Ordering::Relaxed, claim).is_ok() {
            return Ok(Reservation::Memory(Claim(n_bytes)));
        }
        let run_bytes = self.window_bytes() / (2 * n_runs.max(1));
        let mapping = Mapping::of_zeros(self.file()?, n_bytes, run_bytes);
        let mapping = Arc::new(mapping.map_err(|cause| self.cannot_write(cause))?);
        limit.trimmer.watch(&mapping)?;
        Ok(Reservation::File(mapping))
    }
}
