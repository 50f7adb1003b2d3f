//! Tells a column of text from one of numbers with mistakes in it.

use hedgerow_core::{Result, Warnings};

use super::Summary;
use super::misfit::refusal;
use super::summary::is_like_a_date;
use crate::cell::{Clue, unit_of_measure};
use crate::columns::{Column, Role};
use crate::piece::Kind;
use crate::rows::Places;

/// Whether a column is categories or classes. If not, any word in it is a mistake.
pub(super) fn is_text(
    column: &Column<'_>,
    summary: &Summary,
    places: &Places,
    warnings: &Warnings,
) -> Result<bool> {
    if column.kind != Kind::Unknown {
        return Ok(column.kind == Kind::Text);
    }
    let (n_numbers, n_words) = (summary.n_numbers, summary.n_words + summary.n_answers);
    if n_words == 0 || are_booleans(column, summary) {
        return Ok(false);
    }
    let n_distinct = summary.words.len() + usize::from(summary.n_answers > 0);
    // One word, however common, beside numbers is someone's way to write a gap.
    if n_numbers >= n_words || (n_numbers > 0 && n_distinct == 1) {
        return Ok(false);
    }
    if summary.is_undeclared {
        check_for_quantities(column, summary, places, warnings)?;
    }
    if n_numbers > 0 {
        warnings.warn(format!(
            "{column} has numbers in {n_numbers} rows and text in {n_words}, so all are read as \
             text; --categorical confirms that"
        ));
    }
    // Below these, a few rows that all differ say nothing about the column.
    const SEVERAL: usize = 20;
    const MANY: usize = 50;
    let problem = match n_distinct {
        _ if column.role != Role::Feature => return Ok(true),
        SEVERAL.. if n_distinct == n_words => "so it looks like a row id",
        _ if n_distinct > MANY.max(n_words / 2) => "too many to learn from as categories",
        _ => return Ok(true),
    };
    warnings.warn(format!(
        "{column} is text with {n_distinct} different values in {n_words} rows, {problem}; \
         --ignore {} leaves it out",
        column.argument()
    ));
    Ok(true)
}

/// Whether a column with cells such as `yes` or `F` has both answers and nothing else. A label
/// keeps them as the names of its classes.
fn are_booleans(column: &Column<'_>, summary: &Summary) -> bool {
    let has = |clue| summary.clues.has(clue);
    summary.n_words == 0
        && (column.role == Role::Feature || summary.n_numbers > 0)
        && summary.narrowing.range() == Some([0.0, 1.0])
        && !has(Clue::Number)
        && !(has(Clue::YesOrNo) && has(Clue::TOrF))
}

/// Refuses words that are dates or measurements which cannot be read, and so are no categories.
fn check_for_quantities(
    column: &Column<'_>,
    summary: &Summary,
    places: &Places,
    warnings: &Warnings,
) -> Result<()> {
    /// So few measurements may well be meant as categories, as `36 months` and `60 months` are.
    const FEW: usize = 12;
    let distinct = &summary.words;
    if 2 * distinct.iter().filter(|word| is_like_a_date(word)).count() > distinct.len()
        && let Some((row, word)) = &summary.first_like_a_date
    {
        let problem = "which looks like a date but cannot be read as one; write it as 2024-01-31 \
                       or 2024-01-31T09:30:00+01:00";
        return Err(refusal(column, (&places.name(*row), word), problem));
    }
    let unit = |word| str::from_utf8(word).ok().and_then(unit_of_measure);
    if let Some((row, word)) = &summary.first_word
        && let Some(first_unit) = unit(word)
        && distinct.iter().all(|word| unit(word) == Some(first_unit))
    {
        if distinct.len() > FEW {
            let problem = "which is a number with a unit; move the unit into the column's name";
            return Err(refusal(column, (&places.name(*row), word), problem));
        }
        warnings.warn(format!(
            "{column} has numbers with the unit {first_unit:?}, so it is read as text; remove the \
             unit, or --categorical confirms that"
        ));
    }
    Ok(())
}
