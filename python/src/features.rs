//! NumPy arrays as the library's features: borrowed if they are `f32`, and narrowed if `f64`.

use std::borrow::Cow;

use hedgerow::{Dataset, Features, Narrowing, Schema, SparseMatrix, limits, threads};
use numpy::{PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::errors::OrRaise;

/// So few sparse rows are checked in less time than it takes to wake a thread.
const FEW_ROWS: usize = 1024;

/// `Matrix` in `_rows.py`.
#[derive(FromPyObject)]
pub(crate) enum Matrix<'py> {
    Dense32(PyReadonlyArray2<'py, f32>),
    Dense64(PyReadonlyArray2<'py, f64>),
    Sparse(Csr<'py>),
}

#[derive(FromPyObject)]
pub(crate) struct Csr<'py> {
    n_features: usize,
    row_starts: PyReadonlyArray1<'py, usize>,
    indices: PyReadonlyArray1<'py, u32>,
    values: Floats<'py>,
}

#[derive(FromPyObject)]
pub(crate) enum Floats<'py> {
    F32(PyReadonlyArray1<'py, f32>),
    F64(PyReadonlyArray1<'py, f64>),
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

impl Csr<'_> {
    fn features(&self, py: Python<'_>, n_threads: usize) -> PyResult<Features<'_>> {
        let n_features = self.n_features;
        limits::check("columns", n_features, limits::MAX_FEATURES).or_raise()?;
        let (row_starts, indices) = (self.row_starts.as_slice()?, self.indices.as_slice()?);
        let (values, narrowings) = match &self.values {
            Floats::F32(values) => (values.as_slice()?.into(), Vec::new()),
            Floats::F64(values) => {
                let values = values.as_slice()?;
                let (values, narrowings) = py.detach(|| narrow_sparse(n_features, indices, values));
                (Cow::from(values), narrowings)
            }
        };
        let checked = || SparseMatrix::new(n_features, row_starts, indices, values);
        let is_few = row_starts.len() <= FEW_ROWS;
        let matrix =
            py.detach(|| if is_few { checked() } else { threads::install(n_threads, checked) });
        Ok(Features::from(matrix.or_raise()?).narrowed_by(narrowings))
    }
}

/// What rounding these `values` to `f32` loses, worded to follow their name.
#[pyfunction]
pub(crate) fn precision_loss(values: PyReadonlyArray1<'_, f64>) -> Option<&'static str> {
    let mut narrowing = Narrowing::default();
    values.as_array().for_each(|&value| _ = narrowing.narrow(value));
    narrowing.loss()
}

/// A sparse matrix's values as `f32`, and what each stored column lost in precision.
fn narrow_sparse(
    n_features: usize,
    indices: &[u32],
    values: &[f64],
) -> (Vec<f32>, Vec<(usize, Narrowing)>) {
    let mut narrowings = Vec::new();
    // One more than each column's place in `narrowings`. Zeroed pages cost nothing until touched,
    // so memory follows the stored values however many columns there are.
    let mut slots = vec![0u32; n_features];
    let narrow = |(&index, &value): (&u32, &f64)| {
        // An index out of range is refused when the matrix is checked.
        let Some(slot) = slots.get_mut(index as usize) else { return f32::NAN };
        if *slot == 0 {
            narrowings.push((index as usize, Narrowing::default()));
            *slot = narrowings.len() as u32;
        }
        narrowings[*slot as usize - 1].1.narrow(value)
    };
    (indices.iter().zip(values).map(narrow).collect(), narrowings)
}
