//! Settles what a column holds and how it is written, from all of its rows at once.
//!
//! 1. Each piece is read by itself. A [`Survey`] merges what the pieces saw, whichever batch or
//!    worker they were in, into a [`Summary`] of each column.
//! 2. [`Plan::revise`] tells text from numbers, and finds each column's notation.
//! 3. The caller reads again the columns whose values that changes.
//! 4. [`Plan::judge`] refuses any cell that does not fit.

mod categories;
mod misfit;
mod plan;
mod row_ids;
mod settle;
mod summary;
mod survey;
mod text;

pub(crate) use categories::number_words;
pub(crate) use misfit::check_pieces;
pub(crate) use plan::Plan;
pub(crate) use settle::{settle, warn_of_other_units};
pub(crate) use summary::Summary;
pub(crate) use survey::Survey;
