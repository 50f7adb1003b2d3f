//! Predicts one row at a time, on the calling thread.

use std::ops::Range;

use ndarray::{Array2, ArrayView1, ArrayViewMut1, Axis};

use super::options::PredictOptions;
use super::trained::Model;
use super::transform::{OutputTransform, copy_rows};
use crate::data::{AlignedFeatures, Row, SparseMatrix, Targets};
use crate::{Dataset, Error, Result};

/// Up to this many rows are scored one by one, in less time than it takes to wake a thread.
const FEW_ROWS: usize = 32;

/// Predicts single rows without allocating. Any number of threads may share it, each with a buffer
/// of its own.
///
/// A row has the model's features in the model's order, with NaN for a missing value and a
/// category's position in the [schema](Model::schema) for its name. The results are the bits that
/// [`Model::predict_with`] gives.
///
/// Some rows fall back to the slower table path, and do allocate: one with a category code that the
/// model lacks, which draws a warning; one with a [marker](crate::data::Schema::missing) or a
/// [zero](crate::data::Schema::zero_is_absent) that the model reads as missing; a sparse one for a
/// model whose [absent values are zeros](crate::data::Schema::absent_is_zero); and any for a
/// model with [origins](crate::data::Schema::origin) or [parts of dates](crate::data::DatePart), or a
/// booster with no [`row_scorer`](crate::plugin::Booster::row_scorer).
#[derive(Clone, Debug)]
pub struct RowPredictor<'a> {
    model: &'a Model,
    options: PredictOptions,
    rounds: Range<usize>,
    transform: OutputTransform<'a>,
    markers: Vec<f32>,
}

impl Model {
    /// A predictor of single rows. The output cannot be leaves, contributions or interactions.
    ///
    /// The model is compiled now, if it has not been yet. After that, making one allocates nothing,
    /// unless it needs missing markers, the baseline hazard or intervals between quantiles.
    pub fn row_predictor(&self, options: &PredictOptions) -> Result<RowPredictor<'_>> {
        let rounds = self.rounds_of(options)?;
        let transform = OutputTransform::new(self, options, &rounds)?;
        self.booster.row_scorer();
        self.schema().warn_of_no_offset(&options.warnings);
        let markers = self.schema().missing_numbers();
        Ok(RowPredictor { model: self, options: options.clone(), rounds, transform, markers })
    }

    /// Scores a small table row by row. Returns `None` if the table is too large, or needs the
    /// table path.
    pub(super) fn predict_few(
        &self,
        features: &AlignedFeatures<'_>,
        rounds: Range<usize>,
        targets: &Targets,
        options: &PredictOptions,
    ) -> Result<Option<Array2<f32>>> {
        let (n_rows, n_outputs) = (features.n_rows(), self.n_outputs());
        let is_suited = n_rows <= FEW_ROWS && options.output.follows_from_margins();
        let Some(scorer) = is_suited.then(|| self.booster.row_scorer()).flatten() else {
            return Ok(None);
        };
        let transform = OutputTransform::new(self, options, &rounds)?;
        let mut buffer = vec![0.0; n_rows * transform.buffer_len()];
        let all_margins = &mut buffer[..n_rows * n_outputs];
        copy_rows(&self.metadata.starting_margins(targets)?, 0, all_margins);
        for (row_idx, margins) in all_margins.chunks_exact_mut(n_outputs).enumerate() {
            let add = |row: Row<'_>| scorer.add_row_margins(row, rounds.clone(), margins);
            let Some(outcome) = features.with_row(row_idx, add) else { return Ok(None) };
            outcome.map_err(|problem| features.row_error(row_idx, problem))?;
        }
        let n_values = transform.apply(&mut buffer, n_rows).len();
        buffer.truncate(n_values);
        Array2::from_shape_vec((n_rows, transform.n_values()), buffer)
            .map(Some)
            .map_err(Error::other)
    }
}

impl RowPredictor<'_> {
    /// The minimum length of the `buffer` to predict into.
    pub fn buffer_len(&self) -> usize {
        self.transform.buffer_len()
    }

    /// The prediction for a value of each feature. It is written to the start of `buffer`.
    pub fn predict<'b>(&self, features: &[f32], buffer: &'b mut [f32]) -> Result<&'b [f32]> {
        let row = Row::Dense(features);
        match features.len() == self.model.schema().n_features() {
            true => self.predict_row(row, buffer),
            false if self.model.schema().takes_width(features.len()) => {
                self.check_buffer(buffer)?;
                self.predict_as_table(row, buffer)
            }
            false => {
                let (n_given, n_needed) = (features.len(), self.model.schema().n_features());
                Err(Error::data(format!(
                    "the row has {n_given} values; the model needs {n_needed}"
                )))
            }
        }
    }

    /// As [`predict`](Self::predict), for a row that has `values` for the features at the ascending
    /// `indices`, and lacks the others.
    pub fn predict_sparse<'b>(
        &self,
        indices: &[u32],
        values: &[f32],
        buffer: &'b mut [f32],
    ) -> Result<&'b [f32]> {
        let n_features = self.model.schema().n_features();
        let is_in_range = indices.last().is_none_or(|&last| (last as usize) < n_features);
        if indices.len() != values.len() || !indices.is_sorted_by(|a, b| a < b) || !is_in_range {
            return Err(Error::data(format!(
                "a sparse row needs an index for each of its {} values, each higher than the last \
                 and all below {n_features}",
                values.len()
            )));
        }
        self.predict_row(Row::Sparse { indices, values }, buffer)
    }

    fn check_buffer(&self, buffer: &[f32]) -> Result<()> {
        let (n_given, n_needed) = (buffer.len(), self.buffer_len());
        if n_given < n_needed {
            let problem = format!("the buffer has room for {n_given} values; it needs {n_needed}");
            return Err(Error::data(problem));
        }
        Ok(())
    }

    fn predict_row<'b>(&self, row: Row<'_>, buffer: &'b mut [f32]) -> Result<&'b [f32]> {
        self.check_buffer(buffer)?;
        let scorer = self.model.booster.row_scorer();
        let Some(scorer) = scorer.filter(|_| self.model.schema().takes_as_is(row, &self.markers))
        else {
            return self.predict_as_table(row, buffer);
        };
        let margins = &mut buffer[..self.model.n_outputs()];
        margins.copy_from_slice(&self.model.metadata.intercept);
        scorer.add_row_margins(row, self.rounds.clone(), margins)?;
        Ok(self.transform.apply(buffer, 1))
    }

    #[cold]
    fn predict_as_table<'b>(&self, row: Row<'_>, buffer: &'b mut [f32]) -> Result<&'b [f32]> {
        let n_features = self.model.schema().n_features();
        let data = match row {
            Row::Dense(values) => Dataset::new(ArrayView1::from(values).insert_axis(Axis(0))),
            Row::Sparse { indices, values } => {
                Dataset::new(SparseMatrix::new(n_features, vec![0, values.len()], indices, values)?)
            }
        };
        let table = self.model.predict_with(&data?, &self.options)?;
        let values = &mut buffer[..table.len()];
        ArrayViewMut1::from(&mut *values).assign(&table.row(0));
        Ok(values)
    }
}
