//! The place reached in one source, and how its batches become rows of a plan.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use hedgerow_core::{Error, Result};
use hedgerow_support::threads;

use crate::batch::{Batch, Header, Source};
use crate::infer::{Choice, Plan, Role, Survey};
use crate::parse::{Parser, Rows};

/// About the most values in a batch, which should stay in the cache. A wide table's may have more, so
/// that its rows are worth a chunk for each column.
const BATCH_VALUES: usize = 1 << 19;
const WIDE_BATCH_VALUES: usize = 1 << 22;
const ENOUGH_ROWS: usize = 1024;

pub(super) struct Cursor {
    /// Nothing, for a frame.
    path: Option<PathBuf>,
    /// What messages put before the number of a line.
    prefix: Arc<str>,
    file_idx: usize,
    /// The slots that are read, each with its column in a batch.
    slots: Vec<(usize, Option<usize>)>,
    /// Where a batch's columns are in the source.
    positions: Vec<usize>,
    /// The source's rows so far, those left out included.
    n_read: usize,
    pub(super) max_rows: usize,
    /// A row of totals.
    pub(super) skipped_row: Option<usize>,
}

pub(super) fn in_file(path: Option<&Path>) -> impl Fn(Error) -> Error {
    move |error| path.into_iter().fold(error, Error::in_file)
}

/// Where a plan's columns are in a table other than the first, which is called `first_name`.
pub(super) fn positions_in(
    header: &Header,
    path: Option<&Path>,
    plan: &Plan<'_>,
    first_name: &str,
) -> Result<Vec<Option<usize>>> {
    if header.is_sparse != plan.choice.is_sparse {
        return Err(mixed_formats([first_name, &name_of(path)], plan.choice.is_sparse));
    }
    let positions = Choice::of(header, plan.request)
        .and_then(|own| plan.choice.positions_in(own, plan.request));
    positions.map_err(in_file(path))
}

pub(super) fn name_of(path: Option<&Path>) -> String {
    path.map(|path| path.display().to_string()).unwrap_or_default()
}

pub(super) fn mixed_formats([first, later]: [&str; 2], is_first_sparse: bool) -> Error {
    let (sparse, dense) = if is_first_sparse { (first, later) } else { (later, first) };
    Error::data(format!(
        "{sparse} is LIBSVM or sparse and {dense} is not, so they cannot be one table"
    ))
}

impl Cursor {
    /// A cursor for the plan's columns in `slots`, given the `positions` of all in this table. It
    /// comes with what the header adds to a survey.
    pub(super) fn new(
        (file_idx, path, header): (usize, Option<&Path>, &Header),
        plan: &Plan<'_>,
        positions: &[Option<usize>],
        slots: &[usize],
    ) -> (Self, Survey) {
        let n_columns = plan.columns.len().max(1);
        let mut cursor = Self {
            path: path.map(Path::to_owned),
            prefix: path.map_or(header.unit.into(), |own| {
                format!("{}: {}", own.display(), header.unit).into()
            }),
            file_idx,
            slots: Vec::with_capacity(slots.len()),
            positions: Vec::with_capacity(slots.len()),
            n_read: 0,
            // Of all the columns, so that a file is cut alike whichever of them are read.
            max_rows: (BATCH_VALUES / n_columns)
                .max(WIDE_BATCH_VALUES.div_ceil(n_columns).min(ENOUGH_ROWS)),
            skipped_row: None,
        };
        for &slot in slots {
            let position = positions[slot].filter(|_| {
                plan.request.schema.is_some() || plan.columns[slot].role != Role::Identifier
            });
            cursor.slots.push((slot, position.map(|_| cursor.positions.len())));
            cursor.positions.extend(position);
        }
        (cursor, plan.survey_header(header, positions))
    }

    /// The next rows, or nothing at the end.
    pub(super) fn next_rows(
        &mut self,
        source: &mut dyn Source,
        plan: &Plan<'_>,
    ) -> Result<Option<Rows>> {
        let batches = self.next_batches(source)?;
        let rows = (!batches.is_empty()).then(|| self.parse(&batches, plan));
        self.n_read += batches.iter().map(|batch| batch.rows.len()).sum::<usize>();
        Ok(rows)
    }

    pub(super) fn next_batches<'s>(&self, source: &'s mut dyn Source) -> Result<Vec<Batch<'s>>> {
        source.next_batches(&self.positions, self.max_rows).map_err(in_file(self.path.as_deref()))
    }

    pub(super) fn parse(&self, batches: &[Batch<'_>], plan: &Plan<'_>) -> Rows {
        let columns = self.slots.iter().map(|&(slot, idx)| (plan.rules(slot), idx)).collect();
        let parser = Parser { columns, sparse: &plan.sparse };
        let placed = batches.iter().scan(self.n_read, |n_rows, batch| {
            Some((std::mem::replace(n_rows, *n_rows + batch.rows.len()), batch))
        });
        let blocks = threads::map(&Vec::from_iter(placed), |&(first_row, batch)| {
            let skipped_row = self.skipped_row.and_then(|row| row.checked_sub(first_row));
            let mut block = parser.parse(batch, skipped_row.filter(|&row| row < batch.rows.len()));
            (block.file_idx, block.last_row) =
                (self.file_idx, block.last_row.map(|row| first_row + row));
            block
        });
        let mut rows = Rows::default();
        blocks.into_iter().for_each(|block| rows.push(block, &self.prefix));
        rows
    }
}
