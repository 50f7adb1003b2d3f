//! The histogram kernel for trees with vector leaves: one SIMD addition serves several outputs.
//!
//! It works as [`super::kernel`] does, with a scratch table whose cells are [`Lanes`]. Those are so
//! large that a pass takes few bundles, so a block's codes and gradients are first copied into
//! arrays that every pass reads in order.

use std::cell::RefCell;

use bytemuck::{Pod, Zeroable};
use hedgerow_core::gradients::Sums;
use hedgerow_support::memory::prefetch;
use hedgerow_support::simd;

use super::bundles::{BUNDLE_CODES, FeatureBundle};
use super::{OldSums, Tile};
use crate::cpu::entry::{Entry, ROWS_PER_CELL, RowSlice, for_each_block, rows_of};
use crate::cpu::outputs::{Lanes, OutputGroups, outputs_per_group};

/// The bundles of a pass, whose cells fill a small L1 cache.
const PASS_BUNDLES: usize = 4;
/// Rows from the codes of one pass to the next. The padding keeps them in different cache sets.
const PASS_PITCH: usize = ROWS_PER_CELL + 16;
/// How many rows ahead bins are prefetched.
const ROWS_AHEAD: usize = 16;

/// [`Lanes`] that do not straddle cache lines.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(32))]
struct Cell(Lanes);

type Table = [[Cell; BUNDLE_CODES]; PASS_BUNDLES];

/// A block's rows, their codes for each pass, and their gradients for one group of outputs.
#[derive(Default)]
struct Block {
    rows: Vec<usize>,
    codes: Vec<[u8; PASS_BUNDLES]>,
    gradients: Vec<Cell>,
}

thread_local! {
    static BLOCK: RefCell<Block> = RefCell::default();
}

impl Tile {
    /// Overwrites the bundles' cells with the histogram of some rows. `out` has a plane of `n_cells`
    /// for each of `outputs`, in which the tile's cells start at `first_cell`.
    pub(in crate::cpu) fn build_outputs<E: Entry>(
        &self,
        slices: &[RowSlice<'_, E>],
        outputs: OutputGroups<'_>,
        (first_cell, n_cells): (usize, usize),
        out: &mut [Sums],
    ) {
        let (mut old, mut table) = (OldSums::Cleared, Table::zeroed());
        for_each_block(slices, |slices| {
            BLOCK.with_borrow_mut(|Block { rows, codes, gradients }| {
                rows.clear();
                rows_of(slices).for_each(|row| rows.push(row));
                self.copy_codes(rows, codes);
                let groups = outputs.iter().zip(out.chunks_mut(outputs_per_group::<E>() * n_cells));
                for (all, planes) in groups {
                    gradients.clear();
                    simd::vectorized(
                        #[inline(always)]
                        || gradients.extend(rows.iter().map(|&row| Cell(all[row]))),
                    );
                    for (pass, bundles) in self.bundles.chunks(PASS_BUNDLES).enumerate() {
                        simd::vectorized(
                            #[inline(always)]
                            || {
                                add_rows(&codes[pass * PASS_PITCH..], gradients, &mut table);
                                let planes = planes.chunks_mut(n_cells);
                                let planes = planes.map(|plane| &mut plane[first_cell..]);
                                unpack::<E>(bundles, &mut table, old, planes);
                            },
                        );
                    }
                }
            });
            old = OldSums::Kept;
        });
    }

    /// Writes the rows' codes for the first pass, then for the second, and so on.
    fn copy_codes(&self, rows: &[usize], codes: &mut Vec<[u8; PASS_BUNDLES]>) {
        let (read, n_passes) = (self.bytes.reader(), self.bundles.len().div_ceil(PASS_BUNDLES));
        codes.resize(n_passes.max(codes.len() / PASS_PITCH) * PASS_PITCH, [0; PASS_BUNDLES]);
        let passes = &mut codes.as_chunks_mut::<PASS_PITCH>().0[..n_passes];
        for (idx, &row) in (0..ROWS_PER_CELL).zip(rows) {
            if let Some(&ahead) = rows.get(idx + ROWS_AHEAD) {
                prefetch(read(ahead), 0);
            }
            for (pass, &four) in passes.iter_mut().zip(read(row).as_chunks().0) {
                pass[idx] = four;
            }
        }
    }
}

#[inline(always)]
fn add_rows(codes: &[[u8; PASS_BUNDLES]], gradients: &[Cell], table: &mut Table) {
    for (codes, &Cell(gradient)) in codes.iter().zip(gradients) {
        for (cells, &code) in table.iter_mut().zip(codes) {
            let Cell(sums) = &mut cells[usize::from(code)];
            *sums = std::array::from_fn(|lane| sums[lane] + gradient[lane]);
        }
    }
}

/// Moves the sums of `table` into a plane for each output, and leaves it all zeros.
#[inline(always)]
fn unpack<'a, E: Entry>(
    bundles: &[FeatureBundle],
    table: &mut Table,
    old: OldSums,
    planes: impl Iterator<Item = &'a mut [Sums]>,
) {
    for (output, plane) in planes.enumerate() {
        let output = output % outputs_per_group::<E>();
        let widen = |cell: &Cell| E::widen(bytemuck::cast_slice(&cell.0)[output]);
        for (bundle, cells) in bundles.iter().zip(&*table) {
            bundle.unpack(&cells[..bundle.n_codes()], widen, old, plane);
        }
    }
    *table = Table::zeroed();
}
