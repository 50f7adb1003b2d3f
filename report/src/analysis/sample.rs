//! A seeded sample of rows, with the features that the model uses.
//!
//! It is read through the model's eyes, so it costs what it holds, and serves binned and grouped
//! data like any other.

use std::ops::Range;

use hedgerow::ndarray::Array2;
use hedgerow::{Dataset, Model, PredictOptions, Result, SparseMatrix, Structure};
use hedgerow_core::data::AlignedFeatures;
use hedgerow_core::plugin::split_features;
use hedgerow_core::random::RandomKey;

use super::Job;

/// Up to `limit` of `rows`, chosen by a hash of their numbers, in order.
pub(super) fn choose(rows: impl IntoIterator<Item = usize>, limit: usize) -> Vec<usize> {
    let key = RandomKey::new(0).named("report");
    let mut rows: Vec<usize> = rows.into_iter().collect();
    if rows.len() > limit {
        rows.select_nth_unstable_by_key(limit, |&row| key.bits(row as u64));
        rows.truncate(limit);
    }
    rows.sort_unstable();
    rows
}

/// The features that can change a prediction, ascending.
fn used_features(model: &Model) -> Vec<u32> {
    let all = 0..model.schema().n_features() as u32;
    match model.booster().structure() {
        Structure::Trees(trees) => split_features(trees.iter().map(|placed| placed.tree)),
        Structure::Linear(outputs) => {
            all.filter(|&idx| outputs.iter().any(|beta| beta[idx as usize] != 0.0)).collect()
        }
        _ => all.collect(),
    }
}

pub(super) struct Sample<'a> {
    pub(super) job: Job<'a>,
    /// Their numbers in the data.
    pub(super) rows: Vec<usize>,
    /// The model's features that it holds, ascending.
    pub(super) features: Vec<u32>,
    /// For each row, the features whose value is not `absent`, ascending.
    entries: Vec<Vec<(u32, f32)>>,
    absent: f32,
}

impl<'a> Sample<'a> {
    pub(super) fn of(job: Job<'a>, limit: usize) -> Result<Self> {
        let (rows, features) = (choose(job.counted_rows(), limit), used_features(job.model));
        let schema = job.model.schema();
        let aligned = AlignedFeatures::new(job.data, schema, job.warnings)?;
        let selection = aligned.select(&features);
        let mut reader = selection.reader();
        let absent = if schema.absent_is_zero() { 0.0 } else { f32::NAN };
        let is_stored =
            |&(_, value): &(u32, f32)| value != absent && !(value.is_nan() && absent.is_nan());
        let read = |&row: &usize| {
            let values = reader.read(row..row + 1).iter().copied();
            features.iter().copied().zip(values).filter(is_stored).collect()
        };
        let entries = rows.iter().map(read).collect();
        Ok(Self { job, rows, features, entries, absent })
    }

    /// One feature's value in each row, as the model reads it. NaN is a missing value.
    pub(super) fn column(&self, feature_idx: u32) -> Vec<f32> {
        let value = |entries: &Vec<(u32, f32)>| {
            let position = entries.binary_search_by_key(&feature_idx, |entry| entry.0);
            position.map_or(self.absent, |position| entries[position].1)
        };
        self.entries.iter().map(value).collect()
    }

    /// The predictions for a run of the sample's rows, from the model's intercept.
    pub(super) fn predict(
        &self,
        run: Range<usize>,
        options: &PredictOptions,
    ) -> Result<Array2<f32>> {
        let (model, entries) = (self.job.model, &self.entries[run]);
        let mut row_starts = vec![0];
        entries
            .iter()
            .for_each(|row| row_starts.push(row_starts[row_starts.len() - 1] + row.len()));
        let (indices, values): (Vec<u32>, Vec<f32>) = entries.iter().flatten().copied().unzip();
        let data = Dataset::new(SparseMatrix::new(
            model.schema().n_features(),
            row_starts,
            indices,
            values,
        )?)?;
        model.predict_with(&data, options)
    }
}
