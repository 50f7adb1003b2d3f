//! Packs the bins into the layout that the kernels read, and divides a row's values into groups,
//! one for each workgroup.
//!
//! A dense row is a run of words, each holding up to four codes. A sparse row is the list of its
//! histogram cells.

use std::cmp::Reverse;
use std::ops::Range;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use hedgerow_core::bins::{BinMatrix, Codes, DenseBins, Layout, SparseBins};
use hedgerow_support::threads::blocks;
use rayon::prelude::*;

use crate::error::Result;
use crate::transfer::{Target, Transfer};

/// The cells that a workgroup can sum in its own memory, from wide gradients and from narrow ones.
const SLOTS: [usize; 2] = [1024, 2048];
/// The limits on a dense and on a sparse group, which bound a thread's loops.
const MAX_GROUP_COLUMNS: usize = 64;
const MAX_GROUP_VALUES: usize = 1024;
/// Rows of up to a memory sector's 32 bytes are padded, so that none straddles two.
const SECTOR_WORDS: usize = 8;

/// Mirrors the struct of the same name in `nodes.wgsl`.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Column {
    word: u32,
    shift: u32,
    mask: u32,
    n_bins: u32,
    first_cell: u32,
}

/// Mirrors the struct of the same name in `histogram.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Group {
    start: u32,
    end: u32,
    first_cell: u32,
    n_slots: u32,
}

pub(super) struct Packing {
    pub(super) bins: Arc<BinMatrix>,
    /// The words in a dense row, or zero if rows are sparse.
    pub(super) row_words: usize,
    pub(super) columns: Vec<Column>,
    /// What the histogram kernel looks each value up in: the columns, or a ranking of the cells.
    pub(super) table: Vec<u32>,
    /// The groups for wide gradients, and for narrow ones.
    groups: [Vec<Group>; 2],
}

impl Packing {
    pub(super) fn new(bins: Arc<BinMatrix>) -> Self {
        let column = |idx: usize| {
            let cells = bins.cells(idx..idx + 1);
            Column {
                n_bins: cells.len() as u32,
                first_cell: cells.start as u32,
                ..Column::default()
            }
        };
        let mut columns: Vec<Column> = (0..bins.columns().len()).map(column).collect();
        let (row_words, table, groups) = match bins.layout() {
            Layout::Dense(dense) => (
                place_codes(dense, &mut columns),
                bytemuck::cast_slice(&columns).to_vec(),
                SLOTS.map(|n_slots| dense_groups(&columns, n_slots)),
            ),
            Layout::Sparse(sparse) => {
                let longest =
                    sparse.row_starts().par_windows(2).map(|ends| ends[1] - ends[0]).max();
                let groups = |n_slots: usize| {
                    sparse_groups(longest.unwrap_or(0), n_slots.min(bins.n_cells()))
                };
                (0, ranking(sparse, &columns), SLOTS.map(groups))
            }
        };
        Self { bins, row_words, columns, table, groups }
    }

    pub(super) fn groups(&self, is_narrow: bool) -> &[Group] {
        &self.groups[usize::from(is_narrow)]
    }

    /// The size of some rows on the device.
    pub(super) fn n_bytes(&self, rows: Range<usize>) -> usize {
        4 * match self.bins.layout() {
            Layout::Dense(_) => rows.len() * self.row_words,
            Layout::Sparse(sparse) => {
                rows.len() + 1 + sparse.row_starts()[rows.end] - sparse.row_starts()[rows.start]
            }
        }
    }

    pub(super) fn upload(
        &self,
        rows: Range<usize>,
        buffer: &wgpu::Buffer,
        transfer: &mut Transfer,
    ) -> Result<()> {
        match self.bins.layout() {
            Layout::Dense(dense) => {
                let target =
                    Target { row_len: self.row_words, ..Target::items(buffer, rows.len()) };
                transfer.upload(target, |block, words| {
                    self.pack(dense, rows.start + block.start..rows.start + block.end, words);
                })
            }
            Layout::Sparse(sparse) => {
                let starts = &sparse.row_starts()[rows.start..=rows.end];
                transfer.upload(
                    Target::items(buffer, starts.len()),
                    |block, words: &mut [u32]| {
                        for (word, start) in words.iter_mut().zip(&starts[block]) {
                            *word = (starts.len() + start - starts[0]) as u32;
                        }
                    },
                )?;
                transfer.upload_slice(
                    buffer,
                    4 * starts.len(),
                    &sparse.cells()[starts[0]..starts[rows.len()]],
                )
            }
        }
    }

    fn pack(&self, dense: &DenseBins, rows: Range<usize>, words: &mut [u32]) {
        for (column_idx, column) in self.columns.iter().enumerate() {
            let words = words[column.word as usize..].iter_mut().step_by(self.row_words);
            match dense.column(column_idx) {
                Codes::U8(codes) => insert(words, &codes[rows.clone()], column.shift),
                Codes::U16(codes) => insert(words, &codes[rows.clone()], column.shift),
                Codes::U32(codes) => insert(words, &codes[rows.clone()], column.shift),
            }
        }
    }
}

fn insert<'a, C: Copy + Into<u32>>(
    words: impl Iterator<Item = &'a mut u32>,
    codes: &[C],
    shift: u32,
) {
    words.zip(codes).for_each(|(word, &code)| *word |= code.into() << shift);
}

/// Gives each column its place in a row, and returns the row's length in words.
fn place_codes(dense: &DenseBins, columns: &mut [Column]) -> usize {
    let mut end_bit: usize = 0;
    for (column_idx, column) in columns.iter_mut().enumerate() {
        let n_bits = match dense.column(column_idx) {
            Codes::U8(_) => 8,
            Codes::U16(_) => 16,
            Codes::U32(_) => 32,
        };
        let bit = end_bit.next_multiple_of(n_bits);
        (column.word, column.shift) = ((bit / 32) as u32, (bit % 32) as u32);
        column.mask = u32::MAX >> (32 - n_bits);
        end_bit = bit + n_bits;
    }
    match end_bit.div_ceil(32) {
        n_words @ ..SECTOR_WORDS => n_words.next_power_of_two(),
        n_words => n_words,
    }
}

/// Groups columns into runs whose cells fit in `n_slots`. A column with more cells is a group by
/// itself.
fn dense_groups(columns: &[Column], n_slots: usize) -> Vec<Group> {
    let mut groups: Vec<Group> = Vec::new();
    for (idx, &Column { n_bins, first_cell, .. }) in (0..).zip(columns) {
        let has_room = |group: &&mut Group| {
            (group.n_slots + n_bins) as usize <= n_slots
                && ((idx - group.start) as usize) < MAX_GROUP_COLUMNS
        };
        match groups.last_mut().filter(has_room) {
            Some(group) => (group.end, group.n_slots) = (idx + 1, group.n_slots + n_bins),
            None => groups.push(Group {
                start: idx,
                end: idx + 1,
                first_cell,
                n_slots: n_bins.min(n_slots as u32),
            }),
        }
    }
    groups
}

fn sparse_groups(longest_row: usize, n_slots: usize) -> Vec<Group> {
    let group = |values: Range<usize>| Group {
        start: values.start as u32,
        end: values.end as u32,
        first_cell: 0,
        n_slots: n_slots as u32,
    };
    blocks(longest_row, MAX_GROUP_VALUES).map(group).collect()
}

/// `Ranking` in `histogram_sparse.wgsl`.
fn ranking(sparse: &SparseBins, columns: &[Column]) -> Vec<u32> {
    let counts_of = |(column_idx, column): (usize, &Column)| {
        let mut counts = vec![0u32; column.n_bins as usize + 1];
        sparse.column(column_idx).1.iter().for_each(|&code| counts[code as usize] += 1);
        counts.pop();
        counts
    };
    let counts: Vec<u32> = columns.par_iter().enumerate().flat_map_iter(counts_of).collect();
    let mut cells: Vec<u32> = (0..counts.len() as u32).collect();
    cells.par_sort_unstable_by_key(|&cell| Reverse(counts[cell as usize]));

    let mut table = vec![u32::MAX; SLOTS[1] + counts.len()];
    for (rank, &cell) in cells.iter().take(SLOTS[1]).enumerate() {
        table[rank] = cell;
        table[SLOTS[1] + cell as usize] = rank as u32;
    }
    table
}
