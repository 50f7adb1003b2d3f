//! The calls that the training loop makes into Python. Each takes the GIL for its own duration.

use std::rc::Rc;
use std::sync::Arc;

use hedgerow::{
    Callback, Direction, Error, Event, Flow, Output, Predictions, Result, Score, Series, Training,
    TrainingState,
};
use numpy::{IntoPyArray, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::dataset::Dataset;
use crate::model::Model;
use crate::stepper::Stepper;
use crate::warnings::PendingWarnings;

/// Hands scores and warnings over to Python as training goes, and lets Ctrl-C through.
pub(crate) struct PythonCallback {
    record_scores: Py<PyAny>,
    warn: Py<PyAny>,
    warnings: Arc<PendingWarnings>,
    /// How many rounds' scores Python has.
    n_recorded: usize,
}

impl PythonCallback {
    pub(crate) fn new(
        record_scores: Py<PyAny>,
        warn: Py<PyAny>,
        warnings: Arc<PendingWarnings>,
    ) -> Self {
        Self { record_scores, warn, warnings, n_recorded: 0 }
    }
}

impl Callback for PythonCallback {
    fn on_event(&mut self, event: Event, state: &TrainingState<'_>) -> Result<Flow> {
        if event == Event::BeforeRound {
            return Ok(Flow::Continue);
        }
        let (series, rounds) = (state.history().series(), self.n_recorded..state.n_rounds());
        self.n_recorded = rounds.end;
        let of_round = |round_idx| {
            let score = |(series_idx, one): (usize, &Series)| {
                let (spread, maximize) =
                    (state.spread(series_idx, round_idx), one.direction == Direction::Maximize);
                (one.set.clone(), one.metric.clone(), spread.mean, spread.deviation, maximize)
            };
            series.iter().enumerate().map(score).collect()
        };
        // Read before the GIL is taken, since another Python thread may be waiting for a model's lock.
        let rounds: Vec<Vec<_>> = rounds.filter(|_| !series.is_empty()).map(of_round).collect();
        in_python(|py| {
            self.warnings.issue_through(self.warn.bind(py))?;
            for scores in rounds {
                self.record_scores.call1(py, (scores,))?;
            }
            py.check_signals().map(|()| Flow::Continue)
        })
    }

    fn needs_every_round(&self) -> bool {
        false
    }
}

/// Has `training` call the methods of a `Hooks`, from `_hooks.py`.
pub(crate) fn add_hooks(
    mut training: Training<'static>,
    hooks: Py<PyAny>,
    warnings: Arc<PendingWarnings>,
) -> Result<Training<'static>> {
    let hooks = Rc::new(hooks);
    let has = |name: &str| in_python(|py| Ok(!hooks.getattr(py, name)?.is_none(py)));
    let (has_objective, has_metric) = (has("objective")?, has("metric")?);
    if has_objective {
        let hooks = Rc::clone(&hooks);
        training = training.objective_fn(move |margins| {
            in_python(|py| {
                let pair = call_with(hooks.bind(py), "gradients", margins)?;
                let pair: [PyReadonlyArray2<'_, f32>; 2] = pair.extract()?;
                Ok(pair.map(|values| values.as_array().to_owned()))
            })
        });
    }
    if has_metric {
        // As in XGBoost, a metric sees margins if the objective is a function too.
        let (hooks, output) =
            (Rc::clone(&hooks), if has_objective { Output::Margin } else { Output::Value });
        training = training.metric_fn(output, move |predictions| {
            let scores: Vec<(String, f64, bool)> =
                in_python(|py| call_with(hooks.bind(py), "scores", predictions)?.extract())?;
            let score = |(metric, value, maximize)| {
                let direction = if maximize { Direction::Maximize } else { Direction::Minimize };
                Score { metric, direction, value }
            };
            Ok(scores.into_iter().map(score).collect())
        });
    }
    let finisher = Rc::clone(&hooks);
    let finish = move |model| {
        in_python(|py| {
            let kept = finisher.call_method1(py, "finish", (Model::from(model),))?;
            Ok(kept.extract::<Py<Model>>(py)?.get().model.clone())
        })
    };
    Ok(training.postprocess(finish).callback(RoundHooks { hooks, warnings }))
}

/// Calls the user's callbacks around every round.
struct RoundHooks {
    hooks: Rc<Py<PyAny>>,
    warnings: Arc<PendingWarnings>,
}

impl Callback for RoundHooks {
    fn on_event(&mut self, event: Event, state: &TrainingState<'_>) -> Result<Flow> {
        let (hooks, n_rounds) = (&self.hooks, state.n_rounds());
        let stops = in_python(|py| {
            let answer = match event {
                Event::Start => {
                    let share =
                        |model| Stepper::sharing(keep_model(model), Arc::clone(&self.warnings));
                    let steppers: Vec<_> = state.models().iter().map(share).collect();
                    hooks.call_method1(py, "start", (steppers, n_rounds))
                }
                Event::BeforeRound => hooks.call_method1(py, "before_round", (n_rounds,)),
                Event::AfterRound => hooks.call_method1(py, "after_round", (n_rounds - 1,)),
                _ => return Ok(false),
            };
            answer?.is_truthy(py)
        })?;
        Ok(if stops { Flow::Stop } else { Flow::Continue })
    }

    fn changes_models_after_round(&self) -> bool {
        true
    }
}

fn call_with<'py>(
    hooks: &Bound<'py, PyAny>,
    method: &str,
    predictions: Predictions<'_>,
) -> PyResult<Bound<'py, PyAny>> {
    let Predictions { values, data, model_idx, set_idx, .. } = predictions;
    let (values, data) = (values.into_pyarray(hooks.py()), Dataset(keep_data(data)));
    hooks.call_method1(method, (values, data, model_idx, set_idx))
}

#[allow(unsafe_code)]
fn keep_model(model: &hedgerow::Stepper<'_>) -> hedgerow::Stepper<'static> {
    // SAFETY: The lifetime is that of the job's datasets, which `Callback` cannot name. Jobs here run
    // only on the `'static` data of Python's `Dataset`, and on owned copies of that.
    unsafe { std::mem::transmute(model.clone()) }
}

#[allow(unsafe_code)]
fn keep_data(data: hedgerow::Dataset<'_>) -> hedgerow::Dataset<'static> {
    // SAFETY: As in `keep_model`, the data of a job here borrows nothing.
    unsafe { std::mem::transmute(data) }
}

/// Runs `work` with the GIL. What it raises passes through training, and is raised again as it was.
fn in_python<T>(work: impl FnOnce(Python<'_>) -> PyResult<T>) -> Result<T> {
    Python::attach(work).map_err(Error::other)
}
