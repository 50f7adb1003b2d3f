//! Data to train on or to score: features, targets, and the schema that says what the columns mean.
//!
//! [`Dataset`] is declared in `dataset`. Most other files here add one group of methods to it.

mod aligned;
mod classes;
mod continued;
mod dataset;
mod features;
mod file;
mod groups;
mod join;
mod missing;
mod narrowing;
mod number;
mod offsets;
mod one_based;
mod origins;
mod pager;
mod row;
mod sparsity;
mod subset;
mod summary;
mod zeros;

pub(crate) use aligned::SchemaMismatches;
pub use aligned::{AlignedFeatures, RowReader, Selection};
pub use dataset::Dataset;
pub use features::Features;
#[cfg(test)]
pub(crate) use features::Store;
pub use narrowing::Narrowing;
pub use number::Number;
pub use pager::{Pager, Paging};
pub use row::Row;

pub use crate::collective::ColumnShare;
pub use crate::matrix::SparseMatrix;
pub use crate::schema::{
    Categories, DateField, DateOrder, DatePart, DecimalMark, LevelType, Reading, Schema,
    SurvivalColumns, Unit,
};
pub use crate::targets::{Targets, TimeBounds};
