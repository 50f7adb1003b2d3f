//! Labels, weights and everything else that is known of a row besides its features.

mod bounds;
mod survival;

use std::fmt::{self, Display};
use std::ops::Range;
use std::sync::Arc;

use hedgerow_support::memory::{Budget, Buffer};
use hedgerow_support::threads;

pub use bounds::TimeBounds;

use crate::{Error, Planes, Result};

/// The labels, weights, groups, survival times and starting margins of a dataset's rows: all that
/// an objective or a metric sees of it.
///
/// Labels and margins are finite, and weights finite and not negative.
#[derive(Clone, Debug)]
pub struct Targets {
    pub(crate) labels: Arc<Planes<f32>>,
    pub(crate) weights: Option<Arc<Buffer<f32>>>,
    pub(crate) base_margin: Option<Arc<Planes<f32>>>,
    /// Each query group's first row, and then the number of rows.
    pub(crate) group_starts: Option<Arc<Vec<usize>>>,
    pub(crate) time_bounds: Option<Arc<Buffer<TimeBounds>>>,
    pub(crate) row_names: Option<RowNames>,
    pub(crate) budget: Budget,
}

#[derive(Clone)]
pub(crate) struct RowNames(pub(crate) Arc<dyn Fn(usize) -> String + Send + Sync>);

impl RowNames {
    pub(crate) fn error(names: &Option<Self>, row: usize, problem: impl Display) -> Error {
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
    pub(crate) fn unlabelled(n_rows: usize) -> Result<Self> {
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

    /// Each row's weight, or `None` if the data is unweighted.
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

    /// The budget from which to allocate per-row arrays, to keep within the memory limit of
    /// [paged](crate::data::Pager) data.
    pub fn budget(&self) -> &Budget {
        &self.budget
    }

    /// Fails on the first label that is not `allowed`. `expected` describes the valid labels in the
    /// message.
    pub fn check_labels(&self, expected: &str, allowed: impl Fn(f32) -> bool + Sync) -> Result<()> {
        (0..self.labels.n_outputs()).try_for_each(|label_idx| {
            self.check_values("label", self.labels.plane(label_idx), expected, &allowed)
        })
    }

    pub(crate) fn check_values(
        &self,
        what: &str,
        values: &[f32],
        expected: &str,
        allowed: impl Fn(f32) -> bool + Sync,
    ) -> Result<()> {
        if values.len() != self.n_rows() {
            let (n_values, n_rows) = (values.len(), self.n_rows());
            return Err(Error::data(format!("got {n_values} {what}s for {n_rows} rows")));
        }
        match threads::first_refused(values, allowed) {
            Some(row) => {
                Err(self
                    .row_error(row, format!("the {what} is {}; expected {expected}", values[row])))
            }
            None => Ok(()),
        }
    }

    /// The rows of each query group, if there are groups.
    pub fn groups(&self) -> Option<impl ExactSizeIterator<Item = Range<usize>>> {
        Some(self.group_starts.as_ref()?.windows(2).map(|ends| ends[0]..ends[1]))
    }

    pub(crate) fn check_group_weights(&self) -> Result<()> {
        self.groups().into_iter().flatten().try_for_each(|rows| self.check_one_weight(rows))
    }

    /// Fails if the `rows` of one query differ in weight.
    pub(crate) fn check_one_weight(&self, mut rows: Range<usize>) -> Result<()> {
        let (Some(weights), first) = (self.weights(), rows.start) else { return Ok(()) };
        let Some(row) = rows.find(|&row| weights[row] != weights[first]) else { return Ok(()) };
        let problem = format!(
            "the weight is {}, but its query's first row has {}; expected one weight a query",
            weights[row], weights[first]
        );
        Err(self.row_error(row, problem))
    }

    /// A copy with `change` applied to each label. The first failure becomes an error about that
    /// row.
    pub(crate) fn relabelled(&self, change: impl Fn(f32) -> Result<f32, String>) -> Result<Self> {
        let mut targets = self.clone();
        let labels = Arc::make_mut(&mut targets.labels);
        for label_idx in 0..labels.n_outputs() {
            for (row, label) in labels.plane_mut(label_idx).iter_mut().enumerate() {
                *label = change(*label).map_err(|problem| self.row_error(row, problem))?;
            }
        }
        Ok(targets)
    }
}
