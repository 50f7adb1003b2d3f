//! What is known of each row besides its features.

use std::fmt::{self, Display};
use std::sync::Arc;

use hedgerow_support::memory::{Budget, Buffer};

use super::TimeBounds;
use crate::{Error, Planes, Result};

/// The labels, weights, groups, survival times and starting margins of a dataset's rows: all that
/// an objective or a metric sees of it.
///
/// Labels and margins are finite, and weights finite and not negative.
#[derive(Clone, Debug)]
pub struct Targets {
    pub(super) labels: Arc<Planes<f32>>,
    pub(super) weights: Option<Arc<Buffer<f32>>>,
    pub(super) base_margin: Option<Arc<Planes<f32>>>,
    /// Each query group's first row, and then the number of rows.
    pub(super) group_starts: Option<Arc<Vec<usize>>>,
    pub(super) time_bounds: Option<Arc<Buffer<TimeBounds>>>,
    pub(super) row_names: Option<RowNames>,
    pub(super) budget: Budget,
}

#[derive(Clone)]
pub(super) struct RowNames(pub(super) Arc<dyn Fn(usize) -> String + Send + Sync>);

impl RowNames {
    pub(super) fn error(names: &Option<Self>, row: usize, problem: impl Display) -> Error {
        match names {
            Some(Self(name)) => Error::data(format!("{}: {problem}", name(row))),
            None => Error::data(format!("row {row}: {problem}")),
        }
    }
}

impl fmt::Debug for RowNames {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("RowNames")
    }
}

impl Targets {
    pub(super) fn unlabelled(n_rows: usize) -> Result<Self> {
        let labels = Arc::new(Planes::zeros(n_rows, 0)?);
        Ok(Self {
            labels,
            weights: None,
            base_margin: None,
            group_starts: None,
            time_bounds: None,
            row_names: None,
            budget: Budget::default(),
        })
    }

    /// The number of rows.
    pub fn n_rows(&self) -> usize {
        self.labels.n_rows()
    }

    /// The labels: a plane for each label column, and none if the data is unlabelled.
    pub fn labels(&self) -> &Planes<f32> {
        &self.labels
    }

    /// The labels, or an error unless each row has exactly one.
    pub fn single_labels(&self) -> Result<&[f32]> {
        match self.labels.n_outputs() {
            1 => Ok(self.labels.plane(0)),
            n_columns => Err(Error::data(format!("got {n_columns} label columns; expected 1"))),
        }
    }

    /// Whether there is anything to learn from: labels, or bounds on survival times.
    pub fn is_labelled(&self) -> bool {
        self.labels.n_outputs() > 0 || self.time_bounds.is_some()
    }

    /// Each row's weight, unless all are 1.
    pub fn weights(&self) -> Option<&[f32]> {
        self.weights.as_ref().map(|weights| &weights[..])
    }

    /// One row's weight.
    #[inline]
    pub fn weight(&self, row: usize) -> f64 {
        self.weights().map_or(1.0, |weights| weights[row].into())
    }

    /// The margins from which the rows start, in place of the model's intercept.
    pub fn base_margin(&self) -> Option<&Planes<f32>> {
        self.base_margin.as_deref()
    }

    /// An error about one row, which names its file and line where those are known.
    pub fn row_error(&self, row: usize, problem: impl Display) -> Error {
        RowNames::error(&self.row_names, row, problem)
    }

    /// Where an array with an item for each row should come from, to keep within the memory limit
    /// of [paged](super::Pager) data.
    pub fn budget(&self) -> &Budget {
        &self.budget
    }

    /// Refuses the first label that is not `allowed`, saying that `expected` would do.
    pub fn check_labels(&self, expected: &str, allowed: impl Fn(f32) -> bool) -> Result<()> {
        (0..self.labels.n_outputs()).try_for_each(|label_idx| {
            self.check_values("label", self.labels.plane(label_idx), expected, &allowed)
        })
    }

    pub(super) fn check_values(
        &self,
        what: &str,
        values: &[f32],
        expected: &str,
        allowed: impl Fn(f32) -> bool,
    ) -> Result<()> {
        if values.len() != self.n_rows() {
            let (n_values, n_rows) = (values.len(), self.n_rows());
            return Err(Error::data(format!("got {n_values} {what}s for {n_rows} rows")));
        }
        match values.iter().position(|&value| !allowed(value)) {
            Some(row) => {
                Err(self
                    .row_error(row, format!("the {what} is {}; expected {expected}", values[row])))
            }
            None => Ok(()),
        }
    }
}
