//! Errors that several boosters give.

use hedgerow_core::Error;
use hedgerow_core::plugin::RowSet;

/// The error of a trainer that is asked about a set of rows that it has not been given.
pub(crate) fn never_started(set: RowSet) -> Error {
    Error::other(format!("start_margins was not called for {set:?}"))
}

pub(crate) fn cannot_average() -> Error {
    Error::model("only models of one kind and size can be averaged")
}
