//! Learning curves: from the model or a training log, from scoring labelled rows, and from the trees' gains.

use std::collections::BTreeMap;

use hedgerow::{Direction, Model, Output, Params, Result, Structure, Warnings};
use hedgerow_core::params::ParamReader;
use hedgerow_core::plugin;

use super::input::AnalysisInput;
use crate::chart::Point;
use crate::text;

const MAX_METRICS: usize = 6;
const MAX_SETS: usize = 6;
const MAX_POINTS: usize = 400;
/// The most rounds at which the data is scored.
const MAX_EVALUATIONS: usize = 100;

/// Metric values by round, for each evaluation set and metric in order of first appearance.
#[derive(Clone, Debug, Default)]
pub(crate) struct CurveLog(Vec<Series>);

#[derive(Clone, Debug)]
struct Series {
    set: String,
    metric: String,
    values: BTreeMap<usize, f64>,
}

impl CurveLog {
    /// The curves on held-out rows that `model` kept from training.
    fn kept_by(model: &Model) -> Self {
        let mut log = Self::default();
        for set in model.held_out_scores().into_iter().flat_map(|kept| &kept.sets).take(MAX_SETS) {
            for (metric, values) in set.curves.iter().take(MAX_METRICS) {
                let rounds = set.first_round..=usize::MAX;
                log.record(&set.name, metric, rounds.zip(values.iter().copied()));
            }
        }
        log
    }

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
    /// The number of curves that there was no room for.
    pub(crate) n_left_out: usize,
    /// The round that early stopping chose.
    pub(crate) best_round: Option<usize>,
    pub(crate) held_out_trend: Option<Trend>,
    /// Each round's total gain. Empty if the model has no gains.
    pub(crate) gains: Vec<Point>,
}

/// Where a metric on held-out rows was best, and where it ended. Points are a round and a value.
pub(crate) struct Trend {
    pub(crate) set: String,
    pub(crate) metric: String,
    pub(crate) best: Point,
    pub(crate) last: Point,
}

pub(crate) struct MetricCurves {
    pub(crate) metric: String,
    pub(crate) direction: Option<Direction>,
    pub(crate) curves: Vec<Curve>,
}

pub(crate) struct Curve {
    pub(crate) set: String,
    /// The set's index, which gives it the same colour under every metric.
    pub(crate) set_idx: usize,
    /// Pairs of a round and the metric's value.
    pub(crate) points: Vec<Point>,
    pub(crate) best: Option<Point>,
}

impl Learning {
    pub(super) fn of(
        model: &Model,
        log: &CurveLog,
        labelled: Option<AnalysisInput<'_>>,
        is_training_table: bool,
    ) -> Result<Self> {
        let name = if is_training_table { "training table" } else { "this data" };
        let score = |input| score_by_round(input, name);
        let scored = labelled.map(score).transpose()?.unwrap_or_default();
        // A log has the curves that the model kept, and more.
        let kept = CurveLog::kept_by(model);
        let log = if log.0.is_empty() { &kept } else { log };
        let all = || log.0.iter().chain(&scored.0).filter(|series| !series.values.is_empty());
        let sets = first_distinct(all().map(|series| &*series.set), MAX_SETS);
        let of_metric = |metric: &str| {
            let direction = direction_of(metric);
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
            best_round: model.best_round(),
            held_out_trend: Trend::of(&kept),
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

impl Trend {
    /// The trend of the curve that early stopping would watch, which is the last.
    fn of(log: &CurveLog) -> Option<Self> {
        let series = log.0.last()?;
        let Curve { set, points, best, .. } = Curve::of(series, 0, direction_of(&series.metric));
        Some(Self { set, metric: text::name(&series.metric), best: best?, last: *points.last()? })
    }
}

fn direction_of(metric: &str) -> Option<Direction> {
    plugin::metric(metric, &default_params()).ok().map(|metric| metric.direction())
}

/// An empty set of parameters, with which a plugin takes its defaults.
pub(super) fn default_params() -> ParamReader {
    ParamReader::new(Params::new(), Warnings::silent())
}

/// Scores the data at evenly spaced rounds. Each evaluation starts from the previous one's margins,
/// so that no tree is traversed twice.
fn score_by_round(input: AnalysisInput<'_>, set: &str) -> Result<CurveLog> {
    let (model, options, mut log) = (input.model, input.quiet_options(), CurveLog::default());
    if !model.booster().has_separate_rounds() {
        return Ok(log);
    }
    let (n_rounds, best) = (model.n_rounds(), model.best_round());
    let stride = n_rounds.div_ceil(MAX_EVALUATIONS);
    let is_evaluated =
        |&round: &usize| round % stride == 0 || round + 1 == n_rounds || Some(round) == best;
    let (mut data, mut n_done) = (input.data.clone(), 0);
    let no_rounds = options.clone().rounds(0..0);
    // Metrics that need the finished model, such as interval coverage, are left out.
    let usual = hedgerow::usual_metrics(model, input.data, &Warnings::silent());
    let can_follow = |name: &&str| model.evaluate(input.data, &[name], &no_rounds).is_ok();
    let metrics: Vec<&str> = usual.iter().map(String::as_str).filter(can_follow).collect();
    for round in (0..n_rounds).filter(is_evaluated).filter(|_| !metrics.is_empty()) {
        let step = options.clone().output(Output::Margin).rounds(n_done..round + 1);
        let margins = model.predict_with(&data, &step)?;
        (data, n_done) = (data.with_base_margin(margins.view())?, round + 1);
        for (metric, value) in model.evaluate(&data, &metrics, &no_rounds)? {
            log.record(set, &metric, [(round, value)].into_iter());
        }
    }
    Ok(log)
}

/// Each round's total gain, or an empty list if the model has no gains.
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

/// Downsamples a curve evenly, always keeping its last point and `kept`.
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
