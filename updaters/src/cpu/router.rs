//! Finds the rows that go to a split's non-default child. Such rows *move*, and the others *stay*.
//!
//! A table of one flag for each bin covers thresholds, categories and missing values alike.

use hedgerow_core::bins::{BinMatrix, Codes, Layout};
use hedgerow_core::plugin::BinSplit;
use hedgerow_support::memory::prefetch;

use super::entry::{Entry, RowSlice};

pub(super) struct Router<'a> {
    column: Column<'a>,
    /// Whether a row with each code moves. The table has at least 256 items, so that a one-byte
    /// code needs no bounds check.
    moves: Vec<bool>,
    /// The default child, which takes the missing values, and then the other child.
    pub(super) children: [usize; 2],
}

enum Column<'a> {
    Dense(Codes<'a>),
    Sparse {
        rows: &'a [u32],
        codes: &'a [u32],
    },
    /// Under a column split, a bit for each row from the worker that has the column.
    Bits(&'a [u64]),
}

impl<'a> Router<'a> {
    pub(super) fn new(bins: &'a BinMatrix, split: &BinSplit) -> Self {
        let mut moves = split.moves(bins.columns()[split.column_idx].n_bins());
        moves.resize(moves.len().max(256), false);
        let column = match bins.layout() {
            Layout::Dense(dense) => Column::Dense(dense.column(split.column_idx)),
            Layout::Sparse(sparse) => {
                let (rows, codes) = sparse.column(split.column_idx);
                Column::Sparse { rows, codes }
            }
        };
        Self { column, moves, children: split.children_by_move() }
    }

    /// The router of a split that moves the rows whose `bits` are set.
    pub(super) fn from_bits(split: &BinSplit, bits: &'a [u64]) -> Self {
        Self { column: Column::Bits(bits), moves: Vec::new(), children: split.children_by_move() }
    }

    /// Writes whether each row of `slice` moves.
    pub(super) fn flag<E: Entry>(&self, slice: RowSlice<'_, E>, flags: &mut [bool]) {
        match self.column {
            Column::Dense(Codes::U8(codes)) => look_up(slice, codes, &self.moves[..256], flags),
            Column::Dense(Codes::U16(codes)) => look_up(slice, codes, &self.moves, flags),
            Column::Dense(Codes::U32(codes)) => look_up(slice, codes, &self.moves, flags),
            Column::Sparse { rows, codes } => self.intersect(slice, rows, codes, flags),
            Column::Bits(bits) => {
                let rows = slice.entries.iter().map(|entry| slice.first_row + entry.offset());
                let moves = rows.map(|row| bits[row / 64] >> (row % 64) & 1 == 1);
                flags.iter_mut().zip(moves).for_each(|(flag, moves)| *flag = moves);
            }
        }
    }

    /// Flags the rows of a sparse column by intersecting two ascending lists of rows. It uses a
    /// lookup table, or binary search if one list is much shorter than the other.
    fn intersect<E: Entry>(
        &self,
        slice: RowSlice<'_, E>,
        rows: &[u32],
        codes: &[u32],
        flags: &mut [bool],
    ) {
        const LOPSIDED: usize = 16;
        flags.fill(false);
        let row_of = |entry: &E| (slice.first_row + entry.offset()) as u32;
        let (Some(first), Some(last)) = (slice.entries.first(), slice.entries.last()) else {
            return;
        };
        let span = rows.partition_point(|&row| row < row_of(first))
            ..rows.partition_point(|&row| row <= row_of(last));
        let (rows, codes) = (&rows[span.clone()], &codes[span]);
        if LOPSIDED * rows.len() < slice.entries.len() {
            for (row, _) in rows.iter().zip(codes).filter(|&(_, &code)| self.moves[code as usize]) {
                if let Ok(idx) = slice.entries.binary_search_by_key(row, row_of) {
                    flags[idx] = true;
                }
            }
        } else if rows.len() < LOPSIDED * slice.entries.len() {
            let mut moves = vec![false; last.offset() - first.offset() + 1];
            for (&row, &code) in rows.iter().zip(codes) {
                moves[(row - row_of(first)) as usize] = self.moves[code as usize];
            }
            for (flag, entry) in flags.iter_mut().zip(slice.entries) {
                *flag = moves[entry.offset() - first.offset()];
            }
        } else {
            for (flag, entry) in flags.iter_mut().zip(slice.entries) {
                *flag = rows
                    .binary_search(&row_of(entry))
                    .is_ok_and(|idx| self.moves[codes[idx] as usize]);
            }
        }
    }
}

#[inline(always)]
fn look_up<E: Entry, C: Copy + Into<u32>>(
    slice: RowSlice<'_, E>,
    codes: &[C],
    moves: &[bool],
    flags: &mut [bool],
) {
    const UNROLL: usize = 8;
    /// Rows further apart than this need a prefetch each; closer ones share cache lines.
    const SCATTERED_BYTES: usize = 12;
    let codes = &codes[slice.first_row..];
    let flag_of = |entry: &E| moves[codes[entry.offset()].into() as usize];
    let (flag_groups, last_flags) = flags.as_chunks_mut::<UNROLL>();
    let (entry_groups, last_entries) = slice.entries.as_chunks::<UNROLL>();
    let span = slice
        .entries
        .last()
        .zip(slice.entries.first())
        .map_or(0, |(last, first)| last.offset() - first.offset());
    let is_scattered = span * size_of::<C>() > SCATTERED_BYTES * slice.entries.len();
    let fetch = |group_idx: usize| match entry_groups.get(group_idx) {
        Some(group) if is_scattered => {
            group.iter().for_each(|entry| prefetch(codes, entry.offset()))
        }
        Some(group) => prefetch(codes, group[0].offset()),
        None => {}
    };
    let groups_ahead = if is_scattered { 6 } else { 24 };
    (0..groups_ahead).for_each(fetch);
    for (group_idx, (flags, entries)) in flag_groups.iter_mut().zip(entry_groups).enumerate() {
        fetch(group_idx + groups_ahead);
        flags.iter_mut().zip(entries).for_each(|(flag, entry)| *flag = flag_of(entry));
    }
    last_flags.iter_mut().zip(last_entries).for_each(|(flag, entry)| *flag = flag_of(entry));
}
