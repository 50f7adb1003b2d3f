//! Feature contributions and interactions (SHAP values): allocates the output and adds the bias.
//! The booster computes the rest.

use std::ops::Range;

use hedgerow_support::memory;
use ndarray::{Array2, Array3, s};

use super::trained::Model;
use crate::data::AlignedFeatures;
use crate::plugin::{ExplainJob, Explanation, Shape};
use crate::{Error, Planes, Result};

/// An output smaller than this is allocated without checking the machine's memory.
const SURELY_FITS: u64 = 1 << 28;

impl Model {
    /// For each row, each output's explanation in turn. The bias includes the `starting` margin.
    pub(super) fn explain(
        &self,
        features: &AlignedFeatures<'_>,
        rounds: Range<usize>,
        starting: &Planes<f32>,
        kind: Explanation,
    ) -> Result<Array2<f32>> {
        if features.column_share().is_some() {
            return Err(Error::data(
                "contributions and interactions need all of a row's features in one place, and \
                 other workers hold some of these",
            ));
        }
        let (shape, n_rows) = (self.metadata.shape(), features.n_rows());
        let mut values = allocate_output(n_rows, shape, kind)?;
        self.booster.explain(&ExplainJob { features, rounds, kind, shape }, values.view_mut())?;
        if !self.schema().date_parts().is_empty() {
            values = self.credited_to_dates(&values, kind)?;
        }
        // Add the bias last, so that the booster's threads are the first to touch each page.
        values.slice_mut(s![.., .., -1]).scaled_add(1.0, &starting.view());
        let row_len = shape.n_outputs * values.dim().2;
        values.into_shape_with_order((n_rows, row_len)).map_err(Error::other)
    }

    /// The booster's `values`, with those of each part of a date added to the date's.
    fn credited_to_dates(&self, values: &Array3<f32>, kind: Explanation) -> Result<Array3<f32>> {
        let (schema, shape) = (self.schema(), self.metadata.shape());
        let (n_features, side) = (schema.n_features(), shape.n_features + 1);
        // The bias comes after the last feature.
        let place = |idx| if idx == shape.n_features { n_features } else { schema.source_of(idx) };
        let cell_of = |cell: usize| match kind {
            Explanation::Interactions => place(cell / side) * (n_features + 1) + place(cell % side),
            _ => place(cell),
        };
        let cells: Vec<usize> = (0..values.dim().2).map(cell_of).collect();
        let mut credited = allocate_output(values.dim().0, Shape { n_features, ..shape }, kind)?;
        for (mut sums, values) in credited.rows_mut().into_iter().zip(values.rows()) {
            cells.iter().zip(values).for_each(|(&cell, value)| sums[cell] += value);
        }
        Ok(credited)
    }
}

/// A zeroed rows × outputs × values array, or an error if it would not fit in memory.
fn allocate_output(n_rows: usize, shape: Shape, kind: Explanation) -> Result<Array3<f32>> {
    let Shape { n_features, n_outputs } = shape;
    let n_values = kind.n_values(n_features).unwrap_or(usize::MAX);
    let len = n_values.saturating_mul(n_outputs).saturating_mul(n_rows);
    let n_bytes = (len as u64).saturating_mul(size_of::<f32>() as u64);
    // With overcommit the allocation may succeed, and the process be killed when it touches the
    // pages.
    let fits = n_bytes < SURELY_FITS || memory::system_size().is_none_or(|size| n_bytes <= size);
    let Some(zeros) = fits.then(|| memory::try_zeroed(len).ok()).flatten() else {
        let (what, advice) = match kind {
            Explanation::Interactions => ("interactions", ", or for contributions"),
            _ => ("contributions", ""),
        };
        let gigabytes = n_rows as f64 * n_outputs as f64 * n_values as f64 * 4e-9;
        return Err(Error::data(format!(
            "the {what} of {n_features} features for {n_rows} rows need {gigabytes:.1} GB, more \
             memory than can be had; ask for fewer rows at a time{advice}"
        )));
    };
    Array3::from_shape_vec((n_rows, n_outputs, n_values), zeros).map_err(Error::other)
}
