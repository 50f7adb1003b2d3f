//! One file as a run of small datasets, so that memory does not grow with the file.

use std::fmt;
use std::fs::File;
use std::path::{Path, PathBuf};

use hedgerow_core::data::Narrowing;
use hedgerow_core::{Dataset, Result, Warnings, threads};

use crate::column_type::judge;
use crate::columns::{Column, Heading};
use crate::detect::{Format, detect};
use crate::open::refuse_folder;
use crate::reader::Request;
use crate::rows::{Block, Rows};
use crate::text_stream::TextStream;
use crate::{csv, dense, libsvm, parquet};

/// An open file that gives up its rows a batch at a time.
pub(crate) trait BatchSource: Send {
    /// The next rows, at most `max_rows` and perhaps none.
    fn next_batch(&mut self, max_rows: usize) -> Result<Dataset<'static>>;

    fn is_at_end(&self) -> bool;

    /// Warns of what only all the rows together can show.
    fn warn_of_losses(&self);
}

/// What a format with named columns implements to be read in batches.
pub(crate) trait Feed: Send {
    fn heading(&self) -> &Heading;

    /// What messages count the file in: "line" or "row".
    fn unit(&self) -> &'static str;

    /// The next rows, at most `max_rows`, with a piece for each of `columns`, which never change.
    fn next_blocks(&mut self, columns: &[Column<'_>], max_rows: usize) -> Result<Vec<Block>>;

    fn is_at_end(&self) -> bool;
}

/// The rows of a file in order, from [`TableReader::batches`](crate::TableReader::batches).
///
/// Only a file with no rows gives an empty batch, and nothing follows an error.
#[must_use]
pub struct Batches<'a> {
    /// Nothing, once the file has ended or failed.
    source: Option<Box<dyn BatchSource + 'a>>,
    max_rows: usize,
    n_threads: usize,
    has_begun: bool,
}

impl<'a> Batches<'a> {
    pub(crate) fn open(path: &Path, request: Request<'a>, max_rows: usize) -> Result<Self> {
        let source = open(path, request).map_err(|error| error.in_file(path))?;
        let (max_rows, n_threads) = (max_rows.max(1), request.options.n_threads);
        Ok(Self { source: Some(source), max_rows, n_threads, has_begun: false })
    }
}

fn open<'a>(path: &Path, request: Request<'a>) -> Result<Box<dyn BatchSource + 'a>> {
    refuse_folder(path)?;
    let stream = TextStream::new(File::open(path)?)?;
    let feed = match detect(stream.unread())? {
        Format::Libsvm => return libsvm::in_batches(path, stream, request),
        Format::Csv => csv::feed(stream, request)?,
        Format::Parquet => parquet::feed(stream)?,
    };
    let columns = feed.heading().choose(request)?;
    let narrowings = vec![Narrowing::default(); columns.len()];
    Ok(Box::new(ColumnBatches { path: path.to_owned(), feed, request, columns, narrowings }))
}

impl Iterator for Batches<'_> {
    type Item = Result<Dataset<'static>>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let mut source = self.source.take()?;
            let batch = match threads::install(self.n_threads, || source.next_batch(self.max_rows))
            {
                Ok(batch) => batch,
                Err(error) => return Some(Err(error)),
            };
            match source.is_at_end() {
                true => source.warn_of_losses(),
                false => self.source = Some(source),
            }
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
    /// How each column's numbers have fared so far.
    narrowings: Vec<Narrowing>,
}

impl BatchSource for ColumnBatches<'_> {
    fn next_batch(&mut self, max_rows: usize) -> Result<Dataset<'static>> {
        let blocks = self.feed.next_blocks(&self.columns, max_rows);
        let blocks = blocks.map_err(|error| error.in_file(&self.path))?;
        let mut rows = Rows::default();
        rows.push_file(&self.path, self.feed.unit(), blocks)?;
        let (mut verdicts, until_the_end) = (Vec::new(), Warnings::silent());
        for (slot, column) in self.columns.iter().enumerate() {
            verdicts.push(judge(&rows, slot, column, &until_the_end)?);
            rows.pieces(slot).for_each(|piece| self.narrowings[slot].merge(&piece.narrowing));
        }
        dense::assemble(rows, &self.columns, &verdicts, self.request)
    }

    fn is_at_end(&self) -> bool {
        self.feed.is_at_end()
    }

    fn warn_of_losses(&self) {
        for (column, narrowing) in self.columns.iter().zip(&self.narrowings) {
            if let Some(loss) = narrowing.loss() {
                self.request.options.warnings.warn(format!("{column} {loss}"));
            }
        }
    }
}
