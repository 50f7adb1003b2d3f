//! Other libraries' model files: the registry of their formats, and a model from its parts.
//!
//! A crate that registers a [`Reader`] or a [`Writer`] needs only to be linked.
//! [`Model::load`](crate::Model::load) and [`Model::save`](crate::Model::save) then serve it.

mod parts;
mod registry;

pub use parts::{Start, assemble, base_score, intercept, looks_one_based};
pub(super) use registry::read;
pub use registry::{Reader, Writer};
