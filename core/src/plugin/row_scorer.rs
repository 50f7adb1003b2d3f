//! Scoring one row at a time, where setting up a table would cost more than the prediction.

use std::ops::Range;

use crate::Result;
use crate::data::Row;

/// The part of a [`Booster`](super::Booster) that scores one row, without allocating.
pub trait RowScorer: Sync {
    /// Adds the output of some `rounds`, all of which exist, to a margin for each output. It must
    /// give the same bits as [`add_margins`](super::Booster::add_margins).
    fn add_row_margins(
        &self,
        row: Row<'_>,
        rounds: Range<usize>,
        margins: &mut [f32],
    ) -> Result<()>;
}
