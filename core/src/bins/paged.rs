//! Bins that may be in files, and the encoding of pages into them.
//!
//! They have the usual layouts, in buffers from the data's budget, except that sparse bins are
//! kept by row alone. A pass takes the rows a *window* at a time: it holds that window's part of
//! the buffers, and then lets it go.

use std::ops::Range;

use hedgerow_support::memory::{Budget, Held};

use super::sparse::{DENSE_ENOUGH, cells_of_rows};
use super::{BinMatrix, Column, DenseBins, Layout, SparseBins, dense, starts};
use crate::data::{Pages, SparseMatrix, Store, cut};
use crate::{Error, Result};

/// What a pass takes for each row besides its bins, such as its gradients.
const STATE_BYTES: usize = 32;
/// A shorter window would cost more in calls than in work.
const MIN_WINDOW_BYTES: usize = 16 << 10;

impl BinMatrix {
    /// Where its arrays came from, and where those made from them should.
    pub fn budget(&self) -> &Budget {
        &self.budget
    }

    /// The rows, in runs whose bins fit in the budget's window: all in one if there is no limit.
    pub fn windows(&self) -> Result<Vec<Range<usize>>> {
        let row_bytes = match &self.layout {
            Layout::Dense(dense) => STATE_BYTES + dense.row_bytes(),
            Layout::Sparse(_) => STATE_BYTES + size_of::<usize>(),
        };
        let bytes_before = |row: usize| match &self.layout {
            Layout::Dense(_) => Ok(row * row_bytes),
            Layout::Sparse(sparse) => Ok(row * row_bytes + 4 * sparse.row_starts()[row]),
        };
        cut(self.n_rows, self.budget.window_bytes().max(MIN_WINDOW_BYTES), bytes_before)
    }

    /// Reads some rows' bins from any file that they are in: in the dense layout those of
    /// `columns`, and in the sparse one all.
    pub fn hold(
        &self,
        rows: Range<usize>,
        columns: impl IntoIterator<Item = usize>,
    ) -> Result<Held> {
        let mut held = Held::default();
        match &self.layout {
            Layout::Dense(dense) => {
                columns.into_iter().try_for_each(|idx| dense.hold(idx, rows.clone(), &mut held))?
            }
            Layout::Sparse(sparse) => sparse.hold(rows, &mut held)?,
        }
        Ok(held)
    }
}

pub(super) fn encode(pages: &Pages, columns: &[Column], budget: &Budget) -> Result<Layout> {
    let (n_rows, n_features) = pages.dim();
    let cells = Cells::new(columns, if pages.is_sparse() { n_features } else { 0 });
    let n_dense_cells = n_rows as f64 * columns.len() as f64;
    if pages.is_sparse() && (pages.n_values() as f64) < DENSE_ENOUGH * n_dense_cells {
        return by_row(pages, &cells, budget).map(Layout::Sparse);
    }
    let mut bins = DenseBins::zeroed(columns, n_rows, budget)?;
    let mut writers = bins.writers();
    let take = |rows: &Range<usize>| -> Vec<_> {
        writers.iter_mut().map(|writer| writer.take(rows.len())).collect()
    };
    let write = |mut writers: Vec<dense::CodeWriter<'_>>, _: &Range<usize>, page| {
        match page {
            Store::Dense(values) => dense::encode_into(values.view(), columns, &mut writers),
            Store::Sparse(matrix) => cells.scatter(&matrix, &mut writers),
            _ => return Err(not_values()),
        }
        Ok(())
    };
    pages.for_each(&pages.spans(0)?, take, write, Ok)?;
    Ok(Layout::Dense(bins))
}

pub(super) fn not_values() -> Error {
    Error::data("the data holds only bins")
}

fn by_row(pages: &Pages, cells: &Cells<'_>, budget: &Budget) -> Result<SparseBins> {
    hedgerow_support::limits::check("bins", cells.starts[cells.columns.len()], u32::MAX as usize)?;
    let mut row_starts = budget.zeroed_to_keep::<usize>(pages.dim().0 + 1, 2)?;
    let mut row_cells = budget.zeroed_to_keep::<u32>(pages.n_values(), 2)?;
    let encode = |(), rows: &Range<usize>, page| match page {
        Store::Sparse(matrix) => {
            Ok((rows.start, cells_of_rows(&matrix, |idx, x| cells.of(idx, x))))
        }
        _ => Err(not_values()),
    };
    let append = |(first_row, (starts, cells)): (usize, (Vec<usize>, Vec<u32>))| {
        let n_before = row_starts[first_row];
        row_cells[n_before..][..cells.len()].copy_from_slice(&cells);
        row_starts[first_row..].iter_mut().zip(starts).for_each(|(to, own)| *to = n_before + own);
        Ok(())
    };
    pages.for_each(&pages.spans(0)?, |_| (), encode, append)?;
    Ok(SparseBins::by_row(row_starts, row_cells))
}

/// Finds the bins of sparse values.
struct Cells<'a> {
    columns: &'a [Column],
    /// One more than each feature's column, and 0 if it has none.
    column_numbers: Vec<u32>,
    starts: Vec<usize>,
}

impl<'a> Cells<'a> {
    fn new(columns: &'a [Column], n_features: usize) -> Self {
        // Zeroed pages cost nothing until touched, however high the indices run.
        let mut column_numbers = vec![0; n_features];
        for (number, column) in (1..).zip(columns) {
            if let Some(to) = column_numbers.get_mut(column.feature_idx() as usize) {
                *to = number;
            }
        }
        Self { columns, column_numbers, starts: starts(columns.iter().map(Column::n_bins)) }
    }

    fn column_of(&self, feature_idx: u32) -> Option<usize> {
        (self.column_numbers[feature_idx as usize] as usize).checked_sub(1)
    }

    fn of(&self, feature_idx: u32, value: f32) -> Option<u32> {
        let column_idx = self.column_of(feature_idx)?;
        self.columns[column_idx].cell(value, self.starts[column_idx])
    }

    /// Writes a code for every row of every column.
    fn scatter(&self, matrix: &SparseMatrix<'_>, writers: &mut [dense::CodeWriter<'_>]) {
        for (writer, column) in writers.iter_mut().zip(self.columns) {
            (0..matrix.n_rows()).for_each(|row| writer.set(row, column.n_bins() as u32));
        }
        for row in 0..matrix.n_rows() {
            let (indices, values) = matrix.row(row);
            for (&feature_idx, &value) in indices.iter().zip(values) {
                if let Some(column_idx) = self.column_of(feature_idx) {
                    writers[column_idx].set(row, self.columns[column_idx].code(value));
                }
            }
        }
    }
}
