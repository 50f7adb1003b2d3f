//! Histograms of the sparse layout: one addition for each stored value.

use hedgerow_core::bins::SparseBins;
use hedgerow_core::gradients::Sums;

use super::entry::{Entry, Piece};
use super::prefetch::prefetch;

const ROWS_AHEAD: usize = 4;
const CELLS_PER_CACHE_LINE: usize = 16;

/// Overwrites `out` with the histogram of some rows over all columns.
pub(super) fn histogram<E: Entry>(bins: &SparseBins, pieces: &[Piece<'_, E>], out: &mut [Sums]) {
    out.fill(Sums::default());
    for piece in pieces {
        let cells_of = |entry: &E| bins.row(piece.first_row + entry.offset());
        for (idx, entry) in piece.entries.iter().enumerate() {
            if let Some(ahead) = piece.entries.get(idx + ROWS_AHEAD).map(cells_of) {
                (0..ahead.len()).step_by(CELLS_PER_CACHE_LINE).for_each(|idx| prefetch(ahead, idx));
            }
            let sums = entry.sums();
            for &cell in cells_of(entry) {
                out[cell as usize] += sums;
            }
        }
    }
}
