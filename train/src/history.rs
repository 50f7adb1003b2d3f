//! The record of a training job's metrics.

use std::ops::Range;

use hedgerow_core::plugin::Direction;
use serde::{Deserialize, Serialize};

/// The rounds run so far, and each metric on each validation set after each of them.
///
/// Two are equal if their rounds and metrics are, however long those took.
#[derive(Clone, Debug, Default)]
pub struct History {
    pub(crate) rounds: Range<usize>,
    pub(crate) series: Vec<Series>,
    pub(crate) seconds: Vec<f64>,
}

impl PartialEq for History {
    fn eq(&self, other: &Self) -> bool {
        self.rounds == other.rounds && self.series == other.series
    }
}

/// One metric on one validation set.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Series {
    /// The set's name.
    pub set: String,
    /// The metric's name.
    pub metric: String,
    /// Which way it improves.
    pub direction: Direction,
    /// Its value after each round of this job.
    pub values: Vec<f64>,
}

impl History {
    /// The rounds that this job has run, those before it was resumed too. They count from 0, or on
    /// from a continued model's.
    pub fn rounds(&self) -> Range<usize> {
        self.rounds.clone()
    }

    /// Every series: set by set, and within a set metric by metric, in the order given.
    pub fn series(&self) -> &[Series] {
        &self.series
    }

    /// How long each round took, its metrics included.
    pub fn seconds(&self) -> &[f64] {
        &self.seconds
    }

    /// The values of one metric on one set.
    pub fn values(&self, set: &str, metric: &str) -> Option<&[f64]> {
        let series = self.series.iter().find(|series| series.set == set && series.metric == metric);
        series.map(|series| series.values.as_slice())
    }
}

/// One value from a [metric function](crate::Training::metric_fn).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Score {
    /// The name to report it under.
    pub metric: String,
    /// Which way it improves.
    pub direction: Direction,
    /// Its value.
    pub value: f64,
}

/// The mean and the spread of the folds' scores, less any that are undefined.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Spread {
    /// The mean.
    pub mean: f64,
    /// The standard deviation, with the number of folds as its divisor, as in XGBoost.
    pub deviation: f64,
}

impl Spread {
    /// The spread of these `scores`.
    pub fn of(scores: &[f64]) -> Self {
        let mean = defined_mean(scores.iter().copied());
        let squares = scores.iter().map(|score| (score - mean) * (score - mean));
        Self { mean, deviation: defined_mean(squares).sqrt() }
    }
}

/// The mean of the `values` that are not NaN.
fn defined_mean(values: impl Iterator<Item = f64>) -> f64 {
    let defined = values.filter(|value| !value.is_nan());
    let (sum, count) = defined.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    sum / count
}
