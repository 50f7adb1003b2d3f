//! Seeded tables, and the few lines that most tests would otherwise repeat.

use std::fmt::Debug;
use std::ops::Range;

use hedgerow::ndarray::{Array2, ArrayView1, Axis};
use hedgerow::{Categories, Dataset, Model, Output, Params, PredictOptions, Result, SparseMatrix};
use hedgerow_core::random::RandomKey;

/// The parameters that some objective cannot do without. The others leave them unused, silently.
pub(crate) const LEVELS: &str =
    "quantile_alpha=[0.1,0.5,0.9] expectile_alpha=[0.2,0.7] verbosity=0";

/// With these, [`Table::with_small_group`] has its second tree grown again from wide gradients.
pub(crate) const REGROWING: &str = "eta=1 lambda=0 max_depth=4";

/// Features, and a noisy function of them from which each kind of label is made.
#[derive(Clone)]
pub(crate) struct Table {
    pub(crate) features: Array2<f32>,
    categorical: Vec<usize>,
    pub(crate) signal: Vec<f32>,
}

impl Table {
    /// Every kind of dense column: continuous with and without missing values, a few values, one-hot with
    /// zeros and with missing values, few and many categories, constant and empty.
    pub(crate) fn mixed(n_rows: usize, seed: u64) -> Self {
        let features = Array2::from_shape_fn((n_rows, 20), |(row, column)| {
            let draws = RandomKey::new(seed).child(row as u64);
            let below = |bound| draws.below(column as u64, bound) as f32;
            let is_gap = column % 2 == 1 && draws.uniform(100 + column as u64) < 0.15;
            match column {
                0..10 if is_gap => f32::NAN,
                0..4 => draws.uniform(column as u64) as f32 * 4.0 - 2.0,
                4..8 => below(column - 2),
                8 => below(3),
                9 => below(30),
                10..14 => f32::from(draws.below(200, 4) == column - 10),
                14..18 if draws.below(201, 4) == column - 14 => 1.0,
                18 => 7.0,
                _ => f32::NAN,
            }
        });
        Self::new(features, vec![8, 9], seed)
    }

    /// Continuous columns, of which about 4% of the values are present.
    pub(crate) fn mostly_missing(n_rows: usize, seed: u64) -> Self {
        let features = Array2::from_shape_fn((n_rows, 120), |(row, column)| {
            let draws = RandomKey::new(seed).child(row as u64).child(column as u64);
            // The first columns are the fullest, as with words in text.
            let is_present = draws.uniform(0) < 1.0 / (column + 1) as f64;
            if is_present { draws.uniform(1) as f32 * 4.0 - 2.0 } else { f32::NAN }
        });
        Self::new(features, Vec::new(), seed)
    }

    /// Labels of about a million, but for the one row in 300 that has 1 in column 0. Its label is
    /// 1 or -1, as column 1 says. Column 2 is noise.
    pub(crate) fn with_small_group() -> Self {
        let noise = RandomKey::new(1);
        let features = Array2::from_shape_fn((27_000, 3), |(row, column)| match column {
            0 => f32::from(row % 300 == 0),
            1 => (row / 300 % 2) as f32,
            _ => noise.child(0).below(row as u64, 3) as f32,
        });
        let label = |(row, values): (u64, ArrayView1<'_, f32>)| match values[0] {
            0.0 => 4e6 * (noise.uniform(row) as f32 - 0.5),
            _ => 2.0 * values[1] - 1.0,
        };
        let signal = (0..).zip(features.rows()).map(label).collect();
        Self { features, categorical: Vec::new(), signal }
    }

    fn new(features: Array2<f32>, categorical: Vec<usize>, seed: u64) -> Self {
        let noise = RandomKey::new(seed).named("noise");
        let signal = |(row, values): (u64, ArrayView1<'_, f32>)| {
            let present = values.indexed_iter().filter(|(_, value)| !value.is_nan());
            let waves = present.map(|(column, value)| (1.5 * value + column as f32).sin());
            waves.sum::<f32>() + 2.0 * noise.uniform(row) as f32
        };
        let mut signal: Vec<f32> = (0..).zip(features.rows()).map(signal).collect();
        let mean = signal.iter().sum::<f32>() / signal.len() as f32;
        signal.iter_mut().for_each(|value| *value -= mean);
        Self { features, categorical, signal }
    }

    /// Some of its rows.
    pub(crate) fn select(&self, rows: impl IntoIterator<Item = usize>) -> Self {
        let rows: Vec<usize> = rows.into_iter().collect();
        Self {
            features: self.features.select(Axis(0), &rows),
            categorical: self.categorical.clone(),
            signal: rows.iter().map(|&row| self.signal[row]).collect(),
        }
    }

    /// Some of its columns, with the same signal.
    pub(crate) fn strip(&self, columns: Range<usize>) -> Self {
        let categorical = self.categorical.iter().filter(|column| columns.contains(column));
        Self {
            categorical: categorical.map(|column| column - columns.start).collect(),
            features: self.features.select(Axis(1), &columns.collect::<Vec<_>>()),
            signal: self.signal.clone(),
        }
    }

    /// The table as an array, with labels that suit `objective`.
    pub(crate) fn dense(&self, objective: &str) -> Dataset<'static> {
        self.described(Dataset::new(self.features.clone()), objective).unwrap()
    }

    /// The same as [`dense`](Self::dense), as a CSR matrix that leaves out the missing values.
    pub(crate) fn sparse(&self, objective: &str) -> Dataset<'static> {
        self.described(Dataset::new(to_csr(&self.features)), objective).unwrap()
    }

    fn described<'a>(&self, data: Result<Dataset<'a>>, objective: &str) -> Result<Dataset<'a>> {
        let label = |&signal: &f32| match objective {
            "reg:squarederror" => signal,
            "reg:gamma" => signal.exp(),
            "multi:softprob" | "multi:softmax" => signal.round().clamp(-1.0, 1.0) + 1.0,
            _ => f32::from(signal > 0.0),
        };
        let mut data = data?.with_labels(self.signal.iter().map(label))?;
        if objective == "survival:aft" {
            let times = || self.signal.iter().map(|signal| signal.exp());
            data = data.with_time_bounds(times(), times())?;
        }
        let mut categorical = self.categorical.iter();
        categorical.try_fold(data, |data, &column| data.with_categories(column, Categories::Codes))
    }
}

/// The values that are not NaN.
pub(crate) fn to_csr(features: &Array2<f32>) -> SparseMatrix<'static> {
    SparseMatrix::from_dense(features.view(), |_, value| !value.is_nan()).unwrap()
}

/// A table of one column.
pub(crate) fn column(values: impl IntoIterator<Item = f32>) -> Array2<f32> {
    let values: Vec<f32> = values.into_iter().collect();
    Array2::from_shape_vec((values.len(), 1), values).unwrap()
}

/// Parameters written as on the command line: `"max_depth=3 eta=1"`.
pub(crate) fn params(pairs: &str) -> Params {
    pairs.split_whitespace().map(|pair| pair.split_once('=').unwrap()).collect()
}

pub(crate) fn train(pairs: &str, data: &Dataset<'_>, n_rounds: usize) -> Model {
    hedgerow::train(&params(pairs), data, n_rounds).unwrap()
}

/// A model's bytes, but for how it reads a dense zero: all that sparse training rows change.
pub(crate) fn without_zero_rule(mut model: Model) -> Vec<u8> {
    model.set_schema(model.schema().clone().with_zero_as_absent(false)).unwrap();
    model.to_bytes().unwrap()
}

pub(crate) fn predict(model: &Model, data: &Dataset<'_>, output: Output) -> Array2<f32> {
    model.predict_with(data, &PredictOptions::new().output(output)).unwrap()
}

/// Asserts that `result` is an error whose message has each of `parts`.
#[track_caller]
pub(crate) fn assert_refused<T: Debug>(result: Result<T>, parts: &[&str]) {
    let message = result.unwrap_err().to_string();
    assert!(parts.iter().all(|part| message.contains(part)), "{message:?} lacks one of {parts:?}");
}

/// Asserts that there is exactly one warning, and that it has each of `parts`.
#[track_caller]
pub(crate) fn assert_warned_once(warnings: &[String], parts: &[&str]) {
    let is_expected = matches!(warnings, [only] if parts.iter().all(|part| only.contains(part)));
    assert!(is_expected, "expected one warning with {parts:?}, got {warnings:?}");
}
