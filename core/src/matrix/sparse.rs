//! A checked matrix in compressed sparse row form.

use std::borrow::Cow;
use std::ops::Range;

use bytemuck::Zeroable;
use hedgerow_support::{arrays, limits, threads};
use ndarray::ArrayView2;
use rayon::prelude::*;

use crate::{Error, Result};

/// Features in compressed sparse row (CSR) form, owned or borrowed.
///
/// As in XGBoost, an absent entry is *missing* and a stored zero is a value.
#[derive(Clone, Debug)]
pub struct SparseMatrix<'a> {
    n_features: usize,
    row_starts: Cow<'a, [usize]>,
    indices: Cow<'a, [u32]>,
    values: Cow<'a, [f32]>,
}

impl<'a> SparseMatrix<'a> {
    /// Row `r` holds the entries `row_starts[r]..row_starts[r + 1]` of `indices` and `values`.
    ///
    /// A row's indices may come in any order, but each only once.
    pub fn new(
        n_features: usize,
        row_starts: impl Into<Cow<'a, [usize]>>,
        indices: impl Into<Cow<'a, [u32]>>,
        values: impl Into<Cow<'a, [f32]>>,
    ) -> Result<Self> {
        limits::check("columns", n_features, limits::MAX_FEATURES)?;
        let (row_starts, indices, values) = (row_starts.into(), indices.into(), values.into());
        let spans_entries = row_starts.first() == Some(&0)
            && row_starts.last() == Some(&values.len())
            && row_starts.is_sorted();
        if !spans_entries || indices.len() != values.len() {
            return Err(Error::data(format!(
                "a sparse matrix needs an index for each of its {} values, and row starts that \
                 rise from 0 to that count",
                values.len()
            )));
        }
        let matrix = Self { n_features, row_starts, indices, values };
        let rows = (0..matrix.n_rows()).into_par_iter().with_min_len(4096);
        // A few rows are not worth waking a thread for.
        let fault = match matrix.n_rows() {
            0..4096 => (0..matrix.n_rows()).find_map(|row| matrix.check_row(row).err()),
            _ => {
                threads::install(0, || Ok(rows.find_map_first(|row| matrix.check_row(row).err())))?
            }
        };
        fault.map_or(Ok(matrix), Err)
    }

    /// The values of a table for which `is_stored(feature_idx, value)` holds.
    pub fn from_dense(
        table: ArrayView2<'_, f32>,
        is_stored: impl Fn(u32, f32) -> bool,
    ) -> Result<Self> {
        let (mut row_starts, mut indices, mut values) = (vec![0], Vec::new(), Vec::new());
        for row in table.rows() {
            for (idx, &value) in (0..).zip(row).filter(|&(idx, &value)| is_stored(idx, value)) {
                indices.push(idx);
                values.push(value);
            }
            row_starts.push(values.len());
        }
        Self::new(table.ncols(), row_starts, indices, values)
    }

    /// The number of rows.
    pub fn n_rows(&self) -> usize {
        self.row_starts.len() - 1
    }

    /// The number of columns.
    pub fn n_features(&self) -> usize {
        self.n_features
    }

    /// One row's feature indices and values. Panics if there is no such row.
    #[inline]
    pub fn row(&self, row: usize) -> (&[u32], &[f32]) {
        let entries = self.row_starts[row]..self.row_starts[row + 1];
        (&self.indices[entries.clone()], &self.values[entries])
    }

    pub(crate) fn row_starts(&self) -> &[usize] {
        &self.row_starts
    }

    pub(crate) fn indices(&self) -> &[u32] {
        &self.indices
    }

    pub(crate) fn values(&self) -> &[f32] {
        &self.values
    }

    pub(crate) fn slice(&self, rows: Range<usize>) -> SparseMatrix<'_> {
        let entries = self.row_starts[rows.start]..self.row_starts[rows.end];
        let row_starts = self.row_starts[rows.start..=rows.end].iter();
        SparseMatrix {
            n_features: self.n_features,
            row_starts: row_starts.map(|start| start - entries.start).collect(),
            indices: self.indices[entries.clone()].into(),
            values: self.values[entries].into(),
        }
    }

    pub(crate) fn into_owned(self) -> SparseMatrix<'static> {
        SparseMatrix {
            n_features: self.n_features,
            row_starts: owned(self.row_starts),
            indices: owned(self.indices),
            values: owned(self.values),
        }
    }

    fn check_row(&self, row: usize) -> Result<()> {
        let mut indices = Cow::from(self.row(row).0);
        if !indices.is_sorted_by(|a, b| a < b) {
            indices.to_mut().sort_unstable();
            if let Some(pair) = indices.windows(2).find(|pair| pair[0] == pair[1]) {
                return Err(Error::data(format!("row {row} holds column {} twice", pair[0])));
            }
        }
        match indices.last() {
            Some(&index) if index as usize >= self.n_features => Err(Error::data(format!(
                "row {row} holds column {index}, but there are {} columns",
                self.n_features
            ))),
            _ => Ok(()),
        }
    }
}

fn owned<T: Copy + Zeroable + Send + Sync>(values: Cow<'_, [T]>) -> Cow<'static, [T]> {
    match values {
        Cow::Borrowed(values) => arrays::to_vec(values).into(),
        Cow::Owned(values) => values.into(),
    }
}
