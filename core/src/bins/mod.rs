//! Features reduced to small whole numbers, which is all that a histogram needs.
//!
//! Three kinds of index meet here. A *feature* is a position in the dataset. A *column* is a
//! feature that has at least one value, so memory follows the stored values however many features
//! are declared. A *cell* is one bin of one column, numbered across all columns as in a histogram.
//!
//! The bins depend on the rows and their order alone, not on the form of the input, nor on
//! which worker holds which rows.

mod census;
mod column;
mod dense;
mod encoder;
mod joined;
mod merge;
mod paged;
mod quantiles;
mod sorted;
mod sparse;
#[cfg(test)]
mod tests;

use std::ops::Range;
use std::sync::Arc;

pub use column::Column;
pub use dense::{Codes, DenseBins};
pub use merge::Merging;
pub use sorted::SortedColumn;
pub use sparse::SparseBins;

use crate::data::Store;
use crate::{Dataset, Error, Result};
use census::Binning;
use hedgerow_support::limits;
use hedgerow_support::memory::Budget;

/// The bins of every value of a dataset.
#[derive(Debug)]
pub struct BinMatrix {
    n_rows: usize,
    n_features: usize,
    max_bin: usize,
    came_from_sparse: bool,
    columns: Vec<Column>,
    cell_starts: Vec<usize>,
    layout: Layout,
    budget: Budget,
}

/// How a [`BinMatrix`] holds its bins.
#[derive(Debug)]
pub enum Layout {
    /// A code for every row of every column.
    Dense(DenseBins),
    /// The stored values only.
    Sparse(SparseBins),
}

impl BinMatrix {
    /// XGBoost's default `max_bin`.
    pub const DEFAULT_MAX_BIN: usize = 256;

    pub(crate) fn of(data: &Dataset<'_>, max_bin: usize) -> Result<Arc<Self>> {
        let refusal = |expected| Error::param("max_bin", format!("got {max_bin}; {expected}"));
        if !(2..=limits::MAX_BINS).contains(&max_bin) {
            return Err(refusal(format!("expected 2 to {}", limits::MAX_BINS)));
        }
        let (store, context, binning) =
            (data.store(), data.context(), || Binning::new(data, max_bin));
        let (columns, layout) = match store {
            Store::Binned(bins) if bins.max_bin == max_bin => return Ok(Arc::clone(bins)),
            Store::Binned(bins) => {
                return Err(refusal(format!("the data was binned with {}", bins.max_bin)));
            }
            Store::Dense(values) if context.is_solo() => dense::bin(values.view(), &binning()?)?,
            Store::Sparse(matrix) if context.is_solo() => sparse::bin(matrix, &binning()?)?,
            _ => joined::bin(store, &binning()?, context, data.targets().budget())?,
        };
        Ok(Arc::new(Self {
            n_rows: data.n_rows(),
            n_features: data.n_features(),
            max_bin,
            came_from_sparse: data.is_sparse(),
            cell_starts: starts(columns.iter().map(Column::n_bins)),
            columns,
            layout,
            budget: data.targets().budget().clone(),
        }))
    }

    /// The number of rows.
    pub fn n_rows(&self) -> usize {
        self.n_rows
    }

    /// The number of codes that it stores.
    pub fn n_values(&self) -> usize {
        match &self.layout {
            Layout::Dense(_) => self.n_rows * self.columns.len(),
            Layout::Sparse(sparse) => sparse.n_values(),
        }
    }

    /// The columns, in the order of their features.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// The cells of a run of columns. Missing values have no cell.
    #[inline]
    pub fn cells(&self, columns: Range<usize>) -> Range<usize> {
        self.cell_starts[columns.start]..self.cell_starts[columns.end]
    }

    /// The number of cells in a histogram of all columns.
    pub fn n_cells(&self) -> usize {
        self.cell_starts[self.columns.len()]
    }

    /// The bins themselves.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// The column that holds a feature, unless the feature has no values.
    pub fn column_of_feature(&self, feature_idx: usize) -> Option<usize> {
        self.columns.binary_search_by_key(&feature_idx, |column| column.feature_idx() as usize).ok()
    }

    /// The column that a cell belongs to, and its bin there.
    pub(crate) fn locate(&self, cell: usize) -> (&Column, u32) {
        let column_idx = self.cell_starts.partition_point(|&start| start <= cell) - 1;
        (&self.columns[column_idx], (cell - self.cell_starts[column_idx]) as u32)
    }

    pub(crate) fn n_features(&self) -> usize {
        self.n_features
    }

    pub(crate) fn max_bin(&self) -> usize {
        self.max_bin
    }

    pub(crate) fn came_from_sparse(&self) -> bool {
        self.came_from_sparse
    }
}

/// Where each of some consecutive runs starts, and then where the last one ends.
pub fn starts(lengths: impl IntoIterator<Item = usize>) -> Vec<usize> {
    let ends = lengths.into_iter().scan(0, |end, length| {
        *end += length;
        Some(*end)
    });
    std::iter::once(0).chain(ends).collect()
}

/// `values` cut at `starts`.
fn runs_mut<'a, T>(mut values: &'a mut [T], starts: &[usize]) -> Vec<&'a mut [T]> {
    let take = |ends: &[usize]| values.split_off_mut(..ends[1] - ends[0]).unwrap_or_default();
    starts.windows(2).map(take).collect()
}
