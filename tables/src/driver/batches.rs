//! Streams a file or a folder as small datasets, so that memory does not grow with the table.
//!
//! Each column's notation is inferred from the rows read so far. A later cell that contradicts it
//! is an error, since earlier batches have already been returned.

use std::collections::VecDeque;
use std::fmt;
use std::path::Path;

use hedgerow_core::ndarray::{Array2, s};
use hedgerow_core::{Dataset, Error, Result};
use hedgerow_support::threads;

use super::assemble::{assemble, finish};
use super::cursor::{Cursor, name_of, positions_in};
use super::inputs::warn_of_side_files;
use super::queries::Queries;
use super::side_files;
use crate::batch::Source;
use crate::infer::{ColumnSelection, Plan, ReadContext, TableStats};
use crate::io::{Part, SideFileKind, WINDOW_LEN};
use crate::parse::ColumnKind;
use crate::sources;

/// The rows of a table in order, from [`TableReader::batches`](crate::TableReader::batches).
///
/// Only a table with no rows gives an empty batch, and nothing follows an error.
#[must_use]
pub struct Batches<'a> {
    /// `None` once the table has ended or failed.
    table: Option<Table<'a>>,
    /// Rows that have been read, and how many of them have been returned.
    pending: Option<(Dataset<'static>, usize)>,
    max_rows: usize,
    n_threads: usize,
    has_begun: bool,
}

/// The state of a table that is being streamed.
struct Table<'a> {
    plan: Plan<'a>,
    table_stats: TableStats,
    first_name: String,
    file: File,
    unopened: VecDeque<Part>,
}

/// The file that is being read.
struct File {
    source: Box<dyn Source>,
    cursor: Cursor,
    /// The base margins of the unread rows, if a side file gives them.
    base_margins: Option<Array2<f32>>,
}

impl<'a> Batches<'a> {
    pub(super) fn open(
        path: &Path,
        context: ReadContext<'a>,
        max_rows: usize,
        n_threads: usize,
    ) -> Result<Self> {
        if context.options.files.memory_limit.is_some() {
            context
                .warnings
                .warn("--memory-limit is unused, since these rows are read in batches anyway");
        }
        let table = threads::install(n_threads, || Table::open(Part::list(path)?.into(), context))?;
        Ok(Self {
            table: Some(table),
            pending: None,
            max_rows: max_rows.max(1),
            n_threads,
            has_begun: false,
        })
    }

    fn next_batch(&mut self) -> Result<Option<Dataset<'static>>> {
        while self.pending.is_none() {
            let Some(mut table) = self.table.take() else { return Ok(None) };
            match threads::install(self.n_threads, || table.next_rows())? {
                Some(data) => {
                    (self.pending, self.table) =
                        ((data.n_rows() > 0).then_some((data, 0)), Some(table))
                }
                None if self.has_begun => return Ok(None),
                None => return table.dataset(Default::default()).map(Some),
            }
        }
        self.has_begun = true;
        let Some((data, start)) = self.pending.take() else { return Ok(None) };
        let end = data.n_rows().min(start.saturating_add(self.max_rows));
        if end - start == data.n_rows() {
            return Ok(Some(data));
        }
        let batch = threads::install(self.n_threads, || data.select(&Vec::from_iter(start..end)))?;
        self.pending = (end < data.n_rows()).then_some((data, end));
        Ok(Some(batch))
    }
}

impl<'a> Table<'a> {
    fn open(mut unopened: VecDeque<Part>, context: ReadContext<'a>) -> Result<Self> {
        let part = unopened.pop_front().ok_or_else(|| Error::data("no file was given to read"))?;
        let source = open_source(&part, context)?;
        let plan = ColumnSelection::of(source.header(), context)
            .and_then(|selection| Plan::new(selection, context));
        let (plan, first_name) =
            (plan.map_err(|error| error.in_file(&part.name))?, name_of(Some(&part.name)));
        let (file, table_stats) = File::new(source, &part, &plan, &first_name)?;
        Ok(Self { plan, table_stats, first_name, file, unopened })
    }

    /// Reads the next rows, of which there may be zero. Returns `None` after the last file ends.
    fn next_rows(&mut self) -> Result<Option<Dataset<'static>>> {
        let Self { plan, table_stats, first_name, file, unopened } = self;
        let batches = file.cursor.next_batches(&mut *file.source)?;
        if batches.is_empty() {
            let Some(part) = unopened.pop_front() else {
                plan.warn(table_stats);
                return Ok(None);
            };
            let header_stats;
            (*file, header_stats) =
                File::new(open_source(&part, plan.context)?, &part, plan, first_name)?;
            table_stats.append(header_stats);
            return self.dataset(Default::default()).map(Some);
        }
        let mut rows = file.cursor.parse(&batches, plan);
        if plan.revise_for_next(table_stats, plan.table_stats(&rows)) {
            rows = file.cursor.parse(&batches, plan);
        }
        plan.check(table_stats)?;
        let data = self.dataset(rows)?;
        let Some(margins) = &mut self.file.base_margins else { return Ok(Some(data)) };
        let n_rows = data.n_rows().min(margins.nrows());
        let data = data.with_base_margin(margins.slice(s![..n_rows, ..]))?;
        margins.slice_collapse(s![n_rows.., ..]);
        Ok(Some(data))
    }

    fn dataset(&self, rows: crate::parse::ParsedRows) -> Result<Dataset<'static>> {
        let is_text = |slot: usize| self.plan.columns[slot].kind == ColumnKind::Text;
        // Prediction does not use query ids, so they are dropped.
        finish(assemble(rows, &self.plan, is_text, &mut Queries::default())?, &self.plan)
    }
}

impl File {
    fn new(
        source: Box<dyn Source>,
        part: &Part,
        plan: &Plan<'_>,
        first_name: &str,
    ) -> Result<(Self, TableStats)> {
        let (header, path, context) = (source.header(), Some(&*part.name), plan.context);
        let (positions, slots) =
            (positions_in(header, path, plan, first_name)?, Vec::from_iter(0..plan.columns.len()));
        let (cursor, table_stats) = Cursor::new((0, path, header), plan, &positions, &slots);
        let mut base_margins = None;
        if !header.is_sparse {
            warn_of_side_files(part, context);
        } else if let Some(file) = side_files::find(part, SideFileKind::BaseMargins)? {
            // A first pass counts the rows, which is the only way to tell how many margins each
            // has.
            let (mut again, mut n_rows) = (open_source(part, context)?, 0);
            while let batches @ [_, ..] = &cursor.next_batches(&mut *again)?[..] {
                n_rows += batches.iter().map(|batch| batch.rows.len()).sum::<usize>();
            }
            base_margins = Some(side_files::base_margins(&file, n_rows, context)?);
        }
        Ok((Self { source, cursor, base_margins }, table_stats))
    }
}

fn open_source(part: &Part, context: ReadContext<'_>) -> Result<Box<dyn Source>> {
    sources::open(part, WINDOW_LEN, &context.source_hints())
        .map_err(|error| error.in_file(&part.name))
}

impl Iterator for Batches<'_> {
    type Item = Result<Dataset<'static>>;

    fn next(&mut self) -> Option<Self::Item> {
        self.next_batch().inspect_err(|_| self.table = None).transpose()
    }
}

impl fmt::Debug for Batches<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Batches").field("max_rows", &self.max_rows).finish_non_exhaustive()
    }
}
