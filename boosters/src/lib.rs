//! hedgerow's boosters and their predictors. Linking this crate registers them. It exports only
//! the means to make one from the parts of another library's model.

mod assemble;
mod average;
mod dart;
mod explain;
mod gblinear;
mod gbtree;
mod predictor;

use hedgerow_core::Error;
use hedgerow_core::plugin::RowSet;

pub use assemble::{from_coefficients, from_trees};

/// The error of a trainer that is asked about rows which it was never shown.
fn never_started(set: RowSet) -> Error {
    Error::other(format!("start_margins was not called for {set:?}"))
}
