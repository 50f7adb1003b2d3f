//! Heuristics that tell a text column from a numeric column with mistakes in it.

use hedgerow_core::Result;

use super::column::{ColumnPlan, Role};
use super::column_stats::{ColumnStats, is_like_a_date};
use super::context::ReadContext;
use super::validate::refusal;
use crate::cell::{TypeHint, is_value, unit_of_measure};
use crate::parse::RowLocations;

/// Whether a column of unknown kind holds categories or classes. If not, any string in it is an
/// error.
pub(super) fn is_text(column: &ColumnPlan, stats: &ColumnStats) -> bool {
    let (n_numbers, n_strings) = (stats.n_numbers, stats.n_strings + stats.n_yes_no);
    if n_strings == 0 || are_booleans(column, stats) {
        return false;
    }
    // A single distinct string among numbers, however frequent, is probably a missing-value marker.
    let is_one_string = stats.strings.len() + usize::from(stats.n_yes_no > 0) == 1;
    n_numbers == 0 || (n_strings > n_numbers && !is_one_string) || are_codes(stats)
}

/// Whether a column with cells such as `yes` or `F` has both answers and nothing else. A label
/// column keeps such strings as its class names.
fn are_booleans(column: &ColumnPlan, stats: &ColumnStats) -> bool {
    let has = |hint| stats.type_hints.has(hint);
    stats.n_strings == 0
        && (column.role == Role::Feature || stats.n_numbers > 0)
        && stats.narrowing.range() == Some([0.0, 1.0])
        && !has(TypeHint::Number)
        && !(has(TypeHint::YesOrNo) && has(TypeHint::TOrF))
}

/// Whether the numbers in a mixed column are codes, such as ticket numbers, or levels, such as 1,
/// 2, 3+ or 9, 10, J, Q, and not measurements.
fn are_codes(stats: &ColumnStats) -> bool {
    /// Fewer strings than this may well be typing mistakes.
    const SEVERAL: usize = 3;
    const MAX_LEVELS: f64 = 20.0;
    let range = stats.narrowing.range().filter(|_| stats.n_strings >= SEVERAL);
    let Some([min, max]) = range else { return false };
    let is_one_value = min == max && min != 0.0;
    if stats.n_numbers >= SEVERAL && (is_one_value || stats.is_boolean()) {
        return true;
    }
    if min < 0.0 || stats.unit().is_some() || stats.currency().is_some() {
        return false;
    }
    let strings = || stats.strings.iter().filter_map(|string| str::from_utf8(string).ok());
    let (n_distinct, has_digit) =
        (stats.strings.len(), |string: &str| string.contains(char::is_numeric));
    let n_codes = strings().filter(|string| is_code(string)).count();
    // Codes such as the diagnoses 250.01 and V58.61 look like fractions, so they need stronger
    // evidence.
    if stats.has_marks() || stats.seen.typed_fractions {
        return n_codes == n_distinct
            && n_codes >= SEVERAL
            && 10 * stats.n_strings >= stats.n_filled();
    }
    let are_levels = max - min <= MAX_LEVELS
        && stats.n_strings >= SEVERAL * n_distinct
        && (n_distinct >= SEVERAL || strings().all(has_digit));
    are_levels || 2 * n_codes > n_distinct
}

/// True for `A/5 21171`, `SW1A 1AA`, `12345-6789`, `x17` and `7b`, but not for `about 3`, `12 kg`,
/// `5m` or `<5`.
fn is_code(string: &str) -> bool {
    let string = string.trim();
    let has_code_shape = match unit_of_measure(string) {
        Some(unit) if unit.contains(char::is_lowercase) => {
            "abcdef".contains(unit) && !string.contains(' ')
        }
        _ if string.contains(|c: char| c.is_uppercase() || c == '-') => true,
        _ => string.starts_with(char::is_alphabetic) && !string.contains(' '),
    };
    has_code_shape
        && string.contains(|c: char| c.is_ascii_digit())
        && string.chars().all(|c| c.is_alphanumeric() || " -/._".contains(c))
}

/// Refuses a text column whose strings look like unparsed dates or measurements. If it has few
/// enough distinct measurements to be categorical, returns a warning instead.
pub(super) fn check_for_quantities(
    column: &ColumnPlan,
    stats: &ColumnStats,
    locations: &RowLocations,
    context: ReadContext<'_>,
) -> Result<Option<String>> {
    /// Up to this many distinct measurements may be categories, as `36 months` and `60 months` are.
    const FEW: usize = 12;
    let distinct = &stats.strings;
    let refuse = |(row, string): &(usize, Box<[u8]>), problem| {
        Err(refusal(column, (&locations.name(*row), string), problem, context))
    };
    if 2 * distinct.iter().filter(|string| is_like_a_date(string)).count() > distinct.len()
        && let Some(first) = &stats.first_like_a_date
    {
        return refuse(
            first,
            "which looks like a date but cannot be read as one; write it as 2024-01-31 \
                       or 2024-01-31T09:30:00+01:00",
        );
    }
    let Some(first) = &stats.first_string else { return Ok(None) };
    if distinct.len() > FEW && distinct.iter().all(|string| is_value(string.trim_ascii())) {
        return refuse(
            first,
            "which is a string with a number in some locale; convert the column to numbers",
        );
    }
    let unit = |string| str::from_utf8(string).ok().and_then(unit_of_measure);
    match unit(&first.1)
        .filter(|&expected| distinct.iter().all(|string| unit(string) == Some(expected)))
    {
        Some(_) if distinct.len() > FEW && stats.n_numbers < stats.n_strings => {
            refuse(first, "which is a number with a unit; move the unit into the column's name")
        }
        Some(unit) if stats.n_numbers == 0 => Ok(Some(format!(
            "{column} has numbers with the unit {unit:?}, so it is read as text; remove the unit, \
             or {} confirms that",
            context.to_categorize(column)
        ))),
        _ => Ok(None),
    }
}
