//! Rewrites category codes, for parts of a table that number their categories differently.

use super::memory::Matrix;
use super::sparse::SparseMatrix;
use crate::schema::Schema;
use crate::{Error, Result};

/// Pairs of a feature and its table from old code to new, in ascending order of feature.
pub(crate) type Recodings = Vec<(usize, Vec<f32>)>;

/// A copy of `matrix` with `recodings` applied. A sparse matrix is also widened to fit `schema`.
pub(crate) fn recode(
    matrix: &Matrix<'_>,
    schema: &Schema,
    recodings: &Recodings,
    row_error: impl Fn(usize, String) -> Error,
) -> Result<Matrix<'static>> {
    let apply = |row: usize, feature_idx: usize, value: &mut f32| {
        let found = recodings.binary_search_by_key(&feature_idx, |&(idx, _)| idx);
        let (Ok(position), false) = (found, value.is_nan()) else { return Ok(()) };
        let code =
            recodings[position].1.get(*value as usize).filter(|_| *value as usize as f32 == *value);
        let problem = || {
            let column = schema.describe_feature(feature_idx);
            format!(
                "{column} holds {value}, which is none of the categories that it has in the whole table"
            )
        };
        *value = *code.ok_or_else(|| row_error(row, problem()))?;
        Ok::<_, Error>(())
    };
    match matrix {
        Matrix::Sparse(matrix) => {
            let mut values = Vec::with_capacity(matrix.indices().len());
            for row in 0..matrix.n_rows() {
                let (indices, own) = matrix.row(row);
                for (&feature_idx, mut value) in indices.iter().zip(own.iter().copied()) {
                    apply(row, feature_idx as usize, &mut value)?;
                    values.push(value);
                }
            }
            let (row_starts, indices) = (matrix.row_starts().to_vec(), matrix.indices().to_vec());
            Ok(Matrix::Sparse(SparseMatrix::new(schema.n_features(), row_starts, indices, values)?))
        }
        Matrix::Dense(values) => {
            let mut values = values.to_owned();
            for (row, mut cells) in values.rows_mut().into_iter().enumerate() {
                recodings.iter().try_for_each(|&(idx, _)| apply(row, idx, &mut cells[idx]))?;
            }
            Ok(Matrix::Dense(values.into()))
        }
    }
}
