//! The traits, data types and training loop of hedgerow.
//!
//! Programs that train and predict depend on the `hedgerow` crate, which links the plugins in.
//! Plugins depend on this one: [`plugin`] has the traits, and [`params`] the way to declare
//! settings. Nothing here names a concrete plugin.

// Lets the derive macros name this crate from inside it.
extern crate self as hedgerow_core;

pub mod bins;
pub mod data;
pub mod files;
pub mod gradients;
pub mod limits;
pub mod math;
pub mod memory;
pub mod params;
pub mod plugin;
pub mod random;
pub mod ranking;
pub mod simd;
pub mod survival;
pub mod threads;
pub mod train;
pub mod tree;

mod collective;
mod context;
mod envelope;
mod error;
mod model;
mod planes;
mod sum;
mod warnings;

pub use ndarray;

pub use collective::{Collective, Reduce, on_threads};
pub use context::Context;
pub use data::Dataset;
pub use error::{Error, Result, closest_name, quoted};
pub use model::{
    BatchPredictor, Constraints, Importance, Model, Output, PredictOptions, RowPredictor, foreign,
};
pub use params::Params;
pub use planes::Planes;
pub use sum::{ExactSum, sum_rows};
pub use train::Training;
pub use warnings::Warnings;

#[doc(hidden)]
pub mod __private {
    pub use {inventory, typetag};
}
