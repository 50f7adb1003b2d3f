//! The library's datasets, as Python holds, changes and reads them.

use std::collections::BTreeMap;
use std::path::PathBuf;

use hedgerow::formats::{IndexingMode, Purpose, read_saved};
use hedgerow::ndarray::Array2;
use hedgerow::plugin::{self, BinMatrix};
use hedgerow::{files, threads};
use hedgerow_core::data::AlignedFeatures;
use numpy::{IntoPyArray, PyArray1, PyArray2, PyReadonlyArray1, ToPyArray};
use pyo3::prelude::*;

use crate::errors::{OrRaise, parse_choice};
use crate::rows::{MetaInfo, Rows};
use crate::schema::Schema;
use crate::warnings::PendingWarnings;

type Column<'py, T> = Bound<'py, PyArray1<T>>;

/// Rows that no longer depend on Python's arrays. Every job on them shares their bins.
#[pyclass(frozen, module = "hedgerow._native")]
pub(crate) struct Dataset(pub(crate) hedgerow::Dataset<'static>);

#[pymethods]
impl Dataset {
    /// Keeps a copy of the features, or given `max_bin`, only their bins. Frames are read `like`
    /// some other data, if that is given. The reader's notices go to `warn`.
    #[new]
    fn new(
        mut rows: Rows<'_>,
        like: Option<Py<Schema>>,
        max_bin: Option<usize>,
        n_threads: usize,
        warn: &Bound<'_, PyAny>,
    ) -> PyResult<Self> {
        let (py, warnings) = (warn.py(), PendingWarnings::new());
        let model = like.as_ref().map(|like| (Purpose::Evaluation, &like.get().0));
        let data = rows.take_dataset(py, model, n_threads, warnings.destination())?;
        warnings.issue_through(warn)?;
        let kept = py.detach(|| match max_bin {
            Some(max_bin) => data.to_binned(max_bin, n_threads),
            None => {
                let n_values = data.n_rows().saturating_mul(data.n_features());
                threads::install_for(n_values, n_threads, || Ok(data.into_owned()))
            }
        });
        kept.map(Self).or_raise()
    }

    /// The same features, with whatever `meta` has in place of its own.
    fn amended(&self, meta: MetaInfo<'_>) -> PyResult<Self> {
        meta.describe(self.0.clone())
            .and_then(|data| meta.add_targets(data, 1))
            .map(Self)
            .or_raise()
    }

    /// The same features, with the labels, weights and the like of `other`.
    fn with_targets_of(&self, other: &Self) -> PyResult<Self> {
        let data = self.0.clone().with_targets_of(&other.0);
        // These come from the model's offset columns, which `other` knew nothing of.
        let offsets =
            self.0.targets().base_margin().filter(|_| other.0.targets().base_margin().is_none());
        let data = match offsets {
            Some(offsets) => data.and_then(|data| data.with_base_margin(offsets.to_rows().view())),
            None => data,
        };
        data.map(Self).or_raise()
    }

    fn without_names(&self) -> Self {
        Self(self.0.clone().without_names())
    }

    /// The same rows, with their columns counted as XGBoost's `indexing_mode` says.
    fn indexed(&self, mode: &str) -> PyResult<Self> {
        let mode: IndexingMode = parse_choice("indexing_mode", mode).or_raise()?;
        mode.apply(self.0.clone()).map(Self).or_raise()
    }

    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        let write =
            || files::write_atomically(&path, |out| Ok(out.write_all(&self.0.to_bytes()?)?));
        py.detach(write).or_raise()
    }

    /// What `save` wrote, or nothing if the file is of another kind.
    #[staticmethod]
    fn load(py: Python<'_>, path: PathBuf) -> PyResult<Option<Self>> {
        Ok(py.detach(|| read_saved(&path)).or_raise()?.map(Self))
    }

    /// For each feature that has values, its bins' edges, or its codes if it is categorical.
    fn cuts(&self, py: Python<'_>) -> PyResult<BTreeMap<u32, Vec<f32>>> {
        let max_bin =
            self.0.cached_bins().map(|bins| bins.max_bin()).or(self.0.prebinned_max_bin());
        let bin =
            || threads::install(0, || self.0.bins(max_bin.unwrap_or(BinMatrix::DEFAULT_MAX_BIN)));
        let cuts = |column: &plugin::Column| match column.is_categorical() {
            true => (0..column.n_bins()).map(|code| code as f32).collect(),
            false => (0..=column.n_bins())
                .map(|n| column.threshold(n).unwrap_or(f32::INFINITY))
                .collect(),
        };
        let bins = py.detach(bin).or_raise()?;
        Ok(bins.columns().iter().map(|column| (column.feature_idx(), cuts(column))).collect())
    }

    fn select(&self, py: Python<'_>, rows: PyReadonlyArray1<'_, usize>) -> PyResult<Self> {
        let rows = rows.as_slice()?;
        py.detach(|| self.0.select(rows)).map(Self).or_raise()
    }

    /// The row, the column and the value of each cell that is not missing.
    fn cells<'py>(
        &self,
        py: Python<'py>,
    ) -> (Column<'py, usize>, Column<'py, usize>, Column<'py, f32>) {
        let (mut rows, mut columns, mut values) = (Vec::new(), Vec::new(), Vec::new());
        py.detach(|| {
            for_each_cell(
                &AlignedFeatures::as_is(&self.0),
                self.0.schema(),
                |row, column, value| {
                    rows.push(row);
                    columns.push(column);
                    values.push(value);
                },
            );
        });
        (rows.into_pyarray(py), columns.into_pyarray(py), values.into_pyarray(py))
    }

    fn n_present(&self, py: Python<'_>) -> usize {
        let (features, mut count) = (AlignedFeatures::as_is(&self.0), 0);
        py.detach(|| for_each_cell(&features, self.0.schema(), |_, _, _| count += 1));
        count
    }

    fn labels<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray2<f32>> {
        self.0.targets().labels().to_rows().into_pyarray(py)
    }

    fn weights<'py>(&self, py: Python<'py>) -> Column<'py, f32> {
        self.0.targets().weights().unwrap_or_default().to_pyarray(py)
    }

    fn base_margin<'py>(&self, py: Python<'py>) -> Column<'py, f32> {
        let margins = self.0.targets().base_margin().map(|margins| margins.to_rows());
        PyArray1::from_iter(py, margins.into_iter().flatten())
    }

    /// Each row's lower and upper bound.
    fn time_bounds<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray2<f32>> {
        let bounds = self.0.targets().time_bounds().unwrap_or_default();
        Array2::from(bounds.iter().map(|its| its.times()).collect::<Vec<_>>()).into_pyarray(py)
    }

    fn group_sizes<'py>(&self, py: Python<'py>) -> Column<'py, usize> {
        PyArray1::from_iter(
            py,
            self.0.targets().groups().into_iter().flatten().map(|rows| rows.len()),
        )
    }

    fn feature_weights<'py>(&self, py: Python<'py>) -> Column<'py, f32> {
        self.0.feature_weights().unwrap_or_default().to_pyarray(py)
    }

    #[getter]
    fn n_rows(&self) -> usize {
        self.0.n_rows()
    }

    #[getter]
    fn schema(&self) -> Schema {
        Schema(self.0.schema().clone())
    }

    #[getter]
    fn is_binned(&self) -> bool {
        self.0.prebinned_max_bin().is_some()
    }
}

/// Visits the row, the column and the value of each cell that is not missing.
pub(crate) fn for_each_cell(
    features: &AlignedFeatures<'_>,
    schema: &hedgerow::Schema,
    mut visit: impl FnMut(usize, usize, f32),
) {
    let all: Vec<u32> = (0..schema.n_features() as u32).collect();
    features.select(&all).for_each_value(0..features.n_rows(), |row, column, value| {
        if !value.is_nan() {
            visit(row, column, value);
        }
    });
}
