//! Other libraries' model files. Nothing is exported: linking the crate registers the formats, and
//! `Model::load` and `Model::save` find them. `docs/other-formats.md` is their manual.
//!
//! A reader trusts no count in a file. Whatever it allocates is in proportion to bytes that it has
//! seen, and `foreign::assemble` checks the result as a native file is checked.

mod lookalikes;
mod syntax;
mod xgboost;

use std::fmt::Display;

use hedgerow_core::foreign::Reader;
use hedgerow_core::params::ParamReader;
use hedgerow_core::plugin::{self, SavedObjective};
use hedgerow_core::{Error, Params, Result, Warnings, register_model_format};

register_model_format!(Reader::new("XGBoost", xgboost::read));
register_model_format!(Reader::refusing(lookalikes::refuse));

/// The objective of this name, with those of `params` that it knows.
fn create_objective(name: &str, params: Params) -> Result<Box<dyn SavedObjective>> {
    plugin::create(name, &ParamReader::new(params, Warnings::silent()))
}

/// Says whose file could not be read. A parameter in it is the file's fault, not the caller's, so
/// every cause becomes a model error.
fn unreadable(kind: &str, cause: impl Display) -> Error {
    Error::model(format!("cannot read this {kind}: {cause}"))
}

/// The number that the field `name` spells.
fn parse_number<T: std::str::FromStr>(name: &str, text: &str) -> Result<T> {
    let refusal = || format!("{name} is {}; expected a number in range", crate::cell::quoted(text));
    text.trim().parse().map_err(|_| Error::model(refusal()))
}
