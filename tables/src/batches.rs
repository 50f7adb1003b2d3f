//! A file or a folder as a run of small datasets, so that memory does not grow with it.

use std::collections::{BTreeMap, VecDeque};
use std::fmt;
use std::path::{Path, PathBuf};

use hedgerow_core::data::Narrowing;
use hedgerow_core::{Dataset, Result, Warnings, threads};
use serde::{Deserialize, Serialize};

use crate::cell::Notation;
use crate::column_type::{Plan, check_pieces};
use crate::columns::{Column, Heading};
use crate::container::Part;
use crate::open::{Opened, mixed_formats};
use crate::reader::Request;
use crate::rows::{Block, Rows};
use crate::targets::Queries;
use crate::{dense, libsvm};

/// About the most values in a batch of a format that is stored by column.
#[cfg(any(feature = "arrow", feature = "parquet"))]
pub(crate) const BATCH_CELLS: usize = 1 << 21;

/// An open file that gives up its rows a batch at a time.
pub(crate) trait BatchSource: Send {
    /// The next rows, at most `max_rows` and perhaps none.
    fn next_batch(&mut self, max_rows: usize, losses: &mut Losses) -> Result<Dataset<'static>>;

    fn is_at_end(&self) -> bool;
}

/// How columns' numbers have fared in `f32`, which only all the rows together can show.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Losses(BTreeMap<usize, (String, Narrowing)>);

impl Losses {
    /// The summary of the column that is at `idx` in every file.
    pub(crate) fn of(&mut self, idx: usize, column: impl fmt::Display) -> &mut Narrowing {
        &mut self.0.entry(idx).or_insert_with(|| (column.to_string(), Narrowing::default())).1
    }

    pub(crate) fn merge(&mut self, other: Self) {
        other.0.into_iter().for_each(|(idx, (column, its))| self.of(idx, column).merge(&its));
    }

    pub(crate) fn warn(&self, warnings: &Warnings) {
        for (column, narrowing) in self.0.values() {
            if let Some(loss) = narrowing.loss() {
                warnings.warn(format!("{column} {loss}"));
            }
        }
    }
}

/// What a format with named columns implements to be read in batches.
pub(crate) trait Feed: Send {
    fn heading(&self) -> &Heading;

    /// What messages count the file in: "line" or "row".
    fn unit(&self) -> &'static str;

    /// Offers each column's notation. For prediction, delimited text settles its own.
    fn use_notations(&mut self, notations: Vec<Notation>);

    /// The next rows, at most `max_rows`, with a piece for each of `columns`, which never change.
    fn next_blocks(&mut self, columns: &[Column<'_>], max_rows: usize) -> Result<Vec<Block>>;

    fn is_at_end(&self) -> bool;
}

/// The rows of a table in order, from [`TableReader::batches`](crate::TableReader::batches).
///
/// Only a table with no rows gives an empty batch, and nothing follows an error.
#[must_use]
pub struct Batches<'a> {
    request: Request<'a>,
    /// Nothing, once the table has ended or failed.
    source: Option<Box<dyn BatchSource + 'a>>,
    unopened: VecDeque<Part>,
    /// The last file of each kind so far, since the two cannot be one table.
    libsvm: Option<PathBuf>,
    table: Option<PathBuf>,
    losses: Losses,
    max_rows: usize,
    has_begun: bool,
}

impl<'a> Batches<'a> {
    pub(crate) fn open(path: &Path, request: Request<'a>, max_rows: usize) -> Result<Self> {
        if request.options.pages.memory_limit.is_some() {
            let warning = "--memory-limit is unused, since these rows are read in batches anyway";
            request.options.warnings.warn(warning);
        }
        let mut batches = Self {
            request,
            source: None,
            unopened: Part::list(path, &request.options.warnings)?.into(),
            libsvm: None,
            table: None,
            losses: Losses::default(),
            max_rows: max_rows.max(1),
            has_begun: false,
        };
        batches.source = threads::install(request.options.n_threads, || batches.open_next())?;
        Ok(batches)
    }

    fn open_next(&mut self) -> Result<Option<Box<dyn BatchSource + 'a>>> {
        let Some(part) = self.unopened.pop_front() else { return Ok(None) };
        let (request, path) = (self.request, part.name.clone());
        let opened = request.open_feed(&part).map_err(|error| error.in_file(&path))?;
        match opened {
            Opened::Table(_) => self.table = Some(path.clone()),
            Opened::Libsvm(_) => self.libsvm = Some(path.clone()),
        }
        if let (Some(libsvm), Some(table)) = (&self.libsvm, &self.table) {
            return Err(mixed_formats(libsvm, table));
        }
        Ok(Some(match opened {
            Opened::Libsvm(stream) => libsvm::in_batches(&part, stream, request)?,
            Opened::Table(mut feed) => {
                let columns = feed.heading().choose(request).map_err(|e| e.in_file(&path))?;
                let Plan { columns, notations, .. } = Plan::new(columns, request);
                feed.use_notations(notations);
                Box::new(ColumnBatches { path, feed, request, columns })
            }
        }))
    }

    /// The next rows, perhaps none, or nothing after the last file's last.
    fn step(&mut self) -> Result<Option<Dataset<'static>>> {
        let Some(mut source) = self.source.take() else { return Ok(None) };
        let batch = source.next_batch(self.max_rows, &mut self.losses)?;
        let batch = self.request.fill_zeros(batch)?;
        self.source = if source.is_at_end() { self.open_next()? } else { Some(source) };
        if self.source.is_none() {
            self.losses.warn(&self.request.options.warnings);
        }
        Ok(Some(batch))
    }
}

impl Iterator for Batches<'_> {
    type Item = Result<Dataset<'static>>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let n_threads = self.request.options.n_threads;
            let batch = match threads::install(n_threads, || self.step()) {
                Ok(batch) => batch?,
                Err(error) => {
                    self.source = None;
                    return Some(Err(error));
                }
            };
            if batch.n_rows() > 0 || (self.source.is_none() && !self.has_begun) {
                self.has_begun = true;
                return Some(Ok(batch));
            }
        }
    }
}

impl fmt::Debug for Batches<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Batches").field("max_rows", &self.max_rows).finish_non_exhaustive()
    }
}

/// The batches of a file with named columns. A model has settled each column's kind already.
struct ColumnBatches<'a> {
    path: PathBuf,
    feed: Box<dyn Feed>,
    request: Request<'a>,
    columns: Vec<Column<'a>>,
}

impl BatchSource for ColumnBatches<'_> {
    fn next_batch(&mut self, max_rows: usize, losses: &mut Losses) -> Result<Dataset<'static>> {
        let blocks = self.feed.next_blocks(&self.columns, max_rows);
        let blocks = blocks.map_err(|error| error.in_file(&self.path))?;
        let mut rows = Rows::default();
        rows.push_file(&self.path, self.feed.unit(), blocks)?;
        check_pieces(&rows, &self.columns)?;
        for (slot, column) in self.columns.iter().enumerate() {
            let narrowing = losses.of(slot, column);
            rows.pieces(slot).for_each(|piece| narrowing.merge(&piece.narrowing));
        }
        // A prediction does not depend on its query.
        dense::assemble(rows, &self.columns, &mut Queries::default(), self.request)
    }

    fn is_at_end(&self) -> bool {
        self.feed.is_at_end()
    }
}
