//! `task = train`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use hedgerow::formats::Purpose;
use hedgerow::{Error, Flow, History, Model, Result, Training};

use super::job::{Job, needed};
use crate::console;
use crate::failure::Outcome;

pub(super) fn run(job: &Job) -> Outcome {
    let source = needed(job.data.as_ref(), "task=train needs data")?;
    if job.save_period > 0 || job.model_out.is_none() {
        let folder = &job.model_dir;
        std::fs::create_dir_all(folder).map_err(|error| Error::from(error).in_file(folder))?;
    }
    let last_path = job.model_out.clone().unwrap_or_else(|| numbered(job, job.num_round));
    // Going on with a model in its own file is usual, and the write is atomic.
    job.check_spares(&last_path, None)?;
    Model::check_save_path(&last_path)?;

    let start = job.model_in.as_ref().map(Model::load).transpose()?;
    let purpose = start.as_ref().map(|model| (Purpose::Evaluation, model.schema()));
    let data = source.read(job.n_threads, purpose)?;
    let warnings = console::warnings();
    let save = |model: &Model, path: &Path| model.save_with(path, &warnings);

    let mut training = Training::new(&job.params, job.num_round).warnings(warnings.clone());
    for (name, source) in &job.evals {
        let set = source.read(job.n_threads, Some((Purpose::Evaluation, data.schema())))?;
        training = training.validate_on(name, &set);
    }
    if job.eval_train {
        training = training.validate_on("train", &data);
    }
    if job.save_period > 0 {
        let mut n_rounds = 0;
        training = training.snapshot_every(job.save_period, move |model| {
            n_rounds += job.save_period;
            save(model, &numbered(job, n_rounds))
        });
    }
    let training = start.into_iter().fold(training, Training::continue_from);
    Ok(save(&training.callback(log_round).run(&data)?.model, &last_path)?)
}

fn numbered(job: &Job, n_rounds: usize) -> PathBuf {
    job.model_dir.join(format!("{n_rounds:04}.ubj"))
}

/// Writes XGBoost's line of metrics to standard error, whose being closed is no reason to stop.
fn log_round(history: &History) -> Result<Flow> {
    let mut line = format!("[{}]", history.rounds().len().saturating_sub(1));
    for series in history.series() {
        let (set, value) = (console::printable(&series.set), series.values.last());
        line.extend(value.map(|value| format!("\t{set}-{}:{value:.17}", series.metric)));
    }
    let _ = writeln!(io::stderr(), "{line}");
    Ok(Flow::Continue)
}
