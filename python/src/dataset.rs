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
    group_sizes: Option<PyReadonlyArray1<'py, usize>>,
    query_ids: Option<PyReadonlyArray1<'py, usize>>,
    time_bounds: Option<(PyReadonlyArray1<'py, f32>, PyReadonlyArray1<'py, f32>)>,
    feature_weights: Option<PyReadonlyArray1<'py, f32>>,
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
        if let Some(sizes) = &self.group_sizes {
            data = data.with_group_sizes(sizes.as_array().iter().copied())?;
        }
        if let Some(ids) = &self.query_ids {
            data = data.with_query_ids(ids.as_array())?;
        }
        if let Some(weights) = self.weights.as_ref().map(|weights| weights.as_array()) {
            let is_by_group = data.targets().groups().is_some() && weights.len() != data.n_rows();
            data = match is_by_group {
                true => data.with_group_weights(weights)?,
                false => data.with_weights(weights)?,
            };
        }
        if let Some((lower, upper)) = &self.time_bounds {
            data = data.with_time_bounds(lower.as_array(), upper.as_array())?;
        }
        if let Some(weights) = &self.feature_weights {
            data = data.with_feature_weights(weights.as_array())?;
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
