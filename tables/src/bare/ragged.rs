//! Rows of any length, dense or sparse, on their way to a dataset.

use std::ops::Range;
use std::path::Path;

use hedgerow_core::data::{Features, SparseMatrix};
use hedgerow_core::ndarray::Array2;
use hedgerow_core::{Dataset, Error, Result, Warnings, limits, memory};

use crate::rows::{Block, Rows};

/// What a row has before its features.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Lead {
    Nothing,
    Label,
    LabelAndWeight,
}

#[derive(Debug)]
pub(super) struct Ragged {
    pub(super) lead: Lead,
    pub(super) labels: Vec<f32>,
    pub(super) weights: Vec<f32>,
    pub(super) values: Vec<f32>,
    /// Each value's column, once any row is sparse.
    indices: Option<Vec<u32>>,
    row_starts: Vec<usize>,
    widest: usize,
    /// Only their places.
    rows: Rows,
}

impl Ragged {
    pub(super) fn new(lead: Lead) -> Self {
        let (labels, weights, values, indices, rows) = Default::default();
        Self { lead, labels, weights, values, indices, row_starts: vec![0], widest: 0, rows }
    }

    pub(super) fn n_rows(&self) -> usize {
        self.row_starts.len() - 1
    }

    pub(super) fn widest(&self) -> usize {
        self.widest
    }

    pub(super) fn is_dense(&self) -> bool {
        self.indices.is_none()
    }

    /// Makes a row of the values since the last one.
    pub(super) fn end_dense_row(&mut self) {
        self.end_dense_row_at(self.values.len());
    }

    fn end_dense_row_at(&mut self, end: usize) {
        let width = end - self.row_starts[self.n_rows()];
        self.indices.iter_mut().for_each(|indices| indices.extend(0..width as u32));
        self.widest = self.widest.max(width);
        self.row_starts.push(end);
    }

    /// The same for values that are in the columns `own`, of so many in all.
    pub(super) fn end_sparse_row(&mut self, own: &[u32], width: usize) {
        let so_far = || spans(&self.row_starts).flat_map(|span| 0..span.len() as u32).collect();
        self.indices.get_or_insert_with(so_far).extend(own);
        self.widest = self.widest.max(width);
        self.row_starts.push(self.values.len());
    }

    /// Adds `other`'s rows, which are dense.
    pub(super) fn extend(&mut self, other: Self) {
        let start = self.values.len();
        self.labels.extend(other.labels);
        self.weights.extend(other.weights);
        self.values.extend(other.values);
        other.row_starts[1..].iter().for_each(|end| self.end_dense_row_at(start + end));
    }

    /// Notes where in a file the latest rows were.
    pub(super) fn place(&mut self, file: &Path, unit: &str, blocks: Vec<Block>) -> Result<()> {
        self.rows.push_file(file, unit, blocks)
    }

    /// Refuses dense rows of different lengths.
    pub(super) fn check_even(&self) -> Result<()> {
        self.unevenness().map_or(Ok(()), |problem| Err(Error::data(problem)))
    }

    pub(super) fn warn_of_short_rows(&self, warnings: &Warnings) {
        if let Some(problem) = self.unevenness() {
            warnings.warn(format!("{problem}, so short rows are padded with missing values"));
        }
    }

    fn unevenness(&self) -> Option<String> {
        let mut widths = spans(&self.row_starts).map(|span| span.len()).enumerate();
        let (_, first) = widths.next().filter(|_| self.is_dense())?;
        let (row, width) = widths.find(|&(_, width)| width != first)?;
        let place = self.rows.places.name(row);
        Some(format!("{place}: it has {width} features, and the first row has {first}"))
    }

    /// `n_features` is at least the width of any row.
    pub(super) fn into_dataset(self, n_features: usize) -> Result<Dataset<'static>> {
        limits::check("columns", n_features, limits::MAX_FEATURES)?;
        let Self { lead, labels, weights, values, indices, row_starts, rows, .. } = self;
        let features: Features = match indices {
            Some(indices) => SparseMatrix::new(n_features, row_starts, indices, values)?.into(),
            None => padded(values, &row_starts, n_features)?.into(),
        };
        let data = Dataset::new(features)?.with_row_names(move |row| rows.places.name(row));
        match lead {
            Lead::Nothing => Ok(data),
            Lead::Label => data.with_labels(labels),
            Lead::LabelAndWeight => data.with_labels(labels)?.with_weights(weights),
        }
    }
}

fn spans(row_starts: &[usize]) -> impl Iterator<Item = Range<usize>> {
    row_starts.windows(2).map(|ends| ends[0]..ends[1])
}

fn padded(mut values: Vec<f32>, row_starts: &[usize], n_features: usize) -> Result<Array2<f32>> {
    let n_rows = row_starts.len() - 1;
    let n_cells = n_rows.saturating_mul(n_features);
    if values.len() < n_cells {
        let mut cells = memory::try_zeroed(n_cells)?;
        for (row, span) in cells.chunks_exact_mut(n_features).zip(spans(row_starts)) {
            let (given, absent) = row.split_at_mut(span.len());
            given.copy_from_slice(&values[span]);
            absent.fill(f32::NAN);
        }
        values = cells;
    }
    Array2::from_shape_vec((n_rows, n_features), values).map_err(Error::other)
}
