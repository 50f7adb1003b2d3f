//! The plugins that are used when none is named. No other crate knows them by name.

use hedgerow_core::plugin::Task;
use hedgerow_core::train::DefaultParams;
use hedgerow_core::{Dataset, Model, Params, Result, Warnings};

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
    let objective = match data.schema().classes() {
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
    match data.schema().classes() {
        Some([_, _, _, ..]) => MULTICLASS,
        Some(_) => BINARY,
        None if has_only_time_bounds(data) => AFT,
        None if data.targets().groups().is_some() => RANKING,
        None if holds_everywhere(labels.iter().all(|&x| x == 0.0 || x == 1.0), data) => BINARY,
        None => REGRESSION,
    }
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
