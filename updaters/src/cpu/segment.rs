//! One node's rows in one shard, and how a split partitions them in place.
//!
//! Rows are cut into fixed *shards*. A node owns one *segment* of each shard: its entries there,
//! and an equal amount of spare room. A split compacts the rows that stay and copies the others
//! into the spare room. The room that each child leaves unused becomes the other child's spare
//! room:
//!
//! ```text
//! entries [2 3 5 8 9]   rows 3 and 8 move   [2 5 9|. .]   stayed [2 5 9], moved's spare [. .]
//! spare   [. . . . .]          ->           [3 8|. . .]   moved [3 8], stayed's spare [. . .]
//! ```
//!
//! So a split is one pass that keeps rows in order, and shards need nothing from one another.

use std::hint::black_box;
use std::ops::Range;

use hedgerow_core::gradients::{FixedGradients, Sums};
use hedgerow_support::simd;
use hedgerow_support::threads::blocks;

use super::distribute::distribute;
use super::entry::{Entry, RowSlice};
use super::router::Router;

/// How many rows are flagged at a time, before any of them is moved.
const FLAG_ROWS: usize = 2048;
/// A segment of up to this many rows has a smaller buffer of flags, which is quicker to clear.
const FEW_ROWS: usize = 256;

pub(super) struct Segment<'a, E> {
    pub(super) first_row: usize,
    pub(super) entries: &'a mut [E],
    pub(super) spare: &'a mut [E],
}

impl<'a, E: Entry> Segment<'a, E> {
    pub(super) fn slice(&self, span: Range<usize>) -> RowSlice<'_, E> {
        RowSlice { first_row: self.first_row, entries: &self.entries[span] }
    }

    /// Splits the segment into the rows that stay and the rows that `flag` marks as moving.
    pub(super) fn split(self, flag: impl Fn(RowSlice<'_, E>, &mut [bool])) -> [Self; 2] {
        let mut few = [false; FEW_ROWS];
        let flags = match self.entries.len() <= FEW_ROWS {
            true => &mut few[..],
            false => &mut [false; FLAG_ROWS][..],
        };
        let (mut n_moved, mut is_swapped) = (0, false);
        for span in blocks(self.entries.len(), FLAG_ROWS) {
            let flags = &mut flags[..span.len()];
            flag(self.slice(span.clone()), flags);
            // Rows that stay touch no new memory, so it is the larger side that is left in place.
            if span == (0..FLAG_ROWS) {
                is_swapped = flags[..128].iter().filter(|&&moves| moves).count() > 64;
            }
            if is_swapped {
                flags.iter_mut().for_each(|moves| *moves = !*moves);
            }
            n_moved = distribute(self.entries, self.spare, span.start, flags, n_moved);
        }
        let Self { first_row, entries, spare } = self;
        let (stayed, vacated) = entries.split_at_mut(spare.len() - n_moved);
        let (moved, untouched) = spare.split_at_mut(n_moved);
        let stayed = Self { first_row, entries: stayed, spare: untouched };
        let moved = Self { first_row, entries: moved, spare: vacated };
        if is_swapped { [moved, stayed] } else { [stayed, moved] }
    }

    /// Adds to each row's margins the first of `values` if it stays, or the second if it moves.
    pub(super) fn add(&self, router: &Router<'_>, values: [&[f32]; 2], margins: &mut [&mut [f32]]) {
        let mut few = [false; FEW_ROWS];
        let flags = match self.entries.len() <= FEW_ROWS {
            true => &mut few[..],
            false => &mut [false; FLAG_ROWS][..],
        };
        for span in blocks(self.entries.len(), FLAG_ROWS) {
            let (flags, slice) = (&mut flags[..span.len()], self.slice(span));
            router.flag(slice, flags);
            for (output, margins) in margins.iter_mut().enumerate() {
                // `black_box` stops the compiler from turning the lookup into a branch.
                let values = values.map(|values| values[output]);
                let (values, margins) = (black_box(&values), &mut **margins);
                for (entry, &moves) in slice.entries.iter().zip(&*flags) {
                    margins[entry.offset()] += values[usize::from(moves)];
                }
            }
        }
    }
}

/// Writes entries for the shard that starts at `first_row`, from its offset `start` on, and returns
/// the sums of their gradients.
pub(super) fn fill<E: Entry>(
    gradients: &FixedGradients<'_>,
    first_row: usize,
    start: usize,
    entries: &mut [E],
) -> Sums {
    const BLOCK_ROWS: usize = 512;
    let mut rounded = [Sums::default(); BLOCK_ROWS];
    let mut total = Sums::default();
    for (first_offset, entries) in (start..).step_by(BLOCK_ROWS).zip(entries.chunks_mut(BLOCK_ROWS))
    {
        let rounded = &mut rounded[..entries.len()];
        gradients.round_into(first_row + first_offset, rounded);
        total += simd::vectorized(
            #[inline(always)]
            || pack(rounded, first_offset, entries),
        );
    }
    total
}

#[inline(always)]
fn pack<E: Entry>(rounded: &[Sums], first_offset: usize, entries: &mut [E]) -> Sums {
    let mut total = Sums::default();
    for (idx, (entry, &sums)) in entries.iter_mut().zip(rounded).enumerate() {
        *entry = E::new(first_offset + idx, sums);
        total += sums;
    }
    total
}
