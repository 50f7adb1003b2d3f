//! Features quantised to small integers, which is all that a histogram needs.
//!
//! There are three kinds of index. A *feature* is a position in the dataset. A *column* is a
//! feature that has at least one value, so memory follows the stored values however many features
//! are declared. A *cell* is one bin of one column, numbered across all columns as in a histogram.
//!
//! The bins depend on the rows and their order alone, not on the form of the input, nor on
//! which worker holds which rows.

mod column;
mod dense;
mod encoder;
mod layout;
mod matrix;
mod merge;
mod paged;
mod pooled;
mod quantiles;
mod sorted;
mod sparse;
mod stats;
#[cfg(test)]
mod tests;

pub use column::Column;
pub use layout::{Codes, DenseBins, Layout, SparseBins};
pub use matrix::BinMatrix;
pub use merge::MergePlan;
pub use sorted::SortedColumn;
