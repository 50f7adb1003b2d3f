//! Builds histograms from the dense layout of bins.
//!
//! A node's rows are scattered, so bins are kept a second time by row, in *tiles* of up to 32
//! bytes: half a cache line. Each byte is a *feature bundle*, which holds one column or several
//! small ones. Columns of more than 256 codes are stored beside the bundles, in two bytes each.

mod bundles;
mod kernel;

use std::ops::Range;

use hedgerow_core::Result;
use hedgerow_core::bins::{BinMatrix, Codes, DenseBins};
use hedgerow_core::gradients::Sums;
use hedgerow_support::memory::{Buffer, Held, prefetch};
use hedgerow_support::simd;
use rayon::prelude::*;

use super::entry::{Entry, RowSlice};
use bundles::{FeatureBundle, TILE_BUNDLES, TileBundler};
use kernel::ByteRows;

/// Up to this many rows, bins stay in cache anyway, and smaller tiles give more threads work.
const FEW_ROWS: usize = 16_384;
/// The most two-byte columns in a tile.
const TILE_U16_COLUMNS: usize = 16;
const TRANSPOSE_ROWS: usize = 512;

/// The bins of a run of columns, by row.
pub(super) struct Tile {
    columns: Range<usize>,
    bundles: Vec<FeatureBundle>,
    bytes: ByteRows,
    /// The cells of each two-byte column, counted from the tile's first, and their codes by row.
    u16_cells: Vec<Range<usize>>,
    u16_codes: Buffer<u16>,
    /// Columns of over 65,536 codes. They are rare, so they are read from the `BinMatrix` and not
    /// copied.
    other_columns: Vec<usize>,
}

pub(super) fn tiles(bins: &BinMatrix, dense: &DenseBins) -> Result<Vec<Tile>> {
    let n_columns = bins.columns().len();
    let max_bundles = match bins.n_rows() {
        ..=FEW_ROWS => n_columns.div_ceil(n_columns.div_ceil(TILE_BUNDLES / 2).max(1)),
        _ => TILE_BUNDLES,
    };
    let mut tiles = Vec::new();
    let mut next_column = 0;
    while next_column < n_columns {
        let tile = Tile::starting_at(next_column, max_bundles, bins, dense)?;
        next_column = tile.columns.end;
        tiles.push(tile);
    }
    Ok(tiles)
}

impl Tile {
    /// The tile that holds as many columns as fit, starting at `first_column`.
    fn starting_at(
        first_column: usize,
        max_bundles: usize,
        bins: &BinMatrix,
        dense: &DenseBins,
    ) -> Result<Self> {
        let (n_rows, budget, windows) = (bins.n_rows(), bins.budget(), bins.windows()?);
        let mut bundles = TileBundler::new(max_bundles, budget);
        let (mut u16_cells, mut u16_columns, mut other_columns) =
            (Vec::new(), Vec::new(), Vec::new());
        let mut columns = first_column..first_column;
        while let Some(column) = bins.columns().get(columns.end) {
            let first_cell = bins.cells(columns.clone()).len();
            let cells = first_cell..first_cell + column.n_bins();
            if TileBundler::may_pack(n_rows, column.n_codes()) {
                // Bundling reads the whole column and cannot report an unreadable page, so check
                // the pages first.
                windows
                    .iter()
                    .try_for_each(|rows| bins.hold(rows.clone(), [columns.end]).map(drop))?;
            }
            match dense.column(columns.end) {
                Codes::U8(codes) if bundles.add(codes, column.n_codes(), cells.clone())? => {}
                Codes::U16(codes) if u16_columns.len() < TILE_U16_COLUMNS => {
                    u16_cells.push(cells);
                    u16_columns.push(codes);
                }
                Codes::U32(_) => other_columns.push(columns.end),
                _ => break,
            }
            columns.end += 1;
        }
        let n_tiles = bins.columns().len().div_ceil(TILE_BUNDLES);
        let mut bytes = ByteRows::zeroed(n_rows, bundles.codes().len(), n_tiles, budget)?;
        let mut u16_codes = budget.zeroed_to_keep(n_rows * u16_columns.len(), 2 * n_tiles)?;
        let stride = bytes.stride();
        for rows in windows {
            let _held = bins.hold(rows.clone(), columns.clone())?;
            transpose(&bundles.codes(), rows.clone(), bytes.rows_mut(), stride);
            transpose(&u16_columns, rows, &mut u16_codes, u16_columns.len());
        }
        Ok(Self { columns, bundles: bundles.finish(), bytes, u16_cells, u16_codes, other_columns })
    }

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

    /// Adds some rows to `out`, the histogram of this tile's columns.
    pub(super) fn add_rows<E: Entry>(
        &self,
        bins: &BinMatrix,
        dense: &DenseBins,
        slices: &[RowSlice<'_, E>],
        out: &mut [Sums],
    ) {
        let mut add_plainly = |column_idx: usize| {
            let first_cell = bins.cells(self.columns.start..column_idx).len();
            let cells = &mut out[first_cell..][..bins.columns()[column_idx].n_bins()];
            add_column(dense.column(column_idx), slices, cells);
        };
        if simd::is_scalar() {
            return self.columns().for_each(add_plainly);
        }
        self.other_columns().for_each(&mut add_plainly);
        kernel::add_bundles(&self.bytes, &self.bundles, slices, out);
        if !self.u16_cells.is_empty() {
            slices.iter().for_each(|&slice| self.add_u16(slice, out));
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

/// Copies a `window` of rows from column-major `columns` to row-major `rows`.
fn transpose<T: Copy + Send + Sync>(
    columns: &[&[T]],
    window: Range<usize>,
    rows: &mut [T],
    stride: usize,
) {
    if columns.is_empty() {
        return;
    }
    let rows = &mut rows[window.start * stride..window.end * stride];
    rows.par_chunks_mut(TRANSPOSE_ROWS * stride).enumerate().for_each(|(block_idx, rows)| {
        for (slot, column) in columns.iter().enumerate() {
            let codes = &column[window.start + block_idx * TRANSPOSE_ROWS..];
            rows.chunks_exact_mut(stride).zip(codes).for_each(|(row, &code)| row[slot] = code);
        }
    });
}
