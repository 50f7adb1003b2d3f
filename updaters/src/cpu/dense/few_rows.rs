//! Builds the histogram of a node of few rows one column at a time, leaving out empty bins.
//!
//! A bitmap has a bit for each code that occurs. A code's cell is then the number of bits below its
//! own, so nothing is sorted and no loop's length depends on the codes:
//!
//! ```text
//! codes [7 2 7 4]   bits {2 4 7}   cells of the rows [2 0 2 1]
//! ```

use hedgerow_core::bins::{BinMatrix, DenseBins};
use hedgerow_core::gradients::Sums;
use hedgerow_core::plugin::ColumnCells;
use hedgerow_support::simd;

use super::Tile;
use super::bundles::{BUNDLE_CODES, TILE_BUNDLES};
use crate::cpu::entry::{Entry, RowSlice, n_rows_of, rows_of};

/// Empty bins are left out if there are more than this many bins for each row.
const BINS_PER_ROW: usize = 2;
/// The same for columns of over 256 codes, whose rows must be sorted for it.
const BINS_PER_SORTED_ROW: usize = 8;

/// For each code, the bitmap that has only its bit.
static BITMAPS: [[u64; 4]; BUNDLE_CODES] = {
    let (mut bitmaps, mut code) = ([[0; 4]; BUNDLE_CODES], 0);
    while code < BUNDLE_CODES {
        bitmaps[code][code / 64] = 1 << (code % 64);
        code += 1;
    }
    bitmaps
};

impl Tile {
    /// Calls `visit` with the histogram that some rows give each of `columns`, which the tile holds.
    pub(in crate::cpu) fn visit_columns<E: Entry>(
        &self,
        bins: &BinMatrix,
        dense: &DenseBins,
        slices: &[RowSlice<'_, E>],
        columns: &[u32],
        visit: &mut dyn FnMut(u32, ColumnCells<'_>),
    ) {
        let (n_rows, read) = (n_rows_of(slices), self.bytes.reader());
        let (mut rows, mut gradients) = (Vec::with_capacity(n_rows), Vec::with_capacity(n_rows));
        for &RowSlice { first_row, entries } in slices {
            rows.extend(entries.iter().map(|entry| *read(first_row + entry.offset())));
            gradients.extend(entries.iter().map(|entry| entry.sums()));
        }
        let mut column = Column { cells: Vec::new(), bins: Vec::new() };
        let mut members = self.members.iter();
        for &column_idx in columns {
            let n_bins = bins.columns()[column_idx as usize].n_bins();
            let byte = members.find(|&&(idx, _)| idx == column_idx).and_then(|&(_, byte)| byte);
            let cells = match byte.filter(|_| !simd::is_scalar()) {
                Some(byte) => {
                    let codes = rows.iter().map(|row| row[usize::from(byte) % TILE_BUNDLES]);
                    let column = &mut column;
                    simd::vectorized(
                        #[inline(always)]
                        || match BINS_PER_ROW * n_rows < n_bins {
                            true => column.add_by_bitmap(codes, &gradients, n_bins),
                            false => column.add(codes.map(u32::from), &gradients, n_bins),
                        },
                    )
                }
                None => {
                    let all = dense.column(column_idx as usize);
                    let codes = rows_of(slices).map(|row| all.get(row));
                    match BINS_PER_SORTED_ROW * n_rows < n_bins {
                        true => column.add_by_sorting(codes, &gradients, n_bins),
                        false => column.add(codes, &gradients, n_bins),
                    }
                }
            };
            visit(column_idx, cells);
        }
    }
}

/// Room for one column's histogram. Each method builds it from the rows' `codes` and `gradients`.
struct Column {
    cells: Vec<Sums>,
    bins: Vec<u32>,
}

impl Column {
    #[inline(always)]
    fn add(
        &mut self,
        codes: impl Iterator<Item = u32>,
        gradients: &[Sums],
        n_bins: usize,
    ) -> ColumnCells<'_> {
        let cells = cleared(&mut self.cells, n_bins + 1);
        codes.zip(gradients).for_each(|(code, &sums)| cells[code as usize] += sums);
        ColumnCells::whole(&cells[..n_bins])
    }

    #[inline(always)]
    fn add_by_bitmap(
        &mut self,
        codes: impl Iterator<Item = u8> + Clone,
        gradients: &[Sums],
        n_bins: usize,
    ) -> ColumnCells<'_> {
        let mut bitmap = [0u64; 4];
        for code in codes.clone() {
            bitmap = std::array::from_fn(|idx| bitmap[idx] | BITMAPS[usize::from(code)][idx]);
        }
        let [a, b, c, d] = bitmap.map(u64::count_ones);
        let n_before = [0, a, a + b, a + b + c];

        let cells = cleared(&mut self.cells, gradients.len());
        self.bins.resize(cells.len(), 0);
        let bins = &mut self.bins[..cells.len()];
        for (code, &sums) in codes.zip(gradients) {
            let (word, bit) = (usize::from(code / 64), code % 64);
            let idx = (n_before[word] + (bitmap[word] & ((1 << bit) - 1)).count_ones()) as usize;
            cells[idx] += sums;
            bins[idx] = code.into();
        }
        self.without_missing((a + b + c + d) as usize, n_bins)
    }

    fn add_by_sorting(
        &mut self,
        codes: impl Iterator<Item = u32>,
        gradients: &[Sums],
        n_bins: usize,
    ) -> ColumnCells<'_> {
        let mut rows: Vec<(u32, u32)> = codes.zip(0..).collect();
        rows.sort_unstable_by_key(|&(code, _)| code);
        self.cells.clear();
        self.bins.clear();
        for run in rows.chunk_by(|a, b| a.0 == b.0) {
            self.bins.push(run[0].0);
            self.cells.push(run.iter().map(|&(_, row)| gradients[row as usize]).sum());
        }
        self.without_missing(self.bins.len(), n_bins)
    }

    /// The first `n_cells` cells, less the last if it is that of missing values.
    #[inline(always)]
    fn without_missing(&self, n_cells: usize, n_bins: usize) -> ColumnCells<'_> {
        let n_cells = n_cells - usize::from(self.bins[..n_cells].last() == Some(&(n_bins as u32)));
        ColumnCells { cells: &self.cells[..n_cells], bins: Some(&self.bins[..n_cells]) }
    }
}

#[inline(always)]
fn cleared(cells: &mut Vec<Sums>, n_cells: usize) -> &mut [Sums] {
    cells.clear();
    cells.resize(n_cells, Sums::default());
    cells
}
