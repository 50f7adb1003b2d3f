//! Reads sources by a plan, into memory, into pages on disk, or as a stream of small datasets.
//!
//! Files, frames and requests all take this one way, on one worker or several.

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
mod workers;

pub use batches::Batches;
pub use reader::TableReader;
