//! Settles what a column holds and how it is written, from all of its rows at once.
//!
//! 1. Each piece is read by itself, and a [`Summary`] merges what a column's pieces saw.
//! 2. [`is_text`] tells text from numbers, and [`settle`] finds each column's notation.
//! 3. The caller reads again the columns whose values that changes.
//! 4. [`judge`] refuses any cell that does not fit.

mod categories;
mod misfit;
mod row_ids;
mod settle;
mod summary;
mod text;

use hedgerow_core::data::Unit;
use hedgerow_core::{Result, Warnings};

use crate::columns::Column;
use crate::piece::Kind;
use crate::rows::Rows;
pub(crate) use categories::number_words;
pub(crate) use row_ids::warn_of_row_ids;
pub(crate) use settle::{readings, settle, warn_of_other_units};
pub(crate) use summary::Summary;
pub(crate) use text::is_text;

/// What a column turned out to hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    Numbers,
    Text,
}

/// Checks the column in `slot`, which holds numbers unless its kind is text.
pub(crate) fn judge(
    rows: &Rows,
    slot: usize,
    column: &Column<'_>,
    warnings: &Warnings,
) -> Result<Verdict> {
    if column.kind == Kind::Text {
        return Ok(Verdict::Text);
    }
    misfit::check(rows, slot, column)?;
    let summary = Summary::of(rows.pieces(slot));
    let is_timestamp = rows.pieces(slot).any(|piece| piece.notation.unit == Some(Unit::Timestamp));
    if let Some(loss) = summary.narrowing.loss().filter(|_| !is_timestamp) {
        warnings.warn(format!("{column} {loss}"));
    }
    Ok(Verdict::Numbers)
}

/// Warns that training cannot tell a column's timestamps apart to the second, if it cannot.
pub(crate) fn warn_of_lost_seconds(column: &Column<'_>, summary: &Summary, warnings: &Warnings) {
    let Some(range) = summary.narrowing.range() else { return };
    let largest = range[0].abs().max(range[1].abs()) as f32;
    let is_lossy = summary.narrowing.changed_a_whole_number() || summary.narrowing.loss().is_some();
    if summary.unit() == Some(Unit::Timestamp) && is_lossy {
        warnings.warn(format!(
            "{column} has dates with times, which 32-bit floats keep only to {} seconds; if less \
             matters, give the time of day, or the time since some start, a column of its own",
            largest.next_up() - largest
        ));
    }
}
