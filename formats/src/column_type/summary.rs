//! What consecutive rows of one column held, whatever notation they were read in.

use hedgerow_core::data::{DateOrder, DecimalMark, Narrowing, Unit};

use crate::cell::{Clue, Clues, Orders};
use crate::piece::{Kind, Piece};

/// Summaries are merged in the order of their rows, and how the rows were cut makes no difference.
#[derive(Clone, Debug, Default)]
pub(crate) struct Summary {
    pub(crate) n_rows: usize,
    pub(crate) n_numbers: usize,
    pub(crate) n_answers: usize,
    pub(crate) n_words: usize,
    pub(crate) has_doubtful_gaps: bool,
    /// Whether some file left it open whether the column is text.
    pub(crate) is_undeclared: bool,
    pub(crate) narrowing: Narrowing,
    pub(crate) clues: Clues,
}

impl Summary {
    pub(crate) fn of<'a>(pieces: impl IntoIterator<Item = &'a Piece>) -> Self {
        let of_piece = |piece: &Piece| Self {
            n_rows: piece.values.len(),
            n_numbers: piece.n_numbers(),
            n_answers: piece.n_answers,
            n_words: piece.n_words,
            has_doubtful_gaps: piece.has_doubtful_gaps,
            is_undeclared: piece.kind != Kind::Text,
            narrowing: piece.narrowing,
            clues: piece.clues.clone(),
        };
        pieces.into_iter().map(of_piece).fold(Self::default(), Self::followed_by)
    }

    pub(crate) fn followed_by(mut self, later: Self) -> Self {
        self.clues.append(&later.clues, self.n_rows);
        self.n_rows += later.n_rows;
        self.n_numbers += later.n_numbers;
        self.n_answers += later.n_answers;
        self.n_words += later.n_words;
        self.has_doubtful_gaps |= later.has_doubtful_gaps;
        self.is_undeclared |= later.is_undeclared;
        self.narrowing.merge(&later.narrowing);
        self
    }

    /// Whether some cell is more than a gap, a word or a zero.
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
