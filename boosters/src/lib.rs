//! hedgerow's boosters and their predictors. Linking this crate registers them; it exports nothing.

mod dart;
mod gblinear;
mod gbtree;

use hedgerow_core::Error;
use hedgerow_core::plugin::RowSet;

/// The error of a trainer that is asked about rows which it was never shown.
fn never_started(set: RowSet) -> Error {
    Error::other(format!("start_margins was not called for {set:?}"))
}
