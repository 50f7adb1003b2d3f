//! Helpers that every hedgerow crate uses and that know nothing of boosting: errors and warnings,
//! the thread pool, memory budgets, atomic writes, and maths that rounds alike on every machine.

pub mod arrays;
pub mod envelope;
pub mod files;
pub mod limits;
pub mod math;
pub mod memory;
pub mod offsets;
pub mod profile;
pub mod random;
pub mod simd;
pub mod threads;

mod error;
mod planes;
mod text;
mod warnings;

pub use error::{Error, Result};
pub use planes::Planes;
pub use text::{closest_name, format_score, quoted};
pub use warnings::Warnings;
