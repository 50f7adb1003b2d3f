//! hedgerow's boosters and their predictors. Linking this crate registers them. It exports only the
//! functions that build a booster from the parts of another library's model.
//!
//! | Module | Its job |
//! |---|---|
//! | `gbtree`, `dart`, `gblinear` | The three boosters and their trainers |
//! | `ensemble` | The list of trees that gbtree and dart both store |
//! | `tree_builder` | Runs the tree updaters for each round. Splits are chosen in `hedgerow-updaters` |
//! | `predictor` | Trees compiled for fast prediction |
//! | `explain` | SHAP values |
//! | `assemble` | Boosters from imported parts |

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

/// The error of a trainer that is asked about a set of rows that it has not been given.
fn never_started(set: RowSet) -> Error {
    Error::other(format!("start_margins was not called for {set:?}"))
}
