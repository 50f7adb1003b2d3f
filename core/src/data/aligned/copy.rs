//! Copies aligned features into a new store, since training reads a store without matching it.

use std::ops::Range;

use hedgerow_support::{memory, threads};
use ndarray::Array2;
use rayon::prelude::*;

use super::{AlignedFeatures, Selection};
use crate::data::features::Store;
use crate::matrix::{Matrix, SparseMatrix};
use crate::{Error, Result};

const BLOCK_VALUES: usize = 1 << 16;

impl AlignedFeatures<'_> {
    /// Copies the model's features that this worker holds, out of `n_features`. Paged data stays on
    /// disk, and each bin becomes its lowest value.
    pub(crate) fn to_store(&self, n_features: usize) -> Result<Store<'static>> {
        let width = self.share.as_ref().map_or(n_features, |share| share.features().len());
        let stored = self.stored_features(n_features)?;
        self.copy_all(&stored, width, &|slot| stored[slot] - self.first_held() as u32)
    }

    /// Copies only these `features`, as columns numbered from 0.
    pub(crate) fn to_store_of(&self, features: &[u32]) -> Result<Store<'static>> {
        self.copy_all(features, features.len(), &|slot| slot as u32)
    }

    /// Copies `features` into `width` columns. `column_of` places each of them, and only sparse rows
    /// may have columns besides.
    fn copy_all(
        &self,
        features: &[u32],
        width: usize,
        column_of: &(dyn Fn(usize) -> u32 + Sync),
    ) -> Result<Store<'static>> {
        let copy = |store: &Store<'_>, n_rows| {
            copy(&self.select_in(store, features), (n_rows, width), column_of)
        };
        match &self.features.store {
            Store::Paged(pages) => {
                let copy = |rows: &Range<usize>, page| copy(&Store::Memory(page), rows.len());
                pages.rewritten(0, width, copy).map(Store::Paged)
            }
            store => threads::install(0, || copy(store, self.n_rows())).map(Store::Memory),
        }
    }
}

fn copy(
    selection: &Selection<'_>,
    (n_rows, width): (usize, usize),
    column_of: &dyn Fn(usize) -> u32,
) -> Result<Matrix<'static>> {
    if selection.is_sparse() {
        let (mut row_starts, mut indices, mut values) = (vec![0], Vec::new(), Vec::new());
        for row in 0..n_rows {
            selection.for_each_value(row..row + 1, |_, slot, value| {
                indices.push(column_of(slot));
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
