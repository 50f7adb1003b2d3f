//! A trained model: prediction, evaluation, explanation, saving and loading.
//!
//! [`Model`] is declared in `trained`. Most other files here add one group of methods to it.

mod average;
mod class_sets;
mod conformal;
mod constraints;
mod evaluate;
mod explain;
mod file;
mod finalize;
pub mod foreign;
mod held_out;
mod importance;
mod intervals;
mod metadata;
mod options;
mod output;
mod predict;
mod rounds;
mod row;
mod trained;
mod transform;

pub use constraints::Constraints;
pub use evaluate::{NamedMetric, named_metrics};
pub use held_out::{HeldOutScores, SetScores};
pub use importance::Importance;
pub use metadata::{ModelMetadata, check_classes};
pub use options::PredictOptions;
pub use output::Output;
pub use predict::BatchPredictor;
pub use row::RowPredictor;
pub use trained::Model;
