//! Builds histograms from the dense layout of bins.
//!
//! A node's rows are scattered, so bins are kept a second time by row, in *tiles* of up to 32
//! bytes: half a cache line. Each byte is a *feature bundle*, which holds one column or several
//! small ones. Columns of more than 256 codes are stored beside the bundles, in two bytes each.
//!
//! | Module | Its job |
//! |---|---|
//! | `tiling`, `bundles` | Put columns into tiles and bundles |
//! | `kernel` | Adds rows to a histogram |
//! | `vector` | The same for several outputs at once |
//! | `few_rows` | Builds a small node's columns one at a time |

mod bundles;
mod few_rows;
mod kernel;
mod tiling;
mod vector;

use std::ops::Range;

use hedgerow_core::Result;
use hedgerow_core::bins::{BinMatrix, Codes, DenseBins};
use hedgerow_core::gradients::Sums;
use hedgerow_support::memory::{Buffer, Held, prefetch};
use hedgerow_support::simd;

use super::entry::{Entry, RowSlice};
use bundles::FeatureBundle;
use kernel::ByteRows;
pub(super) use tiling::{all_tiles, is_worth_selecting, selected_tiles};

/// The bins of some of a run of columns, by row.
pub(super) struct Tile {
    columns: Range<usize>,
    /// The columns of the run that the tile holds, and the byte of each that has one to itself.
    members: Vec<(u32, Option<u8>)>,
    bundles: Vec<FeatureBundle>,
    bytes: ByteRows,
    /// The cells of each two-byte column, counted from the tile's first, and their codes by row.
    u16_cells: Vec<Range<usize>>,
    u16_codes: Buffer<u16>,
    /// Columns of over 65,536 codes. They are rare, so they are read from the `BinMatrix` and not
    /// copied.
    other_columns: Vec<usize>,
}

/// What becomes of the sums that a histogram already has.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum OldSums {
    Kept,
    /// Each column is cleared just before it is written, while it is in the L1 cache.
    Cleared,
}

impl Tile {
    /// Pages in the tile's copy of some `rows`, if it is in a file. That leaves out the [other
    /// columns](Self::other_columns).
    pub(super) fn hold(&self, rows: Range<usize>, held: &mut Held) -> Result<()> {
        let stride = self.u16_cells.len();
        self.u16_codes.hold(rows.start * stride..rows.end * stride, held)?;
        self.bytes.hold(rows, held)
    }

    /// The tile's columns that are read from the `BinMatrix` and not copied.
    pub(super) fn other_columns(&self) -> impl Iterator<Item = usize> {
        self.other_columns.iter().copied()
    }

    pub(super) fn columns(&self) -> Range<usize> {
        self.columns.clone()
    }

    pub(super) fn n_bundles(&self) -> usize {
        self.bundles.len() + self.u16_cells.len() + self.other_columns.len()
    }

    /// Adds some rows to `out`, the histogram of this tile's run of columns.
    pub(super) fn add_rows<E: Entry>(
        &self,
        bins: &BinMatrix,
        dense: &DenseBins,
        slices: &[RowSlice<'_, E>],
        old: OldSums,
        out: &mut [Sums],
    ) {
        if simd::is_scalar() {
            let columns = self.members.iter().map(|&(column_idx, _)| column_idx as usize);
            return self.add_plainly(columns, bins, dense, slices, old, out);
        }
        kernel::add_bundles(&self.bytes, &self.bundles, slices, old, out);
        self.add_unbundled(bins, dense, slices, old, out);
    }

    /// Whether some column has over 256 codes, and so is in no bundle.
    pub(super) fn has_unbundled(&self) -> bool {
        self.n_bundles() > self.bundles.len()
    }

    /// As [`add_rows`](Self::add_rows), for only the columns that are in no bundle.
    pub(super) fn add_unbundled<E: Entry>(
        &self,
        bins: &BinMatrix,
        dense: &DenseBins,
        slices: &[RowSlice<'_, E>],
        old: OldSums,
        out: &mut [Sums],
    ) {
        self.add_plainly(self.other_columns(), bins, dense, slices, old, out);
        if old == OldSums::Cleared {
            self.u16_cells.iter().for_each(|cells| out[cells.clone()].fill(Sums::default()));
        }
        if !self.u16_cells.is_empty() {
            slices.iter().for_each(|&slice| self.add_u16(slice, out));
        }
    }

    fn add_plainly<E: Entry>(
        &self,
        columns: impl Iterator<Item = usize>,
        bins: &BinMatrix,
        dense: &DenseBins,
        slices: &[RowSlice<'_, E>],
        old: OldSums,
        out: &mut [Sums],
    ) {
        for column_idx in columns {
            let first_cell = bins.cells(self.columns.start..column_idx).len();
            let cells = &mut out[first_cell..][..bins.columns()[column_idx].n_bins()];
            if old == OldSums::Cleared {
                cells.fill(Sums::default());
            }
            add_column(dense.column(column_idx), slices, cells);
        }
    }

    fn add_u16<E: Entry>(&self, slice: RowSlice<'_, E>, out: &mut [Sums]) {
        const ROWS_AHEAD: usize = 12;
        let stride = self.u16_cells.len();
        let codes = &self.u16_codes[slice.first_row * stride..];
        for (idx, entry) in slice.entries.iter().enumerate() {
            if let Some(ahead) = slice.entries.get(idx + ROWS_AHEAD) {
                prefetch(codes, ahead.offset() * stride);
                prefetch(codes, (ahead.offset() + 1) * stride - 1);
            }
            let sums = entry.sums();
            for (cells, &code) in self.u16_cells.iter().zip(&codes[entry.offset() * stride..]) {
                let cell = cells.start + usize::from(code);
                if cell < cells.end {
                    out[cell] += sums;
                }
            }
        }
    }
}

/// Adds rows to one column's cells. This is the scalar reference for the tiles' kernels.
pub(super) fn add_column<E: Entry>(
    codes: Codes<'_>,
    slices: &[RowSlice<'_, E>],
    cells: &mut [Sums],
) {
    for slice in slices {
        for entry in slice.entries {
            if let Some(cell) = cells.get_mut(codes.get(slice.first_row + entry.offset()) as usize)
            {
                *cell += entry.sums();
            }
        }
    }
}
