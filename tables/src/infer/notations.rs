//! Infers each column's notation, and the part of it that a model must remember.
//!
//! A decimal mark or a date order comes from the first of these that names one:
//!
//! 1. the reader's option;
//! 2. the column's own cells;
//! 3. the other columns, where they are written differently than in training;
//! 4. the column as it was in training;
//! 5. all the other columns, here and in training.

use std::collections::BTreeSet;
use std::sync::Arc;

use hedgerow_core::data::{DateOrder, DecimalMark, Reading, Schema, Unit};

use super::column::{ColumnPlan, Role, positional_name};
use super::column_stats::ColumnStats;
use super::context::{Origin, ReadContext};
use crate::cell::{MissingMarker, Notation, TypeHint};

/// Infers each column's notation from its statistics and the files' delimiters. Text columns must
/// be given empty statistics. An ambiguous choice is left unset, for `Plan::check` to refuse.
pub(super) fn infer_notations(
    columns: &[ColumnPlan],
    all_stats: &[&ColumnStats],
    delimiters: &[u8],
    context: ReadContext<'_>,
) -> Vec<Notation> {
    let options = &context.options.text;
    let trained: Vec<_> = (0..columns.len()).map(|slot| trained(columns, slot, context)).collect();
    let marks = Evidence::new(
        shown_marks(all_stats, &trained, delimiters),
        trained.iter().map(|&reading| reading?.decimal_mark).collect(),
    );
    let orders = Evidence::new(
        all_stats.iter().map(|stats| stats.date_orders().only()).collect(),
        trained.iter().map(|&reading| reading?.date_order).collect(),
    );
    let has_commas = all_stats.iter().any(|stats| stats.has_commas());
    let (of_features, of_others) = (markers(context, true, None), markers(context, false, None));

    let notation = |(slot, stats): (usize, &&ColumnStats)| {
        // In files with semicolons, and in prices, `1.234` often means 1234.
        let is_suspect = delimiters.contains(&b';') || stats.currency().is_some();
        let by_custom =
            stats.type_hints.has(TypeHint::DottedDate).then_some(DateOrder::DayMonthYear);
        let mut orders = orders.candidates(slot).chain(by_custom);
        let own_order = orders.find(|&order| stats.date_orders().has(order));
        let unit = unit(stats, trained[slot].and_then(|reading| reading.unit));
        let is_feature = columns[slot].role == Role::Feature;
        // A model of format 1 kept all of a frame's categories, even one that equals a missing
        // marker.
        let has_old_levels =
            |model: &Schema| model.is_format_1() && model.categories(slot).is_some();
        let markers = match trained[slot].filter(|reading| !reading.missing.is_empty()) {
            _ if context.origin == Origin::Frames && context.schema.is_some_and(has_old_levels) => {
                Arc::default()
            }
            None => Arc::clone(if is_feature { &of_features } else { &of_others }),
            reading => markers(context, is_feature, reading),
        };
        let codes = trained[slot].map(|reading| reading.codes.clone()).unwrap_or_default();
        Notation {
            unit: unit.filter(|_| !context.options.is_numbers_only),
            currency: stats.currency(),
            decimal_mark: options.decimal.or(marks.candidates(slot).next()),
            is_point_ambiguous: has_commas || is_suspect && context.schema.is_none(),
            date_order: options.date_order.or(own_order),
            accepts_yes_no: !stats.type_hints.has(TypeHint::Number),
            is_mark_stated: options
                .decimal
                .or(trained[slot].and_then(|reading| reading.decimal_mark))
                .is_some(),
            keeps_missing_tokens: columns[slot].keeps_missing_tokens || !codes.is_empty(),
            markers,
            codes,
        }
    };
    all_stats.iter().enumerate().map(notation).collect()
}

/// How the column in `slot` was read in training.
pub(super) fn trained<'a>(
    columns: &[ColumnPlan],
    slot: usize,
    context: ReadContext<'a>,
) -> Option<&'a Reading> {
    let schema = context.schema.filter(|schema| !schema.readings().is_empty())?;
    match schema.feature_names() {
        None if slot < schema.n_features() => {
            schema.readings().get(&positional_name(slot, schema.n_features()))
        }
        _ => schema.readings().get(&columns[slot].name),
    }
}

/// The decimal mark that each column's own cells imply.
fn shown_marks(
    all_stats: &[&ColumnStats],
    trained: &[Option<&Reading>],
    delimiters: &[u8],
) -> Vec<Option<DecimalMark>> {
    // A comma-separated table of plain numbers uses decimal points, unless training saw thousands
    // separators.
    let is_clean = delimiters.iter().all(|&delimiter| delimiter == b',')
        && !all_stats.iter().any(|stats| stats.has_commas())
        && !trained.iter().flatten().any(|reading| reading.has_thousands)
        && trained.iter().flatten().any(|reading| reading.decimal_mark.is_some());
    let shown = |stats: &&ColumnStats| {
        stats.decimal_mark().or((is_clean && stats.has_marks()).then_some(DecimalMark::Point))
    };
    all_stats.iter().map(shown).collect()
}

/// The evidence for one choice (decimal mark or date order) from each column, in this table and in
/// training.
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

    /// The candidates for one column, in the order of precedence that the module's comment gives.
    fn candidates(&self, slot: usize) -> impl Iterator<Item = T> + use<T> {
        [self.shown[slot], self.new, self.trained[slot], self.overall].into_iter().flatten()
    }
}

fn unanimous<T: PartialEq>(mut votes: impl Iterator<Item = T>) -> Option<T> {
    votes.next().filter(|first| votes.all(|vote| vote == *first))
}

fn unit(stats: &ColumnStats, trained: Option<Unit>) -> Option<Unit> {
    let as_trained = Notation { unit: trained, ..Notation::default() };
    let suits = stats.unit().is_some_and(|unit| as_trained.fits(TypeHint::Unit(unit)));
    if suits || !stats.has_values() { trained } else { stats.unit() }
}

/// The missing markers for a column: the reader's, and those that the model remembers.
///
/// The schema's markers apply only to features, since Python's `missing=0` is not meant for labels.
/// The markers in a column's `reading` apply only to that column, and not in frames.
pub(super) fn markers(
    context: ReadContext<'_>,
    is_feature: bool,
    reading: Option<&Reading>,
) -> Arc<[MissingMarker]> {
    let of_schema =
        context.schema.filter(|_| is_feature).map_or(&[][..], |schema| schema.missing());
    let of_reading = reading
        .filter(|_| context.origin != Origin::Frames)
        .map_or(&[][..], |reading| &reading.missing);
    let strings = context.options.text.missing.iter().chain(of_schema).chain(of_reading);
    let strings: BTreeSet<&str> = strings.map(|string| string.trim()).collect();
    strings.into_iter().map(MissingMarker::new).collect()
}

/// What a model must remember of each column's notation, to read a file with too few rows to infer
/// it from.
pub(super) fn readings(all_stats: &[&ColumnStats], notations: &[Notation]) -> Vec<Reading> {
    let columns = || all_stats.iter().copied().zip(notations);
    let has_thousands = |stats: &ColumnStats, notation: &Notation| {
        let is_separator =
            |hint| matches!(hint, TypeHint::AmbiguousMark(mark) if notation.groups_by(mark));
        stats
            .type_hints
            .iter()
            .any(|example| example.hint == TypeHint::Thousands || is_separator(example.hint))
    };
    let is_plain =
        columns().all(|(stats, notation)| !stats.has_commas() && !has_thousands(stats, notation));
    let reading = |(stats, notation): (&ColumnStats, &Notation)| {
        let has_orders =
            stats.type_hints.iter().any(|example| matches!(example.hint, TypeHint::DateOrders(_)));
        let mut reading = Reading::default();
        reading.unit = notation.unit;
        reading.decimal_mark = notation.decimal_mark.filter(|_| !is_plain && stats.has_marks());
        reading.has_thousands = has_thousands(stats, notation);
        reading.date_order = notation.date_order.filter(|_| has_orders);
        reading
    };
    columns().map(reading).collect()
}
