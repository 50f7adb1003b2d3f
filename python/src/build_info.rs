//! What this build has: its parameters, its plugins and its command.

use std::ffi::OsString;

use hedgerow::plugin::{self, ParamReader};
use hedgerow::{Direction, ParamDoc, Params, Warnings};
use pyo3::prelude::*;

/// Each parameter's name and its value, or its default.
pub(crate) type Settings = Vec<(&'static str, String)>;

pub(crate) fn settings(docs: Vec<ParamDoc>) -> Settings {
    docs.into_iter().map(|doc| (doc.name, doc.default)).collect()
}

/// For each parameter that this build knows, all the names that it goes by.
#[pyfunction]
pub(crate) fn param_spellings() -> Vec<Vec<&'static str>> {
    hedgerow::param_spellings()
}

/// Whether higher is better for the metric of this name, if the build has one.
#[pyfunction]
pub(crate) fn is_maximized(metric: &str) -> Option<bool> {
    let metric = plugin::metric(metric, &ParamReader::new(Params::new(), Warnings::silent()));
    Some(metric.ok()?.direction() == Direction::Maximize)
}

/// The default parameters of the plugin with this name, or else the general ones.
#[pyfunction]
pub(crate) fn param_defaults(plugin: Option<&str>) -> Settings {
    let own = hedgerow::all_plugins().into_iter().find(|doc| Some(doc.name) == plugin);
    settings(own.map_or_else(hedgerow::general_params, |doc| doc.params))
}

/// Runs the `hedgerow` command, and gives its exit status.
#[pyfunction]
pub(crate) fn run_command(py: Python<'_>, args: Vec<OsString>) -> u8 {
    py.detach(|| hedgerow_cli::run(args) as u8)
}
