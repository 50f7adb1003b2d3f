//! The two ways in which bins are stored: dense, by column, and sparse, by row and by column.

use std::ops::Range;
use std::sync::Arc;

use hedgerow_support::memory::{Budget, Buffer, Held};
use hedgerow_support::offsets::{runs_mut, starts};
use rayon::prelude::*;

use super::column::Column;
use crate::Result;

/// How a [`BinMatrix`](super::BinMatrix) holds its bins.
#[derive(Debug)]
pub enum Layout {
    /// A code for every row of every column.
    Dense(DenseBins),
    /// The stored values only.
    Sparse(SparseBins),
}

/// A code for every row of every column, one column after another.
#[derive(Debug)]
pub struct DenseBins {
    n_rows: usize,
    words: Buffer<u32>,
    word_starts: Vec<usize>,
    code_bytes: Vec<usize>,
}

/// One column's codes, in the narrowest type that holds them.
#[derive(Clone, Copy, Debug)]
pub enum Codes<'a> {
    /// Up to 256 codes.
    U8(&'a [u8]),
    /// Up to 65,536 codes.
    U16(&'a [u16]),
    /// More than 65,536 codes.
    U32(&'a [u32]),
}

impl Codes<'_> {
    /// One row's code.
    #[inline]
    pub fn get(&self, row: usize) -> u32 {
        match self {
            Self::U8(codes) => codes[row].into(),
            Self::U16(codes) => codes[row].into(),
            Self::U32(codes) => codes[row],
        }
    }
}

impl DenseBins {
    /// One column's code for each row.
    pub fn column(&self, column_idx: usize) -> Codes<'_> {
        let words = &self.words[self.word_starts[column_idx]..self.word_starts[column_idx + 1]];
        match self.code_bytes[column_idx] {
            1 => Codes::U8(&bytemuck::cast_slice(words)[..self.n_rows]),
            2 => Codes::U16(&bytemuck::cast_slice(words)[..self.n_rows]),
            _ => Codes::U32(words),
        }
    }

    /// The size of one row's codes.
    pub(super) fn row_bytes(&self) -> usize {
        self.code_bytes.iter().sum()
    }

    pub(super) fn hold(
        &self,
        column_idx: usize,
        rows: Range<usize>,
        held: &mut Held,
    ) -> Result<()> {
        let (start, bytes) = (self.word_starts[column_idx], self.code_bytes[column_idx]);
        self.words
            .hold(start + rows.start * bytes / 4..start + (rows.end * bytes).div_ceil(4), held)
    }

    pub(super) fn zeroed(columns: &[Column], n_rows: usize, budget: &Budget) -> Result<Self> {
        let bytes_for = |column: &Column| match column.n_codes() {
            ..=0x100 => 1,
            0x101..=0x1_0000 => 2,
            _ => 4,
        };
        let code_bytes: Vec<usize> = columns.iter().map(bytes_for).collect();
        let word_starts = starts(code_bytes.iter().map(|bytes| (bytes * n_rows).div_ceil(4)));
        let words = budget.zeroed_to_keep(word_starts[columns.len()], columns.len())?;
        Ok(Self { n_rows, words, word_starts, code_bytes })
    }

    pub(super) fn writers(&mut self) -> Vec<CodeWriter<'_>> {
        let writer = |(words, &code_bytes)| CodeWriter {
            bytes: bytemuck::cast_slice_mut::<u32, u8>(words),
            code_bytes,
        };
        runs_mut(&mut self.words, &self.word_starts)
            .into_iter()
            .zip(&self.code_bytes)
            .map(writer)
            .collect()
    }
}

/// Fills a column's codes, or a run of them, from the front.
pub(super) struct CodeWriter<'a> {
    bytes: &'a mut [u8],
    code_bytes: usize,
}

impl<'a> CodeWriter<'a> {
    #[inline(always)]
    pub(super) fn write(&mut self, codes: &[u32]) {
        let bytes = self.take(codes.len()).bytes;
        match self.code_bytes {
            1 => bytes.iter_mut().zip(codes).for_each(|(to, &code)| *to = code as u8),
            2 => {
                let halves: &mut [u16] = bytemuck::cast_slice_mut(bytes);
                halves.iter_mut().zip(codes).for_each(|(to, &code)| *to = code as u16);
            }
            _ => bytes.copy_from_slice(bytemuck::cast_slice(codes)),
        }
    }

    /// Writes one code, `row` rows past the writer's position, without advancing.
    #[inline]
    pub(super) fn set(&mut self, row: usize, code: u32) {
        match self.code_bytes {
            1 => self.bytes[row] = code as u8,
            2 => bytemuck::cast_slice_mut(self.bytes)[row] = code as u16,
            _ => bytemuck::cast_slice_mut(self.bytes)[row] = code,
        }
    }

    /// Splits off a writer for the next `n_rows` codes, and advances past them.
    pub(super) fn take(&mut self, n_rows: usize) -> CodeWriter<'a> {
        let bytes = self.bytes.split_off_mut(..n_rows * self.code_bytes).unwrap_or_default();
        CodeWriter { bytes, code_bytes: self.code_bytes }
    }
}

/// The bins of the stored values, kept by row for building histograms and by column for
/// partitioning rows. Paged data is kept by row only.
#[derive(Debug)]
pub struct SparseBins {
    pub(super) row_starts: Arc<Buffer<usize>>,
    pub(super) row_cells: Buffer<u32>,
    pub(super) column_entries: Vec<Range<usize>>,
    pub(super) column_rows: Vec<u32>,
    pub(super) column_codes: Vec<u32>,
}

impl SparseBins {
    /// Bins stored by row only. `row_cells` may be longer than needed.
    pub(super) fn by_row(row_starts: Buffer<usize>, row_cells: Buffer<u32>) -> Self {
        let (column_entries, column_rows, column_codes) = Default::default();
        Self {
            row_starts: Arc::new(row_starts),
            row_cells,
            column_entries,
            column_rows,
            column_codes,
        }
    }

    pub(super) fn hold(&self, rows: Range<usize>, held: &mut Held) -> Result<()> {
        self.row_starts.hold(rows.start..rows.end + 1, held)?;
        self.row_cells.hold(self.row_starts[rows.start]..self.row_starts[rows.end], held)
    }

    /// The number of values in all rows.
    pub fn n_values(&self) -> usize {
        self.row_starts.last().copied().unwrap_or(0)
    }

    /// Where each row starts in [`cells`](Self::cells), and then where the last one ends.
    pub fn row_starts(&self) -> &[usize] {
        &self.row_starts
    }

    /// The cells of all the rows, one row after another.
    pub fn cells(&self) -> &[u32] {
        &self.row_cells[..self.n_values()]
    }

    /// The histogram cell of each value of a row.
    #[inline]
    pub fn row(&self, row: usize) -> &[u32] {
        &self.row_cells[self.row_starts[row]..self.row_starts[row + 1]]
    }

    /// A copy with new codes. Each of `recodings` maps a column's old codes to new ones and ends
    /// with the code of a missing value. `cell_starts` are those of the new columns.
    pub(super) fn recoded(
        &self,
        recodings: &[Vec<u32>],
        cell_starts: &[usize],
        windows: Vec<Range<usize>>,
        budget: &Budget,
    ) -> Result<Self> {
        let mut new_cells = Vec::new();
        for (recoding, &first_cell) in recodings.iter().zip(cell_starts) {
            new_cells
                .extend(recoding[..recoding.len() - 1].iter().map(|code| first_cell as u32 + code));
        }
        let mut row_cells = budget.zeroed_to_keep(self.n_values(), 2)?;
        for rows in windows {
            let mut held = Held::default();
            self.hold(rows.clone(), &mut held)?;
            let entries = self.row_starts[rows.start]..self.row_starts[rows.end];
            let cells = row_cells[entries.clone()].par_iter_mut().zip(&self.row_cells[entries]);
            cells.for_each(|(new, &old)| *new = new_cells[old as usize]);
        }

        let mut column_codes = self.column_codes.clone();
        let mut rest = column_codes.as_mut_slice();
        let (mut tasks, mut n_passed) = (Vec::new(), 0);
        for (recoding, entries) in recodings.iter().zip(&self.column_entries) {
            let codes = rest.split_off_mut(..entries.end - n_passed).unwrap_or_default();
            tasks.push((&mut codes[entries.start - n_passed..], recoding));
            n_passed = entries.end;
        }
        tasks.into_par_iter().for_each(|(codes, recoding)| {
            codes.iter_mut().for_each(|code| *code = recoding[*code as usize]);
        });
        Ok(Self {
            row_starts: Arc::clone(&self.row_starts),
            row_cells,
            column_entries: self.column_entries.clone(),
            column_rows: self.column_rows.clone(),
            column_codes,
        })
    }

    /// The rows that hold a value in a column, ascending, and each one's code. Panics if the data
    /// is paged.
    pub fn column(&self, column_idx: usize) -> (&[u32], &[u32]) {
        let entries = &self.column_entries[column_idx];
        (&self.column_rows[entries.clone()], &self.column_codes[entries.clone()])
    }
}
