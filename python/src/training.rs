//! Runs the library's training loop, and keeps Python informed as it goes.

use hedgerow::{
    Callback, Direction, EarlyStopping, Error, Flow, History, Params, Training, UnknownParams,
};
use pyo3::prelude::*;

use crate::dataset::Dataset;
use crate::errors::OrRaise;
use crate::model::Model;
use crate::warnings::HeldWarnings;

/// Trains a model. `early_stopping` is the patience, and whether to maximize if that was said.
#[pyfunction]
pub(crate) fn train(
    data: &Bound<'_, Dataset>,
    params: Vec<(String, String)>,
    n_rounds: usize,
    validation: Vec<(String, Py<Dataset>)>,
    early_stopping: Option<(usize, Option<bool>)>,
    start: Option<Py<Model>>,
    record_scores: Py<PyAny>,
) -> PyResult<Model> {
    let (py, data) = (data.py(), data.get());
    let warnings = HeldWarnings::new();
    let trained = py.detach(|| {
        let mut training = Training::new(&Params::from_iter(params), n_rounds)
            .unknown_params(UnknownParams::Warn)
            .warnings(warnings.destination())
            .callback(Liaison { warnings: &warnings, record_scores: &record_scores, n_told: 0 });
        for (name, set) in &validation {
            training = training.validate_on(name, &set.get().0);
        }
        if let Some((patience, maximize)) = early_stopping {
            training = training.early_stopping(stopping_rule(patience, maximize));
        }
        if let Some(model) = &start {
            training = training.continue_from(model.get().model.clone());
        }
        training.run(&data.0)
    });
    warnings.issue(py)?;
    Ok(trained.or_raise()?.model.into())
}

/// For each parameter that this build knows, all the names that it goes by.
#[pyfunction]
pub(crate) fn param_spellings() -> Vec<Vec<&'static str>> {
    hedgerow::param_spellings()
}

fn stopping_rule(patience: usize, maximize: Option<bool>) -> EarlyStopping {
    let rule = EarlyStopping::after(patience).keep_later_rounds();
    match maximize {
        Some(true) => rule.direction(Direction::Maximize),
        Some(false) => rule.direction(Direction::Minimize),
        None => rule,
    }
}

/// Takes the GIL now and then, to hand over scores and warnings and to let Ctrl-C through.
struct Liaison<'a> {
    warnings: &'a HeldWarnings,
    record_scores: &'a Py<PyAny>,
    /// The rounds whose scores Python has.
    n_told: usize,
}

impl Liaison<'_> {
    fn tell(&mut self, py: Python<'_>, history: &History) -> PyResult<()> {
        self.warnings.issue(py)?;
        if !history.series().is_empty() {
            let rounds = self.n_told..history.rounds().len();
            self.n_told = rounds.end;
            for round in rounds {
                let series = history.series().iter();
                let scores: Vec<_> = series.map(|s| (&s.set, &s.metric, s.values[round])).collect();
                self.record_scores.call1(py, (scores,))?;
            }
        }
        py.check_signals()
    }
}

impl Callback for Liaison<'_> {
    fn after_round(&mut self, history: &History) -> hedgerow::Result<Flow> {
        Python::attach(|py| self.tell(py, history)).map_err(Error::other)?;
        Ok(Flow::Continue)
    }

    fn needs_every_round(&self) -> bool {
        false
    }
}
