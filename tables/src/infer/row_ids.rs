//! Detects identifier and row-id columns. A model that trains on one memorises its training rows or
//! their order.

use super::column::ColumnPlan;
use super::column_stats::ColumnStats;
use crate::cell::is_one_of;

/// With fewer rows than this, all of a column's values may differ by chance.
const MIN_ROWS: usize = 20;
const NAMES: [&str; 10] =
    ["id", "idx", "index", "row", "rowid", "rownum", "rownames", "key", "no", "Unnamed: 0"];

/// Whether nearly every row of a text column has a different value.
pub(super) fn is_identifier(stats: &ColumnStats) -> bool {
    let n_filled = stats.n_filled();
    n_filled >= MIN_ROWS && 2 * n_filled >= stats.n_rows && 10 * stats.strings.len() >= 9 * n_filled
}

/// The reason why a numeric column looks like a row id, if it does. It could still be a
/// measurement, so callers only warn.
pub(super) fn sign_of_row_ids(column: &ColumnPlan, stats: &ColumnStats) -> Option<&'static str> {
    let (ids, [min, max]) = (stats.ids.as_ref()?, stats.narrowing.range()?);
    let n_steps = (stats.n_rows - 1) as f64;
    // Long ids may differ only in digits that were lost in rounding to `f32`.
    let all_differ =
        ids.lowest.is_sorted_by(|a, b| a < b) || stats.narrowing.changed_a_whole_number();
    Some(match stats.n_rows {
        _ if stats.unit().is_some() || max - min < n_steps => return None,
        2.. if is_named_like_an_id(&column.name) && all_differ => "is named like one",
        ..MIN_ROWS => return None,
        _ if ids.rises => "rises with every row",
        _ if ids.falls => "falls with every row",
        _ if max - min == n_steps && all_differ => "numbers the rows",
        _ => return None,
    })
}

/// True for `id`, `Row`, `order_no` and `PassengerId`, but not for `paid`.
fn is_named_like_an_id(name: &str) -> bool {
    let last_part = name.trim_end_matches('.').rsplit([' ', '_', '-', '.']).next().unwrap_or(name);
    [name, last_part].iter().any(|part| is_one_of(part.as_bytes(), &NAMES))
        || name.ends_with("Id")
        || name.strip_suffix("ID").is_some_and(|start| start.ends_with(char::is_lowercase))
}
