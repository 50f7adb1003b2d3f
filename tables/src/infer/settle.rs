//! Finds each column's notation, and what of it a model must remember.
//!
//! A decimal mark or a date order comes from the first of these that names one:
//!
//! 1. the reader's option;
//! 2. the column's own cells;
//! 3. the other columns, as far as they are not written as they were in training;
//! 4. the column as it was in training;
//! 5. all the other columns, here and in training.

use std::collections::BTreeSet;
use std::sync::Arc;

use hedgerow_core::data::{DateOrder, DecimalMark, Reading, Schema, Unit};

use super::column::{Column, Role, place_name};
use super::request::{Origin, Request};
use super::stats::ColumnStats;
use crate::cell::{Clue, Marker, Notation};

/// The notation of each column, given its statistics and the delimiters of its files. Those of a
/// column of text are empty. What stays in doubt is left open, for the plan to refuse.
pub(super) fn settle(
    columns: &[Column],
    all_stats: &[&ColumnStats],
    delimiters: &[u8],
    request: Request<'_>,
) -> Vec<Notation> {
    let options = &request.options.text;
    let trained: Vec<_> = (0..columns.len()).map(|slot| trained(columns, slot, request)).collect();
    let marks = Evidence::new(
        shown_marks(all_stats, &trained, delimiters),
        trained.iter().map(|&reading| reading?.decimal_mark).collect(),
    );
    let orders = Evidence::new(
        all_stats.iter().map(|stats| stats.date_orders().only()).collect(),
        trained.iter().map(|&reading| reading?.date_order).collect(),
    );
    let has_commas = all_stats.iter().any(|stats| stats.has_commas());
    let (of_features, of_others) = (markers(request, true, None), markers(request, false, None));

    let notation = |(slot, stats): (usize, &&ColumnStats)| {
        // Those who part fields with semicolons, and most who write prices, mean 1234 by 1.234.
        let is_suspect = delimiters.contains(&b';') || stats.currency().is_some();
        let by_custom = stats.clues.has(Clue::DottedDate).then_some(DateOrder::DayMonthYear);
        let mut orders = orders.candidates(slot).chain(by_custom);
        let own_order = orders.find(|&order| stats.date_orders().has(order));
        let unit = unit(stats, trained[slot].and_then(|reading| reading.unit));
        let is_feature = columns[slot].role == Role::Feature;
        // A model of format 1 learned a frame's categories whole, any that spells a marker included.
        let has_old_levels =
            |model: &Schema| model.is_format_1() && model.categories(slot).is_some();
        let markers = match trained[slot].filter(|reading| !reading.missing.is_empty()) {
            _ if request.origin == Origin::Frames && request.schema.is_some_and(has_old_levels) => {
                Arc::default()
            }
            None => Arc::clone(if is_feature { &of_features } else { &of_others }),
            reading => markers(request, is_feature, reading),
        };
        let codes = trained[slot].map(|reading| reading.codes.clone()).unwrap_or_default();
        Notation {
            unit: unit.filter(|_| !request.options.is_numbers_only),
            currency: stats.currency(),
            decimal_mark: options.decimal.or(marks.candidates(slot).next()),
            doubts_points: has_commas || is_suspect && request.schema.is_none(),
            date_order: options.date_order.or(own_order),
            takes_answers: !stats.clues.has(Clue::Number),
            is_mark_stated: options
                .decimal
                .or(trained[slot].and_then(|own| own.decimal_mark))
                .is_some(),
            keeps_missing_words: columns[slot].keeps_missing_words || !codes.is_empty(),
            markers,
            codes,
        }
    };
    all_stats.iter().enumerate().map(notation).collect()
}

/// How the column in `slot` was read in training.
pub(super) fn trained<'a>(
    columns: &[Column],
    slot: usize,
    request: Request<'a>,
) -> Option<&'a Reading> {
    let schema = request.schema.filter(|schema| !schema.readings().is_empty())?;
    match schema.feature_names() {
        None if slot < schema.n_features() => {
            schema.readings().get(&place_name(slot, schema.n_features()))
        }
        _ => schema.readings().get(&columns[slot].name),
    }
}

/// The decimal mark that each column shows.
fn shown_marks(
    all_stats: &[&ColumnStats],
    trained: &[Option<&Reading>],
    delimiters: &[u8],
) -> Vec<Option<DecimalMark>> {
    // A table of plain numbers between commas is what it seems, unless training says otherwise.
    let is_clean = delimiters.iter().all(|&delimiter| delimiter == b',')
        && !all_stats.iter().any(|stats| stats.has_commas())
        && !trained.iter().flatten().any(|reading| reading.has_thousands)
        && trained.iter().flatten().any(|reading| reading.decimal_mark.is_some());
    let shown = |stats: &&ColumnStats| {
        stats.decimal_mark().or((is_clean && stats.has_marks()).then_some(DecimalMark::Point))
    };
    all_stats.iter().map(shown).collect()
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

fn unit(stats: &ColumnStats, trained: Option<Unit>) -> Option<Unit> {
    let as_trained = Notation { unit: trained, ..Notation::default() };
    let suits = stats.unit().is_some_and(|unit| as_trained.fits(Clue::Unit(unit)));
    if suits || !stats.has_values() { trained } else { stats.unit() }
}

/// The reader's own markers of a missing value, and those that training had.
///
/// A schema's hold for its features alone, since Python's `missing=0` says nothing of labels. Those
/// of a column's `reading` hold for that column of a file.
pub(super) fn markers(
    request: Request<'_>,
    is_feature: bool,
    reading: Option<&Reading>,
) -> Arc<[Marker]> {
    let of_schema =
        request.schema.filter(|_| is_feature).map_or(&[][..], |schema| schema.missing());
    let of_reading =
        reading.filter(|_| request.origin != Origin::Frames).map_or(&[][..], |own| &own.missing);
    let words = request.options.text.missing.iter().chain(of_schema).chain(of_reading);
    let words: BTreeSet<&str> = words.map(|word| word.trim()).collect();
    words.into_iter().map(Marker::new).collect()
}

/// What a model must remember of each column, to read a file that has too few rows to show it.
pub(super) fn readings(all_stats: &[&ColumnStats], notations: &[Notation]) -> Vec<Reading> {
    let columns = || all_stats.iter().copied().zip(notations);
    let has_thousands = |stats: &ColumnStats, notation: &Notation| {
        let is_separator = |clue| matches!(clue, Clue::Lone(mark) if notation.groups_by(mark));
        stats.clues.iter().any(|its| its.clue == Clue::Thousands || is_separator(its.clue))
    };
    let is_plain =
        columns().all(|(its, notation)| !its.has_commas() && !has_thousands(its, notation));
    let reading = |(stats, notation): (&ColumnStats, &Notation)| {
        let has_orders = stats.clues.iter().any(|its| matches!(its.clue, Clue::Orders(_)));
        let mut reading = Reading::default();
        reading.unit = notation.unit;
        reading.decimal_mark = notation.decimal_mark.filter(|_| !is_plain && stats.has_marks());
        reading.has_thousands = has_thousands(stats, notation);
        reading.date_order = notation.date_order.filter(|_| has_orders);
        reading
    };
    columns().map(reading).collect()
}
