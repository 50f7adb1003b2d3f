//! Learning curves: from a log, from labelled rows, and from the trees' gains.

use std::collections::BTreeMap;

use hedgerow::{Direction, Model, Output, Result, Structure, Warnings};
use hedgerow_core::plugin;

use super::{Job, no_params};
use crate::chart::Point;
use crate::text;

const MAX_METRICS: usize = 6;
const MAX_SETS: usize = 6;
const MAX_POINTS: usize = 400;
/// How many times the data is scored, at most.
const MAX_STOPS: usize = 100;
/// What the rows given to the report are called, among the log's sets.
const GIVEN_ROWS: &str = "this data";

/// Metrics by round, in the order in which they were first recorded.
#[derive(Clone, Debug, Default)]
pub(crate) struct Log(Vec<Series>);

#[derive(Clone, Debug)]
struct Series {
    set: String,
    metric: String,
    values: BTreeMap<usize, f64>,
}

impl Log {
    pub(crate) fn record(
        &mut self,
        set: &str,
        metric: &str,
        values: impl Iterator<Item = (usize, f64)>,
    ) {
        match self.0.iter_mut().find(|series| series.set == set && series.metric == metric) {
            Some(series) => series.values.extend(values),
            None => self.0.push(Series {
                set: set.into(),
                metric: metric.into(),
                values: values.collect(),
            }),
        }
    }
}

pub(crate) struct Learning {
    pub(crate) metrics: Vec<MetricCurves>,
    /// How many curves there was no room for.
    pub(crate) n_left_out: usize,
    /// The round that early stopping chose.
    pub(crate) best_round: Option<usize>,
    /// Each round's total gain, if the model has any.
    pub(crate) gains: Vec<Point>,
}

pub(crate) struct MetricCurves {
    pub(crate) metric: String,
    pub(crate) direction: Option<Direction>,
    pub(crate) curves: Vec<Curve>,
}

pub(crate) struct Curve {
    pub(crate) set: String,
    /// The same for one set under every metric.
    pub(crate) set_idx: usize,
    /// Rounds and values.
    pub(crate) points: Vec<Point>,
    pub(crate) best: Option<Point>,
}

impl Learning {
    pub(super) fn of(model: &Model, log: &Log, labelled: Option<Job<'_>>) -> Result<Self> {
        let scored = labelled.map(score_by_round).transpose()?.unwrap_or_default();
        let all = || scored.0.iter().chain(&log.0).filter(|series| !series.values.is_empty());
        let sets = first_distinct(all().map(|series| &*series.set), MAX_SETS);
        let of_metric = |metric: &str| {
            let direction =
                plugin::metric(metric, &no_params()).ok().map(|metric| metric.direction());
            let curves = all().filter(|series| series.metric == metric).filter_map(|series| {
                let set_idx = sets.iter().position(|&set| set == series.set)?;
                Some(Curve::of(series, set_idx, direction))
            });
            MetricCurves { metric: text::name(metric), direction, curves: curves.collect() }
        };
        let names = first_distinct(all().map(|series| &*series.metric), MAX_METRICS);
        let metrics: Vec<_> = names.into_iter().map(of_metric).collect();
        Ok(Self {
            n_left_out: all().count()
                - metrics.iter().map(|metric| metric.curves.len()).sum::<usize>(),
            best_round: best_round(model),
            gains: gain_by_round(model),
            metrics,
        })
    }
}

impl Curve {
    fn of(series: &Series, set_idx: usize, direction: Option<Direction>) -> Self {
        let points: Vec<Point> =
            series.values.iter().map(|(&round, &y)| [round as f64, y]).collect();
        let best = direction.and_then(|direction| {
            let sign = if direction == Direction::Minimize { 1.0 } else { -1.0 };
            let finite = points.iter().copied().filter(|point| point[1].is_finite());
            finite.min_by(|a, b| (sign * a[1]).total_cmp(&(sign * b[1])))
        });
        Self { set: text::name(&series.set), set_idx, points: thinned(points, best), best }
    }
}

pub(super) fn best_round(model: &Model) -> Option<usize> {
    model.attributes().get("best_iteration")?.parse().ok()
}

/// Each stop starts from the margins of the last, so that no tree is walked twice.
fn score_by_round(job: Job<'_>) -> Result<Log> {
    let (model, options, mut log) = (job.model, job.quiet_options(), Log::default());
    if !model.booster().has_separate_rounds() {
        return Ok(log);
    }
    let (n_rounds, best) = (model.n_rounds(), best_round(model));
    let stride = n_rounds.div_ceil(MAX_STOPS);
    let is_stop =
        |&round: &usize| round % stride == 0 || round + 1 == n_rounds || Some(round) == best;
    let (mut data, mut n_done) = (job.data.clone(), 0);
    let no_rounds = options.clone().rounds(0..0);
    // Some metrics need what was fitted to all the rounds, such as intervals.
    let usual = hedgerow::usual_metrics(model, job.data, &Warnings::silent());
    let can_follow = |name: &&str| model.evaluate(job.data, &[name], &no_rounds).is_ok();
    let metrics: Vec<&str> = usual.iter().map(String::as_str).filter(can_follow).collect();
    for round in (0..n_rounds).filter(is_stop).filter(|_| !metrics.is_empty()) {
        let step = options.clone().output(Output::Margin).rounds(n_done..round + 1);
        let margins = model.predict_with(&data, &step)?;
        (data, n_done) = (data.with_base_margin(margins.view())?, round + 1);
        for (metric, value) in model.evaluate(&data, &metrics, &no_rounds)? {
            log.record(GIVEN_ROWS, &metric, [(round, value)].into_iter());
        }
    }
    Ok(log)
}

/// Nothing if the model has no gains.
fn gain_by_round(model: &Model) -> Vec<Point> {
    let Structure::Trees(trees) = model.booster().structure() else { return Vec::new() };
    let mut gains = BTreeMap::<usize, f64>::new();
    for placed in trees {
        let branches =
            placed.tree.walk().into_iter().filter_map(|(node, _)| placed.tree.branch(node));
        *gains.entry(placed.round).or_default() +=
            branches.map(|branch| f64::from(branch.gain)).sum::<f64>();
    }
    if !gains.values().any(|&gain| gain > 0.0) {
        return Vec::new();
    }
    thinned(gains.into_iter().map(|(round, gain)| [round as f64, gain]).collect(), None)
}

/// Evenly spaced points, with the last and `kept`.
fn thinned(points: Vec<Point>, kept: Option<Point>) -> Vec<Point> {
    let (n_points, stride) = (points.len(), points.len().div_ceil(MAX_POINTS));
    let is_kept =
        |&(idx, point): &_| idx % stride == 0 || idx + 1 == n_points || Some(point) == kept;
    points.into_iter().enumerate().filter(is_kept).map(|(_, point)| point).collect()
}

fn first_distinct<'a>(names: impl Iterator<Item = &'a str>, limit: usize) -> Vec<&'a str> {
    let mut distinct = Vec::new();
    for name in names {
        if distinct.len() < limit && !distinct.contains(&name) {
            distinct.push(name);
        }
    }
    distinct
}
