//! Raw feature values: a dense or sparse matrix in memory, or pages of rows on disk.
//!
//! Binning reads these, and a `Dataset` holds either them or the bins made from them.

mod memory;
mod pages;
mod recode;
mod row_file;
mod sparse;
mod spill;
#[cfg(test)]
mod tests;

pub(crate) use memory::Matrix;
pub(crate) use pages::{Pages, RawValues, split_rows};
pub(crate) use recode::{Recodings, recode};
pub(crate) use row_file::RowFile;
pub use sparse::SparseMatrix;
pub(crate) use spill::SpillFile;
