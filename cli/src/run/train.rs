//! The `task = train` of an XGBoost config file.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use hedgerow::formats::Purpose;
use hedgerow::{Error, Flow, History, Model, Result, Training};

use super::config::{LegacyConfig, required};
use super::data_uri;
use crate::console;
use crate::error::CliResult;
use crate::outputs::Kind;

pub(super) fn run(config: &LegacyConfig) -> CliResult {
    let source = required(config.data.as_ref(), "task=train needs data")?;
    if config.save_period > 0 || config.model_out.is_none() {
        let folder = &config.model_dir;
        std::fs::create_dir_all(folder).map_err(|error| Error::from(error).in_file(folder))?;
    }
    let last_path =
        config.model_out.clone().unwrap_or_else(|| numbered_path(config, config.num_round));
    config.check_output(&last_path, Kind::Model)?;
    if config.save_period > 0 {
        config.check_output(&numbered_path(config, config.save_period), Kind::Model)?;
    }

    let start = config.model_in.as_ref().map(Model::load).transpose()?;
    let purpose = start.as_ref().map(|model| (Purpose::Evaluation, model.schema()));
    let data = data_uri::read(source, config.n_threads, purpose)?;
    let warnings = console::warnings();
    let save = |model: &Model, path: &Path| model.save_with(path, &warnings);

    let mut training = Training::new(&config.params, config.num_round).warnings(warnings.clone());
    for (name, source) in &config.evals {
        let set =
            data_uri::read(source, config.n_threads, Some((Purpose::Evaluation, data.schema())))?;
        training = training.validate_on(name, &set);
    }
    if config.eval_train {
        training = training.validate_on("train", &data);
    }
    if config.save_period > 0 {
        let mut n_rounds = 0;
        training = training.snapshot_every(config.save_period, move |model| {
            n_rounds += config.save_period;
            save(model, &numbered_path(config, n_rounds))
        });
    }
    let training = start.into_iter().fold(training, Training::continue_from);
    Ok(save(&training.callback(log_round).run(&data)?.model, &last_path)?)
}

fn numbered_path(config: &LegacyConfig, n_rounds: usize) -> PathBuf {
    config.model_dir.join(format!("{n_rounds:04}.ubj"))
}

/// Writes XGBoost's line of metrics to standard error, ignoring a write error.
fn log_round(history: &History) -> Result<Flow> {
    let mut line = format!("[{}]", history.rounds().len().saturating_sub(1));
    for series in history.series() {
        let (set, value) = (console::printable(&series.set), series.values.last());
        line.extend(value.map(|value| format!("\t{set}-{}:{value:.17}", series.metric)));
    }
    let _ = writeln!(io::stderr(), "{line}");
    Ok(Flow::Continue)
}
