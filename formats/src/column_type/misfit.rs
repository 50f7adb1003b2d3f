//! Finds the first cell of a numeric column that cannot be read without a guess, and says why.

use hedgerow_core::data::{DateOrder, DecimalMark, Unit};
use hedgerow_core::{Error, Result};

use super::Summary;
use crate::cell::{Clue, Example, Notation, quoted};
use crate::columns::{Column, Role};
use crate::piece::Kind;
use crate::rows::Rows;

pub(super) fn check(rows: &Rows, slot: usize, column: &Column<'_>) -> Result<()> {
    let misfit = rows.placed_pieces(slot).find_map(|(first_row, piece)| {
        let example = piece.clues.iter().find(|example| !piece.notation.fits(example.clue))?;
        Some((first_row + example.row, example, &piece.notation))
    });
    match (rows.words(slot).min(), misfit) {
        (Some(word), _) if misfit.is_none_or(|(row, ..)| word.0 < row) => {
            Err(refusal(rows, column, word, &stray_word(word, column)))
        }
        (_, Some((row, example, notation))) => {
            let problem = problem(example, notation, rival(rows, slot, column, example, notation));
            Err(refusal(rows, column, (row, &example.text), &problem))
        }
        _ => Ok(()),
    }
}

/// An error about a cell, with the ways out that its column allows.
pub(super) fn refusal(
    rows: &Rows,
    column: &Column<'_>,
    (row, text): (usize, &[u8]),
    problem: &str,
) -> Error {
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
    rows.error(row, format!("{column} holds {}, {problem}{alternatives}", quoted(text)))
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
    rows: &Rows,
    slot: usize,
    column: &Column<'_>,
    misfit: &Example,
    notation: &Notation,
) -> Option<String> {
    let is_rival = |clue| match (misfit.clue, clue) {
        (Clue::Needs(_), Clue::Needs(_)) | (Clue::Currency(_), Clue::Currency(_)) => true,
        (Clue::Orders(own), Clue::Orders(its)) => its.only().is_some_and(|order| !own.has(order)),
        (Clue::Needs(_) | Clue::Currency(_) | Clue::Orders(_) | Clue::Lone(_), _) => false,
        _ => matches!(clue, Clue::Number | Clue::Unit(_)),
    };
    let clues = Summary::of(rows.pieces(slot)).clues;
    let rival = clues.iter().find(|its| is_rival(its.clue) && notation.fits(its.clue))?;
    let clause = format!("{} holds {}", rows.places.name(rival.row), quoted(&rival.text));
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
