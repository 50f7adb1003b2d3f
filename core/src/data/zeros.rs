//! Data in which a value that a sparse row leaves out is zero, and not missing.
//!
//! The zeros are stored explicitly, so training needs no special case. Invariant: if such data is
//! still sparse, each column is stored in every row or in none, and no value is NaN.

use std::sync::Arc;

use hedgerow_support::{memory, threads};
use ndarray::Array2;
use rayon::prelude::*;

use super::dataset::Dataset;
use super::features::{Features, Store};
use crate::matrix::{Matrix, RawValues, SparseMatrix};
use crate::{Error, Result};

/// A table of up to this many cells is made dense, however many of its columns are empty.
const DENSE_CELLS: usize = 1 << 28;

impl Dataset<'_> {
    /// Makes each value that a sparse row leaves out zero, and not missing. A stored NaN is still
    /// missing. A model trained on the result is that of the dense table, and reads sparse rows in
    /// the same way.
    ///
    /// The zeros take memory: 4 bytes for each row and column. Past 2^28 cells, if most columns
    /// store nothing and no value is NaN, it is 8 bytes for each row and column that stores
    /// something, and column sampling then draws from those columns alone.
    ///
    /// ```
    /// use hedgerow_core::{Dataset, data::SparseMatrix};
    ///
    /// let matrix = SparseMatrix::new(3, vec![0, 1, 2], vec![2, 0], vec![1.5, 4.0])?;
    /// let data = Dataset::new(matrix)?.with_absent_as_zero()?;
    /// assert!(data.schema().absent_is_zero());
    /// # Ok::<(), hedgerow_core::Error>(())
    /// ```
    pub fn with_absent_as_zero(self) -> Result<Self> {
        let mut data = match self.store() {
            _ if self.schema.absent_is_zero() => return Ok(self),
            Store::Memory(_) | Store::Paged(_) if self.features.is_sparse() => {
                let store = threads::install(0, || self.store_zeros()).map_err(|cause| {
                    let (n_rows, n_features) = self.features.dim();
                    Error::data(format!(
                        "cannot store the zeros of {n_rows} rows and {n_features} columns: {cause}; \
                         leave absent values missing, which takes none"
                    ))
                })?;
                let features =
                    Features { store, precision_losses: self.features.precision_losses.clone() };
                self.with_rows(features, self.targets.clone())
            }
            _ if self.features.is_sparse() => {
                return Err(Error::data("make absent values zero before binning the data"));
            }
            _ => self,
        };
        data.schema = Arc::new(Arc::unwrap_or_clone(data.schema).with_absent_as_zero(true));
        Ok(data)
    }

    fn store_zeros(&self) -> Result<Store<'static>> {
        let columns = self.nonempty_columns()?;
        let with_zeros = |matrix: &Matrix<'_>| match (matrix, &columns) {
            (Matrix::Sparse(matrix), Some(columns)) => {
                of_columns(matrix, columns).map(Matrix::Sparse)
            }
            (Matrix::Sparse(matrix), None) => {
                let dim = (matrix.n_rows(), matrix.n_features());
                let values = spread(matrix, dim.1, |index| index as usize)?;
                Ok(Matrix::Dense(Array2::from_shape_vec(dim, values).map_err(Error::other)?.into()))
            }
            _ => Err(Error::data("the rows are not sparse")),
        };
        let width = columns.as_ref().map_or(self.features.dim().1, Vec::len);
        match self.store().raw()? {
            RawValues::Memory(matrix) => with_zeros(matrix).map(Store::Memory),
            RawValues::Paged(pages) => {
                pages.rewritten(width, pages.dim().1, |_, page| with_zeros(&page)).map(Store::Paged)
            }
        }
    }

    /// The columns that store a value, if the table is so large and empty that only they should get
    /// zeros. Always `None` with several workers, since none can tell that a column is empty
    /// everywhere.
    fn nonempty_columns(&self) -> Result<Option<Vec<u32>>> {
        let (n_rows, n_features) = self.features.dim();
        if !self.context.is_solo() || n_rows.saturating_mul(n_features) <= DENSE_CELLS {
            return Ok(None);
        }
        let (mut is_stored, mut has_missing) = (vec![false; n_features], false);
        self.store().raw()?.for_each_page(self.targets.budget(), |_, page| {
            if let Matrix::Sparse(matrix) = page {
                matrix.indices().iter().for_each(|&index| is_stored[index as usize] = true);
                has_missing |= matrix.values().iter().any(|value| value.is_nan());
            }
            Ok(())
        })?;
        let stored: Vec<u32> =
            (0..n_features as u32).filter(|&idx| is_stored[idx as usize]).collect();
        Ok((2 * stored.len() < n_features && !has_missing).then_some(stored))
    }
}

/// A copy in which every row stores all of `columns`. They must include every column that `matrix`
/// stores.
fn of_columns(matrix: &SparseMatrix<'_>, columns: &[u32]) -> Result<SparseMatrix<'static>> {
    let width = columns.len();
    let values = spread(matrix, width, |index| columns.partition_point(|&other| other < index))?;
    let mut indices = memory::try_zeroed(values.len())?;
    indices.par_chunks_mut(width.max(1)).for_each(|row| row.copy_from_slice(columns));
    let row_starts: Vec<usize> = (0..=matrix.n_rows()).map(|row| row * width).collect();
    SparseMatrix::new(matrix.n_features(), row_starts, indices, values)
}

/// Rows of `width` zeros, with each stored value in the `slot` for its index.
fn spread(
    matrix: &SparseMatrix<'_>,
    width: usize,
    slot: impl Fn(u32) -> usize + Sync,
) -> Result<Vec<f32>> {
    let mut cells = memory::try_zeroed(matrix.n_rows().saturating_mul(width))?;
    cells.par_chunks_mut(width.max(1)).enumerate().for_each(|(row, cells)| {
        let (indices, values) = matrix.row(row);
        indices.iter().zip(values).for_each(|(&index, &value)| cells[slot(index)] = value);
    });
    Ok(cells)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::AlignedFeatures;
    use hedgerow_support::limits::MAX_FEATURES;

    #[test]
    fn a_huge_table_stores_only_the_columns_that_have_values() {
        let last = MAX_FEATURES as u32 - 1;
        let row_starts = [0, 2, 2, 3, 3, 3, 3, 3, 3];
        let matrix =
            SparseMatrix::new(MAX_FEATURES, &row_starts[..], vec![last, 1, 1], vec![7.0, 2.0, 3.0]);
        let data = Dataset::new(matrix.unwrap()).unwrap().with_absent_as_zero().unwrap();
        assert!(
            matches!(data.store(), Store::Memory(Matrix::Sparse(matrix)) if matrix.indices().len() == 16)
        );
        let features = AlignedFeatures::as_is(&data);
        let selection = features.select(&[0, 1, last]);
        assert_eq!(selection.reader().read(0..3), [0.0, 2.0, 7.0, 0.0, 0.0, 0.0, 0.0, 3.0, 0.0]);
        assert!(!features.fills_zeros(), "training may go on from a model that has the setting");
    }
}
