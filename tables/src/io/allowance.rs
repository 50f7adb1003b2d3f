//! Limits what a file may unpack to, in proportion to its size.
//!
//! Compression, runs, dictionaries and columns of nulls all let a few bytes claim gigabytes. Each
//! claim is checked here before anything is allocated for it. The limits are far above what a table
//! with any information in it needs.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use hedgerow_core::{Error, Result};

use super::text::MAX_LINE_LEN;

/// A file may unpack to `SPARE_BYTES` and hold `SPARE_CELLS`, plus `PER_STORED_BYTE` of each for
/// every byte that it has.
const SPARE_BYTES: u64 = MAX_LINE_LEN as u64;
const SPARE_CELLS: u64 = 1 << 25;
const PER_STORED_BYTE: u64 = 4096;
/// A cell of JSON or ARFF takes about this many times the memory of a cell in a column.
const LISTED_CELL_COST: u64 = 16;

/// What one file may still unpack to. Clones share it.
#[derive(Clone, Default)]
pub(crate) struct Allowance {
    /// The file's size. For a pipe, it is the bytes read so far.
    n_stored: Arc<AtomicU64>,
    n_spent: Arc<AtomicU64>,
}

impl Allowance {
    pub(super) fn add_stored(&self, n_bytes: u64) {
        self.n_stored.fetch_add(n_bytes, Ordering::Relaxed);
    }

    pub(crate) fn n_stored(&self) -> u64 {
        self.n_stored.load(Ordering::Relaxed)
    }

    /// The same file's allowance with nothing spent, for another pass over it.
    pub(crate) fn renewed(&self) -> Self {
        Self { n_stored: Arc::clone(&self.n_stored), n_spent: Arc::default() }
    }

    /// Counts bytes that the file unpacks to, and fails if they are too many in all.
    pub(crate) fn spend(&self, n_bytes: u64) -> Result<()> {
        let n_spent = self.n_spent.fetch_add(n_bytes, Ordering::Relaxed).saturating_add(n_bytes);
        self.check("bytes or more", n_spent, self.limit(SPARE_BYTES))
    }

    /// As [`spend`](Self::spend), for a `piece` that is unpacked whole, such as a page. Its `size`
    /// is the greater of its cells and its stored bytes.
    #[cfg(any(feature = "arrow", feature = "parquet"))]
    pub(crate) fn spend_on(&self, piece: &str, n_bytes: u64, size: u64) -> Result<()> {
        /// More than any number takes in a cell.
        const PER_CELL: u64 = 64;
        let limit = size.saturating_mul(PER_CELL).saturating_add(SPARE_BYTES);
        if n_bytes > limit {
            return Err(too_large(format!("{piece} claims {n_bytes} bytes"), limit));
        }
        self.spend(n_bytes)?;
        // The decoders abort the process if memory runs out, so a large allocation is tried first.
        if n_bytes > SPARE_BYTES / 4 {
            let len = usize::try_from(n_bytes).unwrap_or(usize::MAX);
            std::hint::black_box(hedgerow_support::memory::try_zeroed::<u8>(len)?);
        }
        Ok(())
    }

    pub(crate) fn check_cells(&self, n_cells: u64) -> Result<()> {
        self.check("cells", n_cells, self.limit(SPARE_CELLS))
    }

    /// As [`check_cells`](Self::check_cells), for a format whose cells are kept one by one.
    pub(crate) fn check_listed_cells(&self, n_cells: usize) -> Result<()> {
        self.check("cells", n_cells as u64, self.limit(SPARE_CELLS) / LISTED_CELL_COST)
    }

    /// Fails if the file unpacks to a `count` of `what` that is over `limit`.
    pub(crate) fn check(&self, what: &str, count: u64, limit: u64) -> Result<()> {
        if count > limit {
            let claim = format!("its {} bytes unpack to {count} {what}", self.n_stored());
            return Err(too_large(claim, limit));
        }
        Ok(())
    }

    fn limit(&self, spare: u64) -> u64 {
        self.n_stored().saturating_mul(PER_STORED_BYTE).saturating_add(spare)
    }
}

fn too_large(claim: String, limit: u64) -> Error {
    Error::data(format!(
        "{claim}, and the limit for its size is {limit}; if the file is not damaged, save the \
         table as uncompressed CSV"
    ))
}
