//! NumPy arrays as the library's features: borrowed if they are `f32`, and narrowed if `f64`.

use hedgerow::{Dataset, Features, Narrowing, Schema, threads};
use numpy::{PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::errors::OrRaise;
use crate::sparse::Csr;

/// `Matrix` in `_rows.py`.
#[derive(FromPyObject)]
pub(crate) enum Matrix<'py> {
    Dense32(PyReadonlyArray2<'py, f32>),
    Dense64(PyReadonlyArray2<'py, f64>),
    Sparse(Csr<'py>),
}

impl Matrix<'_> {
    /// The matrix as a dataset. An `f64` array that is read for a `model` is rounded only after the
    /// model's origins are subtracted. `names` are those of its columns.
    pub(crate) fn dataset(
        &self,
        py: Python<'_>,
        (model, names): (Option<&Schema>, Option<&[String]>),
        n_threads: usize,
    ) -> PyResult<Dataset<'_>> {
        let (Self::Dense64(values), Some(model)) =
            (self, model.filter(|its| !its.origins().is_empty()))
        else {
            return Dataset::new(self.features(py, n_threads)?).or_raise();
        };
        let mut values = values.as_array().to_owned();
        let n_columns = values.ncols();
        let column = |feature_idx: usize| match names.zip(model.feature_names()) {
            Some((given, needed)) => given.iter().position(|name| *name == needed[feature_idx]),
            None => Some(feature_idx),
        };
        let origins = model.origins().iter().filter_map(|(&feature_idx, &origin)| {
            Some((column(feature_idx).filter(|&column| column < n_columns)?, origin))
        });
        let schema = Schema::numeric(n_columns).with_origins(origins.collect());
        for (&column, &origin) in schema.origins() {
            values.column_mut(column).map_inplace(|value| *value -= origin as f64);
        }
        py.detach(|| Dataset::new(&values)?.with_schema(schema)).or_raise()
    }

    fn features(&self, py: Python<'_>, n_threads: usize) -> PyResult<Features<'_>> {
        match self {
            Self::Dense32(values) => Ok(values.as_array().into()),
            Self::Dense64(values) => {
                let values = values.as_array();
                py.detach(|| threads::install_for(values.len(), n_threads, || Ok(values.into())))
                    .or_raise()
            }
            Self::Sparse(matrix) => matrix.features(py, n_threads),
        }
    }
}

/// What rounding these `values` to `f32` loses, worded to follow their name.
#[pyfunction]
pub(crate) fn precision_loss(values: PyReadonlyArray1<'_, f64>) -> Option<&'static str> {
    let mut narrowing = Narrowing::default();
    values.as_array().for_each(|&value| _ = narrowing.narrow(value));
    narrowing.loss()
}
