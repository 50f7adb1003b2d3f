//! Reads one source batch by batch, and parses the batches as the plan says.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use hedgerow_core::{Error, Result};
use hedgerow_support::threads;

use crate::batch::{Batch, Header, Source};
use crate::infer::{ColumnSelection, Plan, Role, TableStats};
use crate::parse::{ParsedRows, Parser};

/// The target number of values in a batch, chosen to fit the cache. A wide table may have up to
/// `WIDE_BATCH_VALUES`, so that enough rows share the cost of a chunk for each column.
const BATCH_VALUES: usize = 1 << 19;
const WIDE_BATCH_VALUES: usize = 1 << 22;
const ENOUGH_ROWS: usize = 1024;

/// The read position in one source, and the mapping from the plan's slots to its columns.
pub(super) struct Cursor {
    /// `None` for a data frame.
    path: Option<PathBuf>,
    /// The text before a line number in messages, such as `a.csv: line`.
    prefix: Arc<str>,
    file_idx: usize,
    /// The slots to read, each with its column's index in a batch, or `None` if it is absent.
    slots: Vec<(usize, Option<usize>)>,
    /// The position in the source of each column of a batch.
    positions: Vec<usize>,
    /// The number of rows read from the source, including those that were dropped.
    n_read: usize,
    pub(super) max_rows: usize,
    /// The row of totals to drop, if the source has one.
    pub(super) skipped_row: Option<usize>,
}

pub(super) fn in_file(path: Option<&Path>) -> impl Fn(Error) -> Error {
    move |error| path.into_iter().fold(error, Error::in_file)
}

/// The position of each of the plan's columns in a later table. `first_name` is the first table's
/// name, for errors.
pub(super) fn positions_in(
    header: &Header,
    path: Option<&Path>,
    plan: &Plan<'_>,
    first_name: &str,
) -> Result<Vec<Option<usize>>> {
    if header.is_sparse != plan.selection.is_sparse {
        return Err(mixed_formats([first_name, &name_of(path)], plan.selection.is_sparse));
    }
    let positions = ColumnSelection::of(header, plan.context)
        .and_then(|later| plan.selection.positions_in(later, plan.context));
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
    /// Makes a cursor for the columns in `slots`. `positions` locates every column of the plan in
    /// this table. Also returns the statistics that the header contributes.
    pub(super) fn new(
        (file_idx, path, header): (usize, Option<&Path>, &Header),
        plan: &Plan<'_>,
        positions: &[Option<usize>],
        slots: &[usize],
    ) -> (Self, TableStats) {
        let n_columns = plan.columns.len().max(1);
        let mut cursor = Self {
            path: path.map(Path::to_owned),
            prefix: path.map_or(header.unit.into(), |file| {
                format!("{}: {}", file.display(), header.unit).into()
            }),
            file_idx,
            slots: Vec::with_capacity(slots.len()),
            positions: Vec::with_capacity(slots.len()),
            n_read: 0,
            // This counts all the plan's columns, so that every pass cuts a file into the same
            // batches.
            max_rows: (BATCH_VALUES / n_columns)
                .max(WIDE_BATCH_VALUES.div_ceil(n_columns).min(ENOUGH_ROWS)),
            skipped_row: None,
        };
        for &slot in slots {
            let position = positions[slot].filter(|_| {
                plan.context.schema.is_some() || plan.columns[slot].role != Role::Identifier
            });
            cursor.slots.push((slot, position.map(|_| cursor.positions.len())));
            cursor.positions.extend(position);
        }
        (cursor, plan.header_stats(header, positions))
    }

    /// Reads and parses the next rows. Returns `None` at the end of the source.
    pub(super) fn next_rows(
        &mut self,
        source: &mut dyn Source,
        plan: &Plan<'_>,
    ) -> Result<Option<ParsedRows>> {
        let batches = self.next_batches(source)?;
        let rows = (!batches.is_empty()).then(|| self.parse(&batches, plan));
        self.n_read += batches.iter().map(|batch| batch.rows.len()).sum::<usize>();
        Ok(rows)
    }

    pub(super) fn next_batches<'s>(&self, source: &'s mut dyn Source) -> Result<Vec<Batch<'s>>> {
        source.next_batches(&self.positions, self.max_rows).map_err(in_file(self.path.as_deref()))
    }

    pub(super) fn parse(&self, batches: &[Batch<'_>], plan: &Plan<'_>) -> ParsedRows {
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
        let mut rows = ParsedRows::default();
        blocks.into_iter().for_each(|block| rows.push(block, &self.prefix));
        rows
    }
}
