//! One column of one block of rows, and what was seen in it.

use hedgerow_core::data::Narrowing;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::cell::Clues;

#[derive(Debug, Default)]
pub(crate) struct ColumnChunk {
    /// Each row's number, its word's code, or NaN. Numbers and codes cannot be told apart, so a
    /// column that has both is refused or read again as text.
    pub(crate) values: Vec<f32>,
    pub(crate) words: FxHashMap<Box<[u8]>, Word>,
    pub(crate) narrowing: Narrowing,
    pub(crate) clues: Clues,
    pub(crate) seen: Seen,
    pub(crate) n_words: usize,
    /// Cells such as `yes` and `F`, which are stored as 1 and 0.
    pub(crate) n_answers: usize,
    pub(crate) n_missing: usize,
    /// The sum over the rows that were left out for having no label, which a total still counts.
    pub(crate) unlabelled_sum: f64,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Word {
    /// Its number within the chunk, in the order of first rows.
    pub(crate) code: usize,
    pub(crate) first_row: usize,
}

/// The sorts of cell that some rows of a column had.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Seen {
    /// Empty or null ones.
    pub(crate) blanks: bool,
    /// Raw text such as `NA`, which was read as missing.
    pub(crate) missing_words: bool,
    /// Such as `None`, which was read as missing but is a category if the column is text.
    pub(crate) doubtful_missing: bool,
    pub(crate) typed_strings: bool,
    pub(crate) typed_booleans: bool,
    /// Only of cells that are typed one by one, as a workbook's are.
    pub(crate) typed_fractions: bool,
}

impl Seen {
    pub(crate) fn or(self, other: Self) -> Self {
        Self {
            blanks: self.blanks | other.blanks,
            missing_words: self.missing_words | other.missing_words,
            doubtful_missing: self.doubtful_missing | other.doubtful_missing,
            typed_strings: self.typed_strings | other.typed_strings,
            typed_booleans: self.typed_booleans | other.typed_booleans,
            typed_fractions: self.typed_fractions | other.typed_fractions,
        }
    }
}

impl ColumnChunk {
    pub(crate) fn n_numbers(&self) -> usize {
        self.values.len() - self.n_words - self.n_answers - self.n_missing
    }

    /// The sum of its numbers, if it has at most one word, whose code is then 0.
    pub(crate) fn sum(&self) -> f64 {
        self.values.iter().filter(|value| !value.is_nan()).map(|&value| f64::from(value)).sum()
    }

    /// Its distinct words, in the order of their first rows.
    pub(crate) fn into_words(self) -> Vec<Box<[u8]>> {
        let mut words: Vec<_> = self.words.into_iter().collect();
        words.sort_unstable_by_key(|(_, word)| word.code);
        words.into_iter().map(|(text, _)| text).collect()
    }
}
