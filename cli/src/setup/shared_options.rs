//! The options that workers agree on before they read, because they decide which exchanges follow.
//! Training compares the parameters later.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use hedgerow::{Model, Params};
use serde::{Deserialize, Serialize};

use super::options::TrainOptions;
use crate::error::{CliError, CliResult};
use crate::workers::Workers;

/// Worker 0's choices that every worker must follow.
#[derive(Serialize, Deserialize)]
pub(super) struct SharedOptions {
    /// The names of the validation sets, which are worker 0's `--valid` paths.
    pub(super) valid_names: Vec<String>,
    /// Whether worker 0 writes a log, which scores the training rows.
    pub(super) is_logged: bool,
    /// Whether worker 0 saves in another library's format.
    pub(super) exports: bool,
}

/// What one worker was asked to do, as it is sent to the others.
#[derive(Serialize, Deserialize)]
struct WorkerSummary {
    shared: SharedOptions,
    /// The name and value of each setting that must be equal on all workers.
    settings: Vec<(String, String)>,
    /// The files and folders of its own rows. Modification times and sizes tell them from files of
    /// the same names on other machines.
    data: Vec<(String, SystemTime, u64)>,
    predictions: Option<String>,
}

impl SharedOptions {
    /// Checks that the workers' options are compatible, and returns worker 0's.
    /// `predictions` is a file that every worker writes for itself.
    pub(super) fn agree(
        workers: &Workers,
        options: &TrainOptions,
        (paths, params): (&[PathBuf], &Params),
        predictions: Option<&Path>,
    ) -> CliResult<Self> {
        let shared = Self {
            valid_names: options.valid.iter().map(|path| path.display().to_string()).collect(),
            is_logged: options.log.is_some(),
            exports: options.model.as_deref().is_some_and(Model::is_foreign_path),
        };
        if workers.cluster().is_none() {
            return Ok(shared);
        }
        // Under a column split, workers may share a file and each ignore the others' columns.
        let own_rows = if hedgerow::splits_columns(params) { &[] } else { paths };
        let identify = |path: &PathBuf| {
            let metadata = path.metadata().ok().filter(|own| own.is_file() || own.is_dir())?;
            let has_rows = metadata.is_dir() || metadata.len() > 0;
            has_rows.then_some((absolute(path), metadata.modified().ok()?, metadata.len()))
        };
        let mut all = workers.collective().exchange(WorkerSummary {
            shared,
            settings: settings(options, params),
            data: own_rows.iter().filter_map(identify).collect(),
            predictions: predictions.map(absolute),
        })?;
        for (rank, summary) in all.iter().enumerate() {
            summary.check_against(rank, &all[..rank])?;
        }
        Ok(all.swap_remove(0).shared)
    }
}

impl WorkerSummary {
    /// Compares this summary, of the worker `rank`, with those of the lower ranks.
    fn check_against(&self, rank: usize, earlier: &[Self]) -> CliResult {
        let mut pairs = earlier.iter().take(1).flat_map(|one| &one.settings).zip(&self.settings);
        if let Some(((name, first), (_, own))) = pairs.find(|(first, own)| first != own) {
            return Err(CliError::Usage(format!(
                "{name}: worker 0 has {first}, and worker {rank} has {own}; all need the same"
            )));
        }
        for (other, summary) in earlier.iter().enumerate() {
            if let Some((path, ..)) = summary.data.iter().find(|file| self.data.contains(file)) {
                return Err(CliError::Usage(format!(
                    "workers {other} and {rank} would each read all of {path}, so its rows would \
                     count twice; give each its own share, as by part-{{rank}}.csv"
                )));
            }
            if let Some(path) = &self.predictions
                && summary.predictions == self.predictions
            {
                return Err(CliError::Usage(format!(
                    "workers {other} and {rank} would each write their own rows to {path}; put \
                     {{rank}} in its name"
                )));
            }
        }
        Ok(())
    }
}

fn settings(options: &TrainOptions, params: &Params) -> Vec<(String, String)> {
    let settings = [
        ("dsplit", Some(if hedgerow::splits_columns(params) { "col" } else { "row" }.to_owned())),
        ("--holdout", options.holdout.map(|fraction| fraction.to_string())),
        ("--valid", Some(options.valid.len().to_string())),
        ("--from", options.from.as_ref().map(|_| "a model".to_owned())),
        ("--positive-class", options.positive_class.clone()),
        ("objective", params.get("objective").map(|_| "one".to_owned())),
    ];
    let or_none = |value: Option<String>| value.unwrap_or_else(|| "none".to_owned());
    settings.into_iter().map(|(name, value)| (name.to_owned(), or_none(value))).collect()
}

fn absolute(path: &Path) -> String {
    std::path::absolute(path).as_deref().unwrap_or(path).display().to_string()
}
