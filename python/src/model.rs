//! A trained model: prediction, saving and loading.

use std::collections::BTreeMap;
use std::path::PathBuf;

use hedgerow::{Output, PlacedTree, PredictOptions, Structure, files};
use numpy::PyArray2;
use pyo3::prelude::*;

use crate::build_info::{Settings, settings};
use crate::dataset::Dataset;
use crate::describe::{self, DumpStyle};
use crate::errors::{OrRaise, parse_choice};
use crate::predict;
use crate::schema::{Classes, Schema};
use crate::warnings::detached;

/// A model never changes, so any number of threads may predict with it at once.
#[pyclass(frozen, module = "hedgerow._native")]
pub(crate) struct Model {
    pub(crate) model: hedgerow::Model,
    /// With categories, even one row must be matched to the model as a table is, with the same warnings.
    #[pyo3(get)]
    has_categories: bool,
}

impl From<hedgerow::Model> for Model {
    fn from(model: hedgerow::Model) -> Self {
        let schema = model.schema();
        let has_categories = (0..schema.n_features()).any(|idx| schema.categories(idx).is_some());
        Self { model, has_categories }
    }
}

#[pymethods]
impl Model {
    #[staticmethod]
    fn load(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        py.detach(|| hedgerow::Model::load(path)).map(Self::from).or_raise()
    }

    #[staticmethod]
    fn from_bytes(py: Python<'_>, bytes: &[u8]) -> PyResult<Self> {
        py.detach(|| hedgerow::Model::from_bytes(bytes)).map(Self::from).or_raise()
    }

    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        detached(py, |warnings| self.model.save_with(&path, &warnings))
    }

    fn to_bytes(&self, py: Python<'_>) -> PyResult<Vec<u8>> {
        py.detach(|| self.model.to_bytes()).or_raise()
    }

    fn to_bytes_as(&self, py: Python<'_>, format: &str) -> PyResult<Vec<u8>> {
        detached(py, |warnings| {
            let bytes = self.model.to_bytes_as(format)?;
            if let Some(loss) = self.model.export_warning().filter(|_| format != "hedgerow") {
                warnings.warn(loss);
            }
            Ok(bytes)
        })
    }

    fn slice(&self, py: Python<'_>, start: usize, stop: usize, step: usize) -> PyResult<Self> {
        py.detach(|| self.model.slice(start..stop, step)).map(Self::from).or_raise()
    }

    fn with_attributes(&self, attributes: BTreeMap<String, String>) -> PyResult<Self> {
        let (mut model, old) = (self.model.clone(), self.model.attributes());
        for name in old.keys().chain(attributes.keys()) {
            if attributes.get(name) != old.get(name) {
                model.set_attribute(name, attributes.get(name).map(String::as_str));
            }
        }
        Ok(model.into())
    }

    fn with_feature_names(&self, names: Option<Vec<String>>) -> PyResult<Self> {
        let mut model = self.model.clone();
        model.rename_features(names).map(|()| model.into()).or_raise()
    }

    /// A copy whose codes stand for these classes.
    fn with_classes(&self, classes: Classes) -> PyResult<Self> {
        let ((classes, class_type), mut model) = (classes.to_text(), self.model.clone());
        let label_name = model.schema().label_name().map(str::to_owned);
        let schema = model.schema().clone().with_label(label_name, Some(classes));
        model.set_schema(schema.with_class_type(class_type)).map(|()| model.into()).or_raise()
    }

    fn features<'py>(&self, data: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyArray2<f32>>> {
        predict::features(&self.model, data)
    }

    /// With no `rounds`, it uses those up to the best.
    fn predict<'py>(
        &self,
        data: &Bound<'py, PyAny>,
        output: &str,
        rounds: Option<(usize, usize)>,
        times: Vec<f32>,
        n_threads: usize,
    ) -> PyResult<Bound<'py, PyArray2<f32>>> {
        let options = PredictOptions::new().output(parse_choice("output", output).or_raise()?);
        let options =
            rounds.iter().fold(options, |options, &(first, end)| options.rounds(first..end));
        predict::table(&self.model, data, options.times(times), n_threads)
    }

    /// These metrics, or if there are none, the model's usual ones.
    fn evaluate(
        &self,
        data: &Bound<'_, Dataset>,
        mut metrics: Vec<String>,
        times: Vec<f32>,
        uses_all_rounds: bool,
        n_threads: usize,
    ) -> PyResult<Vec<(String, f64)>> {
        let (py, data) = (data.py(), &data.get().0);
        detached(py, |warnings| {
            if metrics.is_empty() {
                metrics = hedgerow::usual_metrics(&self.model, data, &warnings);
            }
            let options = PredictOptions::new().times(times).threads(n_threads).warnings(warnings);
            let options = if uses_all_rounds { options.all_rounds() } else { options };
            self.model.evaluate(
                data,
                &metrics.iter().map(String::as_str).collect::<Vec<_>>(),
                &options,
            )
        })
    }

    /// The same model with prediction intervals.
    fn calibrated(
        &self,
        data: &Bound<'_, Dataset>,
        coverage: f64,
        n_threads: usize,
    ) -> PyResult<Self> {
        let (py, data) = (data.py(), &data.get().0);
        detached(py, |warnings| {
            let mut model = self.model.clone();
            let options = PredictOptions::new().threads(n_threads).warnings(warnings);
            model.calibrate_intervals(data, coverage, &options).map(|()| model.into())
        })
    }

    fn predict_row<'py>(
        &self,
        data: &Bound<'py, PyAny>,
        is_margin: bool,
        rounds: &Bound<'py, PyAny>,
        strict_shape: &Bound<'py, PyAny>,
    ) -> Option<Bound<'py, PyAny>> {
        // The general way warns of an offset that is not given, and subtracts origins in `f64`.
        let schema = self.model.schema();
        if self.has_categories
            || !schema.offset_columns().is_empty()
            || !schema.origins().is_empty()
        {
            return None;
        }
        let output = if is_margin { Output::Margin } else { Output::Value };
        predict::row(
            &self.model,
            data,
            output,
            rounds.extract().ok()?,
            strict_shape.is_truthy().ok()?,
        )
    }

    fn importance(
        &self,
        py: Python<'_>,
        measure: &str,
        feature_map: Option<PathBuf>,
    ) -> PyResult<Vec<(String, Vec<f64>)>> {
        py.detach(|| describe::importance(&self.model, measure, feature_map.as_deref())).or_raise()
    }

    fn dump(&self, py: Python<'_>, style: DumpStyle) -> PyResult<Vec<String>> {
        py.detach(|| describe::dump(&self.model, &style, |dump| dump.to_strings())).or_raise()
    }

    /// One tree for Graphviz, with categories by name.
    fn dot(
        &self,
        tree_idx: usize,
        feature_map: Option<PathBuf>,
        has_statistics: bool,
    ) -> PyResult<String> {
        let (style, own) =
            ((feature_map, has_statistics, "dot".to_owned()), tree_idx..tree_idx.saturating_add(1));
        let dumped = describe::dump(&self.model, &style, |dump| {
            dump.category_names(true).trees(own).to_strings()
        });
        Ok(dumped.or_raise()?.concat())
    }

    fn dump_to(&self, py: Python<'_>, path: PathBuf, style: DumpStyle) -> PyResult<()> {
        let write = || {
            describe::dump(&self.model, &style, |dump| {
                files::write_atomically(&path, |out| dump.write(out))
            })
        };
        py.detach(write).or_raise()
    }

    /// The objective's name and parameters.
    #[getter]
    fn objective(&self) -> (&'static str, Settings) {
        (self.model.objective().name(), settings(self.model.objective().params()))
    }

    /// The objective as XGBoost's `save_config` shows it, if XGBoost has it.
    #[getter]
    fn objective_config(&self) -> PyResult<Option<String>> {
        hedgerow_interop::objective_config(self.model.objective()).or_raise()
    }

    /// What each tree's leaves are multiplied by, which is 1 except under dropout.
    #[getter]
    fn tree_weights(&self) -> Vec<f32> {
        let Structure::Trees(trees) = self.model.booster().structure() else { return Vec::new() };
        trees.iter().map(|placed| placed.weight).collect()
    }

    #[getter]
    fn default_metric(&self) -> String {
        self.model.objective().default_metric()
    }

    /// The output that each tree adds to, unless its leaves are vectors.
    #[getter]
    fn tree_outputs(&self) -> Vec<Option<usize>> {
        let Structure::Trees(trees) = self.model.booster().structure() else { return Vec::new() };
        trees.iter().map(|placed| (placed.tree.width() == 1).then_some(placed.output_idx)).collect()
    }

    #[getter]
    fn booster(&self) -> &'static str {
        self.model.booster().name()
    }

    #[getter]
    fn base_score(&self) -> Vec<f32> {
        self.model.base_score().to_vec()
    }

    #[getter]
    fn intercept(&self) -> Vec<f32> {
        self.model.intercept().to_vec()
    }

    /// For a linear model, each output's coefficients of the listed features, and then its bias.
    #[getter]
    fn coefficients(&self) -> Option<Vec<Vec<f32>>> {
        let Structure::Linear(weights) = self.model.booster().structure() else { return None };
        Some(weights.outputs().to_vec())
    }

    /// The features that a linear model has coefficients for.
    #[getter]
    fn listed_features(&self) -> Vec<u32> {
        let Structure::Linear(weights) = self.model.booster().structure() else {
            return Vec::new();
        };
        weights.features().collect()
    }

    #[getter]
    fn schema(&self) -> Schema {
        Schema(self.model.schema().clone())
    }

    /// The round after the last of those that are used by default.
    #[getter]
    fn end_round(&self) -> usize {
        self.model.default_rounds().end
    }

    #[getter]
    fn has_separate_rounds(&self) -> bool {
        self.model.booster().has_separate_rounds()
    }

    #[getter]
    fn n_outputs(&self) -> usize {
        self.model.n_outputs()
    }

    /// The trees of each round for each output, if their leaves are scalars and all have as many.
    #[getter]
    fn forest_size(&self) -> Option<usize> {
        let Structure::Trees(trees) = self.model.booster().structure() else { return None };
        let n_outputs = self.model.n_outputs();
        let size = (trees.len() / (self.model.n_rounds() * n_outputs).max(1)).max(1);
        let is_in_place = |(idx, placed): (usize, &PlacedTree<'_>)| {
            (placed.round, placed.output_idx, placed.tree.width())
                == (idx / size / n_outputs, idx / size % n_outputs, 1)
        };
        let is_complete = trees.len() == self.model.n_rounds() * n_outputs * size;
        (is_complete && trees.iter().enumerate().all(is_in_place)).then_some(size)
    }

    #[getter]
    fn n_rounds(&self) -> usize {
        self.model.n_rounds()
    }

    #[getter]
    fn attributes(&self) -> &BTreeMap<String, String> {
        self.model.attributes()
    }
}

/// The settings that XGBoost pickled with a model, as its `save_config` gives them.
#[pyfunction]
pub(crate) fn config_of_snapshot(bytes: &[u8]) -> PyResult<Option<String>> {
    hedgerow_interop::config_of_snapshot(bytes).or_raise()
}
