//! A temporary file, mapped into memory.
//!
//! Invariant: the file has no name, is mapped once and never changes its length. So its bytes
//! change only through this mapping, and releasing them loses nothing.

use std::fs::File;
use std::io::{self, Write};
use std::ops::Range;

use memmap2::MmapRaw;

/// The bounds on the size of one write of zeros. The upper bound is the size of a huge page.
const MIN_WRITE: usize = 64 << 10;
const MAX_WRITE: usize = 2 << 20;

#[derive(Debug)]
pub(super) struct Mapping(MmapRaw);

impl Mapping {
    /// Fills an empty `file` with zeros and maps it.
    ///
    /// Writing the zeros reports a full disk now, whereas a store into a sparse file would raise a
    /// signal later. Linux also caches each write as one folio and maps it whole, so larger writes
    /// make a pass cheaper but make each touch take more memory. Each write is at most about
    /// `run_bytes`.
    pub(super) fn of_zeros(mut file: File, n_bytes: usize, run_bytes: usize) -> io::Result<Self> {
        let zeros = vec![0; n_bytes.min(1 << run_bytes.clamp(MIN_WRITE, MAX_WRITE).ilog2())];
        for run in crate::threads::blocks(n_bytes, zeros.len()) {
            file.write_all(&zeros[..run.len()])?;
        }
        MmapRaw::map_raw(&file).map(Self)
    }

    pub(super) fn start(&self) -> *mut u8 {
        self.0.as_mut_ptr()
    }

    pub(super) fn n_bytes(&self) -> usize {
        self.0.len()
    }

    /// Brings some bytes into memory, so that a failing disk is an error and not a signal.
    #[cfg(target_os = "linux")]
    pub(super) fn load(&self, bytes: Range<usize>) -> io::Result<()> {
        match self.0.advise_range(memmap2::Advice::PopulateRead, bytes.start, bytes.len()) {
            // Linux before 5.14 lacks this advice, and loads the pages when they are read.
            Err(cause) if cause.kind() == io::ErrorKind::InvalidInput => Ok(()),
            outcome => outcome,
        }
    }

    #[cfg(not(target_os = "linux"))]
    pub(super) fn load(&self, _: Range<usize>) -> io::Result<()> {
        Ok(())
    }

    /// Takes some bytes out of the process's memory. They come back when they are next touched.
    #[cfg(target_os = "linux")]
    #[allow(unsafe_code)]
    pub(super) fn release(&self, bytes: Range<usize>) {
        assert!(bytes.end <= self.n_bytes());
        let advice = memmap2::UncheckedAdvice::DontNeed;
        // SAFETY: the range is in a shared mapping of a file, whose contents this advice leaves
        // alone, even while other threads use them. A refusal only means that they stay.
        let _ = unsafe { self.0.unchecked_advise_range(advice, bytes.start, bytes.len()) };
    }

    #[cfg(not(target_os = "linux"))]
    pub(super) fn release(&self, _: Range<usize>) {}
}
