//! Settles each column's role, what it holds and how it is written, from a model or from all rows.
//!
//! 1. A [`Plan`] starts from a header, and suits a table of plain numbers and words.
//! 2. A [`Survey`] merges what the rows held, whichever batch or worker they were in.
//! 3. [`Plan::revise`] tells text from numbers and finds each column's notation. The caller reads
//!    again the columns whose values that changes.
//! 4. [`Plan::check`] refuses any cell that does not fit, and [`Plan::fix_levels`] lists the
//!    categories.

mod column;
mod ids;
mod levels;
mod misfit;
mod notices;
mod plan;
mod request;
mod roles;
mod row_ids;
mod schema;
mod settle;
mod stats;
mod survey;
mod text;
mod totals;

pub(crate) use column::{Column, Role};
pub(crate) use levels::number_words;
pub(crate) use plan::Plan;
pub(crate) use request::{Origin, Request};
pub(crate) use roles::Choice;
pub(crate) use survey::Survey;
pub(crate) use totals::Totals;
