//! hedgerow's plugin traits, their registries, and the data that they work on.
//!
//! Programs that train and predict depend on the `hedgerow` crate, which links the plugins in.
//! Plugins depend on this one: [`plugin`] has the traits, and [`params`] the way to declare
//! settings. Nothing here names a concrete plugin.

// Lets the derive macros name this crate from inside it.
extern crate self as hedgerow_core;

pub mod bins;
pub mod data;
pub mod formula;
pub mod gradients;
pub mod params;
pub mod plugin;
pub mod ranking;
pub mod survival;
pub mod tree;

mod collective;
mod context;
mod matrix;
mod model;
mod schema;
mod sum;
mod targets;

pub use ndarray;

pub use collective::{Collective, Reduce, Solo, on_threads};
pub use context::Context;
pub use data::Dataset;
pub use hedgerow_support::{Error, Planes, Result, Warnings, math, random};
pub use model::{
    BatchPredictor, Constraints, HeldOutScores, Importance, Model, ModelMetadata, NamedMetric,
    Output, PredictOptions, RowPredictor, SetScores, check_classes, foreign, named_metrics,
};
pub use params::Params;
pub use sum::{ExactSum, sum_rows};

#[doc(hidden)]
pub mod __private {
    pub use {inventory, typetag};
}
