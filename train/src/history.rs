//! The record of a training job's metrics.

use std::ops::Range;

use hedgerow_core::plugin::Direction;

/// The rounds run so far, and each metric on each validation set after each of them.
///
/// Two are equal if their rounds and metrics are, however long those took.
#[derive(Clone, Debug)]
pub struct History {
    pub(super) rounds: Range<usize>,
    pub(super) series: Vec<Series>,
    pub(super) seconds: Vec<f64>,
}

impl PartialEq for History {
    fn eq(&self, other: &Self) -> bool {
        self.rounds == other.rounds && self.series == other.series
    }
}

/// One metric on one validation set.
#[derive(Clone, Debug, PartialEq)]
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
