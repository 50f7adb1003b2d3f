//! The steps that `train` and `cv` share: reading the tables, configuring `Training`, and saving
//! the model.

mod options;
mod shared_options;
mod tables;
mod traffic;

use std::cell::Cell;
use std::path::{Path, PathBuf};
use std::time::Instant;

use hedgerow::profile::{self, Profile};
use hedgerow::{
    Best, Checkpoints, Dataset, History, Model, Params, PredictOptions, Result, Schema, Training,
    TrainingLog, Warnings,
};

pub(crate) use options::{TrainOptions, paths_and_params};
pub(crate) use tables::total_rows;

use crate::console::pluralize;
use crate::error::{CliError, CliResult, Status};
use crate::options::{integer_param, n_threads};
use crate::outputs::{self, Kind};
use crate::progress::Progress;
use crate::signals::{self, StopOnSignal};
use crate::workers::Workers;
use shared_options::SharedOptions;
use tables::Tables;
use traffic::TrafficMeter;

/// The name of the rows that `--holdout` keeps out of training.
pub(crate) const HOLDOUT: &str = "held out";

/// A named dataset on which the model is scored.
pub(crate) type EvalSet = (String, Dataset<'static>);

/// The options, parameters and datasets of one `train` or `cv` command.
pub(crate) struct TrainSetup {
    options: TrainOptions,
    params: Params,
    start: Option<Model>,
    pub(crate) data: Dataset<'static>,
    /// The holdout comes first. Early stopping watches the last set, so it uses the holdout only if
    /// there is no `--valid`.
    pub(crate) eval_sets: Vec<EvalSet>,
    /// The hash of the training table before any holdout, if there are evaluation sets.
    pub(crate) table_fingerprint: Option<u64>,
    progress: Progress,
    n_threads: usize,
    pub(crate) warnings: Warnings,
    stop_on_signal: StopOnSignal,
    /// Whether a signal to any worker has cut training short.
    is_unfinished: Cell<bool>,
    workers: Workers,
    shared: SharedOptions,
    traffic: TrafficMeter,
}

impl TrainSetup {
    /// Checks the options, agrees on them with the other workers, and reads the tables.
    ///
    /// `predictions` is a file that each worker writes for its own rows.
    pub(crate) fn read(
        options: TrainOptions,
        workers: Workers,
        predictions: Option<&Path>,
    ) -> CliResult<Self> {
        let options = options.for_worker(&workers);
        let (paths, mut params) = options.paths_and_params();
        options.check(&workers, predictions.map(|path| (path, Kind::Predictions)).as_slice())?;
        hedgerow::check_param_names(&params)?;
        // Training gets the parameters as they were spelled, so that it can warn of old spellings.
        let current = hedgerow::with_current_spellings(&params)?;
        let n_threads = n_threads(&current)?;
        let seed = integer_param(&current, "seed")?.unwrap_or(0);
        let is_quiet = integer_param(&current, "verbosity")? == Some(0);
        let progress = Progress::new(options.rounds, is_quiet || !workers.is_leader());
        let warnings = if is_quiet { Warnings::silent() } else { progress.warnings() };
        let shared = SharedOptions::agree(&workers, &options, (&paths, &current), predictions)?;

        if options.profile.is_some() {
            Profile::start();
        }
        let _phase = profile::enter("reading");
        let start = options.from.as_ref().map(Model::load).transpose()?;
        let reader = options.labels.add_to(options.table.reader(n_threads, &warnings)?)?;
        let reader = options.types.add_to(reader)?;
        let resumed = format_1_schema(&options, &workers)?;
        let schema = start.as_ref().map(Model::schema).or(resumed.as_ref());
        let (tables, mut data) =
            Tables::read_training(reader, &workers, (&paths, &params), schema)?;
        if let Some(resumed) = resumed.as_ref().filter(|own| own.has_codes_of(data.schema())) {
            // Today's reader records facts, such as missing markers, that a format 1 model lacks.
            data = data.with_schema(resumed.clone())?;
        }
        if let Some(class) = &options.positive_class {
            data = data.with_positive_class(class)?;
        }
        progress.note(tables::describe(&data)?);
        if start.is_none() && current.get("objective").is_none() {
            let objective = hedgerow::infer_objective(&data);
            progress.note(format!(
                "objective={objective} suits the labels; name another to override it"
            ));
            params.push("objective", objective);
        }
        if schema.is_none() {
            data = hedgerow::with_classes_for(&hedgerow::with_current_spellings(&params)?, data)?;
        }
        let has_eval_sets = options.holdout.is_some() || !options.valid.is_empty();
        let fingerprint = || hedgerow::table_fingerprint(&data, data.schema());
        let table_fingerprint = has_eval_sets.then(fingerprint).transpose()?;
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
        let (stop_on_signal, traffic) = (StopOnSignal::new()?, TrafficMeter::new(&workers));
        Ok(Self {
            options,
            params,
            start,
            data,
            eval_sets,
            table_fingerprint,
            progress,
            n_threads,
            warnings,
            stop_on_signal,
            is_unfinished: Cell::new(false),
            workers,
            shared,
            traffic,
        })
    }

    /// Passes a configured [`Training`] to `train`, and returns its result and the seconds taken.
    pub(crate) fn run<T>(
        &self,
        train: impl FnOnce(Training<'static>) -> Result<T>,
    ) -> CliResult<(T, f64)> {
        let options = &self.options;
        let mut training = Training::new(&self.params, options.rounds)
            .warnings(self.warnings.clone())
            .callback(self.progress.clone())
            .callback(self.traffic.clone())
            .callback(self.stop_on_signal);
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
        let log = |path| TrainingLog::new(path).warnings(self.warnings.clone());
        training = options.log.iter().map(log).fold(training, Training::callback);
        self.timed(|| train(training))
    }

    /// Runs a job that shows its progress, and returns its result and the seconds taken.
    pub(crate) fn timed<T>(&self, job: impl FnOnce() -> Result<T>) -> CliResult<(T, f64)> {
        let started = Instant::now();
        let result = job();
        self.progress.finish();
        let (result, seconds) = (result?, started.elapsed().as_secs_f64());
        self.is_unfinished.set(self.signal_status()?.is_some());
        Ok((result, seconds))
    }

    /// The exit status for a signal that any worker has received. Every worker must call this
    /// together.
    fn signal_status(&self) -> Result<Option<Status>> {
        let arrived = self.workers.collective().exchange(signals::arrived())?;
        Ok(arrived.into_iter().find_map(signals::status))
    }

    /// Checks further outputs of the command against its inputs and its other outputs.
    pub(crate) fn check_outputs(&self, outputs: &[(&Path, Kind)]) -> CliResult {
        self.options.check(&self.workers, outputs)
    }

    /// Whether a signal cut training short.
    pub(crate) fn is_unfinished(&self) -> bool {
        self.is_unfinished.get()
    }

    /// Where to write the output that was asked for at `path`. An unfinished job replaces nothing.
    pub(crate) fn destination(&self, path: &Path) -> PathBuf {
        let own = if self.is_unfinished() { outputs::unfinished_path(path) } else { path.into() };
        if own != path {
            let (path, own) = (path.display(), own.display());
            self.warnings
                .warn(format!("the job is unfinished, so it keeps {path} and writes {own}"));
        }
        own
    }

    /// Prints the summary `what`, the workers' traffic, and the `model`'s positive class.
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

    /// Saves the model if `-o` was given. Messages call it `what`.
    pub(crate) fn save(&self, model: &Model, what: &str) -> CliResult {
        match self.options.model.as_deref().map(|path| self.destination(path)) {
            Some(path) => {
                let _phase = profile::enter("saving");
                crate::convert::save(model, &path, &self.warnings)?;
                self.progress.note(format!("saved {what} to {}", path.display()));
            }
            None => self.progress.note(format!("{what} is not saved; -o FILE would save it")),
        }
        Ok(())
    }

    fn save_profile(&self) -> CliResult {
        let Some(path) = &self.options.profile else { return Ok(()) };
        let json =
            serde_json::to_string_pretty(&Profile::take()).map_err(hedgerow::Error::other)?;
        Ok(hedgerow::files::write_atomically(path, |out| Ok(writeln!(out, "{json}")?))?)
    }

    pub(crate) fn predict_options(&self) -> PredictOptions {
        PredictOptions::new().threads(self.n_threads).warnings(self.warnings.clone())
    }

    /// Calls `print` on worker 0, and fails with a signal's status if any worker received one. This
    /// is a barrier: no worker returns until all have written their files.
    pub(crate) fn end(&self, print: impl FnOnce() -> CliResult) -> CliResult {
        let advice = match self.options.checkpoint {
            Some(_) => "a signal stopped the job; the same command resumes it",
            None => "a signal stopped the job; with --checkpoint DIR it could be resumed",
        };
        self.end_with(advice, print)
    }

    /// As [`end`](Self::end), with this `advice` after a signal.
    pub(crate) fn end_with(&self, advice: &str, print: impl FnOnce() -> CliResult) -> CliResult {
        let status = self.signal_status()?;
        let printed =
            if self.workers.is_leader() { self.save_profile().and(print()) } else { Ok(()) };
        // A signal's status comes first, since the same Ctrl-C may have closed the output's pipe.
        let Some(status) = status else { return printed };
        self.progress.note(advice);
        Err(CliError::Reported(status))
    }
}

#[cfg(feature = "auto")]
impl TrainSetup {
    pub(crate) fn params(&self) -> &Params {
        &self.params
    }

    pub(crate) fn coverage(&self) -> Option<f64> {
        self.options.intervals
    }

    pub(crate) fn progress(&self) -> &Progress {
        &self.progress
    }
}

/// The schema of the checkpoint to resume, if any worker has one in format 1. The tables must be
/// read with that schema, since inferring one today could give other columns or codes.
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
        eval_sets.push((HOLDOUT.to_owned(), held));
    }
    for (path, name) in options.valid.iter().zip(&shared.valid_names) {
        if eval_sets.iter().any(|(other, _)| other == name) {
            return Err(CliError::Usage(format!("--valid {name} is given twice")));
        }
        eval_sets.push((name.clone(), tables.read_validation(path, &data)?));
    }
    Ok((data, eval_sets))
}

/// Fails early if the format of `path` cannot hold the model, by exporting one round of stumps. The
/// dataset keeps its bins for the real run. Every worker trains, and the one with a `path` exports.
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
        // The cluster has been aborted, so the real run will not start and report this error.
        Err(error) if workers.cluster().is_some() => return Err(error.into()),
        Err(_) => {}
    }
    Ok(())
}

/// The clause of the summary line that says which round early stopping kept. Empty without it.
pub(crate) fn describe_best(best: Option<Best>, history: &History, set: Option<&str>) -> String {
    let (Some(best), Some(series)) = (best, history.series().last()) else { return String::new() };
    let (kept, set) = (pluralize(best.round + 1, "round"), set.unwrap_or(&series.set));
    format!("; kept {kept}, chosen for the best {} on {set}", series.metric)
}
