//! Runs the library's training loop, and keeps Python informed as it goes.

use std::path::PathBuf;

use hedgerow::{
    Callback, Direction, EarlyStopping, Error, Flow, History, Training, TrainingLog, UnknownParams,
    threads,
};
use pyo3::prelude::*;

use crate::dataset::Dataset;
use crate::errors::OrRaise;
use crate::model::Model;
use crate::warnings::HeldWarnings;

/// The fields of `Job` in `_job.py`.
#[derive(FromPyObject)]
pub(crate) struct Job {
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
    n_own_threads: Option<usize>,
}

impl Job {
    /// Has `train` run the job with the GIL released. `amend` sees its stopping rule first.
    pub(crate) fn run<T: Send>(
        &self,
        py: Python<'_>,
        amend: fn(EarlyStopping) -> EarlyStopping,
        train: impl for<'a> FnOnce(Training<'a>) -> hedgerow::Result<T> + Send,
    ) -> PyResult<T> {
        let warnings = HeldWarnings::new();
        let work = || {
            let mut training = Training::new(&self.params.iter().cloned().collect(), self.n_rounds)
                .unknown_params(UnknownParams::Warn)
                .warnings(warnings.destination());
            // Before the liaison, so that Ctrl-C leaves no round out of the log.
            training = self.log.iter().map(TrainingLog::new).fold(training, Training::callback);
            training = training.callback(Liaison { warnings: &warnings, job: self, n_told: 0 });
            for (name, set) in &self.validation {
                training = training.validate_on(name, &set.get().0);
            }
            if let Some((patience, maximize)) = self.early_stopping {
                training = training.early_stopping(amend(stopping_rule(patience, maximize)));
            }
            if let Some(model) = &self.start {
                training = training.continue_from(model.get().model.clone());
            }
            training = self.checkpoint.iter().fold(training, Training::checkpoints);
            train(self.coverage.into_iter().fold(training, Training::intervals))
        };
        let result = py.detach(|| match self.n_own_threads {
            Some(n_threads) => threads::install_apart(n_threads, work),
            None => work(),
        });
        warnings.issue_through(self.warn.bind(py))?;
        result.or_raise()
    }
}

/// Trains a model, which keeps the rounds after its best.
#[pyfunction]
pub(crate) fn train(data: &Bound<'_, Dataset>, job: Job) -> PyResult<Model> {
    let (py, data) = (data.py(), &data.get().0);
    let trained = job.run(py, EarlyStopping::keep_later_rounds, |training| training.run(data))?;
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

/// Takes the GIL now and then, to hand over scores and warnings and to let Ctrl-C through.
struct Liaison<'a> {
    warnings: &'a HeldWarnings,
    job: &'a Job,
    /// The rounds whose scores Python has.
    n_told: usize,
}

impl Liaison<'_> {
    fn tell(&mut self, py: Python<'_>, history: &History) -> PyResult<()> {
        self.warnings.issue_through(self.job.warn.bind(py))?;
        if !history.series().is_empty() {
            let rounds = self.n_told..history.rounds().len();
            self.n_told = rounds.end;
            for round in rounds {
                let series = history.series().iter();
                let scores: Vec<_> = series.map(|s| (&s.set, &s.metric, s.values[round])).collect();
                self.job.record_scores.call1(py, (scores,))?;
            }
        }
        py.check_signals()
    }
}

impl Callback for Liaison<'_> {
    fn after_resuming(&mut self, history: &History) -> hedgerow::Result<()> {
        self.after_round(history).map(drop)
    }

    fn after_round(&mut self, history: &History) -> hedgerow::Result<Flow> {
        Python::attach(|py| self.tell(py, history)).map_err(Error::other)?;
        Ok(Flow::Continue)
    }

    fn needs_every_round(&self) -> bool {
        false
    }
}
