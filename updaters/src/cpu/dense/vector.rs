//! The histogram kernel for trees with vector leaves: one SIMD addition serves several outputs.
//!
//! It works as [`super::kernel`] does, with a scratch table whose cells are [`Lanes`]. Those are so
//! large that a pass takes few bundles, so a block's codes and gradients are first copied into
//! arrays that every pass reads in order.

use std::cell::RefCell;

use bytemuck::{Pod, Zeroable};
use hedgerow_core::gradients::Sums;
use hedgerow_support::simd;

use super::bundles::{BUNDLE_CODES, FeatureBundle};
use super::{OldSums, Tile};
use crate::cpu::entry::{Entry, RowSlice, for_each_block, n_rows_of, rows_of};
use crate::cpu::outputs::{Lanes, OutputGroups, outputs_per_group};

/// The bundles of a pass, whose cells fill most of a small L1 cache.
const PASS_BUNDLES: usize = 3;

/// [`Lanes`] that do not straddle cache lines.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(32))]
struct Cell(Lanes);

type Table = [[Cell; BUNDLE_CODES]; PASS_BUNDLES];

/// A block's codes for each pass, and its gradients for one group of outputs.
#[derive(Default)]
struct Block {
    codes: Vec<[u8; 4]>,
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
            BLOCK.with_borrow_mut(|Block { codes, gradients }| {
                let n_rows = n_rows_of(slices);
                self.copy_codes(slices, codes);
                let groups = outputs.iter().zip(out.chunks_mut(outputs_per_group::<E>() * n_cells));
                for (all, planes) in groups {
                    gradients.clear();
                    for &RowSlice { first_row, entries } in slices {
                        gradients
                            .extend(entries.iter().map(|one| Cell(all[first_row + one.offset()])));
                    }
                    for (pass, bundles) in self.bundles.chunks(PASS_BUNDLES).enumerate() {
                        simd::vectorized(
                            #[inline(always)]
                            || {
                                add_rows(&codes[pass * n_rows..], gradients, &mut table);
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
    fn copy_codes<E: Entry>(&self, slices: &[RowSlice<'_, E>], codes: &mut Vec<[u8; 4]>) {
        let (n_rows, n_passes) = (n_rows_of(slices), self.bundles.len().div_ceil(PASS_BUNDLES));
        let read = self.bytes.reader();
        codes.resize(codes.len().max(n_passes * n_rows), [0; 4]);
        rows_of(slices).enumerate().for_each(|(idx, row)| {
            let mut bytes = [0; 36];
            bytes[..32].copy_from_slice(&read(row));
            for (pass, four) in
                bytes.array_windows().step_by(PASS_BUNDLES).take(n_passes).enumerate()
            {
                codes[pass * n_rows + idx] = *four;
            }
        });
    }
}

#[inline(always)]
fn add_rows(codes: &[[u8; 4]], gradients: &[Cell], table: &mut Table) {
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
