//! Converts the entries of sparse rows to `f32`.

use std::collections::BTreeMap;
use std::ops::Range;

use hedgerow_core::data::Narrowing;

use crate::batch::SparseEntries;
use crate::cell::Notation;

#[derive(Clone, Debug, Default)]
pub(crate) struct SparseRules {
    /// The indices of the ignored features, in ascending order.
    pub(crate) ignored: Vec<u32>,
    /// Whether an entry such as `3:nan` must be stored, because an absent entry would be zero.
    pub(crate) stores_missing: bool,
    /// Only the notation's missing markers are used.
    pub(crate) notation: Notation,
    /// The origins of the model that the rows are read for.
    pub(crate) origins: BTreeMap<usize, i64>,
}

#[derive(Debug, Default)]
pub(crate) struct SparseChunk {
    pub(crate) row_ends: Vec<usize>,
    pub(crate) indices: Vec<u32>,
    pub(crate) values: Vec<f32>,
    pub(crate) n_features: usize,
    /// The loss in rounding to `f32`, only for features with an extreme value. Tracking every
    /// feature could take more memory than the values.
    pub(crate) narrowings: BTreeMap<u32, Narrowing>,
}

impl SparseRules {
    /// Converts the entries of `rows`, which count from `first_row`.
    pub(super) fn parse(
        &self,
        entries: &SparseEntries,
        first_row: usize,
        rows: &[Range<usize>],
    ) -> SparseChunk {
        let mut chunk = SparseChunk { n_features: entries.n_features, ..SparseChunk::default() };
        let spans = || rows.iter().cloned().flatten().map(|row| entries.span(first_row + row));
        let stored = |at: usize| {
            let (index, value) = (entries.indices[at], entries.values[at]);
            let value = if self.notation.marks_number(value) { f64::NAN } else { value };
            let value =
                value - self.origins.get(&(index as usize)).map_or(0.0, |&origin| origin as f64);
            let is_stored = self.stores_missing || !value.is_nan();
            (is_stored && self.ignored.binary_search(&index).is_err()).then_some((index, value))
        };
        let n_entries = spans().map(|span| span.len()).sum();
        chunk.indices.reserve_exact(n_entries);
        chunk.values.reserve_exact(n_entries);
        for span in spans() {
            for (index, value) in span.filter_map(stored) {
                if is_extreme(value) {
                    chunk.narrowings.entry(index).or_default();
                }
                chunk.indices.push(index);
                chunk.values.push(value as f32);
            }
            chunk.row_ends.push(chunk.indices.len());
        }
        if !chunk.narrowings.is_empty() {
            for (index, value) in spans().flatten().filter_map(stored) {
                chunk.narrowings.get_mut(&index).map(|narrowing| narrowing.narrow(value));
            }
        }
        chunk
    }
}

/// Whether a value is outside the range in which `f32` keeps every whole number and full precision.
fn is_extreme(value: f64) -> bool {
    let size = value.abs();
    size > f64::from(1 << f32::MANTISSA_DIGITS)
        || (size > 0.0 && size < f64::from(f32::MIN_POSITIVE))
}
