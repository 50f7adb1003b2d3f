//! A trained model's scores on some rows, as `train` and `cv` give them.

use hedgerow::{Dataset, Model, Result, Trained};

use crate::console::{self, counted};
use crate::job::{Job, Set, all_rows};

pub(crate) type Scores = Vec<(String, f64)>;

/// The metrics on the set `name` as of the model's last round, and then the rest of its usual ones.
pub(crate) fn of_trained(
    trained: &Trained,
    name: &str,
    set: &Dataset<'_>,
    job: &Job,
) -> Result<Scores> {
    let series = trained.history.series().iter().filter(|series| series.set == name);
    let score = |metric: &String| Some((metric.clone(), trained.final_score(name, metric)?));
    with_usual(series.filter_map(|one| score(&one.metric)).collect(), &trained.model, set, job)
}

/// `scores`, or else the objective's own metric, and then the rest of the model's usual ones.
pub(crate) fn with_usual(
    mut scores: Scores,
    model: &Model,
    set: &Dataset<'_>,
    job: &Job,
) -> Result<Scores> {
    let options = &job.predict_options();
    if scores.is_empty() {
        scores = model.evaluate(set, &[], options)?;
    }
    let usual = hedgerow::usual_metrics(model, set, &job.warnings);
    let own = model.objective().default_metric();
    let is_new = |&metric: &&str| metric != own && scores.iter().all(|(known, _)| known != metric);
    let others: Vec<&str> = usual.iter().map(String::as_str).filter(is_new).collect();
    if !others.is_empty() {
        scores.extend(model.evaluate(set, &others, options)?);
    }
    Ok(scores)
}

/// The `scores` of a `model` on one set, as a line. Every worker must call this together.
pub(crate) fn line(scores: &Scores, model: &Model, (name, set): &Set) -> Result<String> {
    let error_rate = hedgerow::error_rate_metric(model.objective().task());
    let part = |(metric, value): &(String, f64)| match Some(metric.as_str()) == error_rate {
        true => format!("error rate {:.2}%", 100.0 * value),
        false => format!("{metric} {}", console::score(*value)),
    };
    let (rows, parts) =
        (counted(all_rows(set)?, "row"), scores.iter().map(part).collect::<Vec<_>>());
    Ok(format!("{name} ({rows}): {}", parts.join(", ")))
}
