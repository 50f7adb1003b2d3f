//! The files that hold paged feature values, row by row.

use std::ops::Range;

use hedgerow_support::memory::Budget;
use ndarray::Array2;

use super::memory::Matrix;
use super::sparse::SparseMatrix;
use super::spill::SpillFile;
use crate::{Error, Result};

/// Dense and sparse rows of any widths. If any row is sparse, all are read back as sparse.
#[derive(Debug)]
pub(crate) struct RowFile {
    pub(super) values: SpillFile<f32>,
    /// For the sparse rows: each value's feature index, and where each row ends in `indices`.
    indices: SpillFile<u32>,
    row_ends: SpillFile<usize>,
    runs: Vec<Run>,
}

/// Consecutive rows of one form and width, and where they start in each file.
#[derive(Debug)]
struct Run {
    rows: Range<usize>,
    /// `None` for sparse rows.
    width: Option<usize>,
    first_value: usize,
    first_index: usize,
    first_row_end: usize,
}

impl RowFile {
    pub(crate) fn new(budget: &Budget) -> Self {
        let (values, indices, row_ends) =
            (SpillFile::new(budget), SpillFile::new(budget), SpillFile::new(budget));
        Self { values, indices, row_ends, runs: Vec::new() }
    }

    pub(crate) fn n_rows(&self) -> usize {
        self.runs.last().map_or(0, |run| run.rows.end)
    }

    pub(super) fn is_sparse(&self) -> bool {
        self.row_ends.len() > 0
    }

    pub(crate) fn append(&mut self, page: &Matrix<'_>) -> Result<()> {
        match page {
            Matrix::Dense(values) => {
                self.extend_runs(values.nrows(), Some(values.ncols()));
                self.values.append(values.as_standard_layout().as_slice().unwrap_or_default())
            }
            Matrix::Sparse(matrix) => {
                self.extend_runs(matrix.n_rows(), None);
                let ends = matrix.row_starts()[1..].iter().map(|end| self.indices.len() + end);
                self.row_ends.append(&ends.collect::<Vec<_>>())?;
                self.indices.append(matrix.indices())?;
                self.values.append(matrix.values())
            }
        }
    }

    /// How many values the rows before `row` store.
    pub(super) fn n_values_before(&self, row: usize) -> Result<usize> {
        let Some(run) = self.runs_of(row..row + 1).next() else { return Ok(self.values.len()) };
        let offset = row - run.rows.start;
        let mut end = [run.first_index];
        match run.width {
            Some(width) => return Ok(run.first_value + offset * width),
            None if offset > 0 => self.row_ends.read(run.first_row_end + offset - 1, &mut end)?,
            None => {}
        }
        Ok(run.first_value + end[0] - run.first_index)
    }

    pub(super) fn read(&self, rows: Range<usize>, n_features: usize) -> Result<Matrix<'static>> {
        let first_value = self.n_values_before(rows.start)?;
        let mut values = vec![0.0; self.n_values_before(rows.end)? - first_value];
        self.values.read(first_value, &mut values)?;
        if !self.is_sparse() {
            let values = Array2::from_shape_vec((rows.len(), n_features), values);
            return Ok(Matrix::Dense(values.map_err(Error::other)?.into()));
        }
        let (mut row_starts, mut indices) = (vec![0], Vec::with_capacity(values.len()));
        for run in self.runs_of(rows.clone()) {
            let own = run.rows.start.max(rows.start)..run.rows.end.min(rows.end);
            if let Some(width) = run.width {
                for _ in own {
                    indices.extend(0..width as u32);
                    row_starts.push(indices.len());
                }
                continue;
            }
            let (n_rows_before, n_before) = (row_starts.len(), indices.len());
            let first_index = run.first_index + (first_value + n_before - run.first_value);
            row_starts.resize(n_rows_before + own.len(), 0);
            let ends = &mut row_starts[n_rows_before..];
            self.row_ends.read(run.first_row_end + own.start - run.rows.start, ends)?;
            ends.iter_mut().for_each(|end| *end = *end - first_index + n_before);
            indices.resize(ends.last().map_or(n_before, |&end| end), 0);
            self.indices.read(first_index, &mut indices[n_before..])?;
        }
        SparseMatrix::new(n_features, row_starts, indices, values).map(Matrix::Sparse)
    }

    fn runs_of(&self, rows: Range<usize>) -> impl Iterator<Item = &Run> {
        let first = self.runs.partition_point(|run| run.rows.end <= rows.start);
        self.runs[first..].iter().take_while(move |run| run.rows.start < rows.end)
    }

    fn extend_runs(&mut self, n_rows: usize, width: Option<usize>) {
        let rows = self.n_rows()..self.n_rows() + n_rows;
        match self.runs.last_mut() {
            _ if rows.is_empty() => {}
            Some(run) if run.width == width => run.rows.end = rows.end,
            _ => self.runs.push(Run {
                rows,
                width,
                first_value: self.values.len(),
                first_index: self.indices.len(),
                first_row_end: self.row_ends.len(),
            }),
        }
    }
}
