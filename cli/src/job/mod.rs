//! What `train` and `cv` both do: read the tables, set up the job, and save and score its model.

mod options;

use std::path::Path;
use std::time::Instant;

use hedgerow::formats::{Purpose, TableReader};
use hedgerow::{
    Best, Checkpoints, Dataset, History, Model, Params, PredictOptions, Result, Training,
    TrainingLog, Warnings,
};

pub(crate) use options::{JobOptions, paths_and_params};

use crate::console::counted;
use crate::failure::{Failure, Outcome};
use crate::interrupt::Interrupt;
use crate::options::{n_threads, whole_number};
use crate::progress::Progress;

/// Rows that the model is scored on, and their name.
pub(crate) type Set = (String, Dataset<'static>);

/// A job whose tables have been read.
pub(crate) struct Job {
    options: JobOptions,
    params: Params,
    start: Option<Model>,
    pub(crate) data: Dataset<'static>,
    /// The holdout is first, so that early stopping, which watches the last, leaves it untouched
    /// if it can.
    pub(crate) sets: Vec<Set>,
    pub(crate) progress: Progress,
    n_threads: usize,
    pub(crate) warnings: Warnings,
    interrupt: Interrupt,
}

impl Job {
    /// `more_outputs` are the files that the command writes besides those in `options`.
    pub(crate) fn read(options: JobOptions, more_outputs: &[&Path]) -> Outcome<Self> {
        let (paths, mut params) = options.paths_and_params();
        options.check(&paths, more_outputs)?;
        hedgerow::check_param_names(&params)?;
        let n_threads = n_threads(&params)?;
        let seed = whole_number(&params, "seed")?.unwrap_or(0);
        let is_quiet = whole_number(&params, "verbosity")? == Some(0);
        let progress = Progress::new(options.rounds, is_quiet);
        let warnings = progress.warnings();

        let start = options.from.as_ref().map(Model::load).transpose()?;
        let reader = options.labels.add_to(options.table.reader(n_threads, &warnings));
        let reader = options.categorical.iter().fold(reader, TableReader::categorical);
        let data = match &start {
            Some(model) => reader.read_for(Purpose::Evaluation, model.schema(), &paths)?,
            None => reader.read(&paths)?,
        };
        progress.note(describe(&data));
        if start.is_none() && params.get("objective").is_none() {
            let objective = hedgerow::infer_objective(&data);
            progress.note(format!(
                "objective={objective} suits the labels; name another to override it"
            ));
            params.push("objective", objective);
        }
        let (data, sets) = read_sets(&options, data, &reader, seed.cast_unsigned())?;
        if let Some(path) = options.model.as_deref().filter(|path| Model::is_foreign_path(path)) {
            rehearse_saving(path, &params, &data, start.as_ref())?;
        }
        let interrupt = Interrupt::listen()?;
        Ok(Self { options, params, start, data, sets, progress, n_threads, warnings, interrupt })
    }

    /// Has `train` run the job, and gives what it produced and how many seconds that took.
    pub(crate) fn run<T>(
        &self,
        train: impl FnOnce(Training<'static>) -> Result<T>,
    ) -> Outcome<(T, f64)> {
        let options = &self.options;
        let mut training = Training::new(&self.params, options.rounds)
            .warnings(self.warnings.clone())
            .callback(self.progress.clone())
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
        if let Some(path) = &options.log {
            let is_taken = self.sets.iter().any(|(name, _)| name == "train");
            let name = if is_taken { "training rows" } else { "train" };
            training = training.validate_on_training_rows(name).callback(TrainingLog::new(path));
        }
        let started = Instant::now();
        let result = train(training);
        self.progress.finish();
        Ok((result?, started.elapsed().as_secs_f64()))
    }

    pub(crate) fn has_model_path(&self) -> bool {
        self.options.model.is_some()
    }

    /// Saves the model, which the user knows as `what`, if that was asked for.
    pub(crate) fn save(&self, model: &Model, what: &str) -> Outcome {
        match &self.options.model {
            Some(path) => {
                model.save(path)?;
                let loss = model.export_warning().filter(|_| Model::is_foreign_path(path));
                loss.into_iter().for_each(|loss| self.warnings.warn(loss));
                self.progress.note(format!("saved {what} to {}", path.display()));
            }
            None => self.progress.note(format!("{what} is not saved; -o FILE would save it")),
        }
        Ok(())
    }

    pub(crate) fn predict_options(&self) -> PredictOptions {
        PredictOptions::new().threads(self.n_threads).warnings(self.warnings.clone())
    }

    /// Ends the command as a signal asked, if one has come.
    pub(crate) fn end(self) -> Outcome {
        let Some(status) = self.interrupt.status() else { return Ok(()) };
        self.progress.note(match self.options.checkpoint {
            Some(_) => "a signal stopped the job; the same command resumes it",
            None => "a signal stopped the job; with --checkpoint DIR it could be resumed",
        });
        Err(Failure::Stopped(status))
    }
}

/// The rows to train on, and the sets to score.
fn read_sets(
    options: &JobOptions,
    mut data: Dataset<'static>,
    reader: &TableReader,
    seed: u64,
) -> Outcome<(Dataset<'static>, Vec<Set>)> {
    let mut sets = Vec::new();
    if let Some(fraction) = options.holdout {
        let [kept, held] = data.hold_out(fraction, seed)?;
        data = kept;
        sets.push(("held out".to_owned(), held));
    }
    for path in &options.valid {
        let name = path.display().to_string();
        if sets.iter().any(|(other, _)| *other == name) {
            return Err(Failure::WrongCall(format!("--valid {name} is given twice")));
        }
        sets.push((name, reader.read_for(Purpose::Validation, data.schema(), &[path])?));
    }
    Ok((data, sets))
}

/// Refuses a format that will not hold the model, going by one round of stumps. The bins that it
/// makes stay with the data.
fn rehearse_saving(
    path: &Path,
    params: &Params,
    data: &Dataset<'static>,
    start: Option<&Model>,
) -> Outcome {
    let params = params.clone().set("max_depth", 1).set("num_parallel_tree", 1);
    let training = Training::new(&params, 1).warnings(Warnings::silent());
    let training = start.cloned().into_iter().fold(training, Training::continue_from);
    // If training fails, that is for the real job to report.
    if let Ok(trained) = training.run(data) {
        trained.model.to_bytes_for(path)?;
    }
    Ok(())
}

fn describe(data: &Dataset<'_>) -> String {
    let schema = data.schema();
    let n_categorical = (0..data.n_features()).filter_map(|idx| schema.categories(idx)).count();
    let (rows, features) = (counted(data.n_rows(), "row"), counted(data.n_features(), "feature"));
    let mut line = format!("read {rows} and {features}");
    if n_categorical > 0 {
        line += &format!(", {n_categorical} of them categorical");
    }
    line
}

/// What early stopping chose, to follow what was trained; or nothing, without it.
pub(crate) fn describe_best(best: Option<Best>, history: &History, set: Option<&str>) -> String {
    let (Some(best), Some(series)) = (best, history.series().last()) else { return String::new() };
    let (kept, set) = (counted(best.round + 1, "round"), set.unwrap_or(&series.set));
    format!("; kept {kept}, chosen for the best {} on {set}", series.metric)
}
