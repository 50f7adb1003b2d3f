//! Reads chosen features of any form of data: by row, by column, or value by value.

use std::collections::BTreeMap;
use std::ops::Range;

use hedgerow_support::memory::prefetch_far;
use hedgerow_support::threads::blocks;
use ndarray::{ArrayViewMut1, s};
use rustc_hash::FxHashMap;

use super::page_reader::PageReader;
use super::recoding::{Recoding, marker_to_nan};
use crate::bins::Layout;
use crate::data::features::Store;
use crate::matrix::Matrix;

/// Columns from this one on are looked up by hash, so that memory does not follow the highest index.
const FIRST_HASHED: usize = 1 << 22;
/// Rows that are copied into columns together.
const STRIP_ROWS: usize = 8;
/// Wider rows come from memory faster a column at a time, with more misses in flight.
const MAX_STRIP_WIDTH: usize = 128;

/// Selected features of a dataset, which any number of threads can read.
#[derive(Debug)]
pub struct Selection<'a> {
    store: &'a Store<'a>,
    /// Set if the store is paged.
    pages: Option<PageReader<'a>>,
    /// The data's column for each slot of a row.
    sources: Vec<usize>,
    /// For sparse data, each column's slot plus one, or 0 if the column is not selected.
    slots: Vec<u32>,
    /// The same for the selected columns that are past the end of `slots`.
    hashed_slots: FxHashMap<u32, u32>,
    /// The slots that hold parts of dates. They share their columns, so neither map has them.
    part_slots: Vec<usize>,
    recodings: BTreeMap<usize, &'a Recoding>,
    /// The missing-value markers, which apply to the slots that have no recoding.
    markers: &'a [f32],
    absent: f32,
}

impl<'a> Selection<'a> {
    pub(super) fn new(
        store: &'a Store<'a>,
        sources: Vec<usize>,
        recodings: BTreeMap<usize, &'a Recoding>,
        markers: &'a [f32],
        absent: f32,
    ) -> Self {
        let pages =
            if let Store::Paged(pages) = store { Some(PageReader::new(pages)) } else { None };
        let (slots, hashed_slots) = Default::default();
        let parts = recodings.iter().filter(|(_, recoding)| matches!(recoding, Recoding::Part(..)));
        let part_slots = parts.map(|(&slot, _)| slot).collect();
        let mut selection = Self {
            store,
            pages,
            sources,
            slots,
            hashed_slots,
            part_slots,
            recodings,
            markers,
            absent,
        };
        if selection.is_sparse() {
            let Self { sources, slots, hashed_slots, part_slots, .. } = &mut selection;
            let last = sources.iter().filter(|&&source| source < FIRST_HASHED).max();
            *slots = vec![0; last.map_or(0, |last| last + 1)];
            let is_whole = |&(slot, _): &(u32, _)| !part_slots.contains(&(slot as usize - 1));
            for (slot, &source) in (1..).zip(&*sources).filter(is_whole) {
                match slots.get_mut(source) {
                    Some(own) => *own = slot,
                    None => drop(hashed_slots.insert(source as u32, slot)),
                }
            }
        }
        selection
    }

    /// A reader with a buffer of its own, for one thread.
    pub fn reader(&self) -> RowReader<'_> {
        RowReader { selection: self, values: Vec::new(), written: Vec::new() }
    }

    /// Whether the data is stored as sparse rows. If so, [`for_each_value`](Self::for_each_value)
    /// is faster than [`read_column`](Self::read_column).
    pub fn is_sparse(&self) -> bool {
        is_sparse(self.store)
    }

    /// The value of an entry that sparse data leaves out: NaN, or zero for some models.
    pub fn absent(&self) -> f32 {
        self.absent
    }

    /// Fills `out` with the feature in `slot` of the selection, for the rows from `first_row` on.
    pub fn read_column(&self, slot: usize, first_row: usize, out: &mut [f32]) {
        if self.pages.is_some() {
            out.fill(self.absent);
        }
        let rows = first_row..first_row + out.len();
        self.in_memory(rows, |store, rows| self.read_column_of(store, slot, rows, out));
    }

    /// As [`read_column`](Self::read_column) for each of `slots`, into the start of each `pitch`
    /// cells of `out`. It suits a caller that goes on to the next block of rows.
    pub fn read_columns(
        &self,
        slots: Range<usize>,
        rows: Range<usize>,
        out: &mut [f32],
        pitch: usize,
    ) {
        let columns =
            slots.clone().zip(out.chunks_mut(pitch).map(|cells| &mut cells[..rows.len()]));
        let Store::Memory(Matrix::Dense(values)) = self.store else {
            return columns.for_each(|(slot, out)| self.read_column(slot, rows.start, out));
        };
        let block = values.slice(s![rows.clone(), ..]).to_slice();
        let Some(block) = block.filter(|_| values.ncols() <= MAX_STRIP_WIDTH) else {
            for (slot, out) in columns {
                // Too many columns are read at once for the processor to foresee them.
                let column = values.column(self.sources[slot]).to_slice().unwrap_or_default();
                let next = rows.end..column.len().min(rows.end + rows.len());
                next.step_by(16).for_each(|row| prefetch_far(column, row));
                self.read_column(slot, rows.start, out);
            }
            return;
        };
        // A few rows at a time, so that they stay in the L1 cache from one column to the next.
        let (width, sources) = (values.ncols().max(1), &self.sources[slots.clone()]);
        let mut strips = block.chunks_exact(STRIP_ROWS * width);
        for (first, strip) in (0..).step_by(STRIP_ROWS).zip(&mut strips) {
            let strip: [&[f32]; STRIP_ROWS] =
                std::array::from_fn(|row| &strip[row * width..][..width]);
            for (cells, &source) in out.chunks_mut(pitch).zip(sources) {
                cells[first..first + STRIP_ROWS].copy_from_slice(&strip.map(|row| row[source]));
            }
        }
        let n_done = rows.len() / STRIP_ROWS * STRIP_ROWS;
        for (slot, cells) in slots.zip(out.chunks_mut(pitch)) {
            let rest = cells[n_done..].iter_mut().zip(strips.remainder().chunks(width));
            rest.for_each(|(cell, row)| *cell = row[self.sources[slot]]);
            self.convert(slot, &mut cells[..rows.len()]);
        }
    }

    /// Calls `visit` with a store in memory that has `rows`, and their range within it.
    #[inline]
    fn in_memory(&self, rows: Range<usize>, visit: impl FnOnce(&Store<'_>, Range<usize>)) {
        match &self.pages {
            Some(pages) => pages.visit(rows, visit),
            None => visit(self.store, rows),
        }
    }

    fn read_column_of(&self, store: &Store<'_>, slot: usize, rows: Range<usize>, out: &mut [f32]) {
        let source = self.sources[slot];
        match store {
            Store::Memory(Matrix::Dense(values)) => {
                ArrayViewMut1::from(&mut *out).assign(&values.slice(s![rows, source]));
            }
            Store::Binned(bins) if let Layout::Dense(dense) = bins.layout() => {
                let Some(column_idx) = bins.column_of_feature(source) else {
                    return out.fill(self.absent);
                };
                let (column, codes) = (&bins.columns()[column_idx], dense.column(column_idx));
                for (cell, row) in out.iter_mut().zip(rows) {
                    let value = column.lowest_value(codes.get(row));
                    *cell = if value.is_nan() { self.absent } else { value };
                }
            }
            _ => {
                out.fill(self.absent);
                return self.for_each_value_of(store, rows, |offset, own_slot, value| {
                    if own_slot == slot {
                        out[offset] = value;
                    }
                });
            }
        }
        self.convert(slot, out);
    }

    /// Turns the data's values for a slot into the model's.
    fn convert(&self, slot: usize, cells: &mut [f32]) {
        match self.recodings.get(&slot) {
            Some(recoding) => recoding.apply_all(cells),
            None => self.clear_markers(cells),
        }
    }

    fn clear_markers(&self, cells: &mut [f32]) {
        for &marker in self.markers {
            cells
                .iter_mut()
                .for_each(|cell| *cell = if *cell == marker { f32::NAN } else { *cell });
        }
    }

    /// Calls `visit(offset, slot, value)` for each selected value that `rows` store. `offset`
    /// counts from the first of `rows`, and `value` may be NaN.
    #[inline]
    pub fn for_each_value(&self, rows: Range<usize>, visit: impl FnMut(usize, usize, f32)) {
        self.in_memory(rows, |store, rows| self.for_each_value_of(store, rows, visit));
    }

    /// The slot of a stored value, and the value as the model reads it, if its column is selected.
    #[inline(always)]
    fn selected(&self, source: u32, value: f32) -> Option<(usize, f32)> {
        let slot = match self.slots.get(source as usize) {
            None if source as usize >= FIRST_HASHED => self.hashed_slots.get(&source),
            direct => direct,
        };
        let slot = (*slot? as usize).checked_sub(1)?;
        match self.recodings.get(&slot) {
            Some(recoding) => Some((slot, recoding.apply(value))),
            None => Some((slot, marker_to_nan(value, self.markers))),
        }
    }

    #[inline]
    fn for_each_value_of(
        &self,
        store: &Store<'_>,
        rows: Range<usize>,
        mut visit: impl FnMut(usize, usize, f32),
    ) {
        match store {
            Store::Memory(Matrix::Sparse(matrix)) => {
                for (offset, row) in rows.enumerate() {
                    let (indices, values) = matrix.row(row);
                    for (&source, &value) in indices.iter().zip(values) {
                        if let Some((slot, value)) = self.selected(source, value) {
                            visit(offset, slot, value);
                        }
                    }
                    for slot in &self.part_slots {
                        let is_date = |&source: &u32| source as usize == self.sources[*slot];
                        if let Some(at) = indices.iter().position(is_date) {
                            visit(offset, *slot, self.recodings[slot].apply(values[at]));
                        }
                    }
                }
            }
            Store::Binned(bins) if let Layout::Sparse(sparse) = bins.layout() => {
                for (offset, row) in rows.enumerate() {
                    for &cell in sparse.row(row) {
                        let (column, bin) = bins.locate(cell as usize);
                        let (source, value) = (column.feature_idx(), column.lowest_value(bin));
                        if let Some((slot, value)) = self.selected(source, value) {
                            visit(offset, slot, value);
                        }
                    }
                }
            }
            _ => {
                let mut column = vec![0.0; rows.len()];
                for slot in 0..self.sources.len() {
                    self.read_column_of(store, slot, rows.clone(), &mut column);
                    column.iter().enumerate().for_each(|(offset, &x)| visit(offset, slot, x));
                }
            }
        }
    }
}

pub(super) fn is_sparse(store: &Store<'_>) -> bool {
    match store {
        Store::Memory(matrix) => matrix.is_sparse(),
        Store::Binned(bins) => matches!(bins.layout(), Layout::Sparse(_)),
        Store::Paged(pages) => pages.is_sparse(),
    }
}

/// Reads blocks of rows of a [`Selection`].
#[derive(Debug)]
pub struct RowReader<'a> {
    selection: &'a Selection<'a>,
    values: Vec<f32>,
    /// The cells that the last sparse block set, so that only those need clearing.
    written: Vec<usize>,
}

impl RowReader<'_> {
    /// The selected features of each of `rows`, one row after another. NaN is a missing value.
    pub fn read(&mut self, rows: Range<usize>) -> &[f32] {
        let selection @ Selection { sources, absent, .. } = self.selection;
        let width = sources.len();
        if width == 0 {
            return &[];
        }
        self.written.drain(..).for_each(|cell| self.values[cell] = *absent);
        self.values.resize(rows.len() * width, *absent);
        selection.in_memory(rows, |store, rows| self.copy(store, rows));
        &self.values
    }

    fn copy(&mut self, store: &Store<'_>, rows: Range<usize>) {
        let Selection { sources, recodings, .. } = self.selection;
        let width = sources.len();
        if let Store::Memory(Matrix::Dense(values)) = store
            && let Some(block) = values.slice(s![rows.clone(), ..]).to_slice()
        {
            let rows = self.values.chunks_exact_mut(width).zip(block.chunks_exact(values.ncols()));
            for (cells, row) in rows {
                cells.iter_mut().zip(sources).for_each(|(cell, &source)| *cell = row[source]);
            }
            self.selection.clear_markers(&mut self.values);
            for (&slot, recoding) in recodings {
                let cells = self.values.iter_mut().skip(slot).step_by(width);
                let given = block.iter().skip(sources[slot]).step_by(values.ncols());
                cells.zip(given).for_each(|(cell, &value)| *cell = recoding.apply(value));
            }
        } else if self.selection.is_sparse() {
            self.selection.for_each_value_of(store, rows, |offset, slot, value| {
                self.values[offset * width + slot] = value;
                self.written.push(offset * width + slot);
            });
        } else {
            let cells = self.values.as_mut_slice();
            self.selection
                .for_each_value_of(store, rows, |offset, slot, x| cells[offset * width + slot] = x);
        }
    }

    /// Calls `visit(row, entries)` for each of `rows`. The entries are the `(slot, value)` of each
    /// present value, in slot order. For sparse data the cost is proportional to the stored values.
    pub fn for_each_row(
        &mut self,
        rows: Range<usize>,
        mut visit: impl FnMut(usize, &[(usize, f32)]),
    ) {
        let is_sparse = self.selection.is_sparse();
        let (width, mut entries) = (self.selection.sources.len(), Vec::new());
        for block in blocks(rows.len(), if is_sparse { 1 } else { 32 }) {
            let block = rows.start + block.start..rows.start + block.end;
            self.read(block.clone());
            self.written.sort_unstable();
            for (offset, row) in block.enumerate() {
                let values = &self.values[offset * width..][..width];
                entries.clear();
                match is_sparse {
                    true => entries.extend(self.written.iter().map(|&slot| (slot, values[slot]))),
                    false => entries.extend(values.iter().copied().enumerate()),
                }
                entries.retain(|(_, value)| !value.is_nan());
                visit(row, &entries);
            }
        }
    }
}
