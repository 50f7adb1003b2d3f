//! Python's rows as the library's datasets. The fields are those of `_rows.py`, whose arrays stay
//! Python's.

use hedgerow::formats::{Frame, Purpose, TableReader};
use hedgerow::{Categories, Dataset, Error, Result, Schema, Warnings, threads};
use numpy::{PyReadonlyArray1, PyReadonlyArray2};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::errors::OrRaise;
use crate::features::Matrix;
use crate::frames::{self, Buffers};
use crate::schema::{Classes, feature_columns};

pub(crate) struct Rows<'py> {
    values: Values<'py>,
    missing: Option<f64>,
    keeps_strings: bool,
    meta: MetaInfo<'py>,
}

enum Values<'py> {
    Matrix(Matrix<'py>),
    Frame(Buffers<'py>),
}

/// Labels, weights, names and the like: all about some rows except their feature values.
#[derive(FromPyObject)]
pub(crate) struct MetaInfo<'py> {
    feature_names: Option<Vec<String>>,
    categorical: Vec<usize>,
    labels: Option<PyReadonlyArray2<'py, f32>>,
    classes: Option<Classes>,
    positive_class: Option<String>,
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
        let values = rows.getattr(intern!(rows.py(), "values"))?;
        let values = match values.is_instance_of::<PyTuple>() {
            true => Values::Frame(Buffers::of(&values)?),
            false => Values::Matrix(values.extract()?),
        };
        let missing = rows.getattr(intern!(rows.py(), "missing"))?.extract()?;
        let keeps_strings = rows.getattr(intern!(rows.py(), "keeps_strings"))?.extract()?;
        Ok(Self { values, missing, keeps_strings, meta: rows.extract()? })
    }
}

impl Rows<'_> {
    /// A dataset that borrows whatever features it can. A frame is read for a model if one is given.
    pub(crate) fn take_dataset(
        &mut self,
        py: Python<'_>,
        model: Option<(Purpose, &Schema)>,
        n_threads: usize,
        warnings: Warnings,
    ) -> PyResult<Dataset<'_>> {
        let reader = self.reader(model.is_none(), n_threads, warnings);
        let (meta, names) = (&self.meta, self.meta.feature_names.as_deref());
        let data = match &mut self.values {
            Values::Matrix(matrix) => {
                let data =
                    matrix.dataset(py, (model.map(|(_, schema)| schema), names), n_threads)?;
                let (data, missing) = (meta.describe(data).or_raise()?, self.missing);
                py.detach(|| missing.iter().try_fold(data, |data, one| data.with_missing([one])))
            }
            Values::Frame(buffers) => {
                let frames = [buffers.take(names).or_raise()?];
                match model {
                    Some((purpose, schema)) => {
                        py.detach(|| reader.read_frames_for(purpose, schema, &frames))
                    }
                    None => py
                        .detach(|| reader.read_frames(&frames))
                        .and_then(|data| meta.declare_codes(data)),
                }
            }
        };
        data.and_then(|data| meta.add_targets(data, n_threads)).or_raise()
    }

    /// The reader of its frame. A model has no use for the kinds of column that were declared.
    pub(crate) fn reader(&self, infers: bool, n_threads: usize, warnings: Warnings) -> TableReader {
        let (reader, meta) = (frames::reader(self.missing, n_threads, warnings), &self.meta);
        let (Values::Frame(frame), true) = (&self.values, infers) else { return reader };
        let is_declared = |idx| self.keeps_strings || meta.categorical.binary_search(&idx).is_ok();
        frames::declare_categorical(reader, frame, meta.feature_names.as_deref(), is_declared)
    }

    /// Its frame, which borrows nothing.
    pub(crate) fn into_frame(self) -> Result<Frame<'static>> {
        let Values::Frame(buffers) = self.values else {
            return Err(Error::data("an array of numbers cannot be a batch of a table of text"));
        };
        buffers.into_frame(self.meta.feature_names.as_deref())
    }
}

impl MetaInfo<'_> {
    /// Names the features, and makes those categorical that were declared so.
    pub(crate) fn describe<'a>(&self, data: Dataset<'a>) -> Result<Dataset<'a>> {
        self.declare_codes(self.feature_names.iter().try_fold(data, Dataset::with_feature_names)?)
    }

    fn declare_codes<'a>(&self, data: Dataset<'a>) -> Result<Dataset<'a>> {
        if self.categorical.is_empty() {
            return Ok(data);
        }
        let holds_codes = |&(feature_idx, column): &(usize, usize)| {
            self.categorical.binary_search(&column).is_ok()
                && data.schema().categories(feature_idx).is_none()
        };
        let coded: Vec<_> =
            feature_columns(data.schema()).enumerate().filter(holds_codes).collect();
        coded
            .into_iter()
            .try_fold(data, |data, (idx, _)| data.with_categories(idx, Categories::Codes))
    }

    pub(crate) fn add_targets<'a>(
        &self,
        mut data: Dataset<'a>,
        n_threads: usize,
    ) -> Result<Dataset<'a>> {
        if let Some(labels) = self.labels.as_ref().map(|labels| labels.as_array()) {
            data =
                threads::install_for(labels.len(), n_threads, || data.with_label_columns(labels))?;
        }
        if let Some((classes, class_type)) = self.classes.as_ref().map(Classes::to_text) {
            data = data.with_classes(classes)?.with_class_type(class_type);
        }
        if let Some(class) = &self.positive_class {
            data = data.with_positive_class(class)?;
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
                false => threads::install_for(weights.len(), n_threads, || {
                    data.with_weight_array(weights)
                })?,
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
