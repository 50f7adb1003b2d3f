//! An *entry* is a row's number and gradient in one value. Partitioning moves entries and
//! histograms read them, so gradients never need gathering.

use std::ops::AddAssign;

use bytemuck::{Pod, Zeroable};
use hedgerow_core::gradients::{FixedGradients, Sums};

/// The most rows that may be added to an [`Entry::Cell`] before it is widened.
pub(super) const ROWS_PER_CELL: usize = 8192;

/// The most rows in a shard, so that an offset fits in 16 bits.
pub(super) const MAX_SHARD_ROWS: usize = 1 << 16;

pub(super) trait Entry: Pod + Send + Sync {
    /// The gradient as the histogram kernel adds it.
    type Cell: Pod + AddAssign;

    /// The most columns that the kernel takes at once, so that their cells stay in the L1 cache.
    const PASS_BUNDLES: usize;

    fn new(offset: usize, sums: Sums) -> Self;

    /// The row's position in its shard.
    fn offset(self) -> usize;

    fn cell(self) -> Self::Cell;

    fn widen(cell: Self::Cell) -> Sums;

    #[inline(always)]
    fn sums(self) -> Sums {
        Self::widen(self.cell())
    }
}

/// Some of a node's rows, all in the shard that starts at `first_row`, ascending.
#[derive(Clone, Copy)]
pub(super) struct RowSlice<'a, E> {
    pub(super) first_row: usize,
    pub(super) entries: &'a [E],
}

/// The row numbers of `slices`, in order.
pub(super) fn rows_of<E: Entry>(slices: &[RowSlice<'_, E>]) -> impl Iterator<Item = usize> {
    slices.iter().flat_map(|one| one.entries.iter().map(|entry| one.first_row + entry.offset()))
}

pub(super) fn n_rows_of<E>(slices: &[RowSlice<'_, E>]) -> usize {
    slices.iter().map(|slice| slice.entries.len()).sum()
}

/// Regroups `slices` into blocks of rows few enough that no cell can overflow. There is always a
/// first block, even if it is empty.
pub(super) fn for_each_block<'a, E: Entry>(
    slices: &[RowSlice<'a, E>],
    mut visit: impl FnMut(&[RowSlice<'a, E>]),
) {
    let (mut block, mut room) = (Vec::with_capacity(slices.len()), ROWS_PER_CELL);
    for &RowSlice { first_row, mut entries } in slices {
        while !entries.is_empty() {
            if room == 0 {
                visit(&block);
                block.clear();
                room = ROWS_PER_CELL;
            }
            let (taken, rest) = entries.split_at(room.min(entries.len()));
            block.push(RowSlice { first_row, entries: taken });
            (entries, room) = (rest, room - taken.len());
        }
    }
    visit(&block);
}

/// An entry for narrow gradients. From the top bit down: g in 19 bits, a non-negative h in 19, and
/// the offset in the last 16.
///
/// Its cell is `g * 2^32 + h`, so one addition sums both.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub(super) struct Narrow(i64);

impl Narrow {
    const H_SHIFT: u32 = 26;
    const G_SHIFT: u32 = 45;
}

const _: () = assert!(ROWS_PER_CELL as i64 * FixedGradients::NARROW_MAX < 1 << 31);

impl Entry for Narrow {
    type Cell = i64;

    const PASS_BUNDLES: usize = 16;

    #[inline(always)]
    fn new(offset: usize, sums: Sums) -> Self {
        Self(sums.g << Self::G_SHIFT | sums.h << Self::H_SHIFT | offset as i64)
    }

    #[inline(always)]
    fn offset(self) -> usize {
        usize::from(self.0 as u16)
    }

    #[inline(always)]
    fn cell(self) -> i64 {
        (self.0 >> Self::G_SHIFT) << 32 | (self.0 >> Self::H_SHIFT) & FixedGradients::NARROW_MAX
    }

    #[inline(always)]
    fn widen(cell: i64) -> Sums {
        Sums { g: cell >> 32, h: cell & 0xffff_ffff }
    }
}

/// An entry for gradients of any size.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Wide {
    sums: Sums,
    offset: u64,
}

impl Entry for Wide {
    type Cell = Sums;

    const PASS_BUNDLES: usize = 8;

    #[inline(always)]
    fn new(offset: usize, sums: Sums) -> Self {
        Self { sums, offset: offset as u64 }
    }

    #[inline(always)]
    fn offset(self) -> usize {
        self.offset as usize
    }

    #[inline(always)]
    fn cell(self) -> Sums {
        self.sums
    }

    #[inline(always)]
    fn widen(cell: Sums) -> Sums {
        cell
    }
}

/// Whether the gradients of every output fit in [`Narrow`] entries.
pub(super) fn are_narrow(gradients: &[FixedGradients<'_>]) -> bool {
    gradients.iter().all(|output| output.is_narrow() && !output.has_negative_hessian())
}
