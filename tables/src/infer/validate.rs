//! Finds the first cell of a numeric column that is invalid or ambiguous, and explains it in an
//! error.

use hedgerow_core::data::{DateOrder, DecimalMark, Unit};
use hedgerow_core::{Error, Result};

use super::column::{ColumnPlan, Role, flag};
use super::column_stats::ColumnStats;
use super::context::ReadContext;
use crate::cell::{HintExample, Notation, TypeHint, quoted};
use crate::parse::{ColumnKind, RowLocations};

/// Fails if the column has a string, or a cell that does not fit `notation`.
pub(super) fn check(
    (column, stats, notation): (&ColumnPlan, &ColumnStats, &Notation),
    locations: &RowLocations,
    context: ReadContext<'_>,
) -> Result<()> {
    let invalid = stats.type_hints.iter().find(|example| !notation.fits(example.hint));
    let (row, text, problem) = match (&stats.first_string, invalid) {
        (Some((row, string)), _) if invalid.is_none_or(|example| *row < example.row) => {
            (*row, string, stray_string((*row, string), column, stats, context))
        }
        (_, Some(HintExample { hint, row, text })) if hint.is_yes_no() => {
            (*row, text, stray_string((*row, text), column, stats, context))
        }
        (_, Some(example)) => {
            let precedent = precedent(column, stats, example, notation, locations);
            (example.row, &example.text, problem(example, notation, precedent, context.has_flags()))
        }
        _ => return Ok(()),
    };
    Err(refusal(column, (&locations.name(row), text), &problem, context))
}

/// An error about a cell, which also suggests the options that would get round it.
pub(super) fn refusal(
    column: &ColumnPlan,
    (location, text): (&str, &[u8]),
    problem: &str,
    context: ReadContext<'_>,
) -> Error {
    let (categorical, ignore) = (context.to_categorize(column), context.to_leave_out(column));
    let alternatives = match (column.kind, column.role) {
        (ColumnKind::Unknown, Role::Feature) => {
            format!(
                ". Otherwise {categorical} reads the column as categories, and {ignore} leaves it out"
            )
        }
        (ColumnKind::Unknown, _) => {
            format!(". Otherwise {categorical} reads the labels as classes")
        }
        _ => String::new(),
    };
    Error::data(format!("{location}: {column} holds {}, {problem}{alternatives}", quoted(text)))
}

/// Describes a string in a numeric column, and how to correct it.
fn stray_string(
    (row, string): (usize, &[u8]),
    column: &ColumnPlan,
    stats: &ColumnStats,
    context: ReadContext<'_>,
) -> String {
    /// Up to this many distinct strings are all listed, so that the user can mend the command in
    /// one go.
    const FEW: usize = 5;
    let expected =
        kind_of_value(stats.unit().map_or(TypeHint::Number, TypeHint::Unit)).replace("plain ", "");
    let mut problem = format!("where {expected} was expected; correct it");
    if row == 0 && context.options.is_numbers_only {
        problem += ", or remove the row if it is a header";
    } else if row == 0 && column.kind == ColumnKind::Unknown {
        problem += ", or remove the row if it holds units or more of the header";
    }
    let mut strings: Vec<&[u8]> = stats.strings.iter().map(|string| &**string).collect();
    strings.extend(
        stats
            .type_hints
            .iter()
            .filter(|example| example.hint.is_yes_no())
            .map(|example| &*example.text),
    );
    strings.push(string);
    strings.sort_unstable();
    strings.dedup();
    let strings = if strings.len() <= FEW { &strings[..] } else { &[string] };
    let marker = |string: &&[u8]| flag("--missing", str::from_utf8(string).ok()?.trim());
    match strings.iter().map(marker).collect::<Option<Vec<_>>>() {
        Some(flags) if context.has_flags() => {
            problem + &format!(", or pass {} if that means no value", flags.join(" "))
        }
        _ => problem + ", or leave it empty if it means no value",
    }
}

/// A clause that quotes the cell which set the notation that `invalid` contradicts. `None` when
/// reading for a model, whose notation may come from training.
fn precedent(
    column: &ColumnPlan,
    stats: &ColumnStats,
    invalid: &HintExample,
    notation: &Notation,
    locations: &RowLocations,
) -> Option<String> {
    let is_precedent = |hint| match (invalid.hint, hint) {
        (TypeHint::RequiresMark(_), TypeHint::RequiresMark(_))
        | (TypeHint::Currency(_), TypeHint::Currency(_)) => true,
        (TypeHint::DateOrders(offending), TypeHint::DateOrders(earlier)) => {
            earlier.only().is_some_and(|order| !offending.has(order))
        }
        (
            TypeHint::RequiresMark(_)
            | TypeHint::Currency(_)
            | TypeHint::DateOrders(_)
            | TypeHint::AmbiguousMark(_),
            _,
        ) => false,
        _ => matches!(hint, TypeHint::Number | TypeHint::Unit(_)),
    };
    let precedent = stats
        .type_hints
        .iter()
        .find(|example| is_precedent(example.hint) && notation.fits(example.hint))?;
    let clause = format!("{} holds {}", locations.name(precedent.row), quoted(&precedent.text));
    (column.kind == ColumnKind::Unknown).then_some(clause)
}

/// Describes how the cell `invalid` contradicts `notation`, and how to correct it.
fn problem(
    invalid: &HintExample,
    notation: &Notation,
    precedent: Option<String>,
    has_flags: bool,
) -> String {
    let flag = |order| match order {
        DateOrder::DayMonthYear => "--date-order dmy",
        DateOrder::MonthDayYear => "--date-order mdy",
        DateOrder::YearMonthDay => "--date-order ymd",
    };
    let mark_name = |mark| if mark == DecimalMark::Point { "point" } else { "comma" };
    let (what, expected, flags) = match (invalid.hint, notation.date_order) {
        (TypeHint::AmbiguousMark(_), _) if !has_flags => {
            return "which may have a fraction or thousands; give it as a plain number".to_owned();
        }
        (TypeHint::DateOrders(_), None) if !has_flags => {
            return "which could be more than one date; write it as 2024-01-31".to_owned();
        }
        (TypeHint::AmbiguousMark(mark), _) => {
            return format!(
                "where the {} may start a fraction or set off thousands; pass --decimal point or \
                 --decimal comma to name the mark that starts a fraction",
                mark_name(mark)
            );
        }
        (TypeHint::DateOrders(orders), None) => {
            let choices = orders.iter().map(|order| format!("{} for {order}", flag(order)));
            let choices = choices.collect::<Vec<_>>().join(", or ");
            return format!("which could be more than one date; pass {choices}");
        }
        (TypeHint::DateOrders(orders), Some(order)) => (
            format!("is no date as {order}"),
            "that is how the column is read".to_owned(),
            orders.iter().map(|order| flag(order).to_owned()).collect(),
        ),
        (TypeHint::RequiresMark(mark), _) => (
            format!("needs a decimal {}", mark_name(mark)),
            format!(
                "the column is read with a decimal {}",
                mark_name(notation.decimal_mark.unwrap_or(DecimalMark::Point))
            ),
            vec![format!("--decimal {}", mark_name(mark))],
        ),
        (TypeHint::Currency(currency), _) => (
            format!("is in {currency}"),
            format!("the column is in {}", notation.currency.unwrap_or_default()),
            Vec::new(),
        ),
        (hint, _) => {
            let held = notation.unit.map_or("numbers".to_owned(), |unit| unit.to_string());
            (format!("is {}", kind_of_value(hint)), format!("the column holds {held}"), Vec::new())
        }
    };
    let or_flags: String =
        flags.iter().filter(|_| has_flags).map(|flag| format!(", or pass {flag}")).collect();
    format!(
        "which {what}, but {}; write the whole column one way{or_flags}",
        precedent.unwrap_or(expected)
    )
}

fn kind_of_value(hint: TypeHint) -> &'static str {
    match hint {
        TypeHint::Unit(Unit::Percent) => "a percentage",
        TypeHint::Unit(Unit::Time) => "a time",
        TypeHint::Unit(_) => "a date",
        TypeHint::Number | TypeHint::One => "a plain number",
        _ => "a word",
    }
}
