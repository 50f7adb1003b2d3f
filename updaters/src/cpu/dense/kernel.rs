//! The inner loop of training: for each row and feature bundle, add the row's gradient to one cell.
//!
//! The cells are a scratch table with room for every byte value, so an addition needs no bounds
//! check and no offset. A *pass* takes as many bundles as keep that table in the L1 cache. After
//! each pass over a block of rows, the table is added to the histogram and cleared.
//!
//! A node's rows are scattered, a cache line each. So the first pass copies the rest of each row into
//! one short array, which the later passes read in order.

use std::cell::RefCell;
use std::ops::{AddAssign, Range};

use bytemuck::Zeroable;
use hedgerow_core::Result;
use hedgerow_core::gradients::Sums;
use hedgerow_support::memory::{Budget, Buffer, Held, prefetch, prefetch_far};
use hedgerow_support::simd;

use super::OldSums;
use super::bundles::{BUNDLE_CODES, FeatureBundle, TILE_BUNDLES};
use crate::cpu::entry::{Entry, ROWS_PER_CELL, RowSlice, for_each_block, n_rows_of};

/// The most bundles in a pass.
const PASS_BUNDLES: usize = 16;
/// Cells from one bundle to the next. The padding keeps bundles of few codes in different cache
/// sets.
const BUNDLE_PITCH: usize = BUNDLE_CODES + 8;
/// How many rows ahead bins are prefetched into the L2 cache, and then into the L1 cache, where the
/// scratch table leaves them little room.
const FAR_AHEAD: usize = 40;
const NEAR_AHEAD: usize = 12;
/// With fewer rows, unpacking and clearing the table would cost more than it saves.
const FEW_ROWS: usize = 256;
const CACHE_LINE: usize = 64;

thread_local! {
    /// The scratch table. It is all zeros between passes.
    static SCRATCH: RefCell<Vec<Sums>> = RefCell::new(vec![Sums::default(); PASS_BUNDLES * BUNDLE_PITCH]);
    /// The bytes of a block's rows that the first pass leaves to the others.
    static RESTS: RefCell<Vec<u8>> = RefCell::new(vec![0; ROWS_PER_CELL * TILE_BUNDLES]);
}

/// A byte for each row and bundle, by row, placed so that no row straddles two cache lines.
pub(super) struct ByteRows {
    bytes: Buffer<u8>,
    start: usize,
    n_rows: usize,
    stride: usize,
}

impl ByteRows {
    pub(super) fn zeroed(
        n_rows: usize,
        n_bundles: usize,
        n_tiles: usize,
        budget: &Budget,
    ) -> Result<Self> {
        let stride = Self::stride_for(n_bundles);
        let bytes =
            budget.zeroed_to_keep::<u8>(CACHE_LINE + n_rows * stride + TILE_BUNDLES, n_tiles)?;
        Ok(Self { start: bytes.as_ptr().addr().wrapping_neg() % CACHE_LINE, bytes, n_rows, stride })
    }

    fn stride_for(n_bundles: usize) -> usize {
        if n_bundles == 0 { 0 } else { n_bundles.next_power_of_two() }
    }

    pub(super) fn suits(&self, n_bundles: usize) -> bool {
        self.stride == Self::stride_for(n_bundles)
    }

    /// A function that gives a row's bytes, and whatever follows them.
    #[inline(always)]
    pub(super) fn reader<'a>(&'a self) -> impl Fn(usize) -> &'a [u8; TILE_BUNDLES] {
        let (bytes, stride) = (&self.bytes[self.start..], self.stride);
        move |row| bytes[row * stride..].first_chunk().unwrap_or(&[0; TILE_BUNDLES])
    }

    pub(super) fn hold(&self, rows: Range<usize>, held: &mut Held) -> Result<()> {
        let end = self.start + rows.end * self.stride + TILE_BUNDLES;
        self.bytes.hold(self.start + rows.start * self.stride..end, held)
    }

    pub(super) fn stride(&self) -> usize {
        self.stride
    }

    pub(super) fn rows_mut(&mut self) -> &mut [u8] {
        &mut self.bytes[self.start..][..self.n_rows * self.stride]
    }
}

/// Adds some rows to the cells of all `bundles`.
pub(super) fn add_bundles<E: Entry>(
    rows: &ByteRows,
    bundles: &[FeatureBundle],
    slices: &[RowSlice<'_, E>],
    mut old: OldSums,
    out: &mut [Sums],
) {
    let (bytes, stride) = (&rows.bytes[rows.start..], rows.stride);
    let n_rows = n_rows_of(slices);
    let mut row_list = Vec::with_capacity(n_rows.min(ROWS_PER_CELL) + FAR_AHEAD);
    for_each_block(slices, |slices| {
        list_rows(slices, &mut row_list);
        let block = Block { bytes, stride, slices, rows: &row_list };
        if n_rows < FEW_ROWS
            && bundles.iter().all(|bundle| matches!(bundle, FeatureBundle::Single(_)))
        {
            block.add_directly(bundles, old, out);
        } else {
            block.add_in_passes(bundles, old, out);
        }
        old = OldSums::Kept;
    });
}

/// Lists the rows of `slices`, padded with [`FAR_AHEAD`] copies of the last so that prefetching can
/// always look ahead.
fn list_rows<E: Entry>(slices: &[RowSlice<'_, E>], rows: &mut Vec<u32>) {
    rows.clear();
    simd::vectorized(
        #[inline(always)]
        || {
            for &RowSlice { first_row, entries } in slices {
                rows.extend(entries.iter().map(|entry| (first_row + entry.offset()) as u32));
            }
        },
    );
    rows.extend([rows.last().copied().unwrap_or(0); FAR_AHEAD]);
}

/// A block of rows, few enough that no cell of the scratch table can overflow.
struct Block<'a, E> {
    bytes: &'a [u8],
    stride: usize,
    slices: &'a [RowSlice<'a, E>],
    /// The row numbers of all the slices in one list, so that prefetching runs on from one slice
    /// into the next. A deep node has only a few rows in each.
    rows: &'a [u32],
}

impl<E: Entry> Block<'_, E> {
    /// The most bytes of a row that the first pass leaves.
    const REST_BYTES: usize = TILE_BUNDLES - E::PASS_BUNDLES;

    /// Adds to the histogram without the scratch table. Each of `bundles` must hold one column.
    fn add_directly(&self, bundles: &[FeatureBundle], old: OldSums, out: &mut [Sums]) {
        self.rows.iter().for_each(|&row| prefetch(self.bytes, row as usize * self.stride));
        let entries = self.slices.iter().flat_map(|slice| slice.entries);
        let gradients: Vec<Sums> = entries.map(|entry| entry.sums()).collect();
        for (bundle_idx, bundle) in bundles.iter().enumerate() {
            let FeatureBundle::Single(cells) = bundle else { continue };
            let (cells, codes) = (&mut out[cells.clone()], &self.bytes[bundle_idx..]);
            if old == OldSums::Cleared {
                cells.fill(Sums::default());
            }
            for (&row, &sums) in self.rows.iter().zip(&gradients) {
                if let Some(cell) = cells.get_mut(usize::from(codes[row as usize * self.stride])) {
                    *cell += sums;
                }
            }
        }
    }

    fn add_in_passes(&self, bundles: &[FeatureBundle], old: OldSums, out: &mut [Sums]) {
        let pass_bundles =
            bundles.len().div_ceil(bundles.len().div_ceil(E::PASS_BUNDLES).max(1)).max(1);
        let is_only = pass_bundles == bundles.len();
        SCRATCH.with_borrow_mut(|scratch| {
            let table = bytemuck::cast_slice_mut::<Sums, E::Cell>(scratch)
                .as_chunks_mut::<BUNDLE_PITCH>()
                .0;
            for (first_bundle, bundles) in
                (0usize..).step_by(pass_bundles).zip(bundles.chunks(pass_bundles))
            {
                let pass = match first_bundle.checked_sub(pass_bundles) {
                    Some(first_byte) => Pass::Later { first_byte },
                    None => Pass::First { is_only },
                };
                RESTS.with_borrow_mut(|rests| {
                    self.add_pass(pass, rests, &mut table[..bundles.len()])
                });
                simd::vectorized(
                    #[inline(always)]
                    || {
                        for (bundle, cells) in bundles.iter().zip(table.iter_mut()) {
                            let cells = &mut cells[..bundle.n_codes()];
                            bundle.unpack(cells, |&cell| E::widen(cell), old, out);
                            cells.fill(Zeroable::zeroed());
                        }
                    },
                );
            }
        });
    }

    /// Picks the loop unrolled for the number of bundles in `table`.
    fn add_pass(&self, pass: Pass, rests: &mut [u8], table: &mut [[E::Cell; BUNDLE_PITCH]]) {
        macro_rules! unrolled {
            ($($n_bundles:literal)*) => {$(
                if $n_bundles <= E::PASS_BUNDLES && let Ok(table) = table.try_into() {
                    return match pass {
                        Pass::First { is_only } => self.add_rows::<$n_bundles>(is_only, rests, table),
                        Pass::Later { first_byte } => self.add_rests::<$n_bundles>(&rests[first_byte..], table),
                    };
                }
            )*};
        }
        unrolled!(1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16);
    }

    /// The first pass. Unless it `is_only` one, it copies the other bytes of each row to `rests`.
    #[inline(never)]
    fn add_rows<const N: usize>(
        &self,
        is_only: bool,
        rests: &mut [u8],
        table: &mut [[E::Cell; BUNDLE_PITCH]; N],
    ) {
        let (bytes, stride) = (self.bytes, self.stride);
        let Some(last_start) = bytes.len().checked_sub(TILE_BUNDLES) else { return };
        let start_of = |row: u32| row as usize * stride;
        self.rows[..FAR_AHEAD].iter().for_each(|&row| prefetch(bytes, start_of(row)));
        let mut n_done = 0;
        for slice in self.slices {
            let rows = self.rows[n_done..].array_windows::<{ FAR_AHEAD + 1 }>();
            let rests = rests[n_done * Self::REST_BYTES..].chunks_exact_mut(Self::REST_BYTES);
            for ((&entry, ahead), rest) in slice.entries.iter().zip(rows).zip(rests) {
                prefetch_far(bytes, start_of(ahead[FAR_AHEAD]));
                prefetch(bytes, start_of(ahead[NEAR_AHEAD]));
                let start = start_of(ahead[0]);
                // One comparison here spares the two that slicing would make.
                assert!(start <= last_start);
                let row = &bytes[start..start + TILE_BUNDLES];
                if !is_only {
                    rest[..Self::REST_BYTES].copy_from_slice(&row[N..][..Self::REST_BYTES]);
                }
                add_row(table, row, entry.cell());
            }
            n_done += slice.entries.len();
        }
    }

    /// A later pass, whose bytes for the first row start `rests`.
    #[inline(never)]
    fn add_rests<const N: usize>(
        &self,
        mut rests: &[u8],
        table: &mut [[E::Cell; BUNDLE_PITCH]; N],
    ) {
        for slice in self.slices {
            for (&entry, rest) in slice.entries.iter().zip(rests.chunks_exact(Self::REST_BYTES)) {
                add_row(table, &rest[..Self::REST_BYTES], entry.cell());
            }
            rests = &rests[slice.entries.len() * Self::REST_BYTES..];
        }
    }
}

#[derive(Clone, Copy)]
enum Pass {
    First {
        is_only: bool,
    },
    /// Its bundles start at this byte of each row's rest.
    Later {
        first_byte: usize,
    },
}

#[inline(always)]
fn add_row<C: Copy + AddAssign, const N: usize>(
    table: &mut [[C; BUNDLE_PITCH]; N],
    codes: &[u8],
    cell: C,
) {
    // Memory operations are the limit here, so the codes are loaded four at a time.
    for (bundles, &four) in table.chunks_mut(4).zip(codes.as_chunks().0) {
        let mut word = u32::from_le_bytes(four);
        for cells in bundles {
            cells[usize::from(word as u8)] += cell;
            word >>= 8;
        }
    }
}
