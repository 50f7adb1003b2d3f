//! A dense or sparse matrix in memory.

use hedgerow_support::arrays;
use ndarray::{Array2, ArrayBase, CowRepr, Ix2};

use super::sparse::SparseMatrix;

/// A rows × features matrix, owned or borrowed. NaN is a missing value.
#[derive(Clone, Debug)]
pub(crate) enum Matrix<'a> {
    /// A `CowArray` with an explicit element type. The default one would make `'a` invariant, and
    /// a `Dataset<'static>` could not then be passed as a shorter-lived one.
    Dense(ArrayBase<CowRepr<'a, f32>, Ix2, f32>),
    Sparse(SparseMatrix<'a>),
}

impl Matrix<'_> {
    /// The numbers of rows and of features.
    pub(crate) fn dim(&self) -> (usize, usize) {
        match self {
            Self::Dense(values) => values.dim(),
            Self::Sparse(matrix) => (matrix.n_rows(), matrix.n_features()),
        }
    }

    pub(crate) fn is_sparse(&self) -> bool {
        matches!(self, Self::Sparse(_))
    }

    pub(crate) fn into_owned(self) -> Matrix<'static> {
        match self {
            // ndarray would keep an empty view's strides, and then reject them.
            Self::Dense(values) if values.is_empty() => {
                Matrix::Dense(Array2::zeros(values.dim()).into())
            }
            Self::Dense(values) if values.is_view() => {
                let mut copy = arrays::zeros_like(&values.view());
                arrays::copy(values.view(), copy.view_mut());
                Matrix::Dense(copy.into())
            }
            Self::Dense(values) => Matrix::Dense(values.into_owned().into()),
            Self::Sparse(matrix) => Matrix::Sparse(matrix.into_owned()),
        }
    }
}
