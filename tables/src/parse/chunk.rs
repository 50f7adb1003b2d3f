//! One parsed column of one batch, with counts of the kinds of cell that it held.

use hedgerow_core::data::Narrowing;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::large::LargeValues;
use crate::cell::TypeHints;

#[derive(Debug, Default)]
pub(crate) struct ColumnChunk {
    /// Each row's number, string code or NaN. Numbers and codes cannot be told apart, so a column
    /// with both is either refused or read again as text.
    pub(crate) values: Vec<f32>,
    pub(crate) strings: FxHashMap<Box<[u8]>, StringEntry>,
    /// What has been subtracted from each number in `values`.
    pub(crate) origin: f64,
    /// It sees the numbers as they were written, and `large` sees them less the origin.
    pub(crate) narrowing: Narrowing,
    pub(crate) large: LargeValues,
    pub(crate) type_hints: TypeHints,
    pub(crate) seen: SeenCells,
    pub(crate) n_strings: usize,
    /// The number of cells such as `yes` and `F`, which are stored as 1 and 0.
    pub(crate) n_yes_no: usize,
    pub(crate) n_missing: usize,
    /// The sum over the rows that were dropped for having no label. A row of totals may include
    /// them.
    pub(crate) unlabelled_sum: f64,
}

/// A distinct string of a chunk.
#[derive(Clone, Copy, Debug)]
pub(crate) struct StringEntry {
    /// The string's code within the chunk. Codes are given in order of first appearance.
    pub(crate) code: usize,
    pub(crate) first_row: usize,
}

/// The kinds of cell that occurred in some rows of a column.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct SeenCells {
    /// Empty or null cells.
    pub(crate) blanks: bool,
    /// Raw text such as `NA`, which was read as missing.
    pub(crate) missing_tokens: bool,
    /// Raw text such as `None`, which was read as missing but is a category if the column is text.
    pub(crate) ambiguous_missing: bool,
    pub(crate) typed_strings: bool,
    pub(crate) typed_booleans: bool,
    /// Typed numbers with a fraction. Only cells that are typed one by one, as a workbook's are,
    /// set this.
    pub(crate) typed_fractions: bool,
}

impl SeenCells {
    pub(crate) fn or(self, other: Self) -> Self {
        Self {
            blanks: self.blanks | other.blanks,
            missing_tokens: self.missing_tokens | other.missing_tokens,
            ambiguous_missing: self.ambiguous_missing | other.ambiguous_missing,
            typed_strings: self.typed_strings | other.typed_strings,
            typed_booleans: self.typed_booleans | other.typed_booleans,
            typed_fractions: self.typed_fractions | other.typed_fractions,
        }
    }
}

impl ColumnChunk {
    pub(crate) fn n_numbers(&self) -> usize {
        self.values.len() - self.n_strings - self.n_yes_no - self.n_missing
    }

    /// The sum of the chunk's numbers. It is valid with at most one distinct string, whose code is
    /// 0.
    pub(crate) fn sum(&self) -> f64 {
        self.numbers().filter(|number| !number.is_nan()).sum()
    }

    /// The values with their origin added back.
    pub(crate) fn numbers(&self) -> impl DoubleEndedIterator<Item = f64> + ExactSizeIterator {
        self.values.iter().map(|&value| f64::from(value) + self.origin)
    }

    /// The chunk's distinct strings, in order of first appearance.
    pub(crate) fn into_strings(self) -> Vec<Box<[u8]>> {
        let mut strings: Vec<_> = self.strings.into_iter().collect();
        strings.sort_unstable_by_key(|(_, entry)| entry.code);
        strings.into_iter().map(|(text, _)| text).collect()
    }
}
