//! Writes batches of rows to pages on disk, for training beyond memory.

use std::path::PathBuf;
use std::sync::Mutex;

use hedgerow::{ByteSize, Error, Paging, threads};
use pyo3::prelude::*;

use crate::dataset::Dataset;
use crate::errors::{OrRaise, parse_choice};

/// `None` once the dataset has been finished.
#[pyclass(frozen, module = "hedgerow._native")]
pub(crate) struct Pager(Mutex<Option<hedgerow::Pager>>);

#[pymethods]
impl Pager {
    #[new]
    fn new(memory_limit: &str, folder: Option<PathBuf>, n_threads: usize) -> PyResult<Self> {
        let limit: ByteSize = parse_choice("memory_limit", memory_limit).or_raise()?;
        let paging = folder.into_iter().fold(Paging::new(limit.0), Paging::folder);
        Ok(Self(Mutex::new(Some(hedgerow::Pager::new(paging.threads(n_threads)).or_raise()?))))
    }

    fn push(&self, batch: &Bound<'_, Dataset>) -> PyResult<()> {
        let (py, batch) = (batch.py(), &batch.get().0);
        py.detach(|| threads::lock(&self.0).as_mut().ok_or_else(finished)?.push(batch)).or_raise()
    }

    fn finish(&self, py: Python<'_>) -> PyResult<Dataset> {
        let finish = || threads::lock(&self.0).take().ok_or_else(finished)?.finish();
        py.detach(finish).map(Dataset).or_raise()
    }
}

fn finished() -> Error {
    Error::data("the matrix has been made; call input_data only within next")
}
