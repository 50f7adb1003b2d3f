//! One column of one block of rows, and what was seen in it.

use hedgerow_core::data::{DecimalMark, Narrowing};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::cell::{self, Cell, Clues, Decimals, Notation, Plain, Shape};

/// How to read a column's cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Kind {
    /// As whatever they turn out to be.
    Unknown,
    Numbers,
    Text,
}

#[derive(Debug)]
pub(crate) struct Piece {
    pub(crate) kind: Kind,
    pub(crate) notation: Notation,
    /// Each row's number, its word's code, or NaN. Numbers and codes cannot be told apart, so a
    /// column that has both is refused or read again as text.
    pub(crate) values: Vec<f32>,
    pub(crate) words: FxHashMap<Box<[u8]>, Word>,
    pub(crate) narrowing: Narrowing,
    pub(crate) clues: Clues,
    pub(crate) n_words: usize,
    /// Cells such as `yes` and `F`, which are stored as 1 and 0.
    pub(crate) n_answers: usize,
    /// Whether it held something like `None`, which is a category if the column is text.
    pub(crate) has_doubtful_gaps: bool,
    n_gaps: usize,
    /// The plain numbers whose clues have been noted.
    familiar: Shape,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Word {
    /// Its number within the piece.
    pub(crate) code: usize,
    pub(crate) first_row: usize,
}

impl Piece {
    pub(crate) fn new(kind: Kind, expected_rows: usize) -> Self {
        Self::in_notation(kind, Notation::default(), expected_rows)
    }

    pub(crate) fn in_notation(kind: Kind, notation: Notation, expected_rows: usize) -> Self {
        Self {
            kind,
            notation,
            values: Vec::with_capacity(expected_rows),
            words: FxHashMap::default(),
            narrowing: Narrowing::default(),
            clues: Clues::default(),
            n_words: 0,
            n_answers: 0,
            has_doubtful_gaps: false,
            n_gaps: 0,
            familiar: Shape::default(),
        }
    }

    pub(crate) fn n_numbers(&self) -> usize {
        self.values.len() - self.n_words - self.n_answers - self.n_gaps
    }

    /// Adds a number that is not NaN, to a piece that is not text.
    #[inline]
    pub(crate) fn push_number(&mut self, number: f64) {
        self.values.push(self.narrowing.narrow(number));
    }

    /// Adds a plain number to a piece that is not text.
    #[inline]
    pub(crate) fn push_plain(&mut self, number: Plain<'_>) {
        if self.familiar.covers(number) {
            self.push_number(number.value);
        } else {
            self.push_unfamiliar(number);
        }
    }

    /// Adds all of `decimals` to a piece that is not text, unless any needs a closer look. Says
    /// whether it did.
    #[inline]
    pub(crate) fn push_at_once(&mut self, decimals: &Decimals) -> bool {
        let values = decimals.all().filter(|_| self.familiar.covers_all(decimals));
        values.inspect(|values| self.narrowing.narrow_all(values, &mut self.values)).is_some()
    }

    #[cold]
    fn push_unfamiliar(&mut self, number: Plain<'_>) {
        self.push_text(number.text);
        let shape = Shape::of(number);
        let is_thousands = shape.is_lone_point() && self.notation.groups_by(DecimalMark::Point);
        if !is_thousands && self.notation.missing.iter().all(|(_, number)| number.is_none()) {
            self.familiar.add(shape);
        }
    }

    pub(crate) fn push_gap(&mut self) {
        self.n_gaps += 1;
        self.values.push(f32::NAN);
    }

    /// Adds a cell as it was written.
    pub(crate) fn push_text(&mut self, text: &[u8]) {
        let text = cell::trimmed(text);
        let code = match self.words.get(text) {
            Some(word) => word.code,
            None => match self.classify(text) {
                Cell::Number(number) => return self.push_number(number),
                Cell::Gap => return self.push_gap(),
                Cell::GapAmongNumbers => {
                    self.has_doubtful_gaps = true;
                    return self.push_gap();
                }
                Cell::Word => {
                    let word = Word { code: self.words.len(), first_row: self.values.len() };
                    self.words.insert(text.into(), word);
                    word.code
                }
            },
        };
        self.n_words += 1;
        self.values.push(code as f32);
    }

    fn classify(&mut self, text: &[u8]) -> Cell {
        if cell::is_gap(text) || self.notation.is_missing(text) {
            return Cell::Gap;
        }
        if self.kind == Kind::Text {
            return Cell::Word;
        }
        let value = self.notation.read(text, |clue| {
            self.n_answers += usize::from(clue.is_answer());
            self.clues.note(clue, self.values.len(), text);
        });
        value.map_or_else(|| cell::gap_or_word(text), Cell::Number)
    }
}
