//! Sparse data whose column indices start at 1.

use std::sync::Arc;

use super::dataset::Dataset;
use super::features::{Features, Store};
use crate::matrix::{Matrix, SparseMatrix};
use crate::{Error, Result};

impl Dataset<'_> {
    /// The same rows with 1 taken from every column's index, as XGBoost's `indexing_mode=1` does.
    /// They must be sparse, unnamed and numeric, with nothing in column 0.
    pub fn counted_from_one(&self) -> Result<Dataset<'static>> {
        let is_plain = self.schema.names.is_none() && self.schema.categorical.is_empty();
        let (Store::Memory(Matrix::Sparse(matrix)), true) = (self.store(), is_plain) else {
            return Err(Error::data("only sparse, numeric data can have its indices count from 1"));
        };
        let (mut indices, mut values) = (Vec::new(), Vec::new());
        for row in 0..matrix.n_rows() {
            let (own_indices, own_values) = matrix.row(row);
            if own_indices.contains(&0) {
                return Err(self
                    .targets
                    .row_error(row, "it has the index 0; expected them from 1"));
            }
            indices.extend(own_indices.iter().map(|index| index - 1));
            values.extend_from_slice(own_values);
        }
        let n_features = matrix.n_features().saturating_sub(1);
        let shifted = SparseMatrix::new(n_features, matrix.row_starts().to_vec(), indices, values)?;
        let precision_losses =
            self.features.precision_losses.iter().map(|&(idx, loss)| (idx.saturating_sub(1), loss));
        let features = Features {
            store: Store::Memory(Matrix::Sparse(shifted)),
            precision_losses: precision_losses.collect(),
        };
        let mut data = self.with_rows(features, self.targets.clone());
        Arc::make_mut(&mut data.schema).n_features = n_features;
        match self.feature_weights() {
            Some(weights) => data.with_feature_weights(weights.iter().skip(1)),
            None => Ok(data),
        }
    }
}
