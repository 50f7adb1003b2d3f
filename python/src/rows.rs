//! Python's rows as the library's datasets. The fields are those of `_rows.py`, whose arrays stay
//! Python's.

use hedgerow::{Categories, Dataset, Result};
use numpy::{PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::describe::CategoryNames;
use crate::errors::OrRaise;
use crate::features::Values;

pub(crate) struct Rows<'py> {
    values: Values<'py>,
    notes: Notes<'py>,
}

/// All that is known of some rows but their features' values.
#[derive(FromPyObject)]
pub(crate) struct Notes<'py> {
    feature_names: Option<Vec<String>>,
    categories: CategoryNames,
    labels: Option<PyReadonlyArray2<'py, f32>>,
    classes: Option<Vec<String>>,
    weights: Option<PyReadonlyArray1<'py, f32>>,
    base_margin: Option<PyReadonlyArray2<'py, f32>>,
    group_sizes: Option<PyReadonlyArray1<'py, usize>>,
    query_ids: Option<PyReadonlyArray1<'py, usize>>,
    time_bounds: Option<(PyReadonlyArray1<'py, f32>, PyReadonlyArray1<'py, f32>)>,
    feature_weights: Option<PyReadonlyArray1<'py, f32>>,
}

impl<'py> FromPyObject<'_, 'py> for Rows<'py> {
    type Error = PyErr;

    fn extract(rows: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let values = rows.getattr(pyo3::intern!(rows.py(), "values"))?.extract()?;
        Ok(Self { values, notes: rows.extract()? })
    }
}

impl Rows<'_> {
    /// A dataset that borrows whatever features it can.
    pub(crate) fn as_dataset(&self, py: Python<'_>, n_threads: usize) -> PyResult<Dataset<'_>> {
        let data = Dataset::new(self.values.features(py, n_threads)?);
        data.and_then(|data| self.notes.add_to(data)).or_raise()
    }
}

impl Notes<'_> {
    pub(crate) fn add_to<'a>(&self, mut data: Dataset<'a>) -> Result<Dataset<'a>> {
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
