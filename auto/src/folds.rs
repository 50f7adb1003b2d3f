//! Which rows each of a candidate's models is trained on, and which it is scored on.
//!
//! Invariant: every candidate scores the same rows, each once, so that their margins can be blended.
//! Each deals those rows into folds in its own way, which makes them differ more.

use hedgerow_core::data::Targets;
use hedgerow_core::math::MinMax;
use hedgerow_core::{Dataset, Error, Planes, Result};
use hedgerow_train::Folds;
use rustc_hash::FxHashMap;

use crate::problem::Problem;
use crate::recipes::Plan;

/// A single holdout takes a tenth of the rows, and no more than about this many.
const MAX_HOLDOUT_ROWS: usize = 100_000;
/// The most periods that folds by time score, and the share of the rows in each.
const MAX_PERIODS: usize = 3;
const PERIOD_SHARE: f64 = 0.12;

/// How rows are divided into folds. A dataset's own query groups always stay whole.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub enum FoldsBy {
    /// At random, with each class in proportion.
    #[default]
    Row,
    /// Rows that have the same number here stay together, wherever they are in the table.
    Group(Vec<u64>),
    /// Given each row's time, the latest rows are scored by models of the rows before them. The
    /// model that is kept is trained on all.
    Time(Vec<f64>),
}

pub(crate) struct Fold {
    pub(crate) kept: Vec<usize>,
    pub(crate) held_out: Vec<usize>,
    /// Whether its model goes into the result, and is not only for choosing.
    pub(crate) is_kept: bool,
}

enum Kind {
    /// For each candidate, each row's fold.
    CrossValidation {
        n_folds: usize,
        folds: Vec<Vec<usize>>,
        n_refits: usize,
        keeps_folds: bool,
    },
    Holdout,
    /// The time at which each scored period starts.
    Periods {
        starts: Vec<f64>,
        times: Vec<f64>,
    },
}

pub(crate) struct Splitter {
    kind: Kind,
    /// Each row's group, which is the row itself if there are none.
    pub(crate) groups: Vec<usize>,
    /// Each row's query, if the data has any.
    queries: Option<Vec<usize>>,
    /// The rows that are held out in some fold, ascending.
    pub(crate) scored: Vec<usize>,
}

impl Splitter {
    pub(crate) fn new(problem: &Problem<'_>, by: FoldsBy, plan: &Plan) -> Result<Self> {
        let Plan { n_folds, n_refits, keeps_folds, .. } = *plan;
        let (targets, n_rows) = (problem.targets_of(&problem.data)?, problem.data.n_rows());
        let queries = targets
            .groups()
            .map(|all| all.enumerate().flat_map(|(idx, rows)| rows.map(move |_| idx)));
        let queries: Option<Vec<usize>> = queries.map(Iterator::collect);
        let groups = match (&by, &queries) {
            (FoldsBy::Group(_), Some(_)) => {
                return Err(Error::data(
                    "the data has query groups, so its folds can follow no others",
                ));
            }
            (FoldsBy::Group(ids), None) => numbered(one_for_each_row(ids, "groups", n_rows)?),
            _ => queries.clone().unwrap_or_else(|| (0..n_rows).collect()),
        };
        let n_groups = groups.iter().max().map_or(0, |last| last + 1);
        if n_groups < 2 {
            let unit = if n_groups < n_rows { "group" } else { "row of weight above 0" };
            return Err(Error::data(format!(
                "there is only one {unit}, and choosing a model needs another to hold out"
            )));
        }
        let deal = |folds: Folds| folds.of_groups(&targets, &groups, problem.task(), problem.seed);
        let rows_where =
            |holds: &dyn Fn(usize) -> bool| (0..n_rows).filter(|&row| holds(row)).collect();
        let (kind, scored) = match by {
            FoldsBy::Time(times) => {
                one_for_each_row(&times, "times", n_rows)?;
                let times = times_of_queries(times, &targets)?;
                let starts = period_starts(&times, n_folds.min(MAX_PERIODS))?;
                let scored = rows_where(&|row| times[row] >= starts[0]);
                (Kind::Periods { starts, times }, scored)
            }
            _ if n_folds == 1 => {
                let folds = deal(Folds::new((n_rows / MAX_HOLDOUT_ROWS).max(10).min(n_groups)))?;
                (Kind::Holdout, rows_where(&|row| folds[0][row] == 0))
            }
            _ => {
                let n_folds = n_folds.min(n_groups);
                let folds = deal(Folds::new(n_folds).repeats(plan.recipes.len()))?;
                (
                    Kind::CrossValidation { n_folds, folds, n_refits, keeps_folds },
                    rows_where(&|_| true),
                )
            }
        };
        Ok(Self { kind, groups, queries, scored })
    }

    pub(crate) fn folds(&self, candidate_idx: usize) -> Vec<Fold> {
        let rows = || 0..self.groups.len();
        let around = |is_held: &dyn Fn(usize) -> bool| {
            let (held_out, kept) = rows().partition(|&row| is_held(row));
            Fold { kept, held_out, is_kept: true }
        };
        match &self.kind {
            Kind::CrossValidation { n_folds, folds, n_refits, keeps_folds } => {
                let fold = |idx| Fold {
                    is_kept: *keeps_folds,
                    ..around(&|row| folds[candidate_idx][row] == idx)
                };
                // The refits take longest, so they start first.
                (0..*n_refits).map(|_| around(&|_| false)).chain((0..*n_folds).map(fold)).collect()
            }
            Kind::Holdout => {
                let mut is_held = vec![false; self.groups.len()];
                self.scored.iter().for_each(|&row| is_held[row] = true);
                vec![around(&|row| is_held[row])]
            }
            Kind::Periods { starts, times } => {
                let n_started = |row: usize| starts.partition_point(|&start| start <= times[row]);
                let period = |idx| Fold {
                    kept: rows().filter(|&row| n_started(row) <= idx).collect(),
                    held_out: rows().filter(|&row| n_started(row) == idx + 1).collect(),
                    is_kept: idx == starts.len(),
                };
                (0..=starts.len()).map(period).collect()
            }
        }
    }

    /// How the rows were scored, to follow "out of fold".
    pub(crate) fn describe(&self) -> String {
        match &self.kind {
            Kind::CrossValidation { n_folds, .. } => format!("{n_folds} folds"),
            Kind::Holdout => "one holdout".to_owned(),
            Kind::Periods { .. } => "the latest rows".to_owned(),
        }
    }

    /// A copy of some ascending `rows` of `data`, which has the rows of the whole table.
    pub(crate) fn select(&self, data: &Dataset<'_>, rows: &[usize]) -> Result<Dataset<'static>> {
        match &self.queries {
            Some(queries) => {
                data.select(rows)?.with_query_ids(rows.iter().map(|&row| queries[row]))
            }
            None => data.select(rows),
        }
    }
}

/// Some `rows` of `planes`.
pub(crate) fn pick(planes: &Planes<f32>, rows: &[usize]) -> Result<Planes<f32>> {
    let mut part = Planes::zeros(rows.len(), planes.n_outputs())?;
    for output_idx in 0..planes.n_outputs() {
        let all = planes.plane(output_idx);
        part.plane_mut(output_idx).iter_mut().zip(rows).for_each(|(to, &row)| *to = all[row]);
    }
    Ok(part)
}

fn one_for_each_row<'v, T>(values: &'v [T], what: &str, n_rows: usize) -> Result<&'v [T]> {
    match values.len() {
        n_values if n_values == n_rows => Ok(values),
        n_values => Err(Error::data(format!("got {n_values} {what} for {n_rows} rows"))),
    }
}

/// Numbers `ids` from 0, in the order in which they appear.
fn numbered(ids: &[u64]) -> Vec<usize> {
    let mut numbers = FxHashMap::default();
    let number = |&id: &u64| {
        let next = numbers.len();
        *numbers.entry(id).or_insert(next)
    };
    ids.iter().map(number).collect()
}

/// The `times`, with the rows of each query all at its latest.
fn times_of_queries(mut times: Vec<f64>, targets: &Targets) -> Result<Vec<f64>> {
    if let Some(row) = times.iter().position(|time| time.is_nan()) {
        return Err(
            targets.row_error(row, "its time is missing, and folds by time need every row's")
        );
    }
    for rows in targets.groups().into_iter().flatten() {
        let latest = times[rows.clone()].iter().copied().fold(f64::NEG_INFINITY, f64::larger);
        times[rows].fill(latest);
    }
    Ok(times)
}

/// Rows of one time stay together, and the earliest are never scored.
fn period_starts(times: &[f64], n_periods: usize) -> Result<Vec<f64>> {
    let mut sorted = times.to_vec();
    sorted.sort_unstable_by(f64::total_cmp);
    let n_earliest = sorted.partition_point(|&time| time == sorted[0]);
    if n_earliest == sorted.len() {
        return Err(Error::data("every row has the same time, so folds cannot follow it"));
    }
    let start = |n_later: usize| {
        let n_before = (sorted.len() as f64 * (1.0 - PERIOD_SHARE * n_later as f64)) as usize;
        sorted[n_before.max(n_earliest)]
    };
    let mut starts: Vec<f64> = (1..=n_periods).rev().map(start).collect();
    starts.dedup();
    Ok(starts)
}
