//! The binned form of a dataset.
//!
//! Under a memory limit the bins may be in mapped files. A pass then takes the rows one *window*
//! at a time: it loads that window's part of the buffers, and releases it afterwards.

use std::ops::Range;

use hedgerow_support::memory::{Budget, Held};
use hedgerow_support::offsets::starts;

use super::column::Column;
use super::layout::Layout;
use super::stats::Binner;
use super::{dense, pooled, sparse};
use crate::matrix::{Matrix, RawValues, split_rows};
use crate::schema::Schema;
use crate::targets::Targets;
use crate::{Context, Result};

/// The bytes that a pass touches per row besides its bins, such as gradients.
const STATE_BYTES: usize = 32;
/// A shorter window would cost more in calls than in work.
const MIN_WINDOW_BYTES: usize = 16 << 10;

/// The bins of every value of a dataset.
#[derive(Debug)]
pub struct BinMatrix {
    pub(super) n_rows: usize,
    pub(super) n_features: usize,
    pub(super) max_bin: usize,
    pub(super) came_from_sparse: bool,
    pub(super) columns: Vec<Column>,
    pub(super) cell_starts: Vec<usize>,
    pub(super) layout: Layout,
    pub(super) budget: Budget,
}

impl BinMatrix {
    /// XGBoost's default `max_bin`.
    pub const DEFAULT_MAX_BIN: usize = 256;

    /// Chooses the cuts and encodes `values`. Every worker must call this together.
    pub(crate) fn new(
        values: RawValues<'_>,
        schema: &Schema,
        targets: &Targets,
        context: &Context,
        max_bin: usize,
    ) -> Result<Self> {
        let binner = Binner::new(schema, targets, context, max_bin)?;
        let (columns, layout) = match values {
            RawValues::Memory(Matrix::Dense(values)) if context.is_solo() => {
                dense::bin(values.view(), &binner)?
            }
            RawValues::Memory(Matrix::Sparse(matrix)) if context.is_solo() => {
                sparse::bin(matrix, &binner)?
            }
            _ => pooled::bin(values, &binner, context, targets.budget())?,
        };
        Ok(Self {
            n_rows: targets.n_rows(),
            n_features: schema.n_features(),
            max_bin,
            came_from_sparse: values.is_sparse(),
            cell_starts: starts(columns.iter().map(Column::n_bins)),
            columns,
            layout,
            budget: targets.budget().clone(),
        })
    }

    /// The number of rows.
    pub fn n_rows(&self) -> usize {
        self.n_rows
    }

    /// The number of stored codes.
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

    /// The stored codes.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// The column of a feature, or `None` if the feature has no values.
    pub(crate) fn column_of_feature(&self, feature_idx: usize) -> Option<usize> {
        self.columns.binary_search_by_key(&feature_idx, |column| column.feature_idx() as usize).ok()
    }

    /// The memory budget of the bins. Arrays derived from them should use it too.
    pub fn budget(&self) -> &Budget {
        &self.budget
    }

    /// Splits the rows into ranges whose bins fit in the budget's window. With no limit there is
    /// one range.
    pub fn windows(&self) -> Result<Vec<Range<usize>>> {
        let row_bytes = match &self.layout {
            Layout::Dense(dense) => STATE_BYTES + dense.row_bytes(),
            Layout::Sparse(_) => STATE_BYTES + size_of::<usize>(),
        };
        let bytes_before = |row: usize| match &self.layout {
            Layout::Dense(_) => Ok(row * row_bytes),
            Layout::Sparse(sparse) => Ok(row * row_bytes + 4 * sparse.row_starts()[row]),
        };
        split_rows(self.n_rows, self.budget.window_bytes().max(MIN_WINDOW_BYTES), bytes_before)
    }

    /// Keeps the bins of `rows` in memory until the result is dropped. The dense layout loads only
    /// `columns`, and the sparse layout loads whole rows.
    pub fn hold(
        &self,
        rows: Range<usize>,
        columns: impl IntoIterator<Item = usize>,
    ) -> Result<Held> {
        let mut held = Held::default();
        match &self.layout {
            Layout::Dense(dense) => {
                columns.into_iter().try_for_each(|idx| dense.hold(idx, rows.clone(), &mut held))?
            }
            Layout::Sparse(sparse) => sparse.hold(rows, &mut held)?,
        }
        Ok(held)
    }

    /// The column that a cell belongs to, and its bin there.
    pub(crate) fn locate(&self, cell: usize) -> (&Column, u32) {
        let column_idx = self.cell_starts.partition_point(|&start| start <= cell) - 1;
        (&self.columns[column_idx], (cell - self.cell_starts[column_idx]) as u32)
    }

    pub(crate) fn n_features(&self) -> usize {
        self.n_features
    }

    /// The most bins that a numeric feature was allowed.
    pub fn max_bin(&self) -> usize {
        self.max_bin
    }

    pub(crate) fn came_from_sparse(&self) -> bool {
        self.came_from_sparse
    }
}
