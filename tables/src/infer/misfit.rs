//! Finds the first cell of a numeric column that cannot be read without a guess, and says why.

use hedgerow_core::data::{DateOrder, DecimalMark, Unit};
use hedgerow_core::{Error, Result};

use super::column::{Column, Role, flag};
use super::request::Request;
use super::stats::ColumnStats;
use crate::cell::{Clue, Example, Notation, quoted};
use crate::parse::{Kind, Places};

pub(super) fn check(
    (column, stats, notation): (&Column, &ColumnStats, &Notation),
    places: &Places,
    request: Request<'_>,
) -> Result<()> {
    let misfit = stats.clues.iter().find(|example| !notation.fits(example.clue));
    let (row, text, problem) = match (&stats.first_word, misfit) {
        (Some((row, word)), _) if misfit.is_none_or(|example| *row < example.row) => {
            (*row, word, stray_word((*row, word), column, stats, request))
        }
        (_, Some(Example { clue, row, text })) if clue.is_answer() => {
            (*row, text, stray_word((*row, text), column, stats, request))
        }
        (_, Some(example)) => {
            let rival = rival(column, stats, example, notation, places);
            (example.row, &example.text, problem(example, notation, rival, request.has_flags()))
        }
        _ => return Ok(()),
    };
    Err(refusal(column, (&places.name(row), text), &problem, request))
}

/// An error about a cell, with the ways out that its column allows.
pub(super) fn refusal(
    column: &Column,
    (place, text): (&str, &[u8]),
    problem: &str,
    request: Request<'_>,
) -> Error {
    let (categorical, ignore) = (request.to_categorize(column), request.to_leave_out(column));
    let alternatives = match (column.kind, column.role) {
        (Kind::Unknown, Role::Feature) => {
            format!(
                ". Otherwise {categorical} reads the column as categories, and {ignore} leaves it out"
            )
        }
        (Kind::Unknown, _) => format!(". Otherwise {categorical} reads the labels as classes"),
        _ => String::new(),
    };
    Error::data(format!("{place}: {column} holds {}, {problem}{alternatives}", quoted(text)))
}

fn stray_word(
    (row, word): (usize, &[u8]),
    column: &Column,
    stats: &ColumnStats,
    request: Request<'_>,
) -> String {
    /// So many different words are all named, so that one correction of the command will do.
    const FEW: usize = 5;
    let expected =
        kind_of_value(stats.unit().map_or(Clue::Number, Clue::Unit)).replace("plain ", "");
    let mut problem = format!("where {expected} was expected; correct it");
    if row == 0 && request.options.is_numbers_only {
        problem += ", or remove the row if it is a header";
    } else if row == 0 && column.kind == Kind::Unknown {
        problem += ", or remove the row if it holds units or more of the header";
    }
    let mut words: Vec<&[u8]> = stats.words.iter().map(|word| &**word).collect();
    words.extend(stats.clues.iter().filter(|own| own.clue.is_answer()).map(|own| &*own.text));
    words.push(word);
    words.sort_unstable();
    words.dedup();
    let words = if words.len() <= FEW { &words[..] } else { &[word] };
    let marker = |word: &&[u8]| flag("--missing", str::from_utf8(word).ok()?.trim());
    match words.iter().map(marker).collect::<Option<Vec<_>>>() {
        Some(flags) if request.has_flags() => {
            problem + &format!(", or pass {} if that means no value", flags.join(" "))
        }
        _ => problem + ", or leave it empty if it means no value",
    }
}

/// The cell that led to the notation which `misfit` goes against, as a message's clause. There is
/// none when reading for a model, whose notation may have come from training.
fn rival(
    column: &Column,
    stats: &ColumnStats,
    misfit: &Example,
    notation: &Notation,
    places: &Places,
) -> Option<String> {
    let is_rival = |clue| match (misfit.clue, clue) {
        (Clue::Needs(_), Clue::Needs(_)) | (Clue::Currency(_), Clue::Currency(_)) => true,
        (Clue::Orders(own), Clue::Orders(its)) => its.only().is_some_and(|order| !own.has(order)),
        (Clue::Needs(_) | Clue::Currency(_) | Clue::Orders(_) | Clue::Lone(_), _) => false,
        _ => matches!(clue, Clue::Number | Clue::Unit(_)),
    };
    let rival = stats.clues.iter().find(|its| is_rival(its.clue) && notation.fits(its.clue))?;
    let clause = format!("{} holds {}", places.name(rival.row), quoted(&rival.text));
    (column.kind == Kind::Unknown).then_some(clause)
}

fn problem(
    misfit: &Example,
    notation: &Notation,
    rival: Option<String>,
    has_flags: bool,
) -> String {
    let flag = |order| match order {
        DateOrder::DayMonthYear => "--date-order dmy",
        DateOrder::MonthDayYear => "--date-order mdy",
        DateOrder::YearMonthDay => "--date-order ymd",
    };
    let mark_name = |mark| if mark == DecimalMark::Point { "point" } else { "comma" };
    let (what, expected, flags) = match (misfit.clue, notation.date_order) {
        (Clue::Lone(_), _) if !has_flags => {
            return "which may have a fraction or thousands; give it as a plain number".to_owned();
        }
        (Clue::Orders(_), None) if !has_flags => {
            return "which could be more than one date; write it as 2024-01-31".to_owned();
        }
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
    let or_flags: String =
        flags.iter().filter(|_| has_flags).map(|flag| format!(", or pass {flag}")).collect();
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
