//! From a batch of any types to 32-bit values, with notes of what each column held.

mod builder;
mod chunk;
mod rows;
mod sparse;

use std::ops::Range;

use builder::ChunkBuilder;
pub(crate) use builder::{Kind, Known, Rules};
pub(crate) use chunk::{ColumnChunk, Seen};
use hedgerow_support::threads;
pub(crate) use rows::{Block, Places, Rows};
pub(crate) use sparse::SparseRules;

use crate::batch::{Batch, Column, Values};
use crate::cell::{Decimals, Plain};

/// The fields of delimited text that are read at once, a column at a time, so that they stay in the
/// L1 cache, unless that would be too few rows to be worth a loop for each column.
const TILE_FIELDS: usize = 1536;
const MIN_TILE_ROWS: usize = 16;
/// Fewer values than this are not worth sharing among threads.
const MIN_SHARED_VALUES: usize = 1 << 14;

/// How to parse the batches of one table.
pub(crate) struct Parser<'a> {
    /// For each chunk to be made, its rules and its column in a batch. With none it is all missing.
    pub(crate) columns: Vec<(Rules<'a>, Option<usize>)>,
    pub(crate) sparse: &'a SparseRules,
}

impl Parser<'_> {
    /// All the rows of a batch but `skipped_row` and those with no label. Those are left out before
    /// they are parsed, so that a note under a table has no say in its columns' types.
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
            // What was taken for a missing label may yet turn out to be a class.
            for (whole, own) in of_labels.iter_mut().zip(chunks(batch, &labels, &kept)) {
                *whole = ColumnChunk { seen: whole.seen, ..own };
            }
        }
        let mut of_others = chunks(batch, &others, &kept);
        if !unlabelled.is_empty() {
            let left_out = chunks(batch, &others, &unlabelled);
            of_others
                .iter_mut()
                .zip(left_out)
                .for_each(|(own, other)| own.unlabelled_sum = other.sum());
        }
        let (mut of_labels, mut of_others) = (of_labels.into_iter(), of_others.into_iter());
        let chunk = |(rules, _): &(Rules<'_>, _)| {
            if rules.is_label { of_labels.next() } else { of_others.next() }
        };
        Block {
            chunks: self.columns.iter().filter_map(chunk).collect(),
            sparse: batch
                .entries
                .as_ref()
                .map(|own| self.sparse.parse(own, batch.rows.start, &kept)),
            lines: batch.lines.select(&kept),
            last_row: kept.last().and_then(|rows| rows.clone().last()),
            n_unlabelled: unlabelled.iter().map(Range::len).sum(),
            first_unlabelled_line: unlabelled.first().map(|rows| batch.lines.line(rows.start)),
            file_idx: 0,
        }
    }
}

/// A chunk for each of `columns`, of some `rows` of a batch, which count from its first.
fn chunks(
    batch: &Batch<'_>,
    columns: &[&(Rules<'_>, Option<usize>)],
    rows: &[Range<usize>],
) -> Vec<ColumnChunk> {
    let (absent, start) = (Column::from(Values::Nulls(batch.rows.end)), batch.rows.start);
    let column = |idx: Option<usize>| idx.map_or(&absent, |idx| &*batch.columns[idx]);
    let n_rows: usize = rows.iter().map(Range::len).sum();
    let rows = || rows.iter().map(|rows| start + rows.start..start + rows.end);
    if let Some(&Values::RawText(text)) = batch.columns.first().map(|column| &column.values) {
        let mut builders: Vec<_> =
            columns.iter().map(|its| ChunkBuilder::new(&its.0, n_rows)).collect();
        let tile_rows = MIN_TILE_ROWS.max(TILE_FIELDS / columns.len().max(1));
        let tiles = |all: Range<usize>| {
            all.clone().step_by(tile_rows).map(move |at| at..all.end.min(at + tile_rows))
        };
        let mut decimals = Decimals::default();
        for tile in rows().flat_map(tiles) {
            for (slot, (builder, &&(_, idx))) in builders.iter_mut().zip(columns).enumerate() {
                text.prefetch(tile.end..tile.end + tile_rows, slot, columns.len());
                builder.push_rows(column(idx), tile.clone(), &mut decimals);
            }
        }
        return builders.into_iter().map(ChunkBuilder::finish).collect();
    }
    let chunk = |&(rules, idx): &&(Rules<'_>, Option<usize>)| {
        let mut builder = ChunkBuilder::new(rules, n_rows);
        rows().for_each(|rows| builder.push_rows(column(*idx), rows, &mut Decimals::default()));
        builder.finish()
    };
    match n_rows * columns.len() {
        MIN_SHARED_VALUES.. => threads::map(columns, chunk),
        _ => columns.iter().map(chunk).collect(),
    }
}

/// The chunk of all of a column.
pub(crate) fn whole(column: &Column<'_>, rules: &Rules<'_>) -> ColumnChunk {
    let mut builder = ChunkBuilder::new(rules, column.n_rows());
    builder.push_rows(column, 0..column.n_rows(), &mut Decimals::default());
    builder.finish()
}

/// The values of some batches row after row, if all are empty or numbers as a program writes them.
/// Nothing is to be inferred of such rows, and they read the same by any rules for plain numbers.
pub(crate) fn plain_rows(batches: &[Batch<'_>]) -> Option<Vec<f32>> {
    let mut values =
        Vec::with_capacity(batches.iter().map(|its| its.rows.len() * its.columns.len()).sum());
    for (batch, row) in
        batches.iter().flat_map(|batch| batch.rows.clone().map(move |row| (batch, row)))
    {
        for column in &batch.columns {
            values.push(match &column.values {
                Values::Doubles(numbers) if column.nulls.is_none() => numbers[row] as f32,
                Values::RawText(own) => match own.fields(row..row + 1).next()? {
                    field if field.is_empty() => f32::NAN,
                    field => Plain::of(own.text, field)?.value as f32,
                },
                _ => return None,
            });
        }
    }
    Some(values)
}

/// The runs of rows that are wanted.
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
