//! Python's rows as the library's datasets.

use std::collections::BTreeMap;

use hedgerow::{Categories, Features};
use numpy::{PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::errors::OrRaise;
use crate::features::Values;

/// The fields of `Rows` in `_rows.py`, whose arrays stay Python's.
#[derive(FromPyObject)]
pub(crate) struct Rows<'py> {
    values: Values<'py>,
    feature_names: Option<Vec<String>>,
    categories: BTreeMap<usize, Option<Vec<String>>>,
    labels: Option<PyReadonlyArray2<'py, f32>>,
    classes: Option<Vec<String>>,
    weights: Option<PyReadonlyArray1<'py, f32>>,
    base_margin: Option<PyReadonlyArray2<'py, f32>>,
}

impl Rows<'_> {
    /// A dataset that borrows whatever features it can.
    pub(crate) fn as_dataset(
        &self,
        py: Python<'_>,
        n_threads: usize,
    ) -> PyResult<hedgerow::Dataset<'_>> {
        self.describe(self.values.features(py, n_threads)?).or_raise()
    }

    fn describe<'a>(&self, features: Features<'a>) -> hedgerow::Result<hedgerow::Dataset<'a>> {
        let mut data = hedgerow::Dataset::new(features)?;
        if let Some(names) = &self.feature_names {
            data = data.with_feature_names(names)?;
        }
        for (&feature_idx, names) in &self.categories {
            let categories = names.clone().map_or(Categories::Codes, Categories::Named);
            data = data.with_categories(feature_idx, categories)?;
        }
        if let Some(labels) = &self.labels {
            data = data.with_label_columns(labels.as_array())?;
        }
        if let Some(classes) = &self.classes {
            data = data.with_classes(classes)?;
        }
        if let Some(weights) = &self.weights {
            data = data.with_weights(weights.as_array())?;
        }
        if let Some(margins) = &self.base_margin {
            data = data.with_base_margin(margins.as_array())?;
        }
        Ok(data)
    }
}

/// Rows that no longer depend on Python's arrays. Every job on them shares their bins.
#[pyclass(frozen, module = "hedgerow._native")]
pub(crate) struct Dataset(pub(crate) hedgerow::Dataset<'static>);

#[pymethods]
impl Dataset {
    /// Keeps a copy of the features, or given `max_bin`, only their bins.
    #[new]
    fn new(
        py: Python<'_>,
        rows: Rows<'_>,
        max_bin: Option<usize>,
        n_threads: usize,
    ) -> PyResult<Self> {
        let data = rows.as_dataset(py, n_threads)?;
        let kept = py.detach(|| match max_bin {
            Some(max_bin) => data.to_binned(max_bin, n_threads),
            None => Ok(data.into_owned()),
        });
        kept.map(Self).or_raise()
    }

    #[getter]
    fn n_rows(&self) -> usize {
        self.0.n_rows()
    }

    #[getter]
    fn n_features(&self) -> usize {
        self.0.n_features()
    }

    #[getter]
    fn feature_names(&self) -> Option<Vec<String>> {
        self.0.schema().feature_names().map(<[String]>::to_vec)
    }

    #[getter]
    fn is_binned(&self) -> bool {
        self.0.prebinned_max_bin().is_some()
    }
}
