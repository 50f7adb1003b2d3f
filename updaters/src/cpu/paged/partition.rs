//! Moves rows to their new slots, applying all the splits of a level in one sequential pass.

use std::ops::Range;

use hedgerow_core::bins::{BinMatrix, Codes, Layout, SparseBins};
use hedgerow_core::plugin::BinSplit;
use hedgerow_support::simd;

use super::slots::Slot;

/// A split, the slot that its rows are in, and the slot of its non-default child.
pub(super) type SlotSplit<'a> = (&'a BinSplit, [usize; 2]);

pub(super) struct LevelSplits<'a> {
    bins: &'a BinMatrix,
    /// The columns that the splits test.
    pub(super) columns: Vec<usize>,
    /// The splits on one-byte columns. The first item is a dummy that moves no rows.
    by_byte: Vec<ByteSplit<'a>>,
    others: Vec<OtherSplit>,
    /// For each slot, its split's index in `by_byte`, and one more than its index in `others`. Zero
    /// means that the list has no split for that slot.
    places: Vec<[u32; 2]>,
}

struct ByteSplit<'a> {
    codes: &'a [u8],
    /// What a row that moves adds to its slot.
    shift: usize,
    moves: [bool; 256],
}

struct OtherSplit {
    column_idx: usize,
    new_slot: usize,
    moves: Vec<bool>,
}

impl<'a> LevelSplits<'a> {
    pub(super) fn new(bins: &'a BinMatrix, splits: &[SlotSplit<'_>], n_slots: usize) -> Self {
        let (mut by_byte, mut others) = (Vec::new(), Vec::new());
        let mut places = vec![[0; 2]; n_slots];
        for &(split, [slot, new_slot]) in splits {
            let column_idx = split.column_idx;
            let moves = split.moves(bins.columns()[column_idx].n_bins());
            if let Layout::Dense(dense) = bins.layout()
                && let Codes::U8(codes) = dense.column(column_idx)
            {
                if by_byte.is_empty() {
                    by_byte.push(ByteSplit { codes, shift: 0, moves: [false; 256] });
                }
                places[slot][0] = by_byte.len() as u32;
                let moves = std::array::from_fn(|code| moves.get(code) == Some(&true));
                by_byte.push(ByteSplit { codes, shift: new_slot - slot, moves });
            } else {
                others.push(OtherSplit { column_idx, new_slot, moves });
                places[slot][1] = others.len() as u32;
            }
        }
        let mut columns: Vec<usize> = splits.iter().map(|(split, _)| split.column_idx).collect();
        columns.sort_unstable();
        columns.dedup();
        Self { bins, columns, by_byte, others, places }
    }

    /// Updates the `slots` of the rows from `first_row` on.
    pub(super) fn apply<S: Slot>(&self, first_row: usize, slots: &mut [S]) {
        if !self.by_byte.is_empty() {
            for (row, slot) in (first_row..).zip(&mut *slots) {
                let rule = &self.by_byte[self.places[slot.idx()][0] as usize];
                let moves = rule.moves[usize::from(rule.codes[row])];
                *slot = S::new(slot.idx() + usize::from(moves) * rule.shift);
            }
        }
        match self.bins.layout() {
            _ if self.others.is_empty() => {}
            Layout::Dense(dense) => {
                let codes: Vec<_> =
                    self.others.iter().map(|rule| dense.column(rule.column_idx)).collect();
                self.apply_others(first_row, slots, |place, row| codes[place].get(row) as usize);
            }
            Layout::Sparse(sparse) => {
                let cells_of =
                    |rule: &OtherSplit| self.bins.cells(rule.column_idx..rule.column_idx + 1);
                let cells: Vec<_> = self.others.iter().map(cells_of).collect();
                simd::vectorized(
                    #[inline(always)]
                    || {
                        self.apply_others(
                            first_row,
                            slots,
                            #[inline(always)]
                            |place, row| code_in_row(sparse, row, &cells[place]),
                        );
                    },
                );
            }
        }
    }

    /// `code(place, row)` gives a row's code for the split at that place in `others`.
    #[inline(always)]
    fn apply_others<S: Slot>(
        &self,
        first_row: usize,
        slots: &mut [S],
        code: impl Fn(usize, usize) -> usize,
    ) {
        for (row, slot) in (first_row..).zip(slots) {
            if let Some(place) = (self.places[slot.idx()][1] as usize).checked_sub(1) {
                let rule = &self.others[place];
                let moves = rule.moves[code(place, row)];
                *slot = std::hint::select_unpredictable(moves, S::new(rule.new_slot), *slot);
            }
        }
    }
}

/// A row's code in the column that has these `cells`. Scanning all of the row's values avoids a
/// branch.
#[inline(always)]
fn code_in_row(sparse: &SparseBins, row: usize, cells: &Range<usize>) -> usize {
    let codes = sparse.row(row).iter().map(|cell| cell.wrapping_sub(cells.start as u32));
    codes.fold(cells.len() as u32, u32::min) as usize
}

/// Adds to `counts` the number of rows in each slot.
pub(super) fn count<S: Slot>(slots: &[S], counts: &mut [[u32; 4]]) {
    // Four counters for each slot, so that one addition seldom waits for the previous one.
    let (groups, rest) = slots.as_chunks::<4>();
    for group in groups {
        (0..4).for_each(|lane| counts[group[lane].idx()][lane] += 1);
    }
    rest.iter().for_each(|slot| counts[slot.idx()][0] += 1);
}
