//! Errors and small helpers that the readers and writers of all formats share.

use std::fmt::Display;

use hedgerow_core::params::ParamReader;
use hedgerow_core::plugin::{self, SavedObjective};
use hedgerow_core::{Error, Params, Result, Warnings};
use hedgerow_support::quoted;

/// The attribute that marks a model as converted from LightGBM.
pub(super) const SOURCE_ATTRIBUTE: &str = "hedgerow_source";

/// Creates the objective called `name`, ignoring any of `params` that it does not have.
pub(super) fn create_objective(name: &str, params: Params) -> Result<Box<dyn SavedObjective>> {
    plugin::create(name, &ParamReader::new(params, Warnings::silent()))
}

/// The error for a file of this `kind` that cannot be read. Even a bad parameter becomes a model
/// error, since it is the file's fault and not the caller's.
pub(super) fn unreadable(kind: &str, cause: impl Display) -> Error {
    Error::model(format!("cannot read this {kind}: {cause}"))
}

/// The error for a model that `format` cannot hold. `alternatives` lists extensions that would
/// work.
pub(super) fn cannot_hold(format: &str, what: impl Display, alternatives: &str) -> Error {
    Error::model(format!("{format} cannot hold {what}; save the model as {alternatives}"))
}

/// Parses the `text` of the field `name` as a number.
pub(super) fn parse_number<T: std::str::FromStr>(name: &str, text: &str) -> Result<T> {
    let refusal = || format!("{name} is {}; expected a number in range", quoted(text));
    text.trim().parse().map_err(|_| Error::model(refusal()))
}
