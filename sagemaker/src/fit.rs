//! Training one model, from its checkpoint if it has one, and saving it.

use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use hedgerow::{
    Collective, Dataset, Flow, History, Model, Result, Trained, Training, TrainingLog, Warnings,
    files,
};

use crate::checkpoints::Checkpoints;
use crate::failure::Outcome;
use crate::layout::names_in;
use crate::scores::{TRAIN, VALIDATION};
use crate::worker::Worker;

const MODEL: &str = "xgboost-model";
pub(crate) const FORMAT: &str = "ubj";
/// SIGKILL comes 120 s after SIGTERM, which a round may outlast. So the model is also saved this often.
const SAVE_PERIOD: Duration = Duration::from_secs(30);

impl Worker<'_> {
    pub(crate) fn fit(
        &self,
        train: &Dataset<'static>,
        validation: Option<&Dataset<'static>>,
        fold_idx: Option<usize>,
    ) -> Outcome<Trained> {
        let (job, hyper, is_master) = (self.job, &self.job.hyper, self.is_master());
        let suffix = fold_idx.map(|idx| format!("-{idx}")).unwrap_or_default();
        let model_path = job.model_folder.join(format!("{MODEL}{suffix}"));
        let folder = job.checkpoint_folder.as_ref().filter(|_| is_master);
        let folder = folder.map(|all| {
            if fold_idx.is_some() { all.join(format!("model{suffix}")) } else { all.clone() }
        });
        let mut checkpoints = folder.map(Checkpoints::open).transpose()?;
        let start = self.masters(checkpoints.as_ref().and_then(|its| its.newest(&job.warnings)))?;
        let n_done = start.as_ref().map_or(0, Model::n_rounds);
        // A model that XGBoost's format cannot hold is refused before any time is spent on it.
        Training::new(&self.params, 0)
            .warnings(Warnings::silent())
            .run(train)?
            .model
            .to_bytes_as(FORMAT)?;

        let mut training = Training::new(&self.params, hyper.n_rounds.saturating_sub(n_done))
            .warnings(job.warnings.clone())
            .validate_on_training_rows(TRAIN)
            .callback(|history: &History| hyper.metrics.report_round(history, is_master))
            .callback(|_: &History| {
                Ok(if job.stop.is_asked() { Flow::Stop } else { Flow::Continue })
            });
        training = start.into_iter().fold(training, Training::resume_from);
        if let Some(rows) = validation {
            training = training.validate_on(VALIDATION, rows);
            training = hyper.patience.into_iter().fold(training, Training::early_stopping);
        }
        if let Some(folder) = job.log_folder.as_ref().filter(|_| is_master) {
            let note = "has each round's metrics as JSON Lines, and not in SageMaker Debugger's tensor format";
            job.warnings.warn(format!("{} {note}", folder.display()));
            training = training
                .callback(TrainingLog::new(folder.join(format!("training-log{suffix}.jsonl"))));
        }
        let (mut last_saved, keeps_saving) =
            (Instant::now(), is_master && hyper.saves_on_termination);
        if checkpoints.is_some() || keeps_saving {
            training = training.save_progress(|model| {
                if keeps_saving && last_saved.elapsed() > SAVE_PERIOD {
                    save(model, &model_path)?;
                    last_saved = Instant::now();
                }
                checkpoints.iter_mut().try_for_each(|its| its.add(model))
            });
        }
        if hyper.saves_on_termination {
            job.stop.defer();
        }
        let trained = training.run(train)?;
        checkpoints.into_iter().for_each(Checkpoints::close);
        is_master.then(|| save(&trained.model, &model_path)).transpose()?;
        Ok(trained)
    }

    /// Leaves only models, since serving would take any other file for one.
    pub(crate) fn clear_model_folder(&self) {
        for name in names_in(&self.job.model_folder).filter(|name| !name.starts_with(MODEL)) {
            let _ = fs::remove_file(self.job.model_folder.join(name));
        }
    }

    /// The master's `model`, for every worker.
    fn masters(&self, model: Option<Model>) -> Result<Option<Model>> {
        let Some(cluster) = &self.cluster else { return Ok(model) };
        let own = model.map(|model| model.to_bytes()).transpose()?.unwrap_or_default();
        let bytes = cluster.broadcast(own, self.master_rank)?;
        (!bytes.is_empty()).then(|| Model::from_bytes(&bytes)).transpose()
    }
}

fn save(model: &Model, path: &Path) -> Result<()> {
    let bytes = model.to_bytes_as(FORMAT)?;
    files::write_atomically(path, |out| Ok(out.write_all(&bytes)?))
}
