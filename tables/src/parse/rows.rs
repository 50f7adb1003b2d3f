//! The rows of all files in blocks, and where in its file each came from.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::sync::Arc;

use hedgerow_core::{Error, Result};
use hedgerow_support::limits;
use serde::{Deserialize, Serialize};

use super::chunk::ColumnChunk;
use super::sparse::SparseChunk;
use crate::batch::Lines;

/// The rows that were kept of one batch.
#[derive(Debug)]
pub(crate) struct Block {
    /// One for each column that was asked for.
    pub(crate) chunks: Vec<ColumnChunk>,
    pub(crate) sparse: Option<SparseChunk>,
    pub(crate) lines: Lines,
    /// Which of this worker's files it is from, and which of that file's rows is its last.
    pub(crate) file_idx: usize,
    pub(crate) last_row: Option<usize>,
    pub(crate) n_unlabelled: usize,
    pub(crate) first_unlabelled_line: Option<usize>,
}

#[derive(Debug, Default)]
pub(crate) struct Rows {
    pub(crate) blocks: Vec<Block>,
    pub(crate) n_rows: usize,
    pub(crate) places: Places,
    /// The place of the first row that was left out for having no label.
    pub(crate) first_unlabelled: Option<String>,
}

impl Rows {
    /// `prefix` names the block's file and what its lines are, as `a.csv: line`.
    pub(crate) fn push(&mut self, block: Block, prefix: &Arc<str>) {
        let run = |&(row, line)| (self.n_rows + row, Arc::clone(prefix), line);
        self.places.runs.extend(block.lines.runs().iter().map(run));
        if let (None, Some(line)) = (&self.first_unlabelled, block.first_unlabelled_line) {
            self.first_unlabelled = Some(format!("{prefix} {line}"));
        }
        self.n_rows += block.lines.n_rows();
        self.blocks.push(block);
    }

    pub(crate) fn append(&mut self, later: Self) -> Result<()> {
        self.places.append(later.places, self.n_rows);
        self.first_unlabelled = self.first_unlabelled.take().or(later.first_unlabelled);
        self.n_rows += later.n_rows;
        self.blocks.extend(later.blocks);
        limits::check("rows", self.n_rows, limits::MAX_ROWS)
    }

    /// The chunks of one column.
    pub(crate) fn chunks(&self, slot: usize) -> impl Iterator<Item = &ColumnChunk> {
        self.blocks.iter().map(move |block| &block.chunks[slot])
    }

    /// Each chunk's distinct words, in no order, with the row in which the chunk first has them.
    pub(crate) fn words(&self, slot: usize) -> impl Iterator<Item = (usize, &[u8])> {
        let placed = self.chunks(slot).scan(0, |n_rows, chunk| {
            Some((std::mem::replace(n_rows, *n_rows + chunk.values.len()), chunk))
        });
        placed.flat_map(|(start, chunk)| {
            chunk.words.iter().map(move |(text, word)| (start + word.first_row, &**text))
        })
    }

    /// One column's values.
    pub(crate) fn column(&self, slot: usize) -> Vec<f32> {
        self.chunks(slot).map(|chunk| chunk.values.as_slice()).collect::<Vec<_>>().concat()
    }

    pub(crate) fn error(&self, row: usize, problem: impl Display) -> Error {
        Error::data(format!("{}: {problem}", self.places.name(row)))
    }
}

/// Names a row by its file and line.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Places {
    /// The first row of a run of consecutive lines, what names its file, and its line.
    runs: Vec<(usize, Arc<str>, usize)>,
}

impl Places {
    pub(crate) fn name(&self, row: usize) -> String {
        match self.run_of(row).map(|idx| &self.runs[idx]) {
            Some((first_row, prefix, line)) => format!("{prefix} {}", line + (row - first_row)),
            None => format!("row {row}"),
        }
    }

    /// As much as it takes to name these rows.
    pub(crate) fn only(&self, rows: impl Iterator<Item = usize>) -> Self {
        let kept: BTreeSet<usize> = rows.filter_map(|row| self.run_of(row)).collect();
        Self { runs: kept.into_iter().map(|idx| self.runs[idx].clone()).collect() }
    }

    /// Takes in the places of later rows, the first of which is `first_row`.
    pub(crate) fn append(&mut self, later: Self, first_row: usize) {
        self.runs
            .extend(later.runs.into_iter().map(|(row, its, line)| (first_row + row, its, line)));
    }

    fn run_of(&self, row: usize) -> Option<usize> {
        self.runs.partition_point(|run| run.0 <= row).checked_sub(1)
    }
}
