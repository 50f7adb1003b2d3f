//! What the fuzzers do with their input.

pub mod models;
pub mod tables;
