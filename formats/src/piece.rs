//! One column of one block of rows, and a summary of what was in it.

use hedgerow_core::data::Narrowing;
use rustc_hash::FxHashMap;

use crate::cell::{self, Cell};

/// How to read a column's cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    /// As whatever they turn out to be.
    Unknown,
    Numbers,
    Text,
}

#[derive(Debug)]
pub(crate) struct Piece {
    pub(crate) kind: Kind,
    /// Each row's number, its word's code, or NaN. Numbers and codes cannot be told apart, so a
    /// column that has both is refused or read again as text.
    pub(crate) values: Vec<f32>,
    pub(crate) words: FxHashMap<Box<[u8]>, Word>,
    pub(crate) narrowing: Narrowing,
    pub(crate) n_words: usize,
    /// Whether it held something like `None`, which is a category if the column is text.
    pub(crate) has_doubtful_gaps: bool,
    n_gaps: usize,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Word {
    /// Its number within the piece.
    pub(crate) code: usize,
    pub(crate) first_row: usize,
}

impl Piece {
    pub(crate) fn new(kind: Kind, expected_rows: usize) -> Self {
        Self {
            kind,
            values: Vec::with_capacity(expected_rows),
            words: FxHashMap::default(),
            narrowing: Narrowing::default(),
            n_words: 0,
            has_doubtful_gaps: false,
            n_gaps: 0,
        }
    }

    pub(crate) fn n_numbers(&self) -> usize {
        self.values.len() - self.n_words - self.n_gaps
    }

    /// Adds a number that is not NaN, to a piece that is not text.
    #[inline]
    pub(crate) fn push_number(&mut self, number: f64) {
        self.values.push(self.narrowing.narrow(number));
    }

    pub(crate) fn push_gap(&mut self) {
        self.n_gaps += 1;
        self.values.push(f32::NAN);
    }

    /// Adds a cell as it was written.
    pub(crate) fn push_text(&mut self, text: &[u8]) {
        let text = text.trim_ascii();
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

    fn classify(&self, text: &[u8]) -> Cell {
        match self.kind {
            Kind::Text if cell::is_gap(text) => Cell::Gap,
            Kind::Text => Cell::Word,
            Kind::Unknown | Kind::Numbers => cell::classify(text),
        }
    }
}
