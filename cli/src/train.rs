//! `hedgerow train`.

use std::path::{Path, PathBuf};
use std::time::Instant;

use clap::Args;
use hedgerow::formats::{Purpose, TableReader};
use hedgerow::{Dataset, Model, Params, PredictOptions, Trained, Training, Warnings};

use crate::console::{self, counted};
use crate::failure::{Failure, Outcome};
use crate::options::{self, LabelOptions, TableOptions};
use crate::output;
use crate::progress::Progress;

const EXAMPLES: &str = "\
Examples:
  hedgerow train penguins.csv --label species --holdout 0.2
  hedgerow train 2023.parquet 2024.parquet --label price --ignore id -o price.hedgerow \\
      --valid 2025.parquet --rounds 2000 --early-stopping 20 eta=0.05 max_depth=8
  hedgerow train clicks.libsvm -o clicks.hedgerow objective=binary:logistic

`hedgerow plugins` lists the objectives, the metrics and their parameters.";

/// Train a model on a table
#[derive(Args)]
#[command(after_help = EXAMPLES, override_usage = "hedgerow train DATA... --label COL [OPTIONS] [name=value]...")]
pub(crate) struct Train {
    /// CSV, Parquet or LIBSVM files, which together are one table, and parameters as name=value
    #[arg(required = true, value_name = "DATA")]
    arguments: Vec<PathBuf>,
    /// Where to save the model. The extension picks the format, as for `hedgerow convert`
    #[arg(short = 'o', value_name = "MODEL")]
    model: Option<PathBuf>,
    /// A table to score the model on; repeat it for several
    #[arg(long, value_name = "FILE")]
    valid: Vec<PathBuf>,
    /// Keep this share of the rows, chosen by the seed, out of training and score the model on them
    #[arg(long, value_name = "FRACTION", value_parser = fraction)]
    holdout: Option<f64>,
    /// The number of rounds to train
    #[arg(long, value_name = "N", default_value_t = 100)]
    rounds: usize,
    /// Stop after N rounds with no better score on the last --valid, or else on the holdout, and
    /// keep the model as it was at its best
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    early_stopping: Option<u32>,
    /// Add the rounds to this model, which may be XGBoost's or LightGBM's
    #[arg(long, value_name = "MODEL")]
    from: Option<PathBuf>,
    #[command(flatten)]
    labels: LabelOptions,
    /// A column to read as categories, or a label as classes, though it holds numbers; repeatable
    #[arg(long, value_name = "COL")]
    categorical: Vec<String>,
    #[command(flatten)]
    table: TableOptions,
}

/// Rows that the model is scored on, and their name.
type Set = (String, Dataset<'static>);

impl Train {
    pub(crate) fn run(self) -> Outcome {
        let (paths, mut params) = self.paths_and_params();
        self.check(&paths)?;
        hedgerow::check_param_names(&params)?;
        let n_threads = options::n_threads(&params)?;
        let seed = options::whole_number(&params, "seed")?.unwrap_or(0);
        let is_quiet = options::whole_number(&params, "verbosity")? == Some(0);
        let note = |line: String| {
            if !is_quiet {
                console::note(line);
            }
        };
        let progress = if is_quiet { Progress::hidden() } else { Progress::new(self.rounds) };
        let warnings = if is_quiet { Warnings::silent() } else { progress.warnings() };

        let start = self.from.as_ref().map(Model::load).transpose()?;
        let reader = self.labels.add_to(self.table.reader(n_threads, &warnings));
        let reader = self.categorical.iter().fold(reader, TableReader::categorical);
        let data = match &start {
            Some(model) => reader.read_for(Purpose::Evaluation, model.schema(), &paths)?,
            None => reader.read(&paths)?,
        };
        note(describe(&data));
        if start.is_none() && params.get("objective").is_none() {
            let objective = hedgerow::infer_objective(&data);
            note(format!("objective={objective} suits the labels; name another to override it"));
            params.push("objective", objective);
        }
        let (data, sets) = self.sets(data, &reader, seed.cast_unsigned())?;
        if let Some(path) = self.model.as_deref().filter(|path| Model::is_foreign_path(path)) {
            rehearse_saving(path, &params, &data, start.as_ref())?;
        }

        let started = Instant::now();
        let training = self.training(&params, &sets, start).warnings(warnings.clone());
        let trained = training.callback(progress.clone()).run(&data);
        progress.finish();
        let trained = trained?;
        note(summarise(&trained, data.n_rows(), started.elapsed().as_secs_f64()));
        match &self.model {
            Some(path) => {
                trained.model.save(path)?;
                note(format!("saved the model to {}", path.display()));
            }
            None => note("the model is not saved; -o FILE would save it".to_owned()),
        }
        let options = PredictOptions::new().threads(n_threads).warnings(warnings);
        sets.iter().try_for_each(|set| print_scores(&trained, set, &options))
    }

    /// Tells `name=value` from a file, which may have such a name too if it exists.
    fn paths_and_params(&self) -> (Vec<PathBuf>, Params) {
        let (mut paths, mut params) = (Vec::new(), Params::new());
        for argument in &self.arguments {
            match argument.to_str().and_then(options::as_param) {
                Some((name, value)) if !argument.exists() => params.push(name, value),
                _ => paths.push(argument.clone()),
            }
        }
        (paths, params)
    }

    /// Refuses what can be refused before any data is read.
    fn check(&self, paths: &[PathBuf]) -> Outcome {
        if paths.is_empty() {
            return Err(Failure::WrongCall("name a file to train on; none of these exists".into()));
        }
        if self.early_stopping.is_some() && self.valid.is_empty() && self.holdout.is_none() {
            return Err(Failure::WrongCall("--early-stopping needs --valid or --holdout".into()));
        }
        if let Some(path) = &self.model {
            output::check_spares(path, paths.iter().chain(&self.valid).chain(&self.from))?;
            Model::check_save_path(path)?;
        }
        Ok(())
    }

    /// The rows to train on, and the sets to score. The holdout comes first, so that early
    /// stopping, which watches the last, leaves it untouched if it can.
    fn sets(
        &self,
        mut data: Dataset<'static>,
        reader: &TableReader,
        seed: u64,
    ) -> Outcome<(Dataset<'static>, Vec<Set>)> {
        let mut sets = Vec::new();
        if let Some(fraction) = self.holdout {
            let [kept, held] = data.hold_out(fraction, seed)?;
            data = kept;
            sets.push(("held out".to_owned(), held));
        }
        for path in &self.valid {
            let name = path.display().to_string();
            if sets.iter().any(|(other, _)| *other == name) {
                return Err(Failure::WrongCall(format!("--valid {name} is given twice")));
            }
            sets.push((name, reader.read_for(Purpose::Validation, data.schema(), &[path])?));
        }
        Ok((data, sets))
    }

    fn training(&self, params: &Params, sets: &[Set], start: Option<Model>) -> Training<'static> {
        let mut training = Training::new(params, self.rounds);
        for (name, set) in sets {
            training = training.validate_on(name, set);
        }
        if let Some(patience) = self.early_stopping {
            training = training.early_stopping(patience as usize);
        }
        start.into_iter().fold(training, Training::continue_from)
    }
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

fn fraction(text: &str) -> Result<f64, &'static str> {
    let fraction = text.parse().ok().filter(|&fraction| fraction > 0.0 && fraction < 1.0);
    fraction.ok_or("expected a number above 0 and below 1, such as 0.2")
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

fn summarise(trained: &Trained, n_rows: usize, seconds: f64) -> String {
    let (rounds, rows) = (counted(trained.history.rounds().len(), "round"), counted(n_rows, "row"));
    let mut line = format!("trained {rounds} on {rows} in {seconds:.2} s");
    if let (Some(best), Some(series)) = (trained.best, trained.history.series().last()) {
        let kept = counted(best.round + 1, "round");
        line += &format!("; kept {kept}, chosen for the best {} on {}", series.metric, series.set);
    }
    line
}

/// Prints one set's metrics as of the model's last round, and a classifier's error rate.
fn print_scores(trained: &Trained, (name, set): &Set, options: &PredictOptions) -> Outcome {
    let Trained { model, history, .. } = trained;
    let last_kept = model.n_rounds().checked_sub(history.rounds().start + 1);
    let series = history.series().iter().filter(|series| series.set == *name);
    let mut scores: Vec<_> = series
        .filter_map(|series| Some((series.metric.clone(), *series.values.get(last_kept?)?)))
        .collect();
    if scores.is_empty() {
        scores = model.evaluate(set, &[], options)?;
    }
    let mut parts: Vec<_> =
        scores.iter().map(|(metric, x)| format!("{metric} {}", console::score(*x))).collect();
    if let Some(metric) = hedgerow::error_rate_metric(model.objective().task()) {
        let rates = model.evaluate(set, &[metric], options)?;
        parts.extend(rates.iter().map(|(_, rate)| format!("error rate {:.2}%", 100.0 * rate)));
    }
    let rows = counted(set.n_rows(), "row");
    Ok(console::say(format_args!("{name} ({rows}): {}", parts.join(", ")))?)
}
