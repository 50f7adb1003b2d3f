//! Which rows and columns a tree may use.
//!
//! Every draw is keyed by what it is for (a global row, or a feature and a node's path from the
//! root), never by when it is made, so no schedule can change a sample.

mod columns;
mod rows;

pub(crate) use columns::{ColumnChoice, ColumnSampling};
pub(crate) use rows::RowSampling;
