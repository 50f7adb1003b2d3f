//! A trained model: prediction, saving and loading.

use std::collections::BTreeMap;
use std::path::PathBuf;

use hedgerow::{Output, PredictOptions};
use numpy::{IntoPyArray, PyArray2};
use pyo3::prelude::*;

use crate::dataset::{Dataset, Rows};
use crate::errors::OrRaise;
use crate::warnings::HeldWarnings;

/// A model never changes, so any number of threads may predict with it at once.
#[pyclass(frozen, module = "hedgerow._native")]
pub(crate) struct Model(pub(crate) hedgerow::Model);

#[pymethods]
impl Model {
    #[staticmethod]
    fn load(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        py.detach(|| hedgerow::Model::load(path)).map(Self).or_raise()
    }

    #[staticmethod]
    fn from_bytes(py: Python<'_>, bytes: &[u8]) -> PyResult<Self> {
        py.detach(|| hedgerow::Model::from_bytes(bytes)).map(Self).or_raise()
    }

    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        py.detach(|| self.0.save(path)).or_raise()
    }

    fn to_bytes(&self, py: Python<'_>) -> PyResult<Vec<u8>> {
        py.detach(|| self.0.to_bytes()).or_raise()
    }

    fn slice(&self, py: Python<'_>, start: usize, stop: usize, step: usize) -> PyResult<Self> {
        py.detach(|| self.0.slice(start..stop, step)).map(Self).or_raise()
    }

    /// Scores a `Dataset`, or `Rows` where they lie.
    fn predict<'py>(
        &self,
        data: &Bound<'py, PyAny>,
        output_margin: bool,
        rounds: (usize, usize),
        n_threads: usize,
    ) -> PyResult<Bound<'py, PyArray2<f32>>> {
        let py = data.py();
        let rows: Rows<'py>;
        let data = match data.cast::<Dataset>() {
            Ok(kept) => kept.get().0.clone(),
            Err(_) => {
                rows = data.extract()?;
                rows.as_dataset(py, n_threads)?
            }
        };
        let warnings = HeldWarnings::new();
        let options = PredictOptions::new()
            .output(if output_margin { Output::Margin } else { Output::Value })
            .rounds(rounds.0..rounds.1)
            .threads(n_threads)
            .warnings(warnings.destination());
        let predictions = py.detach(|| self.0.predict_with(&data, &options));
        warnings.issue(py)?;
        Ok(predictions.or_raise()?.into_pyarray(py))
    }

    #[getter]
    fn n_rounds(&self) -> usize {
        self.0.n_rounds()
    }

    #[getter]
    fn n_features(&self) -> usize {
        self.0.schema().n_features()
    }

    #[getter]
    fn feature_names(&self) -> Option<Vec<String>> {
        self.0.schema().feature_names().map(<[String]>::to_vec)
    }

    #[getter]
    fn classes(&self) -> Option<Vec<String>> {
        self.0.schema().classes().map(<[String]>::to_vec)
    }

    #[getter]
    fn attributes(&self) -> &BTreeMap<String, String> {
        self.0.attributes()
    }
}
