//! The inner loop of training: for each row and lane, add the row's gradient to one cell.
//!
//! The cells are a scratch table with room for every byte value, so an addition needs no check and
//! no offset. A *pass* takes as many lanes as keep that table in the L1 cache. After each pass over
//! a block of rows, the table is unpacked into the histogram and cleared.

use std::cell::RefCell;
use std::ops::Range;

use bytemuck::Zeroable;
use hedgerow_core::gradients::Sums;
use hedgerow_core::memory::{Budget, Buffer, Held};
use hedgerow_core::{Result, simd};

use super::lanes::{LANE_CODES, Lane};
use crate::cpu::entry::{Entry, Piece, for_each_block};
use crate::cpu::prefetch::prefetch;

/// A pass reads this many bytes of a row, whatever number of lanes it uses.
const PASS_BYTES: usize = 16;
/// Cells from one lane to the next. The padding keeps lanes of few codes in different cache sets.
const LANE_PITCH: usize = LANE_CODES + 8;
const ROWS_AHEAD: usize = 24;
const CACHE_LINE: usize = 64;

thread_local! {
    /// All zeros between passes.
    static SCRATCH: RefCell<Vec<Sums>> = RefCell::new(vec![Sums::default(); PASS_BYTES * LANE_PITCH]);
}

/// A byte for each row and lane, by row, placed so that no row straddles two cache lines.
pub(super) struct ByteRows {
    bytes: Buffer<u8>,
    start: usize,
    n_rows: usize,
    stride: usize,
}

impl ByteRows {
    pub(super) fn zeroed(
        n_rows: usize,
        n_lanes: usize,
        n_tiles: usize,
        budget: &Budget,
    ) -> Result<Self> {
        let stride = if n_lanes == 0 { 0 } else { n_lanes.next_power_of_two() };
        let bytes =
            budget.zeroed_to_keep::<u8>(CACHE_LINE + n_rows * stride + PASS_BYTES, n_tiles)?;
        Ok(Self { start: bytes.as_ptr().addr().wrapping_neg() % CACHE_LINE, bytes, n_rows, stride })
    }

    pub(super) fn hold(&self, rows: Range<usize>, held: &mut Held) -> Result<()> {
        let end = self.start + rows.end * self.stride + PASS_BYTES;
        self.bytes.hold(self.start + rows.start * self.stride..end, held)
    }

    pub(super) fn stride(&self) -> usize {
        self.stride
    }

    pub(super) fn rows_mut(&mut self) -> &mut [u8] {
        &mut self.bytes[self.start..][..self.n_rows * self.stride]
    }
}

/// Adds some rows to the cells of all `lanes`.
pub(super) fn add_lanes<E: Entry>(
    rows: &ByteRows,
    lanes: &[Lane],
    pieces: &[Piece<'_, E>],
    out: &mut [Sums],
) {
    let pass_lanes = lanes.len().div_ceil(lanes.len().div_ceil(E::PASS_LANES).max(1)).max(1);
    SCRATCH.with_borrow_mut(|scratch| {
        let table =
            bytemuck::cast_slice_mut::<Sums, E::Cell>(scratch).as_chunks_mut::<LANE_PITCH>().0;
        for_each_block(pieces, |block| {
            for (first_lane, lanes) in (0..).step_by(pass_lanes).zip(lanes.chunks(pass_lanes)) {
                for piece in block {
                    let bytes =
                        &rows.bytes[rows.start + piece.first_row * rows.stride + first_lane..];
                    add_pass(&mut table[..lanes.len()], bytes, rows.stride, piece.entries);
                }
                simd::vectorized(
                    #[inline(always)]
                    || {
                        for (lane, cells) in lanes.iter().zip(table.iter_mut()) {
                            let cells = &mut cells[..lane.n_codes()];
                            lane.unpack(cells, E::widen, out);
                            cells.fill(Zeroable::zeroed());
                        }
                    },
                );
            }
        });
    });
}

/// Picks the loop unrolled for the number of lanes in `table`.
fn add_pass<E: Entry>(
    table: &mut [[E::Cell; LANE_PITCH]],
    bytes: &[u8],
    stride: usize,
    entries: &[E],
) {
    macro_rules! unrolled {
        ($($n_lanes:literal)*) => {$(
            if $n_lanes <= E::PASS_LANES && let Ok(table) = table.try_into() {
                return add_rows::<E, $n_lanes>(table, bytes, stride, entries);
            }
        )*};
    }
    unrolled!(1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16);
}

#[inline(never)]
fn add_rows<E: Entry, const N: usize>(
    table: &mut [[E::Cell; LANE_PITCH]; N],
    bytes: &[u8],
    stride: usize,
    entries: &[E],
) {
    let Some(last_start) = bytes.len().checked_sub(PASS_BYTES) else { return };
    let codes = |entry: E| {
        let start = entry.offset() * stride;
        // One comparison here spares the two that slicing would make.
        assert!(start <= last_start);
        &bytes[start..start + PASS_BYTES]
    };
    let fetch = |entry: &E| prefetch(bytes, entry.offset() * stride);
    let (first_fetched, fetched_later) = entries.split_at(ROWS_AHEAD.min(entries.len()));
    first_fetched.iter().for_each(fetch);
    let (early, last) = entries.split_at(fetched_later.len());
    for (&entry, ahead) in early.iter().zip(fetched_later) {
        fetch(ahead);
        add_row(table, codes(entry), entry.cell());
    }
    for &entry in last {
        add_row(table, codes(entry), entry.cell());
    }
}

#[inline(always)]
fn add_row<C: Copy + std::ops::AddAssign, const N: usize>(
    table: &mut [[C; LANE_PITCH]; N],
    codes: &[u8],
    cell: C,
) {
    for lane in 0..N {
        table[lane][usize::from(codes[lane])] += cell;
    }
}
