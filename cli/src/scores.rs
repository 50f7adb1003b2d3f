//! The final scores that `train` and `cv` print.

use hedgerow::{Dataset, Model, Result, Trained};

use crate::console::{self, pluralize};
use crate::setup::{EvalSet, TrainSetup, total_rows};

pub(crate) type Scores = Vec<(String, f64)>;

/// The metrics that training recorded on the set `name` at the model's last round, and then the
/// model's other default metrics.
pub(crate) fn final_scores(
    trained: &Trained,
    name: &str,
    set: &Dataset<'_>,
    setup: &TrainSetup,
) -> Result<Scores> {
    let series = trained.history.series().iter().filter(|series| series.set == name);
    let score = |metric: &String| Some((metric.clone(), trained.final_score(name, metric)?));
    add_default_metrics(
        series.filter_map(|one| score(&one.metric)).collect(),
        &trained.model,
        set,
        setup,
    )
}

/// Adds the model's default metrics that `scores` lacks. The objective's own metric is added only
/// if `scores` is empty.
pub(crate) fn add_default_metrics(
    mut scores: Scores,
    model: &Model,
    set: &Dataset<'_>,
    setup: &TrainSetup,
) -> Result<Scores> {
    let options = &setup.predict_options();
    if scores.is_empty() {
        scores = model.evaluate(set, &[], options)?;
    }
    let usual = hedgerow::usual_metrics(model, set, &setup.warnings);
    let own = model.objective().default_metric();
    let is_new = |&metric: &&str| metric != own && scores.iter().all(|(known, _)| known != metric);
    let others: Vec<&str> = usual.iter().map(String::as_str).filter(is_new).collect();
    if !others.is_empty() {
        scores.extend(model.evaluate(set, &others, options)?);
    }
    Ok(scores)
}

/// Formats the `scores` of a `model` on one set as a line. Every worker must call this together.
pub(crate) fn line(scores: &Scores, model: &Model, (name, set): &EvalSet) -> Result<String> {
    let error_rate = hedgerow::error_rate_metric(model.objective().task());
    let part = |(metric, value): &(String, f64)| match Some(metric.as_str()) == error_rate {
        true => format!("error rate {:.2}%", 100.0 * value),
        false => format!("{metric} {}", console::format_score(*value)),
    };
    let (rows, parts) =
        (pluralize(total_rows(set)?, "row"), scores.iter().map(part).collect::<Vec<_>>());
    Ok(format!("{name} ({rows}): {}", parts.join(", ")))
}
