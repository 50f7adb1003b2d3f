//! The contributions of a linear model: each feature's value times its coefficient, or zero if the
//! value is missing. No two features interact, so an interaction matrix has the same values on its
//! diagonal.

use hedgerow_core::plugin::{Coefficients, ExplainJob};
use hedgerow_core::{Error, Result};
use ndarray::parallel::prelude::*;
use ndarray::{ArrayViewMut3, Axis};

use super::output::own_cell;

const BLOCK_ROWS: usize = 256;

pub(super) fn explain(
    coefficients: Coefficients<'_>,
    job: &ExplainJob<'_>,
    mut values: ArrayViewMut3<'_, f32>,
) -> Result<()> {
    let n_features = job.shape.n_features;
    let (used, positions) = coefficients.used();
    let selection = job.features.select(&used);
    let blocks = values.axis_chunks_iter_mut(Axis(0), BLOCK_ROWS).into_par_iter().enumerate();
    let bad_rows = blocks.map_init(
        || selection.reader(),
        |reader, (block_idx, mut block)| {
            let (first_row, mut bad_row) = (block_idx * BLOCK_ROWS, None);
            reader.for_each_row(first_row..first_row + block.len_of(Axis(0)), |row, entries| {
                let mut outputs = block.index_axis_mut(Axis(0), row - first_row);
                for (mut cells, beta) in outputs.rows_mut().into_iter().zip(coefficients.outputs())
                {
                    cells[own_cell(job, n_features)] += beta[beta.len() - 1];
                    for &(slot, x) in entries {
                        let term = x * beta[positions[slot]];
                        cells[own_cell(job, used[slot] as usize)] += term;
                        if !term.is_finite() {
                            bad_row.get_or_insert(row);
                        }
                    }
                }
            });
            bad_row
        },
    );
    match bad_rows.flatten().min() {
        Some(row) => Err(Error::data(format!(
            "row {row} has a feature that is infinite, or too large for a linear model"
        ))),
        None => Ok(()),
    }
}
