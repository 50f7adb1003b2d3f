//! Puts columns into tiles: all of them once, or each tree's sample of them.

use std::ops::Range;

use hedgerow_core::Result;
use hedgerow_core::bins::{BinMatrix, Codes, DenseBins};
use hedgerow_support::memory::prefetch_far;
use hedgerow_support::simd;
use rayon::prelude::*;

use super::Tile;
use super::bundles::{FeatureBundle, TILE_BUNDLES, TileBundler};
use super::kernel::ByteRows;

/// Up to this many rows, bins stay in cache anyway, and smaller tiles give more threads work.
const FEW_ROWS: usize = 16_384;
/// With this many columns, full tiles give the threads work enough.
const MANY_COLUMNS: usize = 1024;
/// The most two-byte columns in a tile.
const TILE_U16_COLUMNS: usize = 16;
const TRANSPOSE_ROWS: usize = 256;
/// The least work worth handing to another thread.
const TASK_BYTES: usize = 1 << 16;

/// Tiles of every column.
pub(in crate::cpu) fn all_tiles(bins: &BinMatrix, dense: &DenseBins) -> Result<Vec<Tile>> {
    let all: Vec<u32> = (0..bins.columns().len() as u32).collect();
    let packs = all.iter().any(|&idx| may_pack(bins, idx));
    if !packs && !bins.budget().is_limited() {
        return selected_tiles(bins, dense, &all, Vec::new());
    }
    let tiler = Tiler { bins, dense, max_bundles: max_bundles(bins, all.len()), packs };
    tiler.tiles(0..all.len(), &all, None)
}

/// Whether copying the `selected` columns into new tiles saves more additions than it costs.
pub(in crate::cpu) fn is_worth_selecting(bins: &BinMatrix, selected: &[u32]) -> bool {
    let bits = |idx: u32| match may_pack(bins, idx) {
        true => bins.columns()[idx as usize].n_codes().max(2).ilog2() as usize,
        false => 8,
    };
    let all_bits: usize = (0..bins.columns().len() as u32).map(bits).sum();
    // A selected column is not packed, so it takes 8 bits, and copying it costs as much as 1 more.
    9 * selected.len() < all_bits
}

/// Tiles of the `selected` columns, none of them packed. They reuse the memory of the `old` ones.
pub(in crate::cpu) fn selected_tiles(
    bins: &BinMatrix,
    dense: &DenseBins,
    selected: &[u32],
    old: Vec<Tile>,
) -> Result<Vec<Tile>> {
    let max_bundles = max_bundles(bins, selected.len());
    let tiler = Tiler { bins, dense, max_bundles, packs: false };
    let n_chunks = selected.len().div_ceil(max_bundles).max(1);
    let mut old: Vec<_> = old.into_iter().map(|tile| Some(tile.bytes)).collect();
    old.resize_with(n_chunks, || None);
    let start_of = |chunk_idx: usize| match selected.get(chunk_idx * max_bundles) {
        _ if chunk_idx == 0 => 0,
        Some(&column_idx) => column_idx as usize,
        None => bins.columns().len(),
    };
    let tiles_of = |(chunk_idx, old): (usize, Option<ByteRows>)| {
        let rest = &selected[chunk_idx * max_bundles..];
        let columns = start_of(chunk_idx)..start_of(chunk_idx + 1);
        tiler.tiles(columns, &rest[..max_bundles.min(rest.len())], old)
    };
    let tiles: Result<Vec<_>> = old.into_par_iter().enumerate().map(tiles_of).collect();
    Ok(tiles?.into_iter().flatten().collect())
}

fn may_pack(bins: &BinMatrix, column_idx: u32) -> bool {
    TileBundler::may_pack(bins.n_rows(), bins.columns()[column_idx as usize].n_codes())
}

fn max_bundles(bins: &BinMatrix, n_columns: usize) -> usize {
    if bins.n_rows() > FEW_ROWS || !(1..MANY_COLUMNS).contains(&n_columns) {
        return TILE_BUNDLES;
    }
    n_columns.div_ceil(n_columns.div_ceil(TILE_BUNDLES / 2))
}

struct Tiler<'a> {
    bins: &'a BinMatrix,
    dense: &'a DenseBins,
    max_bundles: usize,
    /// Whether columns of few codes may share a bundle.
    packs: bool,
}

impl Tiler<'_> {
    /// Tiles that cover a run of `columns`, and hold the `selected` among them.
    fn tiles(
        &self,
        mut columns: Range<usize>,
        mut selected: &[u32],
        mut old: Option<ByteRows>,
    ) -> Result<Vec<Tile>> {
        let mut tiles = Vec::new();
        while !columns.is_empty() {
            let tile = self.first_tile(columns.clone(), selected, old.take())?;
            (columns.start, selected) = (tile.columns.end, &selected[tile.members.len()..]);
            tiles.push(tile);
        }
        Ok(tiles)
    }

    /// The tile that starts a run of `columns`, and holds as many of the `selected` as fit.
    fn first_tile(
        &self,
        mut columns: Range<usize>,
        selected: &[u32],
        old: Option<ByteRows>,
    ) -> Result<Tile> {
        let Self { bins, dense, .. } = *self;
        let (n_rows, budget, windows) = (bins.n_rows(), bins.budget(), bins.windows()?);
        let cells_of = |idx: usize| {
            let first_cell = bins.cells(columns.start..idx).len();
            first_cell..first_cell + bins.columns()[idx].n_bins()
        };
        let mut bundler = TileBundler::new(self.max_bundles, budget);
        let (mut u16_cells, mut u16_columns, mut other_columns) =
            (Vec::new(), Vec::new(), Vec::new());
        let mut members = Vec::new();
        for &column_idx in selected {
            let (idx, packs) = (column_idx as usize, self.packs && may_pack(bins, column_idx));
            if packs {
                // Bundling reads the whole column and cannot report an unreadable page, so check
                // the pages first.
                windows.iter().try_for_each(|rows| bins.hold(rows.clone(), [idx]).map(drop))?;
            }
            let n_codes = bins.columns()[idx].n_codes();
            match dense.column(idx) {
                Codes::U8(codes) if bundler.add(codes, n_codes, cells_of(idx), packs)? => {}
                Codes::U16(codes) if u16_columns.len() < TILE_U16_COLUMNS => {
                    u16_cells.push(cells_of(idx));
                    u16_columns.push(codes);
                }
                Codes::U32(_) => other_columns.push(idx),
                _ => break,
            }
            members.push((column_idx, None));
        }

        let (n_tiles, codes) = (bins.columns().len().div_ceil(TILE_BUNDLES), bundler.codes());
        let mut bytes = match old.filter(|old| old.suits(codes.len())) {
            Some(old) => old,
            None => ByteRows::zeroed(n_rows, codes.len(), n_tiles, budget)?,
        };
        let mut u16_codes = budget.zeroed_to_keep(n_rows * u16_columns.len(), 2 * n_tiles)?;
        let stride = bytes.stride();
        for rows in windows {
            let _held = bins.hold(rows.clone(), members.iter().map(|&(idx, _)| idx as usize))?;
            in_blocks(rows.clone(), bytes.rows_mut(), stride, |first_row, rows| {
                simd::vectorized(
                    #[inline(always)]
                    || transpose_bytes(&codes, first_row, rows, stride),
                );
            });
            in_blocks(rows, &mut u16_codes, u16_columns.len(), |first_row, rows| {
                transpose(&u16_columns, first_row, rows, u16_columns.len());
            });
        }

        let bundles = bundler.finish();
        for (byte, bundle) in (0..).zip(&bundles) {
            if let FeatureBundle::Single(cells) = bundle {
                let is_before = |&(idx, _): &(u32, _)| cells_of(idx as usize).start < cells.start;
                let position = members.partition_point(is_before);
                members[position].1 = Some(byte);
            }
        }
        columns.end = selected.get(members.len()).map_or(columns.end, |&idx| idx as usize);
        Ok(Tile { columns, members, bundles, bytes, u16_cells, u16_codes, other_columns })
    }
}

/// Calls `fill(first_row, block)` on each block of a `window` of row-major `rows`, in parallel.
fn in_blocks<T: Send>(
    window: Range<usize>,
    rows: &mut [T],
    stride: usize,
    fill: impl Fn(usize, &mut [T]) + Sync,
) {
    if stride > 0 {
        let rows = &mut rows[window.start * stride..window.end * stride];
        let blocks = rows.par_chunks_mut(TRANSPOSE_ROWS * stride).enumerate();
        (blocks.with_min_len(TASK_BYTES.div_ceil(TRANSPOSE_ROWS * stride)))
            .for_each(|(block_idx, rows)| fill(window.start + block_idx * TRANSPOSE_ROWS, rows));
    }
}

/// Copies `columns`, from `first_row` on, into the start of each of `rows`.
#[inline(always)]
fn transpose<T: Copy>(columns: &[&[T]], first_row: usize, rows: &mut [T], stride: usize) {
    for (slot, column) in columns.iter().enumerate() {
        let codes = &column[first_row..];
        rows.chunks_exact_mut(stride).zip(codes).for_each(|(row, &code)| row[slot] = code);
    }
}

/// As [`transpose`], but joins eight columns in SIMD first, so that a store moves eight codes.
#[inline(always)]
fn transpose_bytes(columns: &[&[u8]], first_row: usize, rows: &mut [u8], stride: usize) {
    if stride < 8 {
        return transpose(columns, first_row, rows, stride);
    }
    let n_rows = rows.len() / stride;
    let mut halves = [[0u32; TRANSPOSE_ROWS]; 2];
    for (slot, eight) in columns.chunks(8).enumerate() {
        // Too many columns are read at once for the processor to foresee them.
        for column in eight {
            let next = first_row + n_rows..first_row + 2 * n_rows;
            next.step_by(64).for_each(|row| prefetch_far(column, row));
        }
        // The last column stands in for any that are lacking.
        let codes = |idx: usize| &eight[idx.min(eight.len() - 1)][first_row..][..n_rows];
        for (first, words) in [0, 4].into_iter().zip(&mut halves) {
            let [a, b, c, d] = [0, 1, 2, 3].map(|idx| codes(first + idx));
            for (word, (((&a, &b), &c), &d)) in words.iter_mut().zip(a.iter().zip(b).zip(c).zip(d))
            {
                *word = u32::from(a) | u32::from(b) << 8 | u32::from(c) << 16 | u32::from(d) << 24;
            }
        }
        let words = halves[0].iter().zip(&halves[1]);
        let rows = rows.as_chunks_mut().0.chunks_exact_mut(stride / 8);
        for (row, (&low, &high)) in rows.zip(words) {
            row[slot] = (u64::from(low) | u64::from(high) << 32).to_le_bytes();
        }
    }
}
