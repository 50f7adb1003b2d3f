//! What consecutive rows of one column held, whatever notation they were read in.

use hedgerow_core::data::{DateOrder, DecimalMark, Narrowing, Unit};
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::column::{Column, Role};
use super::ids::Ids;
use crate::cell::{Clue, Clues, Orders, starts_like_a_date};
use crate::parse::{ColumnChunk, Kind, Rows, Seen};

/// A word and its row.
pub(super) type Quote = (usize, Box<[u8]>);

/// Statistics are merged in the order of their rows, and how the rows were cut makes no difference.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct ColumnStats {
    pub(crate) n_rows: usize,
    pub(crate) n_numbers: usize,
    pub(crate) n_answers: usize,
    pub(crate) n_words: usize,
    pub(crate) seen: Seen,
    pub(crate) narrowing: Narrowing,
    pub(crate) clues: Clues,
    pub(super) first_word: Option<Quote>,
    /// These four are gathered only where something depends on them.
    pub(super) first_missing: Option<usize>,
    pub(super) words: FxHashSet<Box<[u8]>>,
    pub(super) first_like_a_date: Option<Quote>,
    pub(super) ids: Option<Ids>,
}

impl ColumnStats {
    /// Of the column in `slot`. `lists_words` says whether its distinct words are needed.
    pub(super) fn of(rows: &Rows, slot: usize, column: &Column, lists_words: bool) -> Self {
        let of_chunk = |chunk: &ColumnChunk| Self {
            n_rows: chunk.values.len(),
            n_numbers: chunk.n_numbers(),
            n_answers: chunk.n_answers,
            n_words: chunk.n_words,
            seen: chunk.seen,
            narrowing: chunk.narrowing,
            clues: chunk.clues.clone(),
            first_word: earliest(chunk.words.iter().map(|(text, word)| (word.first_row, &**text))),
            ..Self::default()
        };
        let mut stats = rows.chunks(slot).map(of_chunk).fold(Self::default(), Self::followed_by);
        let is_open = column.kind == Kind::Unknown;
        if is_open || lists_words {
            let words: FxHashSet<&[u8]> = rows.words(slot).map(|(_, word)| word).collect();
            stats.words = words.into_iter().map(Box::from).collect();
        }
        if column.is_optional {
            let mut values = rows.chunks(slot).flat_map(|chunk| &chunk.values);
            stats.first_missing = values.position(|value| value.is_nan());
        }
        if is_open && stats.words.iter().any(|word| is_like_a_date(word)) {
            stats.first_like_a_date = earliest(rows.words(slot).filter(|w| is_like_a_date(w.1)));
        }
        if is_open && column.role == Role::Feature {
            stats.ids =
                stats.narrowing.range().and_then(|range| Ids::of(rows, slot, range, stats.n_rows));
        }
        stats
    }

    pub(crate) fn followed_by(mut self, later: Self) -> Self {
        if self.n_rows == 0 {
            return Self { seen: self.seen.or(later.seen), ..later };
        }
        let moved = |(row, word): Quote| (self.n_rows + row, word);
        self.first_word = self.first_word.or(later.first_word.map(moved));
        self.first_like_a_date = self.first_like_a_date.or(later.first_like_a_date.map(moved));
        self.first_missing =
            self.first_missing.or(later.first_missing.map(|row| self.n_rows + row));
        self.words.extend(later.words);
        if later.n_rows > 0 {
            self.ids = self.ids.zip(later.ids).map(|(own, later)| own.followed_by(later));
        }
        self.clues.append(&later.clues, self.n_rows);
        self.n_rows += later.n_rows;
        self.n_numbers += later.n_numbers;
        self.n_answers += later.n_answers;
        self.n_words += later.n_words;
        self.seen = self.seen.or(later.seen);
        self.narrowing.merge(&later.narrowing);
        self
    }

    /// The rows that a message may name.
    pub(super) fn quoted_rows(&self) -> impl Iterator<Item = usize> {
        let words = self.first_word.iter().chain(&self.first_like_a_date).map(|&(row, _)| row);
        self.clues.iter().map(|example| example.row).chain(words).chain(self.first_missing)
    }

    /// Whether, if the column is text, some of it was taken for numbers or missing values.
    pub(crate) fn misreads_text(&self) -> bool {
        self.n_numbers + self.n_answers > 0 || self.seen.doubtful_missing
    }

    /// Whether it holds `true` or `false`, and besides those at most 0 and 1.
    pub(super) fn is_boolean(&self) -> bool {
        (self.seen.typed_booleans || self.clues.has(Clue::Boolean)) && !self.clues.has(Clue::Number)
    }

    /// The rows that are not missing.
    pub(super) fn n_filled(&self) -> usize {
        self.n_numbers + self.n_answers + self.n_words
    }

    /// Whether some cell is more than a missing value, a word or a zero.
    pub(crate) fn has_values(&self) -> bool {
        self.first_unit().is_some()
    }

    /// The unit of the first value. Dates beside timestamps are their midnights.
    pub(crate) fn unit(&self) -> Option<Unit> {
        match self.first_unit().flatten() {
            Some(Unit::Date) if self.clues.has(Clue::Unit(Unit::Timestamp)) => {
                Some(Unit::Timestamp)
            }
            unit => unit,
        }
    }

    fn first_unit(&self) -> Option<Option<Unit>> {
        self.clues.first(|clue| match clue {
            Clue::Unit(unit) => Some(Some(unit)),
            Clue::Number | Clue::One | Clue::Boolean | Clue::YesOrNo | Clue::TOrF => Some(None),
            _ => None,
        })
    }

    pub(crate) fn currency(&self) -> Option<&'static str> {
        self.clues.first(|clue| if let Clue::Currency(its) = clue { Some(its) } else { None })
    }

    /// The decimal mark of the first number that leaves no doubt.
    pub(crate) fn decimal_mark(&self) -> Option<DecimalMark> {
        self.clues.first(|clue| if let Clue::Needs(mark) = clue { Some(mark) } else { None })
    }

    pub(crate) fn has_marks(&self) -> bool {
        self.clues.iter().any(|example| matches!(example.clue, Clue::Needs(_) | Clue::Lone(_)))
    }

    pub(crate) fn has_commas(&self) -> bool {
        let clues =
            [Clue::Needs(DecimalMark::Comma), Clue::Lone(DecimalMark::Comma), Clue::Thousands];
        clues.into_iter().any(|clue| self.clues.has(clue))
    }

    /// The orders that suit the dates, or those before the first that rules out the last order.
    pub(crate) fn date_orders(&self) -> Orders {
        self.clues.iter().fold(Orders::such_that(|_| true), |left, example| match example.clue {
            Clue::Orders(its) if its.iter().any(|order| left.has(order)) => {
                Orders::such_that(|order: DateOrder| left.has(order) && its.has(order))
            }
            _ => left,
        })
    }
}

pub(super) fn is_like_a_date(word: &[u8]) -> bool {
    str::from_utf8(word).is_ok_and(starts_like_a_date)
}

fn earliest<'a>(words: impl Iterator<Item = (usize, &'a [u8])>) -> Option<Quote> {
    words.min().map(|(row, word)| (row, word.into()))
}
