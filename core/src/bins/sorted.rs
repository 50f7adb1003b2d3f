//! Each feature's values in sorted order, for the exact method, which uses no bins.

use rayon::prelude::*;

use super::sparse;
use crate::matrix::Matrix;

/// One feature's present values.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SortedColumn {
    /// The feature's position in the dataset.
    pub feature_idx: u32,
    /// Each value and its row, ascending by value and then by row.
    pub entries: Vec<(f32, u32)>,
}

impl SortedColumn {
    /// A column for each feature of `matrix` that has a value, in the order of the features.
    pub(crate) fn all_of(matrix: &Matrix<'_>) -> Vec<Self> {
        let mut columns: Vec<Self> = match matrix {
            Matrix::Dense(values) => {
                let column = |idx| Self::new(idx, values.column(idx).into_iter().copied().zip(0..));
                (0..values.ncols()).into_par_iter().map(column).collect()
            }
            Matrix::Sparse(matrix) => sparse::map_columns(matrix, |idx, rows, values| {
                Self::new(idx, values.iter().copied().zip(rows.iter().copied()))
            }),
        };
        columns.retain(|column| !column.entries.is_empty());
        columns
    }

    fn new(feature_idx: usize, entries: impl Iterator<Item = (f32, u32)>) -> Self {
        // Adding zero turns -0 into 0, which must sort as its equal.
        let mut entries: Vec<_> = entries
            .filter(|(value, _)| !value.is_nan())
            .map(|(value, row)| (value + 0.0, row))
            .collect();
        radsort::sort_by_key(&mut entries, |&(value, _)| value);
        Self { feature_idx: feature_idx as u32, entries }
    }
}
