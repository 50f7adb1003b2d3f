//! Predictions by a model's first n rounds, for one n after another.

use std::sync::Mutex;

use hedgerow::{Planes, threads};
use hedgerow_core::data::AlignedFeatures;
use numpy::{IntoPyArray, PyArray2};
use pyo3::prelude::*;

use crate::dataset::Dataset;
use crate::errors::parse_choice;
use crate::model::Model;
use crate::warnings::detached;

/// Keeps some rows' margins under a model's first rounds, so that more rounds cost only their own
/// trees. The model's rounds must be separate.
#[pyclass(frozen, module = "hedgerow._native")]
pub(crate) struct StagedMargins {
    #[pyo3(get)]
    model: Py<Model>,
    #[pyo3(get)]
    data: Py<Dataset>,
    /// The features, their margins, and how many rounds those include.
    cache: Mutex<Option<(AlignedFeatures<'static>, Planes<f32>, usize)>>,
}

#[pymethods]
impl StagedMargins {
    #[new]
    fn new(model: Py<Model>, data: Py<Dataset>) -> Self {
        Self { model, data, cache: Mutex::default() }
    }

    /// An `output` of the first `n_rounds`, or of all if the model has fewer.
    fn predict<'py>(
        &self,
        py: Python<'py>,
        n_rounds: usize,
        output: &str,
        n_threads: usize,
    ) -> PyResult<Bound<'py, PyArray2<f32>>> {
        let (model, data) = (&self.model.get().model, &self.data.get().0);
        let n_rounds = n_rounds.min(model.n_rounds());
        let values = detached(py, |warnings| {
            let cache = &mut *threads::lock(&self.cache);
            threads::install(n_threads, || {
                let (features, mut margins, n_done) = match cache.take() {
                    Some(cached) if cached.2 <= n_rounds => cached,
                    _ => {
                        let features = AlignedFeatures::new(data, model.schema(), &warnings)?;
                        let data = data.with_offsets_of(model.schema(), &warnings)?;
                        (features, model.metadata().starting_margins(data.targets())?, 0)
                    }
                };
                model.booster().add_margins(&features, n_done..n_rounds, margins.view_mut())?;
                features.check_reads()?;
                let (_, margins, _) = cache.insert((features, margins, n_rounds));
                model.metadata().predict_from_margins(margins, parse_choice("output", output)?)
            })
        });
        Ok(values?.into_pyarray(py))
    }
}
