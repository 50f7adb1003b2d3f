//! Finds each column's notation, and what of it a model must remember.
//!
//! A decimal mark or a date order comes from the first of these that names one:
//!
//! 1. the reader's option;
//! 2. the column's own cells;
//! 3. the other columns, as far as they are not written as they were in training;
//! 4. the column as it was in training;
//! 5. all the other columns, here and in training.

use std::sync::Arc;

use hedgerow_core::data::{DateOrder, DecimalMark, Reading, Unit};

use super::Summary;
use crate::cell::{Clue, Notation};
use crate::columns::Column;
use crate::reader::Request;

/// The notation of each column, given its summary and the delimiters of its files. A column of text
/// has an empty summary. What stays in doubt is left open, for the plan to refuse.
pub(crate) fn settle(
    columns: &[Column<'_>],
    summaries: &[Summary],
    delimiters: &[u8],
    request: Request<'_>,
) -> Vec<Notation> {
    let options = &request.options.cells;
    let trained: Vec<_> = columns.iter().map(|column| trained(column, request)).collect();
    let marks = Evidence::new(
        shown_marks(summaries, &trained, delimiters),
        trained.iter().map(|&reading| reading?.decimal_mark).collect(),
    );
    let orders = Evidence::new(
        summaries.iter().map(|summary| summary.date_orders().only()).collect(),
        trained.iter().map(|&reading| reading?.date_order).collect(),
    );
    let has_commas = summaries.iter().any(Summary::has_commas);
    let missing = missing_words(request);

    let notation = |(slot, summary): (usize, &Summary)| {
        // Those who part fields with semicolons, and most who write prices, mean 1234 by 1.234.
        let is_suspect = delimiters.contains(&b';') || summary.currency().is_some();
        let by_custom = summary.clues.has(Clue::DottedDate).then_some(DateOrder::DayMonthYear);
        let mut orders = orders.candidates(slot).chain(by_custom);
        let own_order = orders.find(|&order| summary.date_orders().has(order));
        Notation {
            unit: unit(summary, trained[slot].and_then(|reading| reading.unit)),
            currency: summary.currency(),
            decimal_mark: options.decimal_mark.or(marks.candidates(slot).next()),
            doubts_points: has_commas || is_suspect && request.schema.is_none(),
            date_order: options.date_order.or(own_order),
            takes_answers: !summary.clues.has(Clue::Number),
            missing: Arc::clone(&missing),
        }
    };
    summaries.iter().enumerate().map(notation).collect()
}

fn trained<'a>(column: &Column<'_>, request: Request<'a>) -> Option<&'a Reading> {
    request.schema?.readings().get(&column.name)
}

/// The decimal mark that each column shows.
fn shown_marks(
    summaries: &[Summary],
    trained: &[Option<&Reading>],
    delimiters: &[u8],
) -> Vec<Option<DecimalMark>> {
    // A table of plain numbers between commas is what it seems, unless training says otherwise.
    let is_clean = delimiters.iter().all(|&delimiter| delimiter == b',')
        && !summaries.iter().any(Summary::has_commas)
        && !trained.iter().flatten().any(|reading| reading.has_thousands)
        && trained.iter().flatten().any(|reading| reading.decimal_mark.is_some());
    let shown = |summary: &Summary| {
        summary.decimal_mark().or((is_clean && summary.has_marks()).then_some(DecimalMark::Point))
    };
    summaries.iter().map(shown).collect()
}

/// What the columns show of one choice, and what they showed in training.
struct Evidence<T> {
    shown: Vec<Option<T>>,
    trained: Vec<Option<T>>,
    new: Option<T>,
    overall: Option<T>,
}

impl<T: Copy + PartialEq> Evidence<T> {
    fn new(shown: Vec<Option<T>>, trained: Vec<Option<T>>) -> Self {
        let changed = shown.iter().zip(&trained).filter(|(now, then)| now != then);
        let new = unanimous(changed.filter_map(|(&now, _)| now));
        let overall = unanimous(shown.iter().chain(&trained).flatten().copied());
        Self { shown, trained, new, overall }
    }

    /// The choices for one column, the best founded first.
    fn candidates(&self, slot: usize) -> impl Iterator<Item = T> + use<T> {
        [self.shown[slot], self.new, self.trained[slot], self.overall].into_iter().flatten()
    }
}

fn unanimous<T: PartialEq>(mut votes: impl Iterator<Item = T>) -> Option<T> {
    votes.next().filter(|first| votes.all(|vote| vote == *first))
}

fn unit(summary: &Summary, trained: Option<Unit>) -> Option<Unit> {
    let as_trained = Notation { unit: trained, ..Notation::default() };
    let suits = summary.unit().is_some_and(|unit| as_trained.fits(Clue::Unit(unit)));
    if suits || !summary.has_values() { trained } else { summary.unit() }
}

/// The reader's own words for a missing value, and those that training had.
fn missing_words(request: Request<'_>) -> Arc<[(String, Option<f64>)]> {
    let readings = request.schema.into_iter().flat_map(|schema| schema.readings().values());
    let trained = readings.flat_map(|reading| &reading.missing);
    let words = request.options.cells.missing.iter().chain(trained).map(|word| word.trim());
    let words: std::collections::BTreeSet<&str> = words.collect();
    words.into_iter().map(|word| (word.to_owned(), fast_float2::parse(word).ok())).collect()
}

/// Warns of columns whose values are of another kind than in training.
pub(crate) fn warn_of_other_units(
    columns: &[Column<'_>],
    notations: &[Notation],
    request: Request<'_>,
) {
    let name = |unit: Option<Unit>| unit.map_or("plain numbers".to_owned(), |its| its.to_string());
    for (column, notation) in columns.iter().zip(notations) {
        let trained = trained(column, request).and_then(|reading| reading.unit);
        if request.schema.is_some() && notation.unit != trained {
            let advice = match notation.unit.xor(trained) {
                Some(Unit::Date | Unit::Timestamp) => "a spreadsheet's serial numbers will not do",
                _ => "check that they are on one scale",
            };
            request.options.warnings.warn(format!(
                "{column} holds {}, but in training it held {}; {advice}",
                name(notation.unit),
                name(trained)
            ));
        }
    }
}

/// What a model must remember of each column, to read a file that has too few rows to show it.
pub(super) fn readings(summaries: &[Summary], notations: &[Notation]) -> Vec<Reading> {
    let columns = || summaries.iter().zip(notations);
    let has_thousands = |summary: &Summary, notation: &Notation| {
        let is_separator = |clue| matches!(clue, Clue::Lone(mark) if notation.groups_by(mark));
        summary.clues.iter().any(|its| its.clue == Clue::Thousands || is_separator(its.clue))
    };
    let is_plain =
        columns().all(|(its, notation)| !its.has_commas() && !has_thousands(its, notation));
    let reading = |(summary, notation): (&Summary, &Notation)| {
        let has_orders = summary.clues.iter().any(|its| matches!(its.clue, Clue::Orders(_)));
        let mut reading = Reading::default();
        reading.unit = notation.unit;
        reading.decimal_mark = notation.decimal_mark.filter(|_| !is_plain && summary.has_marks());
        reading.has_thousands = has_thousands(summary, notation);
        reading.date_order = notation.date_order.filter(|_| has_orders);
        reading.missing = notation.missing.iter().map(|(word, _)| word.clone()).collect();
        reading
    };
    columns().map(reading).collect()
}
