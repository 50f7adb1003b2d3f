//! Tells a column of text from one of numbers with mistakes in it.

use hedgerow_core::Result;

use super::column::{Column, Role};
use super::misfit::refusal;
use super::request::Request;
use super::stats::{ColumnStats, is_like_a_date};
use crate::cell::{Clue, is_value, unit_of_measure};
use crate::parse::Places;

/// Whether a column of unknown kind is categories or classes. If not, any word in it is a mistake.
pub(super) fn is_text(column: &Column, stats: &ColumnStats) -> bool {
    let (n_numbers, n_words) = (stats.n_numbers, stats.n_words + stats.n_answers);
    if n_words == 0 || are_booleans(column, stats) {
        return false;
    }
    // One word, however common, beside numbers is someone's way to write a missing value.
    let is_one_word = stats.words.len() + usize::from(stats.n_answers > 0) == 1;
    n_numbers == 0 || (n_words > n_numbers && !is_one_word) || are_codes(stats)
}

/// Whether a column with cells such as `yes` or `F` has both answers and nothing else. A label
/// keeps them as the names of its classes.
fn are_booleans(column: &Column, stats: &ColumnStats) -> bool {
    let has = |clue| stats.clues.has(clue);
    stats.n_words == 0
        && (column.role == Role::Feature || stats.n_numbers > 0)
        && stats.narrowing.range() == Some([0.0, 1.0])
        && !has(Clue::Number)
        && !(has(Clue::YesOrNo) && has(Clue::TOrF))
}

/// Whether the numbers beside some words are no measurements, but codes such as tickets, or levels
/// such as 1, 2, 3+ and 9, 10, J, Q.
fn are_codes(stats: &ColumnStats) -> bool {
    /// Fewer words than this may well be slips of the hand.
    const SEVERAL: usize = 3;
    const MAX_LEVELS: f64 = 20.0;
    let range = stats.narrowing.range().filter(|_| stats.n_words >= SEVERAL);
    let Some([min, max]) = range else { return false };
    let is_one_value = min == max && min != 0.0;
    if stats.n_numbers >= SEVERAL && (is_one_value || stats.is_boolean()) {
        return true;
    }
    if min < 0.0 || stats.unit().is_some() || stats.currency().is_some() {
        return false;
    }
    let words = || stats.words.iter().filter_map(|word| str::from_utf8(word).ok());
    let (n_distinct, has_digit) = (stats.words.len(), |word: &str| word.contains(char::is_numeric));
    let n_codes = words().filter(|word| is_code(word)).count();
    // Diagnoses such as 250.01 and V58.61 have points, so it takes more to tell them from measurements.
    if stats.has_marks() || stats.seen.typed_fractions {
        return n_codes == n_distinct
            && n_codes >= SEVERAL
            && 10 * stats.n_words >= stats.n_filled();
    }
    let are_levels = max - min <= MAX_LEVELS
        && stats.n_words >= SEVERAL * n_distinct
        && (n_distinct >= SEVERAL || words().all(has_digit));
    are_levels || 2 * n_codes > n_distinct
}

/// `A/5 21171`, `SW1A 1AA`, `12345-6789`, `x17`, `7b`; but not `about 3`, `12 kg`, `5m` or `<5`.
fn is_code(word: &str) -> bool {
    let word = word.trim();
    let is_spelled_so = match unit_of_measure(word) {
        Some(unit) if unit.contains(char::is_lowercase) => {
            "abcdef".contains(unit) && !word.contains(' ')
        }
        _ if word.contains(|c: char| c.is_uppercase() || c == '-') => true,
        _ => word.starts_with(char::is_alphabetic) && !word.contains(' '),
    };
    is_spelled_so
        && word.contains(|c: char| c.is_ascii_digit())
        && word.chars().all(|c| c.is_alphanumeric() || " -/._".contains(c))
}

/// Refuses words that are dates or measurements which cannot be read, and so are no categories.
/// Returns a notice, if so few of them may have been meant as categories.
pub(super) fn check_for_quantities(
    column: &Column,
    stats: &ColumnStats,
    places: &Places,
    request: Request<'_>,
) -> Result<Option<String>> {
    /// So few measurements may well be meant as categories, as `36 months` and `60 months` are.
    const FEW: usize = 12;
    let distinct = &stats.words;
    let refuse = |(row, word): &(usize, Box<[u8]>), problem| {
        Err(refusal(column, (&places.name(*row), word), problem, request))
    };
    if 2 * distinct.iter().filter(|word| is_like_a_date(word)).count() > distinct.len()
        && let Some(first) = &stats.first_like_a_date
    {
        return refuse(
            first,
            "which looks like a date but cannot be read as one; write it as 2024-01-31 \
                       or 2024-01-31T09:30:00+01:00",
        );
    }
    let Some(first) = &stats.first_word else { return Ok(None) };
    if distinct.len() > FEW && distinct.iter().all(|word| is_value(word.trim_ascii())) {
        return refuse(
            first,
            "which is a string with a number in some locale; convert the column to numbers",
        );
    }
    let unit = |word| str::from_utf8(word).ok().and_then(unit_of_measure);
    match unit(&first.1).filter(|&own| distinct.iter().all(|word| unit(word) == Some(own))) {
        Some(_) if distinct.len() > FEW && stats.n_numbers < stats.n_words => {
            refuse(first, "which is a number with a unit; move the unit into the column's name")
        }
        Some(unit) if stats.n_numbers == 0 => Ok(Some(format!(
            "{column} has numbers with the unit {unit:?}, so it is read as text; remove the unit, \
             or {} confirms that",
            request.to_categorize(column)
        ))),
        _ => Ok(None),
    }
}
