//! What is kept of a column of whole numbers, to tell later whether they are row ids.

use serde::{Deserialize, Serialize};

use crate::parse::Rows;

/// Repeats are looked for among so many of the lowest values.
const N_KEPT: usize = 4096;

/// Consecutive rows of a column that may be ids: each has a whole number.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Ids {
    first: f32,
    last: f32,
    pub(super) rises: bool,
    pub(super) falls: bool,
    /// In ascending order.
    pub(super) lowest: Vec<f32>,
}

impl Ids {
    pub(super) fn of(
        rows: &Rows,
        slot: usize,
        [min, max]: [f64; 2],
        n_rows: usize,
    ) -> Option<Self> {
        let mut values = rows.chunks(slot).flat_map(|chunk| &chunk.values);
        if max - min < (n_rows - 1) as f64 || values.any(|x| x.fract() != 0.0) {
            return None;
        }
        let values = rows.column(slot);
        Some(Self {
            first: *values.first()?,
            last: *values.last()?,
            rises: values.is_sorted_by(|a, b| a < b),
            falls: values.is_sorted_by(|a, b| a > b),
            lowest: lowest(values),
        })
    }

    pub(super) fn followed_by(self, later: Self) -> Self {
        Self {
            first: self.first,
            last: later.last,
            rises: self.rises && self.last < later.first && later.rises,
            falls: self.falls && self.last > later.first && later.falls,
            lowest: lowest([self.lowest, later.lowest].concat()),
        }
    }
}

fn lowest(mut values: Vec<f32>) -> Vec<f32> {
    if values.len() > N_KEPT {
        values = values.select_nth_unstable_by(N_KEPT, f32::total_cmp).0.to_vec();
    }
    values.sort_unstable_by(f32::total_cmp);
    values
}
