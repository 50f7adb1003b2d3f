//! Mergeable statistics of one column. They do not depend on the notation that it was parsed in.

use hedgerow_core::data::{DateOrder, DecimalMark, Narrowing, Unit};
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::column::{ColumnPlan, Role};
use super::id_stats::IdStats;
use crate::cell::{DateOrders, TypeHint, TypeHints, starts_like_a_date};
use crate::parse::{ColumnChunk, ColumnKind, LargeValues, ParsedRows, SeenCells};

/// A row number and the text of its cell, for error messages.
pub(super) type RowText = (usize, Box<[u8]>);

/// The statistics of consecutive rows of a column. They are merged in row order, and the result
/// does not depend on how the rows were split.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct ColumnStats {
    pub(crate) n_rows: usize,
    pub(crate) n_numbers: usize,
    pub(crate) n_yes_no: usize,
    pub(crate) n_strings: usize,
    pub(crate) seen: SeenCells,
    pub(crate) narrowing: Narrowing,
    pub(super) large: LargeValues,
    pub(crate) type_hints: TypeHints,
    pub(super) first_string: Option<RowText>,
    /// This field and the next three are collected only for the columns that need them.
    pub(super) first_missing: Option<usize>,
    pub(super) strings: FxHashSet<Box<[u8]>>,
    pub(super) first_like_a_date: Option<RowText>,
    pub(super) ids: Option<IdStats>,
}

impl ColumnStats {
    /// The statistics of the column in `slot`. `lists_strings` says whether to collect its distinct
    /// strings.
    pub(super) fn of(
        rows: &ParsedRows,
        slot: usize,
        column: &ColumnPlan,
        lists_strings: bool,
    ) -> Self {
        let of_chunk = |chunk: &ColumnChunk| Self {
            n_rows: chunk.values.len(),
            n_numbers: chunk.n_numbers(),
            n_yes_no: chunk.n_yes_no,
            n_strings: chunk.n_strings,
            seen: chunk.seen,
            narrowing: chunk.narrowing,
            large: chunk.large.clone(),
            type_hints: chunk.type_hints.clone(),
            first_string: earliest(
                chunk.strings.iter().map(|(text, entry)| (entry.first_row, &**text)),
            ),
            ..Self::default()
        };
        let mut stats = rows.chunks(slot).map(of_chunk).fold(Self::default(), Self::followed_by);
        let is_open = column.kind == ColumnKind::Unknown;
        if is_open || lists_strings {
            let strings: FxHashSet<&[u8]> = rows.strings(slot).map(|(_, string)| string).collect();
            stats.strings = strings.into_iter().map(Box::from).collect();
        }
        if column.is_optional {
            let mut values = rows.chunks(slot).flat_map(|chunk| &chunk.values);
            stats.first_missing = values.position(|value| value.is_nan());
        }
        if is_open && stats.strings.iter().any(|string| is_like_a_date(string)) {
            stats.first_like_a_date = earliest(rows.strings(slot).filter(|w| is_like_a_date(w.1)));
        }
        if is_open && column.role == Role::Feature {
            stats.ids = stats
                .narrowing
                .range()
                .and_then(|range| IdStats::of(rows, slot, range, stats.n_rows));
        }
        stats
    }

    pub(crate) fn followed_by(mut self, later: Self) -> Self {
        if self.n_rows == 0 {
            return Self { seen: self.seen.or(later.seen), ..later };
        }
        let moved = |(row, string): RowText| (self.n_rows + row, string);
        self.first_string = self.first_string.or(later.first_string.map(moved));
        self.first_like_a_date = self.first_like_a_date.or(later.first_like_a_date.map(moved));
        self.first_missing =
            self.first_missing.or(later.first_missing.map(|row| self.n_rows + row));
        self.strings.extend(later.strings);
        if later.n_rows > 0 {
            self.ids = self.ids.zip(later.ids).map(|(earlier, later)| earlier.followed_by(later));
        }
        self.type_hints.append(&later.type_hints, self.n_rows);
        self.n_rows += later.n_rows;
        self.n_numbers += later.n_numbers;
        self.n_yes_no += later.n_yes_no;
        self.n_strings += later.n_strings;
        self.seen = self.seen.or(later.seen);
        self.narrowing.merge(&later.narrowing);
        self.large.merge(&later.large, &self.narrowing);
        self
    }

    /// The rows that an error message may quote.
    pub(super) fn quoted_rows(&self) -> impl Iterator<Item = usize> {
        let strings = self.first_string.iter().chain(&self.first_like_a_date).map(|&(row, _)| row);
        self.type_hints.iter().map(|example| example.row).chain(strings).chain(self.first_missing)
    }

    /// Whether any cell was parsed as a number or an ambiguous missing value. A text column with
    /// such cells must be read again.
    pub(crate) fn misreads_text(&self) -> bool {
        self.n_numbers + self.n_yes_no > 0 || self.seen.ambiguous_missing
    }

    /// Whether the column has `true` or `false`, and no numbers other than 0 and 1.
    pub(super) fn is_boolean(&self) -> bool {
        (self.seen.typed_booleans || self.type_hints.has(TypeHint::Boolean))
            && !self.type_hints.has(TypeHint::Number)
    }

    /// The number of rows that are not missing.
    pub(super) fn n_filled(&self) -> usize {
        self.n_numbers + self.n_yes_no + self.n_strings
    }

    /// Whether any cell is a value other than zero. Strings and missing values do not count.
    pub(crate) fn has_values(&self) -> bool {
        self.first_unit().is_some()
    }

    /// The unit of the first value. Dates in a column that also has timestamps count as timestamps.
    pub(crate) fn unit(&self) -> Option<Unit> {
        match self.first_unit().flatten() {
            Some(Unit::Date) if self.type_hints.has(TypeHint::Unit(Unit::Timestamp)) => {
                Some(Unit::Timestamp)
            }
            unit => unit,
        }
    }

    fn first_unit(&self) -> Option<Option<Unit>> {
        self.type_hints.first(|hint| match hint {
            TypeHint::Unit(unit) => Some(Some(unit)),
            TypeHint::Number
            | TypeHint::One
            | TypeHint::Boolean
            | TypeHint::YesOrNo
            | TypeHint::TOrF => Some(None),
            _ => None,
        })
    }

    pub(crate) fn currency(&self) -> Option<&'static str> {
        self.type_hints
            .first(|hint| if let TypeHint::Currency(sign) = hint { Some(sign) } else { None })
    }

    /// The decimal mark of the first unambiguous number.
    pub(crate) fn decimal_mark(&self) -> Option<DecimalMark> {
        self.type_hints
            .first(|hint| if let TypeHint::RequiresMark(mark) = hint { Some(mark) } else { None })
    }

    pub(crate) fn has_marks(&self) -> bool {
        self.type_hints.iter().any(|example| {
            matches!(example.hint, TypeHint::RequiresMark(_) | TypeHint::AmbiguousMark(_))
        })
    }

    pub(crate) fn has_commas(&self) -> bool {
        let type_hints = [
            TypeHint::RequiresMark(DecimalMark::Comma),
            TypeHint::AmbiguousMark(DecimalMark::Comma),
            TypeHint::Thousands,
        ];
        type_hints.into_iter().any(|hint| self.type_hints.has(hint))
    }

    /// The date orders that suit all dates. A date that would rule out every remaining order is
    /// passed over, and is reported later.
    pub(crate) fn date_orders(&self) -> DateOrders {
        self.type_hints.iter().fold(DateOrders::such_that(|_| true), |left, example| match example
            .hint
        {
            TypeHint::DateOrders(valid) if valid.iter().any(|order| left.has(order)) => {
                DateOrders::such_that(|order: DateOrder| left.has(order) && valid.has(order))
            }
            _ => left,
        })
    }
}

pub(super) fn is_like_a_date(string: &[u8]) -> bool {
    str::from_utf8(string).is_ok_and(starts_like_a_date)
}

fn earliest<'a>(strings: impl Iterator<Item = (usize, &'a [u8])>) -> Option<RowText> {
    strings.min().map(|(row, string)| (row, string.into()))
}
