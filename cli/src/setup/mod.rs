//! What `train` and `cv` both do: read the tables, set up the job, and save and score its model.

mod options;
mod shared_options;
mod tables;
mod traffic;

use std::path::Path;
use std::time::Instant;

use hedgerow::{
    Best, Checkpoints, Dataset, History, Model, Params, PredictOptions, Result, Schema, Training,
    TrainingLog, Warnings,
};

pub(crate) use options::{TrainOptions, paths_and_params};
pub(crate) use tables::total_rows;

use crate::console::pluralize;
use crate::error::{CliError, CliResult};
use crate::interrupt::{self, Interrupt};
use crate::options::{integer_param, n_threads};
use crate::progress::Progress;
use crate::workers::Workers;
use shared_options::SharedOptions;
use tables::Tables;
use traffic::TrafficMeter;

/// Rows that the model is scored on, and their name.
pub(crate) type EvalSet = (String, Dataset<'static>);

/// A job whose tables have been read.
pub(crate) struct TrainSetup {
    options: TrainOptions,
    params: Params,
    start: Option<Model>,
    pub(crate) data: Dataset<'static>,
    /// The holdout is first, so that early stopping, which watches the last, leaves it untouched
    /// if it can.
    pub(crate) eval_sets: Vec<EvalSet>,
    progress: Progress,
    n_threads: usize,
    pub(crate) warnings: Warnings,
    interrupt: Interrupt,
    workers: Workers,
    shared: SharedOptions,
    traffic: TrafficMeter,
}

impl TrainSetup {
    /// `per_worker_outputs` are the files that each worker writes besides those in `options`.
    pub(crate) fn read(
        options: TrainOptions,
        workers: Workers,
        per_worker_outputs: &[&Path],
    ) -> CliResult<Self> {
        let options = options.for_worker(&workers);
        let (paths, mut params) = options.paths_and_params();
        options.check(&paths, &workers, per_worker_outputs)?;
        hedgerow::check_param_names(&params)?;
        let n_threads = n_threads(&params)?;
        let seed = integer_param(&params, "seed")?.unwrap_or(0);
        let is_quiet = integer_param(&params, "verbosity")? == Some(0);
        let progress = Progress::new(options.rounds, is_quiet || !workers.is_leader());
        let warnings = if is_quiet { Warnings::silent() } else { progress.warnings() };
        let shared = SharedOptions::agree(
            &workers,
            &options,
            (&paths, &params),
            per_worker_outputs,
            &warnings,
        )?;

        let start = options.from.as_ref().map(Model::load).transpose()?;
        let reader = options.labels.add_to(options.table.reader(n_threads, &warnings)?)?;
        let reader = options.types.add_to(reader)?;
        let resumed = format_1_schema(&options, &workers)?;
        let schema = start.as_ref().map(Model::schema).or(resumed.as_ref());
        let (tables, mut data) =
            Tables::read_training(reader, &workers, (&paths, &params), schema)?;
        if let Some(resumed) = resumed.as_ref().filter(|own| own.has_codes_of(data.schema())) {
            // The reader's options would add what that job's model did not remember.
            data = data.with_schema(resumed.clone())?;
        }
        if let Some(class) = &options.positive_class {
            data = data.with_positive_class(class)?;
        }
        progress.note(tables::describe(&data)?);
        if start.is_none() && params.get("objective").is_none() {
            let objective = hedgerow::infer_objective(&data);
            progress.note(format!(
                "objective={objective} suits the labels; name another to override it"
            ));
            params.push("objective", objective);
        }
        if schema.is_none() {
            data = hedgerow::with_classes_for(&params, data)?;
        }
        let (data, eval_sets) =
            read_eval_sets(&options, &shared, data, &tables, seed.cast_unsigned())?;
        if shared.exports {
            check_export_format(
                options.model.as_deref(),
                &params,
                &data,
                start.as_ref(),
                &workers,
            )?;
        }
        let (interrupt, traffic) = (Interrupt::listen()?, TrafficMeter::new(&workers));
        Ok(Self {
            options,
            params,
            start,
            data,
            eval_sets,
            progress,
            n_threads,
            warnings,
            interrupt,
            workers,
            shared,
            traffic,
        })
    }

    /// Has `train` run the job, and gives what it produced and how many seconds that took.
    pub(crate) fn run<T>(
        &self,
        train: impl FnOnce(Training<'static>) -> Result<T>,
    ) -> CliResult<(T, f64)> {
        let options = &self.options;
        let mut training = Training::new(&self.params, options.rounds)
            .warnings(self.warnings.clone())
            .callback(self.progress.clone())
            .callback(self.traffic.clone())
            .callback(self.interrupt.clone());
        training = self.start.iter().cloned().fold(training, Training::continue_from);
        training = options.intervals.into_iter().fold(training, Training::intervals);
        if let Some(patience) = options.early_stopping {
            training = training.early_stopping(patience as usize);
        }
        if let Some(checkpoints) = options.checkpoint.as_ref().map(Checkpoints::in_folder) {
            let period = options.checkpoint_every.map(|n_rounds| n_rounds as usize);
            training =
                training.checkpoints(period.into_iter().fold(checkpoints, Checkpoints::every));
        }
        if self.shared.is_logged {
            let is_taken = self.eval_sets.iter().any(|(name, _)| name == "train");
            let name = if is_taken { "training rows" } else { "train" };
            training = training.validate_on_training_rows(name);
        }
        training = options.log.iter().map(TrainingLog::new).fold(training, Training::callback);
        let started = Instant::now();
        let result = train(training);
        self.progress.finish();
        Ok((result?, started.elapsed().as_secs_f64()))
    }

    /// Says what has been trained, by how many workers, and which class the `model` takes as positive.
    pub(crate) fn summarise(&self, what: &str, model: &Model) {
        self.progress.note(format_args!("{what}{}", self.traffic.describe()));
        if let Some(class) = model.positive_class() {
            let is_chosen = self.start.is_some() || self.options.positive_class.is_some();
            let advice = if is_chosen { "" } else { "; --positive-class names the other" };
            self.progress.note(format_args!("the positive class is {class:?}{advice}"));
        }
    }

    pub(crate) fn saves_model(&self) -> bool {
        self.options.model.is_some()
    }

    /// Saves the model, which the user knows as `what`, if that was asked for.
    pub(crate) fn save(&self, model: &Model, what: &str) -> CliResult {
        match &self.options.model {
            Some(path) => {
                crate::convert::save(model, path, &self.warnings)?;
                self.progress.note(format!("saved {what} to {}", path.display()));
            }
            None => self.progress.note(format!("{what} is not saved; -o FILE would save it")),
        }
        Ok(())
    }

    pub(crate) fn predict_options(&self) -> PredictOptions {
        PredictOptions::new().threads(self.n_threads).warnings(self.warnings.clone())
    }

    /// Has worker 0 `print` the results, and ends the command as a signal asked, if one has come to
    /// any worker. No worker gets past this until all have written their files.
    pub(crate) fn end(&self, print: impl FnOnce() -> CliResult) -> CliResult {
        let requested = self.workers.collective().exchange(self.interrupt.requested())?;
        self.workers.is_leader().then(print).transpose()?;
        let Some(status) = requested.into_iter().find_map(interrupt::status) else { return Ok(()) };
        self.progress.note(match self.options.checkpoint {
            Some(_) => "a signal stopped the job; the same command resumes it",
            None => "a signal stopped the job; with --checkpoint DIR it could be resumed",
        });
        Err(CliError::Reported(status))
    }
}

/// The schema of the checkpoint that the job will resume, if that is of format 1. The tables are
/// then read with it, since today's rules could give them other columns or codes.
fn format_1_schema(options: &TrainOptions, workers: &Workers) -> CliResult<Option<Schema>> {
    let checkpoints = options.checkpoint.as_ref().map(Checkpoints::in_folder);
    let own = checkpoints.and_then(|own| own.schema()).filter(Schema::is_format_1);
    Ok(workers.collective().exchange(own)?.into_iter().flatten().next())
}

/// The rows to train on, and the sets to score.
fn read_eval_sets(
    options: &TrainOptions,
    shared: &SharedOptions,
    mut data: Dataset<'static>,
    tables: &Tables,
    seed: u64,
) -> CliResult<(Dataset<'static>, Vec<EvalSet>)> {
    let mut eval_sets = Vec::new();
    if let Some(fraction) = options.holdout {
        let [kept, held] = data.hold_out(fraction, seed)?;
        data = kept;
        eval_sets.push(("held out".to_owned(), held));
    }
    for (path, name) in options.valid.iter().zip(&shared.valid_names) {
        if eval_sets.iter().any(|(other, _)| other == name) {
            return Err(CliError::Usage(format!("--valid {name} is given twice")));
        }
        eval_sets.push((name.clone(), tables.read_validation(path, &data)?));
    }
    Ok((data, eval_sets))
}

/// Refuses a format that will not hold the model, going by one round of stumps. The bins that it
/// makes stay with the data. Every worker trains, and the one with a `path` tries the format.
fn check_export_format(
    path: Option<&Path>,
    params: &Params,
    data: &Dataset<'static>,
    start: Option<&Model>,
    workers: &Workers,
) -> CliResult {
    let params = params.clone().set("max_depth", 1).set("num_parallel_tree", 1);
    let training = Training::new(&params, 1).warnings(Warnings::silent());
    let training = start.cloned().into_iter().fold(training, Training::continue_from);
    match training.run(data) {
        Ok(trained) => drop(path.map(|path| trained.model.to_bytes_for(path)).transpose()?),
        // The other workers have been told, so there will be no real job to report it.
        Err(error) if workers.cluster().is_some() => return Err(error.into()),
        Err(_) => {}
    }
    Ok(())
}

/// What early stopping chose, to follow what was trained; or nothing, without it.
pub(crate) fn describe_best(best: Option<Best>, history: &History, set: Option<&str>) -> String {
    let (Some(best), Some(series)) = (best, history.series().last()) else { return String::new() };
    let (kept, set) = (pluralize(best.round + 1, "round"), set.unwrap_or(&series.set));
    format!("; kept {kept}, chosen for the best {} on {set}", series.metric)
}
