//! Records which leaf of a growing tree each row is in, as a *slot* number of one, two or four
//! bytes.
//!
//! A split's default child, which takes the missing values, keeps its parent's slot. So a tree of
//! up to 256 leaves needs one byte a row.

use bytemuck::Pod;
use hedgerow_core::Result;
use hedgerow_support::memory::{Budget, Buffer};
use hedgerow_support::threads::BLOCK_ROWS;
use rayon::prelude::*;

pub(super) trait Slot: Pod + Send + Sync {
    fn new(idx: usize) -> Self;

    fn idx(self) -> usize;
}

macro_rules! slot_types {
    ($($type:ty),*) => {$(
        impl Slot for $type {
            #[inline(always)]
            fn new(idx: usize) -> Self {
                idx as Self
            }

            #[inline(always)]
            fn idx(self) -> usize {
                self as usize
            }
        }
    )*};
}

slot_types!(u8, u16, u32);

pub(super) enum Slots {
    U8(Buffer<u8>),
    U16(Buffer<u16>),
    U32(Buffer<u32>),
}

/// Runs `$body` with `$rows` bound to the buffer of slots, whatever its width.
macro_rules! with_slots {
    ($slots:expr, |$rows:ident| $body:expr) => {
        match $slots {
            Slots::U8($rows) => $body,
            Slots::U16($rows) => $body,
            Slots::U32($rows) => $body,
        }
    };
}

pub(super) use with_slots;

impl Slots {
    pub(super) fn new(n_rows: usize, budget: &Budget) -> Result<Self> {
        budget.zeroed(n_rows).map(Self::U8)
    }

    /// Puts every row in slot 0.
    pub(super) fn reset(&mut self) {
        with_slots!(self, |rows| rows.par_chunks_mut(BLOCK_ROWS).for_each(|rows| rows.fill(0)));
    }

    /// Widens the slots if they are too narrow to number `n_slots`.
    pub(super) fn make_room(&mut self, n_slots: usize) -> Result<()> {
        match self {
            Self::U8(rows) if n_slots > 1 << 16 => *self = Self::U32(widened(rows)?),
            Self::U8(rows) if n_slots > 1 << 8 => *self = Self::U16(widened(rows)?),
            Self::U16(rows) if n_slots > 1 << 16 => *self = Self::U32(widened(rows)?),
            _ => {}
        }
        Ok(())
    }
}

fn widened<Old: Slot, New: Slot>(old: &Buffer<Old>) -> Result<Buffer<New>> {
    let mut new = old.budget().zeroed(old.len())?;
    new.iter_mut().zip(old.iter()).for_each(|(new, old)| *new = New::new(old.idx()));
    Ok(new)
}
