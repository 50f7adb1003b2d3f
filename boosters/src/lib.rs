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
mod dart;
mod ensemble;
mod error;
mod explain;
mod gblinear;
mod gbtree;
mod predictor;
mod tree_builder;

pub use assemble::{from_coefficients, from_trees};
