//! Mergeable statistics of an integer column, from which `row_ids` judges whether it holds row ids.

use serde::{Deserialize, Serialize};

use crate::parse::ParsedRows;

/// Duplicates are looked for among this many of the lowest values.
const N_KEPT: usize = 4096;

/// The statistics of consecutive rows of a column, all of which are integers.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct IdStats {
    first: f32,
    last: f32,
    pub(super) rises: bool,
    pub(super) falls: bool,
    /// The `N_KEPT` lowest values, in ascending order.
    pub(super) lowest: Vec<f32>,
}

impl IdStats {
    pub(super) fn of(
        rows: &ParsedRows,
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
