//! Converts batches of any column types to `f32`, and records the kinds of cell that each column
//! held.

mod builder;
mod chunk;
mod large;
mod rows;
mod sparse;

use std::ops::Range;

use builder::ChunkBuilder;
pub(crate) use builder::{ColumnKind, KnownLevels, ParseRules};
pub(crate) use chunk::{ColumnChunk, SeenCells};
use hedgerow_support::threads;
pub(crate) use large::{LargeValues, origin_for};
pub(crate) use rows::{Block, ParsedRows, RowLocations};
pub(crate) use sparse::SparseRules;

use crate::batch::{Batch, Column, Values};
use crate::cell::{DecimalBuffer, PlainNumber};

/// Delimited text is parsed a column at a time, in tiles of about this many fields so that a tile
/// stays in the L1 cache. A tile has at least `MIN_TILE_ROWS` rows, to pay for the loop over
/// columns.
const TILE_FIELDS: usize = 1536;
const MIN_TILE_ROWS: usize = 16;
/// A batch with fewer values than this is parsed on one thread.
const MIN_SHARED_VALUES: usize = 1 << 14;

/// Parses the batches of one table.
pub(crate) struct Parser<'a> {
    /// For each output column, its rules and its index in a batch. With no index, all its values
    /// are missing.
    pub(crate) columns: Vec<(ParseRules<'a>, Option<usize>)>,
    pub(crate) sparse: &'a SparseRules,
}

impl Parser<'_> {
    /// Parses a batch, dropping `skipped_row` and the rows with no label. The features of dropped
    /// rows give no hints, so a footnote under a table cannot change its columns' types.
    pub(crate) fn parse(&self, batch: &Batch<'_>, skipped_row: Option<usize>) -> Block {
        let n_rows = batch.rows.len();
        let (labels, others): (Vec<_>, Vec<_>) =
            self.columns.iter().partition(|(rules, _)| rules.is_label);
        let (mut kept, mut unlabelled) = (Vec::from_iter(Some(0..n_rows)), Vec::new());
        let mut of_labels = chunks(batch, &labels, &kept);
        if skipped_row.is_some() || of_labels.iter().any(|label| label.n_missing > 0) {
            let is_unlabelled =
                |row: usize| of_labels.iter().any(|label| label.values[row].is_nan());
            kept = runs(n_rows, |row| !is_unlabelled(row) && Some(row) != skipped_row);
            unlabelled = runs(n_rows, is_unlabelled);
            // Keep `seen` from all rows, since a label that was read as missing may turn out to be
            // a class.
            for (whole, filtered) in of_labels.iter_mut().zip(chunks(batch, &labels, &kept)) {
                *whole = ColumnChunk { seen: whole.seen, ..filtered };
            }
        }
        let mut of_others = chunks(batch, &others, &kept);
        if !unlabelled.is_empty() {
            let left_out = chunks(batch, &others, &unlabelled);
            of_others
                .iter_mut()
                .zip(left_out)
                .for_each(|(chunk, other)| chunk.unlabelled_sum = other.sum());
        }
        let (mut of_labels, mut of_others) = (of_labels.into_iter(), of_others.into_iter());
        let chunk = |(rules, _): &(ParseRules<'_>, _)| {
            if rules.is_label { of_labels.next() } else { of_others.next() }
        };
        Block {
            chunks: self.columns.iter().filter_map(chunk).collect(),
            sparse: batch
                .entries
                .as_ref()
                .map(|entries| self.sparse.parse(entries, batch.rows.start, &kept)),
            lines: batch.lines.select(&kept),
            last_row: kept.last().and_then(|rows| rows.clone().last()),
            n_unlabelled: unlabelled.iter().map(Range::len).sum(),
            first_unlabelled_line: unlabelled.first().map(|rows| batch.lines.line(rows.start)),
            file_idx: 0,
        }
    }
}

/// Parses `rows` of a batch into a chunk for each of `columns`. `rows` count from the batch's first
/// row.
fn chunks(
    batch: &Batch<'_>,
    columns: &[&(ParseRules<'_>, Option<usize>)],
    rows: &[Range<usize>],
) -> Vec<ColumnChunk> {
    let (absent, start) = (Column::from(Values::Nulls(batch.rows.end)), batch.rows.start);
    let column = |idx: Option<usize>| idx.map_or(&absent, |idx| &*batch.columns[idx]);
    let n_rows: usize = rows.iter().map(Range::len).sum();
    let rows = || rows.iter().map(|rows| start + rows.start..start + rows.end);
    if let Some(&Values::RawText(text)) = batch.columns.first().map(|column| &column.values) {
        let mut builders: Vec<_> =
            columns.iter().map(|(rules, _)| ChunkBuilder::new(rules, n_rows)).collect();
        let tile_rows = MIN_TILE_ROWS.max(TILE_FIELDS / columns.len().max(1));
        let tiles = |all: Range<usize>| {
            all.clone().step_by(tile_rows).map(move |at| at..all.end.min(at + tile_rows))
        };
        let mut decimals = DecimalBuffer::default();
        for tile in rows().flat_map(tiles) {
            for (slot, (builder, &&(_, idx))) in builders.iter_mut().zip(columns).enumerate() {
                text.prefetch(tile.end..tile.end + tile_rows, slot, columns.len());
                builder.push_rows(column(idx), tile.clone(), &mut decimals);
            }
        }
        return builders.into_iter().map(ChunkBuilder::finish).collect();
    }
    let chunk = |&(rules, idx): &&(ParseRules<'_>, Option<usize>)| {
        let mut builder = ChunkBuilder::new(rules, n_rows);
        rows()
            .for_each(|rows| builder.push_rows(column(*idx), rows, &mut DecimalBuffer::default()));
        builder.finish()
    };
    match n_rows * columns.len() {
        MIN_SHARED_VALUES.. => threads::map(columns, chunk),
        _ => columns.iter().map(chunk).collect(),
    }
}

/// Parses a whole column into one chunk.
pub(crate) fn whole(column: &Column<'_>, rules: &ParseRules<'_>) -> ColumnChunk {
    let mut builder = ChunkBuilder::new(rules, column.n_rows());
    builder.push_rows(column, 0..column.n_rows(), &mut DecimalBuffer::default());
    builder.finish()
}

/// The values of `batches` in row-major order, if every cell is empty or a plain number. Such rows
/// need no inference.
pub(crate) fn plain_rows(batches: &[Batch<'_>]) -> Option<Vec<f32>> {
    let mut values = Vec::with_capacity(
        batches.iter().map(|batch| batch.rows.len() * batch.columns.len()).sum(),
    );
    for (batch, row) in
        batches.iter().flat_map(|batch| batch.rows.clone().map(move |row| (batch, row)))
    {
        for column in &batch.columns {
            values.push(match &column.values {
                Values::Doubles(numbers) if column.nulls.is_none() => numbers[row] as f32,
                Values::RawText(raw) => match raw.fields(row..row + 1).next()? {
                    field if field.is_empty() => f32::NAN,
                    field => PlainNumber::of(raw.text, field)?.value as f32,
                },
                _ => return None,
            });
        }
    }
    Some(values)
}

/// The ranges of consecutive rows for which `is_wanted` holds.
fn runs(n_rows: usize, is_wanted: impl Fn(usize) -> bool) -> Vec<Range<usize>> {
    let mut runs: Vec<Range<usize>> = Vec::new();
    for row in (0..n_rows).filter(|&row| is_wanted(row)) {
        match runs.last_mut() {
            Some(run) if run.end == row => run.end += 1,
            _ => runs.push(row..row + 1),
        }
    }
    runs
}
