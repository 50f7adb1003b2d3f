//! Notices a column of numbers that only tells rows apart. A model that learns from one has learnt
//! the order of its file.

use hedgerow_core::Warnings;
use serde::{Deserialize, Serialize};

use super::Summary;
use crate::cell::is_one_of;
use crate::columns::Column;
use crate::rows::Rows;

/// In fewer rows, any column may differ throughout by chance.
const MIN_ROWS: usize = 20;
const NAMES: [&str; 10] =
    ["id", "idx", "index", "row", "rowid", "rownum", "rownames", "key", "no", "Unnamed: 0"];

/// Repeats are looked for among so many of the lowest values.
const N_KEPT: usize = 4096;

/// Consecutive rows of a column that may be ids: each has a whole number.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Ids {
    first: f32,
    last: f32,
    rises: bool,
    falls: bool,
    /// In ascending order.
    lowest: Vec<f32>,
}

impl Ids {
    pub(super) fn of(rows: &Rows, slot: usize, summary: &Summary) -> Option<Self> {
        let [min, max] = summary.narrowing.range()?;
        let mut values = rows.pieces(slot).flat_map(|piece| &piece.values);
        if max - min < (summary.n_rows - 1) as f64 || values.any(|x| x.fract() != 0.0) {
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

pub(super) fn warn_of_row_ids(column: &Column<'_>, summary: &Summary, warnings: &Warnings) {
    let (Some(ids), Some([min, max])) = (&summary.ids, summary.narrowing.range()) else { return };
    let n_steps = (summary.n_rows - 1) as f64;
    // Long ids may differ in digits that a float has lost.
    let all_differ =
        ids.lowest.is_sorted_by(|a, b| a < b) || summary.narrowing.changed_a_whole_number();
    let sign = match summary.n_rows {
        _ if summary.unit().is_some() || max - min < n_steps => return,
        2.. if is_named_like_an_id(&column.name) && all_differ => "is named like one",
        ..MIN_ROWS => return,
        _ if ids.rises => "rises with every row",
        _ if ids.falls => "falls with every row",
        _ if max - min == n_steps && all_differ => "numbers the rows",
        _ => return,
    };
    warnings.warn(format!(
        "{column} looks like a row id: it never repeats, and {sign}; --ignore {} leaves it out",
        column.argument()
    ));
}

/// `id`, `Row`, `order_no`, `PassengerId`; but not `paid`.
fn is_named_like_an_id(name: &str) -> bool {
    let last_word = name.trim_end_matches('.').rsplit([' ', '_', '-', '.']).next().unwrap_or(name);
    [name, last_word].iter().any(|word| is_one_of(word.as_bytes(), &NAMES))
        || name.ends_with("Id")
        || name.strip_suffix("ID").is_some_and(|start| start.ends_with(char::is_lowercase))
}
