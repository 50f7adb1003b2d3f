//! Table files, read as the command line reads them, and the schema of frames that come in batches.

use std::path::PathBuf;

use hedgerow::formats::{Frame, Purpose, ReadOptions, TableReader};
use hedgerow::{Error, ParamSet, Result, threads};
use pyo3::prelude::*;
use pyo3::types::PyIterator;

use crate::cluster::Link;
use crate::dataset::Dataset;
use crate::errors::OrRaise;
use crate::rows::Rows;
use crate::schema::Schema;
use crate::warnings::{PendingWarnings, detached};

/// The name and the description of each option of the table reader.
#[pyfunction]
pub(crate) fn read_options() -> Vec<(&'static str, &'static str)> {
    ReadOptions::docs().into_iter().map(|doc| (doc.name, doc.doc)).collect()
}

/// `options` are `read_table`'s keyword arguments as text, with a pair for each item of a list.
#[pyfunction]
pub(crate) fn read_table(
    py: Python<'_>,
    paths: Vec<PathBuf>,
    options: Vec<(String, String)>,
    like: Option<Py<Schema>>,
    is_labelled: bool,
    n_threads: usize,
) -> PyResult<Dataset> {
    let read = |warnings| {
        let reader = TableReader::new().threads(n_threads).warnings(warnings);
        let reader =
            options.iter().try_fold(reader, |reader, (name, text)| reader.option(name, text))?;
        let purpose = if is_labelled { Purpose::Evaluation } else { Purpose::Prediction };
        match &like {
            Some(like) => reader.read_for(purpose, &like.get().0, &paths),
            None => reader.read(&paths),
        }
    };
    detached(py, read).map(Dataset)
}

/// A file of numbers with no header, all of them features.
#[pyfunction]
pub(crate) fn read_numbers(py: Python<'_>, path: PathBuf) -> PyResult<Dataset> {
    let reader = TableReader::numbers_only().without_labels();
    detached(py, |warnings| reader.warnings(warnings).read(&[path])).map(Dataset)
}

/// The schema of a table whose `batches` of `Rows` are iterated over once for each pass. The
/// `sample` has the options. Given a `link`, the table is all the workers', and they call together.
#[pyfunction]
pub(crate) fn infer_schema(
    batches: Py<PyAny>,
    sample: Rows<'_>,
    link: Option<Py<Link>>,
    n_threads: usize,
    warn: &Bound<'_, PyAny>,
) -> PyResult<Schema> {
    let warnings = PendingWarnings::new();
    let reader = sample.reader(true, n_threads, warnings.destination());
    let reader = link.iter().fold(reader, |reader, link| reader.cluster(link.get().0.clone()));
    let batches = &batches;
    let pass = || {
        let mut iterator = None;
        std::iter::from_fn(move || next_frame(batches, &mut iterator).transpose())
    };
    // The reader waits for Python and for other workers, so it must share no threads.
    let schema =
        warn.py().detach(|| threads::install_apart(n_threads, || reader.infer_schema(pass)));
    warnings.issue_through(warn)?;
    schema.map(Schema).or_raise()
}

fn next_frame(
    batches: &Py<PyAny>,
    iterator: &mut Option<Py<PyIterator>>,
) -> Result<Option<Frame<'static>>> {
    let next = |py: Python<'_>| {
        let iterator = match iterator {
            Some(iterator) => iterator,
            None => iterator.insert(batches.bind(py).try_iter()?.unbind()),
        };
        let Some(rows) = iterator.bind(py).clone().next().transpose()? else { return Ok(None) };
        rows.extract::<Rows<'_>>()?.into_frame().map(Some).or_raise()
    };
    Python::attach(next).map_err(|raised: PyErr| Error::other(raised))
}
