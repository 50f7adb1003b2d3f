//! Copies aligned features into a new store, since training reads a store without matching it.

use std::ops::Range;

use hedgerow_support::{memory, threads};
use ndarray::Array2;
use rayon::prelude::*;

use super::AlignedFeatures;
use crate::data::features::Store;
use crate::matrix::{Matrix, SparseMatrix};
use crate::{Error, Result};

const BLOCK_VALUES: usize = 1 << 16;

impl AlignedFeatures<'_> {
    /// Copies the model's features that this worker holds, out of `n_features`. Paged data stays on
    /// disk, and each bin becomes its lowest value.
    pub(crate) fn to_store(&self, n_features: usize) -> Result<Store<'static>> {
        let held: Vec<u32> = (0..n_features as u32).filter(|&idx| self.holds(idx)).collect();
        match &self.features.store {
            Store::Paged(pages) => {
                let copy =
                    |rows: &Range<usize>, page| self.copy(&Store::Memory(page), rows.len(), &held);
                pages.rewritten(0, held.len(), copy).map(Store::Paged)
            }
            store => {
                threads::install(0, || self.copy(store, self.n_rows(), &held)).map(Store::Memory)
            }
        }
    }

    fn copy(&self, store: &Store<'_>, n_rows: usize, features: &[u32]) -> Result<Matrix<'static>> {
        let (selection, width) = (self.select_in(store, features), features.len());
        if selection.is_sparse() {
            let (mut row_starts, mut indices, mut values) = (vec![0], Vec::new(), Vec::new());
            for row in 0..n_rows {
                selection.for_each_value(row..row + 1, |_, slot, value| {
                    indices.push(slot as u32);
                    values.push(value);
                });
                row_starts.push(values.len());
            }
            return SparseMatrix::new(width, row_starts, indices, values).map(Matrix::Sparse);
        }
        let mut cells = memory::try_zeroed(n_rows.saturating_mul(width))?;
        let block_rows = BLOCK_VALUES.div_ceil(width.max(1));
        let blocks = cells.par_chunks_mut(block_rows * width.max(1)).enumerate();
        blocks.for_each_init(
            || selection.reader(),
            |reader, (block_idx, block)| {
                let first = block_idx * block_rows;
                block.copy_from_slice(reader.read(first..first + block.len() / width));
            },
        );
        let values = Array2::from_shape_vec((n_rows, width), cells).map_err(Error::other)?;
        Ok(Matrix::Dense(values.into()))
    }
}
