//! The feature values of a dataset, in whichever form they came.

use std::sync::Arc;

use ndarray::{Array2, ArrayView2};

use super::narrowing::{Narrowing, narrow_array};
use crate::bins::BinMatrix;
use crate::matrix::{Matrix, Pages, RawValues, SparseMatrix};
use crate::{Error, Result};

/// A rows × features table of `f32`, in which NaN is a missing value.
///
/// It is made from an `ndarray` array or view of any layout, or from a [`SparseMatrix`]. Borrowed
/// `f32` data is not copied; `f64` data is converted.
#[derive(Clone, Debug)]
pub struct Features<'a> {
    pub(super) store: Store<'a>,
    /// Each feature that lost precision in conversion from `f64`, and the warning for it.
    pub(super) precision_losses: Vec<(usize, &'static str)>,
}

/// Where a dataset's features are kept.
#[derive(Clone, Debug)]
pub(crate) enum Store<'a> {
    Memory(Matrix<'a>),
    Paged(Pages),
    /// Bins only: the values that they were made from are gone.
    Binned(Arc<BinMatrix>),
}

impl Store<'_> {
    /// The feature values, or an error if only bins are left.
    pub(super) fn raw(&self) -> Result<RawValues<'_>> {
        match self {
            Self::Memory(matrix) => Ok(RawValues::Memory(matrix)),
            Self::Paged(pages) => Ok(RawValues::Paged(pages)),
            Self::Binned(_) => {
                Err(Error::data("this needs the features' values, but the data holds only bins"))
            }
        }
    }
}

impl<'a> Features<'a> {
    pub(crate) fn new(store: Store<'a>) -> Self {
        Self { store, precision_losses: Vec::new() }
    }

    /// For values that the caller converted from `f64`: records what each feature lost, so that
    /// training can warn of any loss.
    #[must_use]
    pub fn narrowed_by(self, columns: impl IntoIterator<Item = (usize, Narrowing)>) -> Self {
        let loss = |(feature_idx, column): (_, Narrowing)| Some((feature_idx, column.loss()?));
        Self { precision_losses: columns.into_iter().filter_map(loss).collect(), ..self }
    }

    /// The numbers of rows and of features.
    pub(super) fn dim(&self) -> (usize, usize) {
        match &self.store {
            Store::Memory(matrix) => matrix.dim(),
            Store::Binned(bins) => (bins.n_rows(), bins.n_features()),
            Store::Paged(pages) => pages.dim(),
        }
    }

    /// Whether trailing columns may be absent simply because no row has a value there.
    pub(super) fn is_sparse(&self) -> bool {
        match &self.store {
            Store::Memory(matrix) => matrix.is_sparse(),
            Store::Binned(bins) => bins.came_from_sparse(),
            Store::Paged(pages) => pages.is_sparse(),
        }
    }

    /// Fails if a page could not be read from disk.
    pub(super) fn check_reads(&self) -> Result<()> {
        match &self.store {
            Store::Paged(pages) => pages.check_reads(),
            _ => Ok(()),
        }
    }

    pub(super) fn into_owned(self) -> Features<'static> {
        let store = match self.store {
            Store::Memory(matrix) => Store::Memory(matrix.into_owned()),
            Store::Binned(bins) => Store::Binned(bins),
            Store::Paged(pages) => Store::Paged(pages),
        };
        Features { store, precision_losses: self.precision_losses }
    }
}

impl From<Array2<f32>> for Features<'_> {
    fn from(values: Array2<f32>) -> Self {
        Self::new(Store::Memory(Matrix::Dense(values.into())))
    }
}

impl<'a> From<ArrayView2<'a, f32>> for Features<'a> {
    fn from(values: ArrayView2<'a, f32>) -> Self {
        Self::new(Store::Memory(Matrix::Dense(values.into())))
    }
}

impl<'a> From<&'a Array2<f32>> for Features<'a> {
    fn from(values: &'a Array2<f32>) -> Self {
        values.view().into()
    }
}

impl From<ArrayView2<'_, f64>> for Features<'_> {
    fn from(values: ArrayView2<'_, f64>) -> Self {
        let (narrow, columns) = narrow_array(values);
        Self::from(narrow).narrowed_by(columns.into_iter().enumerate())
    }
}

impl From<&Array2<f64>> for Features<'_> {
    fn from(values: &Array2<f64>) -> Self {
        values.view().into()
    }
}

impl<'a> From<SparseMatrix<'a>> for Features<'a> {
    fn from(matrix: SparseMatrix<'a>) -> Self {
        Self::new(Store::Memory(Matrix::Sparse(matrix)))
    }
}
