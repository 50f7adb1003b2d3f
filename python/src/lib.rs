//! The native half of hedgerow's Python package, `hedgerow._native`.
//!
//! It only translates. The Python half reduces whatever a user passes to a few array layouts, and
//! owns every public name, default and docstring; `_native.pyi` gives the types of what is here.
//! Anything slow runs with the GIL released.
//!
//! It is a library too, for a wheel with plugins of your own. A `cdylib` crate that mentions this
//! one and your plugins' is the same extension module, with those plugins linked in.

mod arrow;
mod auto;
mod buffers;
mod build_info;
mod callbacks;
mod cluster;
mod cross_validation;
mod dataset;
mod describe;
mod errors;
mod features;
mod frames;
mod model;
mod one_row;
mod pager;
mod phrases;
mod predict;
mod report;
mod rows;
mod schema;
mod sparse;
mod staged;
mod stepper;
mod tables;
mod training;
mod warnings;

use pyo3::prelude::*;

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add("XGBoostError", module.py().get_type::<errors::XGBoostError>())?;
    module.add("WorkerLost", module.py().get_type::<errors::WorkerLost>())?;
    module.add_class::<buffers::Levels>()?;
    module.add_class::<schema::Schema>()?;
    module.add_class::<cluster::Link>()?;
    module.add_class::<cluster::Listener>()?;
    module.add_class::<pager::Pager>()?;
    module.add_class::<dataset::Dataset>()?;
    module.add_class::<model::Model>()?;
    module.add_class::<staged::StagedMargins>()?;
    module.add_class::<stepper::Stepper>()?;
    module.add_class::<cross_validation::CrossValidated>()?;
    module.add_function(wrap_pyfunction!(cross_validation::cross_validate, module)?)?;
    module.add_function(wrap_pyfunction!(cross_validation::cross_validate_on, module)?)?;
    module.add_function(wrap_pyfunction!(model::config_of_snapshot, module)?)?;
    module.add_function(wrap_pyfunction!(report::report, module)?)?;
    module.add_function(wrap_pyfunction!(report::write_bytes, module)?)?;
    module.add_function(wrap_pyfunction!(features::precision_loss, module)?)?;
    module.add_function(wrap_pyfunction!(tables::infer_schema, module)?)?;
    module.add_function(wrap_pyfunction!(tables::read_numbers, module)?)?;
    module.add_function(wrap_pyfunction!(tables::read_options, module)?)?;
    module.add_function(wrap_pyfunction!(tables::read_table, module)?)?;
    module.add_function(wrap_pyfunction!(auto::train_auto, module)?)?;
    module.add_function(wrap_pyfunction!(training::train, module)?)?;
    module.add_function(wrap_pyfunction!(build_info::is_maximized, module)?)?;
    module.add_function(wrap_pyfunction!(build_info::param_defaults, module)?)?;
    module.add_function(wrap_pyfunction!(build_info::param_spellings, module)?)?;
    module.add_function(wrap_pyfunction!(build_info::run_command, module)?)
}
