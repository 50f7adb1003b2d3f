//! Builds histograms from the sparse layout of bins, with one addition for each stored value.

use std::ops::AddAssign;

use bytemuck::Zeroable;
use hedgerow_core::bins::SparseBins;
use hedgerow_core::gradients::Sums;
use hedgerow_support::memory::prefetch;
use hedgerow_support::simd;

use super::entry::{Entry, ROWS_PER_CELL, RowSlice, for_each_block, n_rows_of};

const ROWS_AHEAD: usize = 4;
const CELLS_PER_CACHE_LINE: usize = 16;
/// Narrow cells must be widened after each block, which pays only if a cell averages this many
/// additions.
const MIN_ADDS_PER_CELL: usize = 3;

/// Adds some rows to the histogram `out`. A row has about `row_len` values.
pub(super) fn add_to_histogram<E: Entry>(
    bins: &SparseBins,
    slices: &[RowSlice<'_, E>],
    row_len: usize,
    out: &mut [Sums],
) {
    let block_rows = n_rows_of(slices).min(ROWS_PER_CELL);
    let is_narrow = size_of::<E::Cell>() < size_of::<Sums>() && !simd::is_scalar();
    if !is_narrow || block_rows * row_len < MIN_ADDS_PER_CELL * out.len() {
        return add_rows(bins, slices, E::sums, out);
    }
    let mut cells: Vec<E::Cell> = bytemuck::zeroed_vec(out.len());
    for_each_block(slices, |block| {
        add_rows(bins, block, E::cell, &mut cells);
        simd::vectorized(
            #[inline(always)]
            || {
                for (total, cell) in out.iter_mut().zip(&mut cells) {
                    *total += E::widen(std::mem::replace(cell, Zeroable::zeroed()));
                }
            },
        );
    });
}

fn add_rows<E: Entry, C: Copy + AddAssign>(
    bins: &SparseBins,
    slices: &[RowSlice<'_, E>],
    gradient: impl Fn(E) -> C,
    out: &mut [C],
) {
    for slice in slices {
        let cells_of = |entry: &E| bins.row(slice.first_row + entry.offset());
        for (idx, entry) in slice.entries.iter().enumerate() {
            if let Some(ahead) = slice.entries.get(idx + 3 * ROWS_AHEAD) {
                prefetch(bins.row_starts(), slice.first_row + ahead.offset());
            }
            if let Some(ahead) = slice.entries.get(idx + ROWS_AHEAD).map(cells_of) {
                (0..ahead.len()).step_by(CELLS_PER_CACHE_LINE).for_each(|idx| prefetch(ahead, idx));
                prefetch(ahead, ahead.len().saturating_sub(1));
            }
            let gradient = gradient(*entry);
            let (groups, rest) = cells_of(entry).as_chunks::<4>();
            for group in groups {
                group.iter().for_each(|&cell| out[cell as usize] += gradient);
            }
            rest.iter().for_each(|&cell| out[cell as usize] += gradient);
        }
    }
}
