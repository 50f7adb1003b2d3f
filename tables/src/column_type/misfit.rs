//! Finds the first cell of a numeric column that cannot be read without a guess, and says why.

use hedgerow_core::data::{DateOrder, DecimalMark, Unit};
use hedgerow_core::{Error, Result};

use super::Summary;
use crate::cell::{Clue, Example, Notation, quoted};
use crate::columns::{Column, Role};
use crate::piece::Kind;
use crate::rows::Rows;

/// Names a row by its file and line.
pub(super) type Place<'a> = &'a dyn Fn(usize) -> String;

/// Checks each piece in the notation that it was read in, for rows that get no survey.
pub(crate) fn check_pieces(rows: &Rows, columns: &[Column<'_>]) -> Result<()> {
    for (slot, column) in columns.iter().enumerate().filter(|(_, its)| its.kind != Kind::Text) {
        for (first_row, piece) in rows.placed_pieces(slot) {
            let place = |row| rows.places.name(first_row + row);
            check(column, &Summary::of([piece]), &piece.notation, &place)?;
        }
    }
    Ok(())
}

pub(super) fn check(
    column: &Column<'_>,
    summary: &Summary,
    notation: &Notation,
    place: Place<'_>,
) -> Result<()> {
    let misfit = summary.clues.iter().find(|example| !notation.fits(example.clue));
    match (&summary.first_word, misfit) {
        (Some((row, word)), _) if misfit.is_none_or(|example| *row < example.row) => {
            Err(refusal(column, (&place(*row), word), &stray_word((*row, word), column)))
        }
        (_, Some(example)) => {
            let problem =
                problem(example, notation, rival(column, summary, example, notation, place));
            Err(refusal(column, (&place(example.row), &example.text), &problem))
        }
        _ => Ok(()),
    }
}

/// An error about a cell, with the ways out that its column allows.
pub(super) fn refusal(column: &Column<'_>, (place, text): (&str, &[u8]), problem: &str) -> Error {
    let argument = column.argument();
    let alternatives = match (column.kind, column.role) {
        (Kind::Unknown, Role::Feature) => format!(
            ". Otherwise --categorical {argument} reads the column as categories, and --ignore \
             {argument} leaves it out"
        ),
        (Kind::Unknown, _) => {
            format!(". Otherwise --categorical {argument} reads the labels as classes")
        }
        _ => String::new(),
    };
    Error::data(format!("{place}: {column} holds {}, {problem}{alternatives}", quoted(text)))
}

fn stray_word((row, word): (usize, &[u8]), column: &Column<'_>) -> String {
    let mut problem = "where a number was expected; correct it".to_owned();
    if row == 0 && column.kind == Kind::Unknown {
        problem += ", or remove the row if it holds units or more of the header";
    }
    if column.role == Role::Feature {
        problem += &format!(", or pass --missing {} if it means no value", quoted(word));
    }
    problem
}

/// The cell that led to the notation which `misfit` goes against, as a message's clause. There is
/// none when reading for a model, since it may lie in another batch.
fn rival(
    column: &Column<'_>,
    summary: &Summary,
    misfit: &Example,
    notation: &Notation,
    place: Place<'_>,
) -> Option<String> {
    let is_rival = |clue| match (misfit.clue, clue) {
        (Clue::Needs(_), Clue::Needs(_)) | (Clue::Currency(_), Clue::Currency(_)) => true,
        (Clue::Orders(own), Clue::Orders(its)) => its.only().is_some_and(|order| !own.has(order)),
        (Clue::Needs(_) | Clue::Currency(_) | Clue::Orders(_) | Clue::Lone(_), _) => false,
        _ => matches!(clue, Clue::Number | Clue::Unit(_)),
    };
    let rival = summary.clues.iter().find(|its| is_rival(its.clue) && notation.fits(its.clue))?;
    let clause = format!("{} holds {}", place(rival.row), quoted(&rival.text));
    (column.kind == Kind::Unknown).then_some(clause)
}

fn problem(misfit: &Example, notation: &Notation, rival: Option<String>) -> String {
    let flag = |order| match order {
        DateOrder::DayMonthYear => "--date-order dmy",
        DateOrder::MonthDayYear => "--date-order mdy",
        DateOrder::YearMonthDay => "--date-order ymd",
    };
    let mark_name = |mark| if mark == DecimalMark::Point { "point" } else { "comma" };
    let (what, expected, flags) = match (misfit.clue, notation.date_order) {
        (Clue::Lone(mark), _) => {
            return format!(
                "where the {} may start a fraction or set off thousands; pass --decimal point or \
                 --decimal comma to name the mark that starts a fraction",
                mark_name(mark)
            );
        }
        (Clue::Orders(orders), None) => {
            let choices = orders.iter().map(|order| format!("{} for {order}", flag(order)));
            let choices = choices.collect::<Vec<_>>().join(", or ");
            return format!("which could be more than one date; pass {choices}");
        }
        (Clue::Orders(orders), Some(order)) => (
            format!("is no date as {order}"),
            "that is how the column is read".to_owned(),
            orders.iter().map(|order| flag(order).to_owned()).collect(),
        ),
        (Clue::Needs(mark), _) => (
            format!("needs a decimal {}", mark_name(mark)),
            format!(
                "the column is read with a decimal {}",
                mark_name(notation.decimal_mark.unwrap_or(DecimalMark::Point))
            ),
            vec![format!("--decimal {}", mark_name(mark))],
        ),
        (Clue::Currency(currency), _) => (
            format!("is in {currency}"),
            format!("the column is in {}", notation.currency.unwrap_or_default()),
            Vec::new(),
        ),
        (clue, _) => {
            let held = notation.unit.map_or("numbers".to_owned(), |unit| unit.to_string());
            (format!("is {}", kind_of_value(clue)), format!("the column holds {held}"), Vec::new())
        }
    };
    let or_flags: String = flags.iter().map(|flag| format!(", or pass {flag}")).collect();
    format!(
        "which {what}, but {}; write the whole column one way{or_flags}",
        rival.unwrap_or(expected)
    )
}

fn kind_of_value(clue: Clue) -> &'static str {
    match clue {
        Clue::Unit(Unit::Percent) => "a percentage",
        Clue::Unit(Unit::Time) => "a time",
        Clue::Unit(_) => "a date",
        Clue::Number | Clue::One => "a plain number",
        _ => "a word",
    }
}
