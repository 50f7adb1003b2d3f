//! The rows of all files in blocks, and where in its file each came from.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::path::Path;
use std::sync::Arc;

use hedgerow_core::{Error, Result, limits};
use serde::{Deserialize, Serialize};

use crate::piece::Piece;

/// Consecutive rows of one file.
#[derive(Debug)]
pub(crate) struct Block {
    /// A piece for each column that was asked for.
    pub(crate) pieces: Vec<Piece>,
    pub(crate) n_rows: usize,
    /// A row and its line, wherever that is not the line after the last row's.
    runs: Vec<(usize, usize)>,
}

impl Block {
    pub(crate) fn new(pieces: Vec<Piece>) -> Self {
        Self { pieces, n_rows: 0, runs: Vec::new() }
    }

    /// Counts `n_rows` more rows, which stand on consecutive lines from `line`.
    pub(crate) fn add_rows(&mut self, n_rows: usize, line: usize) {
        if self.runs.last().is_none_or(|&(row, first)| first + (self.n_rows - row) != line) {
            self.runs.push((self.n_rows, line));
        }
        self.n_rows += n_rows;
    }

    /// Turns lines counted from the block's start into the file's.
    pub(crate) fn starting_at(mut self, first_line: usize) -> Self {
        self.runs.iter_mut().for_each(|(_, line)| *line += first_line);
        self
    }
}

#[derive(Debug, Default)]
pub(crate) struct Rows {
    pub(crate) blocks: Vec<Block>,
    pub(crate) n_rows: usize,
    pub(crate) places: Places,
}

impl Rows {
    /// Appends a file's blocks. Its rows are counted in `unit`s: "line" or "row".
    pub(crate) fn push_file(&mut self, path: &Path, unit: &str, blocks: Vec<Block>) -> Result<()> {
        let prefix: Arc<str> = format!("{}: {unit}", path.display()).into();
        for block in blocks {
            let run = |&(row, line)| (self.n_rows + row, Arc::clone(&prefix), line);
            self.places.runs.extend(block.runs.iter().map(run));
            self.n_rows += block.n_rows;
            self.blocks.push(block);
        }
        limits::check("rows", self.n_rows, limits::MAX_ROWS)
    }

    /// The pieces of one column.
    pub(crate) fn pieces(&self, slot: usize) -> impl Iterator<Item = &Piece> {
        self.blocks.iter().map(move |block| &block.pieces[slot])
    }

    /// The pieces of one column, each with its first row.
    pub(crate) fn placed_pieces(&self, slot: usize) -> impl Iterator<Item = (usize, &Piece)> {
        self.pieces(slot).scan(0, |n_rows, piece| {
            Some((std::mem::replace(n_rows, *n_rows + piece.values.len()), piece))
        })
    }

    /// Each piece's distinct words, in no order, with the row in which the piece first has them.
    pub(crate) fn words(&self, slot: usize) -> impl Iterator<Item = (usize, &[u8])> {
        self.placed_pieces(slot).flat_map(|(start, piece)| {
            piece.words.iter().map(move |(text, word)| (start + word.first_row, &**text))
        })
    }

    /// One column's values.
    pub(crate) fn column(&self, slot: usize) -> Vec<f32> {
        self.pieces(slot).map(|piece| piece.values.as_slice()).collect::<Vec<_>>().concat()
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
