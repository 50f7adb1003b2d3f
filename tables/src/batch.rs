//! The form that every table format is converted to: a header, and batches of typed columns.

mod header;
mod lines;
mod values;

use std::borrow::Cow;
use std::ops::Range;

pub(crate) use header::{Field, Header, Usage, check_outer_name};
use hedgerow_core::Result;
pub(crate) use lines::LineNumbers;
pub use values::{Column, RawText, Strings, Value, Values};

/// An open table that yields its rows in order. It cannot rewind: a second pass opens it again.
pub(crate) trait Source: Send {
    fn header(&self) -> &Header;

    /// Reads the next rows of the columns at `positions`, which must be the same in every call.
    /// Returns no batches at the end of the table.
    ///
    /// A call yields at most `max_rows` rows, unless the table is text that is already in memory.
    fn next_batches(&mut self, positions: &[usize], max_rows: usize) -> Result<Vec<Batch<'_>>>;
}

/// Consecutive rows of one table.
pub(crate) struct Batch<'a> {
    pub(crate) columns: Vec<Cow<'a, Column<'a>>>,
    /// The range of rows in `columns` that belongs to this batch.
    pub(crate) rows: Range<usize>,
    /// The features of a sparse table. `columns` then holds only labels, weights and query ids.
    pub(crate) entries: Option<Cow<'a, SparseEntries>>,
    pub(crate) lines: LineNumbers,
}

impl<'a> Batch<'a> {
    /// A dense batch of all the rows of `columns`.
    pub(crate) fn new(columns: impl IntoIterator<Item = Column<'a>>, lines: LineNumbers) -> Self {
        let columns = columns.into_iter().map(Cow::Owned).collect();
        Self { columns, rows: 0..lines.n_rows(), entries: None, lines }
    }
}

/// Sparse rows in compressed sparse row (CSR) form.
#[derive(Clone, Debug, Default)]
pub(crate) struct SparseEntries {
    pub(crate) row_ends: Vec<usize>,
    pub(crate) indices: Vec<u32>,
    /// NaN stands for an entry that is explicitly missing, such as `3:nan`.
    pub(crate) values: Vec<f64>,
    pub(crate) n_features: usize,
}

impl SparseEntries {
    /// Closes the current row. Fails if the row has an index twice.
    pub(crate) fn end_row(&mut self) -> Result<(), String> {
        let indices = &self.indices[self.row_ends.last().copied().unwrap_or(0)..];
        if !indices.is_sorted_by(|a, b| a < b) {
            let mut sorted = indices.to_vec();
            sorted.sort_unstable();
            if let Some(pair) = sorted.windows(2).find(|pair| pair[0] == pair[1]) {
                return Err(format!("it has the index {} twice; keep one", pair[0]));
            }
        }
        let width = indices.iter().max().map_or(0, |&last| last as usize + 1);
        self.n_features = self.n_features.max(width);
        self.row_ends.push(self.indices.len());
        Ok(())
    }

    /// The range of `indices` and `values` that holds a row's entries.
    pub(crate) fn span(&self, row: usize) -> Range<usize> {
        row.checked_sub(1).map_or(0, |before| self.row_ends[before])..self.row_ends[row]
    }
}
