//! Encodes pages into bins, whose buffers come from the data's memory budget.
//!
//! The layouts are the usual ones, except that sparse bins are stored by row only.

use std::ops::Range;

use hedgerow_support::memory::Budget;
use hedgerow_support::offsets::starts;

use super::column::Column;
use super::dense;
use super::layout::{CodeWriter, DenseBins, Layout, SparseBins};
use super::sparse::{DENSE_ENOUGH, cells_of_rows};
use crate::matrix::{Matrix, Pages, SparseMatrix};
use crate::{Error, Result};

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
    let write = |mut writers: Vec<CodeWriter<'_>>, _: &Range<usize>, page| {
        match page {
            Matrix::Dense(values) => dense::encode_into(values.view(), columns, &mut writers),
            Matrix::Sparse(matrix) => cells.scatter(&matrix, &mut writers),
        }
        Ok(())
    };
    pages.for_each(&pages.spans(0)?, take, write, Ok)?;
    Ok(Layout::Dense(bins))
}

fn by_row(pages: &Pages, cells: &Cells<'_>, budget: &Budget) -> Result<SparseBins> {
    hedgerow_support::limits::check("bins", cells.starts[cells.columns.len()], u32::MAX as usize)?;
    let mut row_starts = budget.zeroed_to_keep::<usize>(pages.dim().0 + 1, 2)?;
    let mut row_cells = budget.zeroed_to_keep::<u32>(pages.n_values(), 2)?;
    let encode = |(), rows: &Range<usize>, page| match page {
        Matrix::Sparse(matrix) => {
            Ok((rows.start, cells_of_rows(&matrix, |idx, x| cells.of(idx, x))))
        }
        Matrix::Dense(_) => Err(Error::data("the rows are not sparse")),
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

/// Maps sparse entries to histogram cells.
struct Cells<'a> {
    columns: &'a [Column],
    /// For each feature, its column index plus one, or 0 if it has no column.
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
    fn scatter(&self, matrix: &SparseMatrix<'_>, writers: &mut [CodeWriter<'_>]) {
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
