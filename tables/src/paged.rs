//! Reading under a memory limit: batch after batch goes to a pager, which keeps the rows on disk.

use std::path::PathBuf;

use hedgerow_core::data::{Pager, Paging};
use hedgerow_core::{Dataset, Result};

use crate::cluster::Opening;
use crate::column_type::Plan;
use crate::container::Part;
use crate::open::Opened;
use crate::reader::{Request, TableReader};
use crate::{dense, libsvm, text};

/// A batch is in memory as text, as columns and as rows, while the next is being read. So the
/// reader as a whole takes about a tenth of the limit.
const BATCHES_IN_LIMIT: u64 = 40;
/// Larger batches are no faster.
const MAX_BATCH_LEN: u64 = 64 << 20;

#[derive(Clone, Debug, Default)]
pub(crate) struct PageOptions {
    pub(crate) memory_limit: Option<u64>,
    pub(crate) folder: Option<PathBuf>,
}

impl TableReader {
    /// Makes [`read`](Self::read) and [`read_for`](Self::read_for) keep the features on disk, so
    /// that reading and training take about this many bytes of memory. The model is the same.
    pub fn memory_limit(mut self, n_bytes: u64) -> Self {
        self.pages.memory_limit = Some(n_bytes);
        self
    }

    /// Names the folder for what a [`memory_limit`](Self::memory_limit) puts on disk. By default it
    /// is the system's temporary folder. The files have no names, so none is ever left behind.
    pub fn page_folder(mut self, path: impl Into<PathBuf>) -> Self {
        self.pages.folder = Some(path.into());
        self
    }
}

impl PageOptions {
    pub(crate) fn folder(&self) -> PathBuf {
        self.folder.clone().unwrap_or_else(std::env::temp_dir)
    }

    /// The most rows of so many values in a batch.
    pub(crate) fn max_rows(&self, n_values: usize) -> usize {
        (self.batch_len() / (size_of::<f32>() * n_values.max(1))).max(1)
    }

    /// How much text to read ahead. It always holds the top, which shows how a file is laid out.
    pub(crate) fn window_len(&self) -> Option<usize> {
        self.memory_limit.map(|_| self.batch_len().max(text::CHUNK_LEN))
    }

    fn batch_len(&self) -> usize {
        (self.memory_limit.unwrap_or(u64::MAX) / BATCHES_IN_LIMIT).min(MAX_BATCH_LEN) as usize
    }
}

impl Request<'_> {
    pub(crate) fn read_paged(self, parts: Vec<Part>) -> Result<Dataset<'static>> {
        let folder = self.options.pages.folder();
        let parts = parts.into_iter().map(|part| part.spooled(&folder));
        let parts = parts.collect::<Result<Vec<_>>>()?;
        let mut opening = Opening::default();
        if let Some(part) = parts.first() {
            match self.open_feed(part).map_err(|error| error.in_file(&part.name))? {
                Opened::Table(feed) => opening.add_table(part, feed.heading(), self)?,
                Opened::Libsvm(_) => opening.add_libsvm(part),
            }
        }
        match opening.agree(self)? {
            Some(columns) => dense::read_paged(&parts, Plan::new(columns, self)),
            None => libsvm::read_paged(&parts, self),
        }
    }

    pub(crate) fn pager(self) -> Result<Pager> {
        let pages = &self.options.pages;
        let paging = Paging::new(pages.memory_limit.unwrap_or(u64::MAX)).folder(pages.folder());
        Pager::new(paging.threads(self.options.n_threads))
    }
}
