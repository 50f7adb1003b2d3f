//! Notices a column of numbers that only tells rows apart. A model that learns from one has learnt
//! the order of its file.

use hedgerow_core::Warnings;

use super::Summary;
use crate::cell::is_one_of;
use crate::columns::Column;
use crate::rows::Rows;

/// In fewer rows, any column may differ throughout by chance.
const MIN_ROWS: usize = 20;
const NAMES: [&str; 10] =
    ["id", "idx", "index", "row", "rowid", "rownum", "rownames", "key", "no", "Unnamed: 0"];

pub(crate) fn warn_of_row_ids(
    rows: &Rows,
    slot: usize,
    column: &Column<'_>,
    summary: &Summary,
    warnings: &Warnings,
) {
    let Some([min, max]) = summary.narrowing.range() else { return };
    let values = || rows.pieces(slot).flat_map(|piece| &piece.values);
    let n_steps = (summary.n_rows - 1) as f64;
    if summary.unit().is_some() || max - min < n_steps || values().any(|x| x.fract() != 0.0) {
        return;
    }
    let all_differ = || {
        let mut sorted = rows.column(slot);
        sorted.sort_unstable_by(f32::total_cmp);
        // Long ids may differ in digits that a float has lost.
        sorted.is_sorted_by(|a, b| a < b) || summary.narrowing.changed_a_whole_number()
    };
    let sign = match summary.n_rows {
        2.. if is_named_like_an_id(&column.name) && all_differ() => "is named like one",
        ..MIN_ROWS => return,
        _ if values().is_sorted_by(|a, b| a < b) => "rises with every row",
        _ if values().is_sorted_by(|a, b| a > b) => "falls with every row",
        _ if max - min == n_steps && all_differ() => "numbers the rows",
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
