//! A model in training: one that Python steps, or that a callback sees.

use std::sync::Arc;

use hedgerow::{Direction, Output, Training, UnknownParams};
use numpy::{IntoPyArray, PyArray2, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::dataset::Dataset;
use crate::errors::OrRaise;
use crate::model::Model;
use crate::schema::Schema;
use crate::warnings::PendingWarnings;

#[pyclass(frozen, module = "hedgerow._native")]
pub(crate) struct Stepper {
    stepper: hedgerow::Stepper<'static>,
    warnings: Arc<PendingWarnings>,
}

#[pymethods]
impl Stepper {
    #[new]
    fn new(
        data: &Bound<'_, Dataset>,
        params: Vec<(String, String)>,
        start: Option<Py<Model>>,
    ) -> PyResult<Self> {
        let (py, data, warnings) = (data.py(), &data.get().0, PendingWarnings::new());
        let stepper = py.detach(|| {
            let training = Training::new(&params.into_iter().collect(), 0)
                .unknown_params(UnknownParams::Warn)
                .warnings(warnings.destination());
            let start = start.iter().map(|model| model.get().model.clone());
            start.fold(training, Training::continue_from).step_by_step(data)
        });
        warnings.issue(py)?;
        Ok(Self::sharing(stepper.or_raise()?, warnings.into()))
    }

    fn step(&self, py: Python<'_>) -> PyResult<()> {
        self.with(py, hedgerow::Stepper::step)
    }

    fn begin_round<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArray2<f32>>> {
        Ok(self.with(py, hedgerow::Stepper::begin_round)?.into_pyarray(py))
    }

    fn step_with(
        &self,
        py: Python<'_>,
        gradients: PyReadonlyArray2<'_, f32>,
        hessians: PyReadonlyArray2<'_, f32>,
    ) -> PyResult<()> {
        let (gradients, hessians) = (gradients.as_array(), hessians.as_array());
        self.with(py, |stepper| stepper.step_with(gradients, hessians))
    }

    fn change_params(&self, py: Python<'_>, changes: Vec<(String, String)>) -> PyResult<()> {
        self.with(py, |stepper| stepper.change_params(&changes.into_iter().collect()))
    }

    fn watch(&self, name: &str, data: &Bound<'_, Dataset>) -> PyResult<usize> {
        let (py, data) = (data.py(), &data.get().0);
        self.with(py, |stepper| stepper.watch(name, data))
    }

    fn replace(&self, set_idx: usize, data: &Bound<'_, Dataset>) -> PyResult<()> {
        let (py, data) = (data.py(), &data.get().0);
        self.with(py, |stepper| stepper.replace(set_idx, data))
    }

    fn unwatch(&self, py: Python<'_>, set_idx: usize) {
        py.detach(|| self.stepper.unwatch(set_idx));
    }

    fn train_on(&self, py: Python<'_>, set_idx: usize) -> PyResult<()> {
        self.with(py, |stepper| stepper.train_on(set_idx))
    }

    /// Each metric's name, its value, and whether higher is better.
    fn scores(&self, py: Python<'_>, set_idx: usize) -> PyResult<Vec<(String, f64, bool)>> {
        let all = self.with(py, |stepper| stepper.scores(set_idx))?.into_iter();
        Ok(all
            .map(|one| (one.metric, one.values[0], one.direction == Direction::Maximize))
            .collect())
    }

    fn predict<'py>(
        &self,
        py: Python<'py>,
        set_idx: usize,
        is_margin: bool,
    ) -> PyResult<Bound<'py, PyArray2<f32>>> {
        let output = if is_margin { Output::Margin } else { Output::Value };
        Ok(self.with(py, |stepper| stepper.predict(set_idx, output))?.into_pyarray(py))
    }

    fn model(&self, py: Python<'_>) -> PyResult<Model> {
        self.with(py, |stepper| stepper.model()).map(Model::from)
    }

    fn unfinalized_model(&self, py: Python<'_>) -> Model {
        py.detach(|| self.stepper.unfinalized_model()).into()
    }

    fn bookmark(&self, py: Python<'_>) {
        py.detach(|| self.stepper.bookmark());
    }

    fn model_at(&self, py: Python<'_>, n_rounds: usize) -> PyResult<Model> {
        self.with(py, |stepper| stepper.model_at(n_rounds)).map(Model::from)
    }

    fn schema(&self, py: Python<'_>) -> Schema {
        Schema(py.detach(|| self.stepper.schema()))
    }

    fn n_validation_sets(&self, py: Python<'_>) -> usize {
        py.detach(|| self.stepper.n_validation_sets())
    }

    fn n_rounds(&self, py: Python<'_>) -> usize {
        py.detach(|| self.stepper.n_rounds())
    }
}

impl Stepper {
    /// A handle on a model whose warnings go to `warnings`.
    pub(crate) fn sharing(
        stepper: hedgerow::Stepper<'static>,
        warnings: Arc<PendingWarnings>,
    ) -> Self {
        Self { stepper, warnings }
    }

    /// Runs `work` with the GIL released, and then issues its warnings and raises its error.
    fn with<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&hedgerow::Stepper<'static>) -> hedgerow::Result<T> + Send,
    ) -> PyResult<T> {
        let result = py.detach(|| work(&self.stepper));
        self.warnings.issue(py)?;
        result.or_raise()
    }
}
