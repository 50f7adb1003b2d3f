//! Training one model with the container's log, checkpoints and signals, and saving it.

use std::time::{Duration, Instant};

use hedgerow::{
    Callback, Checkpoints, Dataset, Event, Flow, Result, Trained, Training, TrainingLog,
    TrainingState,
};

use crate::checkpoints::CheckpointFolder;
use crate::layout::MODEL_FORMAT;
use crate::scores::{TRAIN, VALIDATION};
use crate::worker::Worker;

/// SIGKILL comes 120 s after SIGTERM, which a round may outlast. So the model is also saved this often.
const SAVE_PERIOD: Duration = Duration::from_secs(30);

/// The job that the hyperparameters ask for, before it has data.
pub(crate) fn training<'a>(worker: &Worker<'_>) -> Training<'a> {
    Training::new(&worker.params, worker.job.hyper.n_rounds).warnings(worker.job.warnings.clone())
}

/// Runs `training` on the `train` rows, and saves its model.
pub(crate) fn fit<'a>(
    worker: &'a Worker<'a>,
    training: Training<'a>,
    train: &Dataset<'a>,
    validation: Option<&Dataset<'a>>,
    fold_idx: Option<usize>,
) -> Result<Trained> {
    let (job, hyper, is_master) = (worker.job, &worker.job.hyper, worker.is_master());
    let suffix = fold_idx.map(|idx| format!("-{idx}")).unwrap_or_default();
    let supervisor = Supervisor { worker, fold_idx, last_saved: Instant::now() };
    let mut training = training.validate_on_training_rows(TRAIN).callback(supervisor);
    if let Some(rows) = validation {
        training = training.validate_on(VALIDATION, rows);
        training = hyper.patience.into_iter().fold(training, Training::early_stopping);
    }
    if let Some(folder) = job.checkpoint_folder.as_ref().filter(|_| is_master) {
        let folder = fold_idx.map_or(folder.clone(), |_| folder.join(format!("model{suffix}")));
        let checkpoints = Checkpoints::in_store(CheckpointFolder::new(folder));
        training = training.checkpoints(checkpoints.as_model_grows());
    }
    if let Some(folder) = job.log_folder.as_ref().filter(|_| is_master) {
        let note =
            "has each round's metrics as JSON Lines, and not in SageMaker Debugger's tensor format";
        job.warnings.warn(format!("{} {note}", folder.display()));
        let log = TrainingLog::new(folder.join(format!("training-log{suffix}.jsonl")));
        training = training.callback(log.warnings(job.warnings.clone()));
    }
    if hyper.saves_on_termination {
        job.sigterm.defer();
    }
    let trained = training.run(train)?;
    is_master.then(|| job.model_folder.save(&trained.model, fold_idx)).transpose()?;
    Ok(trained)
}

/// Prints each round's line, and acts on SIGTERM.
struct Supervisor<'a> {
    worker: &'a Worker<'a>,
    fold_idx: Option<usize>,
    last_saved: Instant,
}

impl Callback for Supervisor<'_> {
    fn on_event(&mut self, event: Event, state: &TrainingState<'_>) -> Result<Flow> {
        let (job, is_master) = (self.worker.job, self.worker.is_master());
        let model_so_far = || state.models()[0].unfinalized_model();
        match event {
            Event::Start => {
                if let Some(path) = state.resumed_from().filter(|_| is_master) {
                    job.warnings.warn(format!("resuming from {path}"));
                }
                // A model that XGBoost's format cannot hold is refused before any time is spent on it.
                model_so_far().to_bytes_as(MODEL_FORMAT)?;
            }
            Event::AfterRound => {
                job.hyper.metrics.report_round(state.history(), is_master)?;
                let is_due = self.last_saved.elapsed() > SAVE_PERIOD;
                if is_due && is_master && job.hyper.saves_on_termination {
                    job.model_folder.save(&state.to_model_checkpoint()?, self.fold_idx)?;
                    self.last_saved = Instant::now();
                }
                if job.sigterm.asks_to_stop() {
                    return Ok(Flow::Stop);
                }
            }
            _ => {}
        }
        Ok(Flow::Continue)
    }
}
