//! What every format comes down to: a header, and batches of typed columns.

mod header;
mod lines;
mod values;

use std::borrow::Cow;
use std::ops::Range;

pub(crate) use header::{Field, Header, Usage};
use hedgerow_core::Result;
pub(crate) use lines::Lines;
pub use values::{Column, RawText, Strings, Value, Values};

/// An open table, which gives its rows in order. To read it twice, it is opened twice.
pub(crate) trait Source: Send {
    fn header(&self) -> &Header;

    /// The next rows of the columns at `positions`, which never change, or no batch at the end.
    /// There are at most `max_rows` rows, unless the table is text that is in memory anyway.
    fn next_batches(&mut self, positions: &[usize], max_rows: usize) -> Result<Vec<Batch<'_>>>;
}

/// Consecutive rows of one table.
pub(crate) struct Batch<'a> {
    pub(crate) columns: Vec<Cow<'a, Column<'a>>>,
    /// Which of the columns' rows are the batch's.
    pub(crate) rows: Range<usize>,
    /// The features of a sparse table, whose columns are then only its labels, weights and queries.
    pub(crate) entries: Option<Cow<'a, Entries>>,
    pub(crate) lines: Lines,
}

impl<'a> Batch<'a> {
    /// A dense batch of all the rows of `columns`.
    pub(crate) fn new(columns: impl IntoIterator<Item = Column<'a>>, lines: Lines) -> Self {
        let columns = columns.into_iter().map(Cow::Owned).collect();
        Self { columns, rows: 0..lines.n_rows(), entries: None, lines }
    }
}

/// The stored values of sparse rows.
#[derive(Clone, Debug, Default)]
pub(crate) struct Entries {
    pub(crate) row_ends: Vec<usize>,
    pub(crate) indices: Vec<u32>,
    /// NaN is a value that is stored as missing.
    pub(crate) values: Vec<f64>,
    pub(crate) n_features: usize,
}

impl Entries {
    /// Makes a row of the entries since the last one, unless it has an index twice.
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

    /// Where a row's entries are.
    pub(crate) fn span(&self, row: usize) -> Range<usize> {
        row.checked_sub(1).map_or(0, |before| self.row_ends[before])..self.row_ends[row]
    }
}
