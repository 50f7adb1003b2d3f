//! Finds many values' bins at once, with no branch on the data.
//!
//! The cuts are laid out in rows of 16. Comparing a register of values with the last cut of each
//! row finds each value's row, and comparing one value with that whole row finds its bin.
//! [`Column::code`] is the scalar reference.

use hedgerow_support::simd;

use super::column::Column;

const ROW_CUTS: usize = 16;
/// With more rows of cuts than this, a binary search is faster.
const MAX_ROWS: usize = 256;
/// Up to this many cuts, comparing with them all is quicker than two steps.
const FEW_CUTS: usize = 48;

pub(super) struct Encoder<'a> {
    column: &'a Column,
    /// The cuts, padded with NaN, which compares false with every value.
    rows: Vec<[f32; ROW_CUTS]>,
    row_ends: Vec<f32>,
}

impl<'a> Encoder<'a> {
    pub(super) fn new(column: &'a Column) -> Self {
        let (mut rows, mut row_ends) = (Vec::new(), Vec::new());
        let cuts = column.inner_cuts().unwrap_or_default();
        if (FEW_CUTS..MAX_ROWS * ROW_CUTS).contains(&cuts.len()) {
            let (full_rows, rest) = cuts.as_chunks();
            rows.extend(full_rows);
            row_ends.extend(full_rows.iter().map(|row: &[f32; ROW_CUTS]| row[ROW_CUTS - 1]));
            rows.push(std::array::from_fn(|idx| rest.get(idx).copied().unwrap_or(f32::NAN)));
        }
        Self { column, rows, row_ends }
    }

    /// Writes each value's code.
    #[inline(always)]
    pub(super) fn encode(&self, values: &[f32], codes: &mut [u32]) {
        match self.column.inner_cuts().filter(|_| !simd::is_scalar()) {
            Some(cuts) if cuts.len() < FEW_CUTS => count_at_or_below(cuts, values, codes),
            Some(_) if !self.rows.is_empty() => {
                count_at_or_below(&self.row_ends, values, codes);
                for (code, &value) in codes.iter_mut().zip(values) {
                    let row = &self.rows[*code as usize];
                    let in_row: u32 = row.iter().map(|&cut| u32::from(cut <= value)).sum();
                    *code = *code * ROW_CUTS as u32 + in_row;
                }
            }
            _ => codes
                .iter_mut()
                .zip(values)
                .for_each(|(code, &value)| *code = self.column.code(value)),
        }
        let missing = self.column.n_bins() as u32;
        for (code, value) in codes.iter_mut().zip(values) {
            *code = if value.is_nan() { missing } else { *code };
        }
    }
}

/// Writes how many of `cuts` are at or below each value.
#[inline(always)]
fn count_at_or_below(cuts: &[f32], values: &[f32], counts: &mut [u32]) {
    counts.fill(0);
    for &cut in cuts {
        for (count, &value) in counts.iter_mut().zip(values) {
            *count += u32::from(cut <= value);
        }
    }
}
