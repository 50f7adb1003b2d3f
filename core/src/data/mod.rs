//! Data to train on or to score: features, what is known of each row, and what the columns mean.

mod aligned;
mod bounds;
mod dataset;
mod features;
mod groups;
mod join;
mod levels;
mod narrowing;
mod one_based;
mod paged;
mod reading;
mod schema;
mod sparse;
mod subset;
mod targets;
mod zeros;

pub(crate) use aligned::Strays;
pub use aligned::{AlignedFeatures, RowReader, Selection};
pub use bounds::TimeBounds;
pub use dataset::{Dataset, Number};
pub use features::Features;
pub(crate) use features::Store;
pub use join::ColumnShare;
pub use levels::LevelType;
pub use narrowing::Narrowing;
pub use paged::{Pager, Paging};
pub(crate) use paged::{Pages, cut};
pub use reading::{DateOrder, DecimalMark, Reading, SurvivalColumns, Unit};
pub use schema::{Categories, Schema};
pub use sparse::SparseMatrix;
pub use targets::Targets;
