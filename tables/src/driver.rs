//! Runs the passes over a table's sources, and builds a dataset in memory, pages on disk, or a
//! stream of small datasets.
//!
//! Files, data frames and request bodies all take this path, on one worker or several.

mod assemble;
mod batches;
mod cursor;
mod inputs;
mod passes;
mod queries;
mod reader;
mod side_files;
mod sink;
mod survival;

pub use batches::Batches;
pub use reader::TableReader;
