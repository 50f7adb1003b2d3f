//! A seeded sample of rows, holding only the features that the model uses.
//!
//! Values are read through `AlignedFeatures`, as the model reads them. So the cost depends only on
//! the sample's size, and binned or grouped data needs no special case.

use std::collections::BTreeSet;
use std::ops::Range;

use hedgerow::ndarray::Array2;
use hedgerow::{Dataset, Model, PredictOptions, Result, SparseMatrix, Structure};
use hedgerow_core::data::AlignedFeatures;
use hedgerow_core::plugin::split_features;
use hedgerow_core::random::RandomKey;

use super::input::AnalysisInput;

/// Chooses up to `limit` of `rows` by a hash of the row number, and sorts them.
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
    match model.booster().structure() {
        Structure::Trees(trees) => {
            let split = split_features(trees.iter().map(|placed| placed.tree)).into_iter();
            let sources = split.map(|idx| model.schema().source_of(idx as usize) as u32);
            Vec::from_iter(BTreeSet::from_iter(sources))
        }
        Structure::Linear(coefficients) => coefficients.used().0,
        _ => (0..model.schema().n_features() as u32).collect(),
    }
}

pub(super) struct Sample<'a> {
    pub(super) input: AnalysisInput<'a>,
    /// The sampled rows' numbers in the data.
    pub(super) rows: Vec<usize>,
    /// The indices of the sampled features in the model, ascending.
    pub(super) features: Vec<u32>,
    /// For each row, the indices and values of the features that do not equal `absent`, ascending.
    entries: Vec<Vec<(u32, f32)>>,
    absent: f32,
}

impl<'a> Sample<'a> {
    pub(super) fn of(input: AnalysisInput<'a>, limit: usize) -> Result<Self> {
        let (rows, features) = (choose(input.counted_rows(), limit), used_features(input.model));
        let schema = input.model.schema();
        let aligned = AlignedFeatures::new(input.data, schema, input.warnings)?;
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
        Ok(Self { input, rows, features, entries, absent })
    }

    /// One feature's value in each row, as the model reads it. NaN is a missing value.
    pub(super) fn column(&self, feature_idx: u32) -> Vec<f32> {
        let value = |entries: &Vec<(u32, f32)>| {
            let position = entries.binary_search_by_key(&feature_idx, |entry| entry.0);
            position.map_or(self.absent, |position| entries[position].1)
        };
        self.entries.iter().map(value).collect()
    }

    /// Predicts a range of the sample's rows, without their base margins.
    pub(super) fn predict(
        &self,
        run: Range<usize>,
        options: &PredictOptions,
    ) -> Result<Array2<f32>> {
        let (model, entries) = (self.input.model, &self.entries[run]);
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
        let schema = data.schema().clone().with_origins(model.schema().origins().clone());
        model.predict_with(&data.with_schema(schema)?, options)
    }
}
