//! Parsed rows, held in blocks, with the file and line that each came from.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::sync::Arc;

use hedgerow_core::{Error, Result};
use hedgerow_support::limits;
use serde::{Deserialize, Serialize};

use super::chunk::ColumnChunk;
use super::sparse::SparseChunk;
use crate::batch::LineNumbers;

/// The parsed rows that were kept from one batch.
#[derive(Debug)]
pub(crate) struct Block {
    /// A chunk for each column that was read.
    pub(crate) chunks: Vec<ColumnChunk>,
    pub(crate) sparse: Option<SparseChunk>,
    pub(crate) lines: LineNumbers,
    /// The index of the block's file among this worker's files. `last_row` is the block's last row
    /// within that file.
    pub(crate) file_idx: usize,
    pub(crate) last_row: Option<usize>,
    pub(crate) n_unlabelled: usize,
    pub(crate) first_unlabelled_line: Option<usize>,
}

#[derive(Debug, Default)]
pub(crate) struct ParsedRows {
    pub(crate) blocks: Vec<Block>,
    pub(crate) n_rows: usize,
    pub(crate) locations: RowLocations,
    /// The location of the first row that was dropped for having no label.
    pub(crate) first_unlabelled: Option<String>,
}

impl ParsedRows {
    /// Appends a block. `prefix` precedes its line numbers in messages, as in `a.csv: line`.
    pub(crate) fn push(&mut self, block: Block, prefix: &Arc<str>) {
        let run = |&(row, line)| (self.n_rows + row, Arc::clone(prefix), line);
        self.locations.runs.extend(block.lines.runs().iter().map(run));
        if let (None, Some(line)) = (&self.first_unlabelled, block.first_unlabelled_line) {
            self.first_unlabelled = Some(format!("{prefix} {line}"));
        }
        self.n_rows += block.lines.n_rows();
        self.blocks.push(block);
    }

    pub(crate) fn append(&mut self, later: Self) -> Result<()> {
        self.locations.append(later.locations, self.n_rows);
        self.first_unlabelled = self.first_unlabelled.take().or(later.first_unlabelled);
        self.n_rows += later.n_rows;
        self.blocks.extend(later.blocks);
        limits::check("rows", self.n_rows, limits::MAX_ROWS)
    }

    /// The chunks of one column.
    pub(crate) fn chunks(&self, slot: usize) -> impl Iterator<Item = &ColumnChunk> {
        self.blocks.iter().map(move |block| &block.chunks[slot])
    }

    /// The distinct strings of each chunk of a column, in no order, each with its first row in that
    /// chunk.
    pub(crate) fn strings(&self, slot: usize) -> impl Iterator<Item = (usize, &[u8])> {
        let placed = self.chunks(slot).scan(0, |n_rows, chunk| {
            Some((std::mem::replace(n_rows, *n_rows + chunk.values.len()), chunk))
        });
        placed.flat_map(|(start, chunk)| {
            chunk.strings.iter().map(move |(text, entry)| (start + entry.first_row, &**text))
        })
    }

    /// One column's values.
    pub(crate) fn column(&self, slot: usize) -> Vec<f32> {
        self.chunks(slot).map(|chunk| chunk.values.as_slice()).collect::<Vec<_>>().concat()
    }

    pub(crate) fn error(&self, row: usize, problem: impl Display) -> Error {
        Error::data(format!("{}: {problem}", self.locations.name(row)))
    }
}

/// Maps a row number to its file and line, for messages.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct RowLocations {
    /// For each run of consecutive lines: its first row, its message prefix and its first line.
    runs: Vec<(usize, Arc<str>, usize)>,
}

impl RowLocations {
    pub(crate) fn name(&self, row: usize) -> String {
        match self.run_of(row).map(|idx| &self.runs[idx]) {
            Some((first_row, prefix, line)) => format!("{prefix} {}", line + (row - first_row)),
            None => format!("row {row}"),
        }
    }

    /// A copy with only the runs that are needed to locate `rows`.
    pub(crate) fn only(&self, rows: impl Iterator<Item = usize>) -> Self {
        let kept: BTreeSet<usize> = rows.filter_map(|row| self.run_of(row)).collect();
        Self { runs: kept.into_iter().map(|idx| self.runs[idx].clone()).collect() }
    }

    /// Appends the locations of `later` rows, which start at `first_row`.
    pub(crate) fn append(&mut self, later: Self, first_row: usize) {
        self.runs.extend(
            later.runs.into_iter().map(|(row, prefix, line)| (first_row + row, prefix, line)),
        );
    }

    fn run_of(&self, row: usize) -> Option<usize> {
        self.runs.partition_point(|run| run.0 <= row).checked_sub(1)
    }
}
