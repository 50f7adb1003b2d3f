//! Sets the library's training loop up from Python's arguments, and runs it with the GIL released.

use std::path::PathBuf;
use std::sync::Arc;

use hedgerow::{Direction, EarlyStopping, Training, TrainingLog, UnknownParams, threads};
use pyo3::prelude::*;

use crate::callbacks::{self, PythonCallback};
use crate::dataset::Dataset;
use crate::errors::OrRaise;
use crate::model::Model;
use crate::warnings::PendingWarnings;

/// The fields of `TrainArgs` in `_train_args.py`.
#[derive(FromPyObject)]
pub(crate) struct TrainArgs {
    params: Vec<(String, String)>,
    n_rounds: usize,
    validation: Vec<(String, Py<Dataset>)>,
    start: Option<Py<Model>>,
    /// The patience, and whether to maximize if that was said.
    early_stopping: Option<(usize, Option<bool>)>,
    checkpoint: Option<PathBuf>,
    log: Option<PathBuf>,
    coverage: Option<f64>,
    record_scores: Py<PyAny>,
    warn: Py<PyAny>,
    hooks: Option<Py<PyAny>>,
    n_own_threads: Option<usize>,
}

impl TrainArgs {
    /// Has `train` run the job. `adjust_rule` may first change its stopping rule.
    pub(crate) fn run<T: Send>(
        self,
        py: Python<'_>,
        adjust_rule: fn(EarlyStopping) -> EarlyStopping,
        train: impl FnOnce(Training<'static>) -> hedgerow::Result<T> + Send,
    ) -> PyResult<T> {
        let (warnings, warn) = (Arc::new(PendingWarnings::new()), self.warn.clone_ref(py));
        let n_own_threads = self.n_own_threads;
        let work = || train(self.into_training(&warnings, adjust_rule)?);
        let result = py.detach(|| match n_own_threads {
            Some(n_threads) => threads::install_apart(n_threads, work),
            None => work(),
        });
        warnings.issue_through(warn.bind(py))?;
        result.or_raise()
    }

    fn into_training(
        self,
        warnings: &Arc<PendingWarnings>,
        adjust_rule: fn(EarlyStopping) -> EarlyStopping,
    ) -> hedgerow::Result<Training<'static>> {
        let mut training = Training::new(&self.params.into_iter().collect(), self.n_rounds)
            .unknown_params(UnknownParams::Warn)
            .warnings(warnings.destination());
        // The log comes first, so that Ctrl-C leaves no round out of it.
        training = self.log.into_iter().map(TrainingLog::new).fold(training, Training::callback);
        training = training.callback(PythonCallback::new(
            self.record_scores,
            self.warn,
            Arc::clone(warnings),
        ));
        if let Some(hooks) = self.hooks {
            training = callbacks::add_hooks(training, hooks, Arc::clone(warnings))?;
        }
        for (name, set) in &self.validation {
            training = training.validate_on(name, &set.get().0);
        }
        if let Some((patience, maximize)) = self.early_stopping {
            training = training.early_stopping(adjust_rule(stopping_rule(patience, maximize)));
        }
        if let Some(model) = &self.start {
            training = training.continue_from(model.get().model.clone());
        }
        training = self.checkpoint.into_iter().fold(training, Training::checkpoints);
        Ok(self.coverage.into_iter().fold(training, Training::intervals))
    }
}

/// Trains a model, which keeps the rounds after its best.
#[pyfunction]
pub(crate) fn train(data: &Bound<'_, Dataset>, args: TrainArgs) -> PyResult<Model> {
    let (py, data) = (data.py(), &data.get().0);
    let trained = args.run(py, EarlyStopping::keep_later_rounds, |training| training.run(data))?;
    Ok(trained.model.into())
}

fn stopping_rule(patience: usize, maximize: Option<bool>) -> EarlyStopping {
    let rule = EarlyStopping::after(patience);
    match maximize {
        Some(true) => rule.direction(Direction::Maximize),
        Some(false) => rule.direction(Direction::Minimize),
        None => rule,
    }
}
