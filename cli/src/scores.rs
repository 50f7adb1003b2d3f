//! The final scores that `train` and `cv` print, and that their model keeps.

use hedgerow::{
    Dataset, HeldOutScores, History, Model, Result, SetScores, Trained, table_fingerprint,
};

use crate::console::{self, pluralize};
use crate::setup::{EvalSet, HOLDOUT, TrainSetup, total_rows};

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

/// The `scores` on each of the setup's evaluation sets, with their curves from `history`, in the
/// form that a model keeps. A set that is the training table is not held out, and is left out.
pub(crate) fn of_eval_sets(
    setup: &TrainSetup,
    scores: &[Scores],
    history: &History,
) -> Result<Vec<SetScores>> {
    let mut sets = Vec::new();
    for (idx, ((name, set), scores)) in setup.eval_sets.iter().zip(scores).enumerate() {
        if Some(table_fingerprint(set, setup.data.schema())?) == setup.table_fingerprint {
            continue;
        }
        // A file's name would make the model's bytes depend on where the data is kept.
        let kept_name = match name == HOLDOUT {
            true => HOLDOUT.to_owned(),
            false => format!("validation {}", idx + usize::from(setup.eval_sets[0].0 != HOLDOUT)),
        };
        sets.push(SetScores {
            name: kept_name,
            n_rows: total_rows(set)?,
            scores: scores.clone(),
            first_round: history.rounds().start,
            curves: curves(history, name),
        });
    }
    Ok(sets)
}

/// Each metric's values on the set `name`.
pub(crate) fn curves(history: &History, name: &str) -> Vec<(String, Vec<f64>)> {
    let series = history.series().iter().filter(|series| series.set == name);
    series.map(|series| (series.metric.clone(), series.values.clone())).collect()
}

/// What a model keeps of its scores on these held-out `sets`. Every worker must call this together.
pub(crate) fn to_keep(sets: Vec<SetScores>, setup: &TrainSetup) -> Result<Option<HeldOutScores>> {
    if sets.is_empty() {
        return Ok(None);
    }
    let table_fingerprint = match setup.table_fingerprint {
        Some(fingerprint) => fingerprint,
        None => table_fingerprint(&setup.data, setup.data.schema())?,
    };
    Ok(Some(HeldOutScores { table_fingerprint, sets }))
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
