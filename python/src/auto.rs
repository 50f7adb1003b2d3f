//! Runs the job that chooses its own settings, with the GIL released.

use std::time::Duration;

use hedgerow::auto::{Auto, FoldsBy, Outcome, Progress};
use hedgerow::{Error, Flow, UnknownParams};
use pyo3::exceptions::PyKeyboardInterrupt;
use pyo3::prelude::*;

use crate::dataset::Dataset;
use crate::errors::parse_choice;
use crate::model::Model;
use crate::warnings::detached;

/// The fields of `AutoArgs` in `_train_args.py`.
#[derive(FromPyObject)]
pub(crate) struct AutoArgs {
    params: Vec<(String, String)>,
    effort: String,
    time_limit: Option<f64>,
    coverage: Option<f64>,
    groups: Option<Vec<u64>>,
    times: Option<Vec<f64>>,
    show_progress: Py<PyAny>,
}

/// The model, its metric, its own and a constant's score, its account for people, its suspicious
/// features, and whether Ctrl-C stopped the job.
type Fitted = (Model, String, [f64; 2], String, Vec<usize>, bool);

#[pyfunction]
pub(crate) fn train_auto(data: &Bound<'_, Dataset>, args: AutoArgs) -> PyResult<Fitted> {
    let (py, data) = (data.py(), &data.get().0);
    let AutoArgs { params, effort, time_limit, coverage, groups, times, show_progress } = args;
    detached(py, |warnings| {
        let mut is_interrupted = false;
        let report = |progress: &Progress| {
            let Progress { candidate_idx, n_candidates, n_rounds, metric, score, .. } = progress;
            Python::attach(|py| {
                let shown =
                    show_progress.call1(py, (candidate_idx, n_candidates, n_rounds, metric, score));
                match shown.and_then(|_| py.check_signals()) {
                    Ok(()) => Ok(Flow::Continue),
                    Err(raised) if raised.is_instance_of::<PyKeyboardInterrupt>(py) => {
                        is_interrupted = true;
                        Ok(Flow::Stop)
                    }
                    Err(raised) => Err(Error::other(raised)),
                }
            })
        };
        let mut job =
            Auto::new(&params.into_iter().collect()).effort(parse_choice("effort", &effort)?);
        job = job.warnings(warnings).unknown_params(UnknownParams::Warn).progress(report);
        let limit =
            time_limit.map(|seconds| Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX));
        job = limit.into_iter().fold(job, Auto::time_limit);
        job = coverage.into_iter().fold(job, Auto::intervals);
        job = groups
            .map(FoldsBy::Group)
            .or(times.map(FoldsBy::Time))
            .into_iter()
            .fold(job, Auto::folds_by);
        let outcome = job.run(data)?;
        let summary = outcome.to_string();
        let Outcome { model, metric, score, constant_score, suspicious_features, .. } = outcome;
        Ok((
            model.into(),
            metric,
            [score, constant_score],
            summary,
            suspicious_features,
            is_interrupted,
        ))
    })
}
