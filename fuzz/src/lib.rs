//! The checks that the fuzz targets run on their input.

pub mod models;
pub mod tables;
