//! XGBoost's dialects of JSON and UBJSON, which general libraries do not support.
//!
//! Both are read through serde, straight into the arrays of one tree at a time, so no document tree
//! is built in memory.

mod cursor;
pub(super) mod json;
pub(super) mod ubjson;
mod value;

pub(super) use value::{Value, Width};
