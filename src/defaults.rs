//! The plugins that are used when none is named. No other crate knows them by name.

use hedgerow_core::data::LevelType;
use hedgerow_core::params::ParamReader;
use hedgerow_core::plugin::{self, SavedObjective, Task};
use hedgerow_core::{Dataset, Model, Params, Result, Warnings};
use hedgerow_train::DefaultParams;

const REGRESSION: &str = "reg:squarederror";
const BINARY: &str = "binary:logistic";
const MULTICLASS: &str = "multi:softprob";
const RANKING: &str = "rank:ndcg";
const AFT: &str = "survival:aft";

hedgerow_core::register_tree_method!("auto", ["grow_quantile_histmaker"]);
hedgerow_core::__private::inventory::submit!(DefaultParams(default_plugins));

/// XGBoost's defaults, and a classifier for the text labels that XGBoost refuses.
fn default_plugins(given: &Params, data: &Dataset<'_>) -> Params {
    let n_classes = given.get("num_class").and_then(|text| text.trim().parse::<u64>().ok());
    let objective = match named_classes(data) {
        Some(_) => infer_objective(data),
        None if has_only_time_bounds(data) => AFT,
        None if n_classes > Some(1) => "multi:softmax",
        None => REGRESSION,
    };
    Params::new().set("objective", objective).set("booster", "gbtree")
}

/// The objective that suits a dataset's labels: a classifier for text or for zeros and ones, a
/// ranker for query groups, a survival model for time bounds, and otherwise squared error.
pub fn infer_objective(data: &Dataset<'_>) -> &'static str {
    let labels = data.targets().labels().view();
    match named_classes(data) {
        Some([_, _, _, ..]) => MULTICLASS,
        Some(_) => BINARY,
        None if has_only_time_bounds(data) => AFT,
        None if data.targets().groups().is_some() => RANKING,
        None if holds_everywhere(labels.iter().all(|&x| x == 0.0 || x == 1.0), data) => BINARY,
        None => REGRESSION,
    }
}

/// The classes of labels that call for a classifier. Booleans are numbers too, so they leave the
/// choice as open as zeros and ones do, unless one was named as the positive class.
fn named_classes<'a>(data: &'a Dataset<'_>) -> Option<&'a [String]> {
    let schema = data.schema();
    let is_boolean = schema.class_type() == LevelType::Boolean;
    schema.classes().filter(|_| !is_boolean || schema.named_positive_class().is_some())
}

/// The data, with its numeric labels as classes if `params` name a classifier whose own classes
/// they are not: 1, 2 and 3, say, or -1 and 1. Every worker must call this together.
///
/// Labels stay as they are if they are chances for a binary objective, or all below `num_class`.
pub fn with_classes_for<'a>(params: &Params, data: Dataset<'a>) -> Result<Dataset<'a>> {
    let reader = ParamReader::new(params.clone(), Warnings::silent());
    let create = |name| plugin::create::<dyn SavedObjective>(name, &reader).ok();
    // Training reports an objective that cannot be made.
    let Some(objective) = params.get("objective").and_then(create) else { return Ok(data) };
    let (task, n_given) = (objective.task(), objective.n_outputs(1));
    if data.schema().classes().is_some() || !matches!(task, Task::Binary | Task::Multiclass) {
        return Ok(data);
    }
    let labels = data.distinct_labels()?.unwrap_or_default();
    let are_within = |last: usize| labels.iter().all(|label| (0.0..=last as f32).contains(label));
    let n_classes = match task {
        Task::Binary => 2,
        _ if n_given > 0 => n_given,
        _ => labels.len().max(2),
    };
    let are_classes = labels.len() == n_classes
        && !are_within(n_classes - 1)
        && (task == Task::Binary || labels.iter().all(|label| label.fract() == 0.0));
    if are_classes { data.with_numeric_classes() } else { Ok(data) }
}

/// Whether something `holds` for every worker. If they cannot be asked, the next exchange says so.
fn holds_everywhere(holds: bool, data: &Dataset<'_>) -> bool {
    data.context().any(!holds).is_ok_and(|fails| !fails)
}

fn has_only_time_bounds(data: &Dataset<'_>) -> bool {
    data.targets().time_bounds().is_some() && data.targets().labels().n_outputs() == 0
}

/// The metric that gives the share of rows put in the wrong class, for a task that has classes.
pub fn error_rate_metric(task: Task) -> Option<&'static str> {
    match task {
        Task::Binary => Some("error"),
        Task::Multiclass => Some("merror"),
        _ => None,
    }
}

/// The metrics to report for a finished model when none is named: its objective's own, and then a
/// classifier's error rate, a survival model's `c-index` and `integrated-brier`, or the `coverage`
/// and `interval-width` of its intervals.
///
/// One that the model or the censoring of `data` rules out is left out, with a warning.
pub fn usual_metrics(model: &Model, data: &Dataset<'_>, warnings: &Warnings) -> Vec<String> {
    let (objective, targets) = (model.objective(), data.targets());
    let mut metrics: Vec<String> = Vec::new();
    let mut offer = |name: &str, outcome: Result<()>| match (
        holds_everywhere(outcome.is_ok(), data),
        outcome,
    ) {
        (true, _) if !metrics.iter().any(|other| other == name) => metrics.push(name.to_owned()),
        (_, Ok(())) => {}
        (_, Err(obstacle)) => warnings.warn(format!("{name} is left out: {obstacle}")),
    };
    let has_bounds = objective.task() == Task::Survival && targets.time_bounds().is_some();
    let own_loss = if has_bounds { objective.check_labels(targets) } else { Ok(()) };
    offer(&objective.default_metric(), own_loss);
    if let Some(name) = error_rate_metric(objective.task()) {
        offer(name, Ok(()));
    }
    if objective.risk_direction().is_some() {
        offer("c-index", Ok(()));
    }
    if objective.survival_law().is_some() {
        offer("integrated-brier", model.survival_curves().and(targets.signed_times()).map(drop));
    }
    if model.interval_coverage().is_some() {
        offer("coverage", Ok(()));
        offer("interval-width", Ok(()));
    }
    metrics
}
