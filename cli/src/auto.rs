//! `hedgerow train --auto`: runs the job that chooses its own settings.

use std::time::Duration;

use clap::Args;
use hedgerow::auto::{Auto, Effort, FoldsBy, Outcome};
use hedgerow::plugin::AlignedFeatures;
use hedgerow::{Dataset, Error, Flow, HeldOutScores, History, ParamValue, Result, closest_name};

use crate::console::{self, pluralize};
use crate::error::CliResult;
use crate::setup::{EvalSet, TrainSetup};
use crate::{scores, signals};

#[derive(Args)]
#[command(next_help_heading = "With no tuning")]
pub(crate) struct AutoOptions {
    /// Choose the settings and the rounds by cross-validation. EFFORT is fast, good or best
    #[arg(long = "auto", value_name = "EFFORT", value_parser = effort)]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "good")]
    #[arg(conflicts_with_all = ["rounds", "early_stopping", "from", "checkpoint", "log"])]
    pub(crate) effort: Option<Effort>,
    /// Stop after this long, such as 90s, 10m or 1h, and keep the best model so far
    #[arg(long, value_name = "TIME", requires = "effort", value_parser = duration)]
    time_limit: Option<Duration>,
    /// Keep the rows of each value of this column in one fold. The column is then not a feature
    #[arg(long, value_name = "COL", requires = "effort", conflicts_with = "folds_by_time")]
    folds_by_group: Option<String>,
    /// Score on the latest rows by this column of dates or numbers, with models of the earlier ones
    #[arg(long, value_name = "COL", requires = "effort")]
    folds_by_time: Option<String>,
}

impl AutoOptions {
    pub(crate) fn train(&self, effort: Effort, setup: &TrainSetup) -> CliResult {
        let (data, folds_by) = self.folds(&setup.data)?;
        let bar = setup.progress().clone();
        let mut job = Auto::new(setup.params())
            .effort(effort)
            .folds_by(folds_by)
            .warnings(setup.warnings.clone());
        job = self.time_limit.into_iter().fold(job, Auto::time_limit);
        job = setup.coverage().into_iter().fold(job, Auto::intervals).progress(move |progress| {
            let (rounds, score) =
                (pluralize(progress.n_rounds, "round"), console::format_score(progress.score));
            let message = format!("{rounds}; the best {} so far is {score}", progress.metric);
            bar.show_step("candidate", progress.candidate_idx, progress.n_candidates, &message);
            Ok(if signals::arrived() == 0 { Flow::Continue } else { Flow::Stop })
        });
        let (outcome, seconds) = setup.timed(|| job.run(&data))?;
        let (candidates, rows) =
            (pluralize(outcome.choices.len(), "candidate"), pluralize(data.n_rows(), "row"));
        setup.summarise(&format!("tried {candidates} on {rows} in {seconds:.2} s"), &outcome.model);
        let mut lines: Vec<String> = outcome.to_string().lines().map(str::to_owned).collect();
        let Outcome { mut model, .. } = outcome;

        let score =
            |(_, set): &EvalSet| scores::add_default_metrics(Vec::new(), &model, set, setup);
        let scored =
            setup.eval_sets.iter().map(score).collect::<Result<Vec<_>>>().and_then(|all| {
                let own = model.held_out_scores().into_iter().flat_map(|kept| kept.sets.clone());
                let sets =
                    own.chain(scores::of_eval_sets(setup, &all, &History::default())?).collect();
                let table_fingerprint = match (setup.table_fingerprint, model.held_out_scores()) {
                    (Some(whole), _) if self.folds_by_group.is_none() => whole,
                    (_, own) => own.map_or(0, |own| own.table_fingerprint),
                };
                model.set_held_out_scores(Some(HeldOutScores { table_fingerprint, sets }));
                Ok(all)
            });
        // A model is worth saving even if it could not be scored.
        setup.save(&model, "the model")?;
        for (set, scores) in setup.eval_sets.iter().zip(scored?) {
            lines.push(scores::line(&scores, &model, set)?);
        }
        let advice = "a signal stopped the job, and the model is the best so far";
        setup.end_with(advice, || Ok(lines.iter().try_for_each(console::print_line)?))
    }

    /// The data to train on, and what its folds follow.
    fn folds(&self, data: &Dataset<'static>) -> Result<(Dataset<'static>, FoldsBy)> {
        if let Some(name) = &self.folds_by_time {
            let (feature_idx, times) = column(data, name, "--folds-by-time")?;
            if !data.schema().has_order(feature_idx) {
                return Err(Error::data(format!(
                    "--folds-by-time: {name:?} holds text; expected dates or numbers"
                )));
            }
            return Ok((data.clone(), FoldsBy::Time(times.into_iter().map(f64::from).collect())));
        }
        let Some(name) = &self.folds_by_group else { return Ok((data.clone(), FoldsBy::Row)) };
        let (feature_idx, values) = column(data, name, "--folds-by-group")?;
        if let Some(row) = values.iter().position(|value| value.is_nan()) {
            return Err(data
                .targets()
                .row_error(row, format!("{name:?} is missing, so the row has no group")));
        }
        let others: Vec<u32> =
            (0..data.n_features() as u32).filter(|&idx| idx as usize != feature_idx).collect();
        let groups = values.into_iter().map(|value| (value + 0.0).to_bits().into()).collect();
        Ok((data.select_features(&others)?, FoldsBy::Group(groups)))
    }
}

/// The position and the values of the feature that a `flag` names.
fn column(data: &Dataset<'_>, name: &str, flag: &str) -> Result<(usize, Vec<f32>)> {
    let names = data.schema().feature_names().unwrap_or_default();
    let feature_idx = names.iter().position(|other| other == name).ok_or_else(|| {
        let hint = closest_name(name, names.iter().map(String::as_str));
        let hint = hint.map(|closest| format!("; the closest is {closest:?}")).unwrap_or_default();
        Error::data(format!("{flag}: no feature is named {name:?}{hint}"))
    })?;
    Ok((feature_idx, AlignedFeatures::as_is(data).column(feature_idx)?))
}

fn effort(text: &str) -> Result<Effort, String> {
    Effort::parse(text).ok_or_else(|| format!("expected {}", Effort::expected()))
}

fn duration(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let duration =
        seconds.or_else(|| humantime::parse_duration(text).ok()).filter(|time| !time.is_zero());
    duration.ok_or("expected a time such as 90s, 10m or 1h30m")
}
