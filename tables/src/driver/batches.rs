//! A file or a folder as a run of small datasets, so that memory does not grow with it.
//!
//! The rows so far settle each column's notation. A later cell that goes against it is an error.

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
use crate::infer::{Choice, Plan, Request, Survey};
use crate::io::{Part, Side, WINDOW_LEN};
use crate::parse::Kind;
use crate::sources;

/// The rows of a table in order, from [`TableReader::batches`](crate::TableReader::batches).
///
/// Only a table with no rows gives an empty batch, and nothing follows an error.
#[must_use]
pub struct Batches<'a> {
    /// Nothing, once the table has ended or failed.
    table: Option<Table<'a>>,
    /// Rows that have been read, and how many of them have been given.
    pending: Option<(Dataset<'static>, usize)>,
    max_rows: usize,
    n_threads: usize,
    has_begun: bool,
}

struct Table<'a> {
    plan: Plan<'a>,
    survey: Survey,
    first_name: String,
    file: File,
    unopened: VecDeque<Part>,
}

struct File {
    source: Box<dyn Source>,
    cursor: Cursor,
    /// From a side file, for the rows that are left.
    base_margins: Option<Array2<f32>>,
}

impl<'a> Batches<'a> {
    pub(super) fn open(
        path: &Path,
        request: Request<'a>,
        max_rows: usize,
        n_threads: usize,
    ) -> Result<Self> {
        if request.options.files.memory_limit.is_some() {
            request
                .warnings
                .warn("--memory-limit is unused, since these rows are read in batches anyway");
        }
        let table = threads::install(n_threads, || {
            Table::open(Part::list(path, request.warnings)?.into(), request)
        })?;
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
    fn open(mut unopened: VecDeque<Part>, request: Request<'a>) -> Result<Self> {
        let part = unopened.pop_front().ok_or_else(|| Error::data("no file was given to read"))?;
        let source = open_source(&part, request)?;
        let plan =
            Choice::of(source.header(), request).and_then(|choice| Plan::new(choice, request));
        let (plan, first_name) =
            (plan.map_err(|error| error.in_file(&part.name))?, name_of(Some(&part.name)));
        let (file, survey) = File::new(source, &part, &plan, &first_name)?;
        Ok(Self { plan, survey, first_name, file, unopened })
    }

    /// The next rows, perhaps none, or nothing after the last file's last.
    fn next_rows(&mut self) -> Result<Option<Dataset<'static>>> {
        let Self { plan, survey, first_name, file, unopened } = self;
        let batches = file.cursor.next_batches(&mut *file.source)?;
        if batches.is_empty() {
            let Some(part) = unopened.pop_front() else {
                plan.warn(survey);
                return Ok(None);
            };
            let of_header;
            (*file, of_header) =
                File::new(open_source(&part, plan.request)?, &part, plan, first_name)?;
            survey.append(of_header);
            return self.dataset(Default::default()).map(Some);
        }
        let mut rows = file.cursor.parse(&batches, plan);
        if plan.revise_for_next(survey, plan.survey(&rows)) {
            rows = file.cursor.parse(&batches, plan);
        }
        plan.check(survey)?;
        let data = self.dataset(rows)?;
        let Some(margins) = &mut self.file.base_margins else { return Ok(Some(data)) };
        let n_rows = data.n_rows().min(margins.nrows());
        let data = data.with_base_margin(margins.slice(s![..n_rows, ..]))?;
        margins.slice_collapse(s![n_rows.., ..]);
        Ok(Some(data))
    }

    fn dataset(&self, rows: crate::parse::Rows) -> Result<Dataset<'static>> {
        let is_text = |slot: usize| self.plan.columns[slot].kind == Kind::Text;
        // A prediction does not depend on its query.
        finish(assemble(rows, &self.plan, is_text, &mut Queries::default())?, &self.plan)
    }
}

impl File {
    fn new(
        source: Box<dyn Source>,
        part: &Part,
        plan: &Plan<'_>,
        first_name: &str,
    ) -> Result<(Self, Survey)> {
        let (header, path, request) = (source.header(), Some(&*part.name), plan.request);
        let (positions, slots) =
            (positions_in(header, path, plan, first_name)?, Vec::from_iter(0..plan.columns.len()));
        let (cursor, survey) = Cursor::new((0, path, header), plan, &positions, &slots);
        let mut base_margins = None;
        if !header.is_sparse {
            warn_of_side_files(part, request);
        } else if let Some(file) = side_files::find(part, Side::BaseMargins)? {
            // Only the number of rows tells how many margins each has.
            let (mut again, mut n_rows) = (open_source(part, request)?, 0);
            while let batches @ [_, ..] = &cursor.next_batches(&mut *again)?[..] {
                n_rows += batches.iter().map(|batch| batch.rows.len()).sum::<usize>();
            }
            base_margins = Some(side_files::base_margins(&file, n_rows, request)?);
        }
        Ok((Self { source, cursor, base_margins }, survey))
    }
}

fn open_source(part: &Part, request: Request<'_>) -> Result<Box<dyn Source>> {
    sources::open(part, WINDOW_LEN, &request.hints()).map_err(|error| error.in_file(&part.name))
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
