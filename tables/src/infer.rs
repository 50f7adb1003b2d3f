//! Infers each column's role, type and notation, from all rows or from a model's schema.
//!
//! 1. A [`Plan`] is made from a header. It assumes plain numbers and strings.
//! 2. [`TableStats`] summarises the parsed rows, merged over batches and workers.
//! 3. [`Plan::revise`] tells text columns from numeric ones and chooses each column's notation
//!    and origin. The caller reads again the columns whose values change.
//! 4. [`Plan::check`] refuses any cell that does not fit its column, and [`Plan::fix_levels`] lists
//!    the categories.
//!
//! A *slot* is a column's index in the plan, and a *position* is its index in a source. The
//! *levels* of a column are its categories or classes.

mod column;
mod column_stats;
mod context;
mod id_stats;
mod levels;
mod notations;
mod plan;
mod row_ids;
mod schema;
mod selection;
mod table_stats;
mod text;
mod totals;
mod validate;
mod warnings;

pub(crate) use column::{ColumnPlan, Role};
pub(crate) use context::{Origin, ReadContext};
pub(crate) use levels::encode_categories;
pub(crate) use plan::Plan;
pub(crate) use selection::ColumnSelection;
pub(crate) use table_stats::TableStats;
pub(crate) use totals::Totals;
