//! The feature values of a dataset, in whichever form they came.

use std::sync::Arc;

use ndarray::{Array2, ArrayBase, ArrayView2, CowRepr, Ix2};

use super::{Narrowing, Pages, SparseMatrix};
use crate::bins::BinMatrix;

/// A rows × features table of `f32`, in which NaN is a missing value.
///
/// It is made from an `ndarray` array or view of any layout, or from a [`SparseMatrix`]. Borrowed
/// `f32` data is not copied; `f64` data is converted.
#[derive(Clone, Debug)]
pub struct Features<'a> {
    pub(crate) store: Store<'a>,
    /// The features that suffered in conversion from `f64`, and how.
    pub(crate) losses: Vec<(usize, &'static str)>,
}

#[derive(Clone, Debug)]
pub(crate) enum Store<'a> {
    /// A `CowArray`, with its element type spelled out: left to default, that would stop a
    /// `Dataset<'static>` from standing in for a shorter-lived one.
    Dense(ArrayBase<CowRepr<'a, f32>, Ix2, f32>),
    Sparse(SparseMatrix<'a>),
    Binned(Arc<BinMatrix>),
    Paged(Pages),
}

impl<'a> Features<'a> {
    pub(crate) fn new(store: Store<'a>) -> Self {
        Self { store, losses: Vec::new() }
    }

    /// For values that the caller converted from `f64`: records how each of those features fared,
    /// so that training can warn of any loss.
    #[must_use]
    pub fn narrowed_by(self, columns: impl IntoIterator<Item = (usize, Narrowing)>) -> Self {
        let loss = |(feature_idx, column): (_, Narrowing)| Some((feature_idx, column.loss()?));
        Self { losses: columns.into_iter().filter_map(loss).collect(), ..self }
    }

    /// The numbers of rows and of features.
    pub(crate) fn dim(&self) -> (usize, usize) {
        match &self.store {
            Store::Dense(values) => values.dim(),
            Store::Sparse(matrix) => (matrix.n_rows(), matrix.n_features()),
            Store::Binned(bins) => (bins.n_rows(), bins.n_features()),
            Store::Paged(pages) => pages.dim(),
        }
    }

    /// Whether trailing columns may be absent simply because no row has a value there.
    pub(crate) fn is_sparse(&self) -> bool {
        match &self.store {
            Store::Dense(_) => false,
            Store::Sparse(_) => true,
            Store::Binned(bins) => bins.came_from_sparse(),
            Store::Paged(pages) => pages.is_sparse(),
        }
    }

    /// Gives the error of any page that could not be read since the last check.
    pub fn check_reads(&self) -> crate::Result<()> {
        match &self.store {
            Store::Paged(pages) => pages.check_reads(),
            _ => Ok(()),
        }
    }

    pub(crate) fn into_owned(self) -> Features<'static> {
        let store = match self.store {
            // ndarray would keep an empty view's strides, and then reject them.
            Store::Dense(values) if values.is_empty() => {
                Store::Dense(Array2::zeros(values.dim()).into())
            }
            Store::Dense(values) => Store::Dense(values.into_owned().into()),
            Store::Sparse(matrix) => Store::Sparse(matrix.into_owned()),
            Store::Binned(bins) => Store::Binned(bins),
            Store::Paged(pages) => Store::Paged(pages),
        };
        Features { store, losses: self.losses }
    }
}

impl From<Array2<f32>> for Features<'_> {
    fn from(values: Array2<f32>) -> Self {
        Self::new(Store::Dense(values.into()))
    }
}

impl<'a> From<ArrayView2<'a, f32>> for Features<'a> {
    fn from(values: ArrayView2<'a, f32>) -> Self {
        Self::new(Store::Dense(values.into()))
    }
}

impl<'a> From<&'a Array2<f32>> for Features<'a> {
    fn from(values: &'a Array2<f32>) -> Self {
        values.view().into()
    }
}

impl From<ArrayView2<'_, f64>> for Features<'_> {
    fn from(values: ArrayView2<'_, f64>) -> Self {
        let mut columns = vec![Narrowing::default(); values.ncols()];
        let mut narrow = Array2::zeros(values.dim());
        for (from, to) in values.rows().into_iter().zip(narrow.rows_mut()) {
            for ((&value, to), column) in from.into_iter().zip(to).zip(&mut columns) {
                *to = column.narrow(value);
            }
        }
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
        Self::new(Store::Sparse(matrix))
    }
}
