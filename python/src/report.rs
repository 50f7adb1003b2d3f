//! The HTML report.

use std::path::PathBuf;

use hedgerow::files;
use hedgerow_report::Report;
use pyo3::prelude::*;

use crate::dataset::Dataset;
use crate::errors::OrRaise;
use crate::model::Model;
use crate::warnings::detached;

/// The page. Each of `curves` is a set, a metric and their values.
#[pyfunction]
pub(crate) fn report(
    model: &Bound<'_, Model>,
    data: Option<Py<Dataset>>,
    curves: Vec<(String, String, Vec<f64>)>,
    title: Option<String>,
    n_threads: usize,
) -> PyResult<String> {
    let (py, model) = (model.py(), &model.get().model);
    detached(py, |warnings| {
        let mut report = Report::new(model).threads(n_threads).warnings(warnings);
        report = data.iter().fold(report, |report, data| report.data(&data.get().0));
        for (set, metric, values) in curves {
            // A continued model's job has scores of its last rounds only.
            let first_round = model.n_rounds().saturating_sub(values.len());
            report = report.curve(&set, &metric, first_round, values);
        }
        title.into_iter().fold(report, Report::title).to_html()
    })
}

/// Replaces a file, or leaves it as it was.
#[pyfunction]
pub(crate) fn write_bytes(py: Python<'_>, path: PathBuf, content: &[u8]) -> PyResult<()> {
    py.detach(|| files::write_atomically(&path, |out| Ok(out.write_all(content)?))).or_raise()
}
