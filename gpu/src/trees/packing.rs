//! Packs the bins into the layout that the kernels read.
//!
//! A dense row is a run of words, each holding up to four codes. A sparse row is the list of its
//! histogram cells.

use std::cmp::Reverse;
use std::ops::Range;
use std::sync::Arc;

use hedgerow_core::bins::{BinMatrix, Codes, DenseBins, Layout, SparseBins};
use rayon::prelude::*;

use super::layout::{Column, Groups, NONE, RowLayout, SLOTS};
use crate::error::Result;
use crate::transfer::{Target, Transfer};

/// The values of a sparse row that one workgroup takes, as in `histogram_sparse.wgsl`.
const GROUP_VALUES: usize = 1024;

/// The sizes of the kernels' work, which change only their speed.
#[derive(Clone, Copy)]
pub(crate) struct Tuning {
    /// The rows of a workgroup. The sums of 8,192 narrow gradients just fit in 32 bits.
    pub(crate) histogram_rows: usize,
    pub(crate) partition_rows: usize,
    /// The columns of the banked histogram kernel: 16, 8, or 0 to do without it.
    pub(crate) banked_columns: usize,
    /// The most splits in a shortlist, or 0 to do without them.
    pub(crate) list_splits: usize,
}

pub(super) struct Packing {
    pub(super) bins: Arc<BinMatrix>,
    pub(super) tuning: Tuning,
    /// Its rows have no words if they are sparse.
    pub(super) layout: RowLayout,
    pub(super) n_categorical_cells: usize,
    grouping: Grouping,
}

/// How a row's values are shared among workgroups.
enum Grouping {
    /// For wide gradients, and for narrow ones.
    Dense([Groups; 2]),
    Sparse {
        ranking: Vec<u32>,
        n_groups: usize,
    },
}

impl Packing {
    pub(super) fn new(bins: Arc<BinMatrix>, tuning: Tuning) -> Self {
        let (mut columns, mut n_categorical_cells) = (Vec::new(), 0);
        for (idx, column) in bins.columns().iter().enumerate() {
            let (n_bins, first_cell) = (column.n_bins() as u32, bins.cells(idx..idx).start as u32);
            let place = if column.is_categorical() { n_categorical_cells as u32 } else { NONE };
            n_categorical_cells += usize::from(column.is_categorical()) * column.n_bins();
            columns.push(Column { n_bins, first_cell, place, ..Column::default() });
        }
        let (layout, grouping) = match bins.layout() {
            Layout::Dense(dense) => {
                for (column_idx, column) in columns.iter_mut().enumerate() {
                    column.mask = match dense.column(column_idx) {
                        Codes::U8(_) => u8::MAX.into(),
                        Codes::U16(_) => u16::MAX.into(),
                        Codes::U32(_) => u32::MAX,
                    };
                }
                let layout = RowLayout::new(columns);
                let groups =
                    [false, true].map(|is_narrow| layout.groups(is_narrow, tuning.banked_columns));
                (layout, Grouping::Dense(groups))
            }
            Layout::Sparse(sparse) => {
                let longest =
                    sparse.row_starts().par_windows(2).map(|ends| ends[1] - ends[0]).max();
                let n_groups = longest.unwrap_or(0).div_ceil(GROUP_VALUES);
                let grouping = Grouping::Sparse { ranking: ranking(sparse, &columns), n_groups };
                (RowLayout { row_words: 0, columns }, grouping)
            }
        };
        Self { bins, tuning, layout, n_categorical_cells, grouping }
    }

    pub(super) fn is_sparse(&self) -> bool {
        matches!(self.grouping, Grouping::Sparse { .. })
    }

    /// What a histogram kernel looks a row's values up in: the groups, or a ranking of the cells.
    pub(super) fn group_table(&self, is_narrow: bool) -> &[u32] {
        match &self.grouping {
            Grouping::Dense(groups) => bytemuck::cast_slice(&groups[usize::from(is_narrow)].all),
            Grouping::Sparse { ranking, .. } => ranking,
        }
    }

    /// The number of the banked kernel's groups, and of all.
    pub(super) fn n_groups(&self, is_narrow: bool) -> [usize; 2] {
        match &self.grouping {
            Grouping::Dense(groups) => {
                let Groups { all, n_banked } = &groups[usize::from(is_narrow)];
                [*n_banked, all.len()]
            }
            Grouping::Sparse { n_groups, .. } => [0, *n_groups],
        }
    }

    /// The size of some rows on the device.
    pub(super) fn n_bytes(&self, rows: Range<usize>) -> usize {
        4 * match self.bins.layout() {
            Layout::Dense(_) => rows.len() * self.layout.row_words,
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
                    Target { row_len: self.layout.row_words, ..Target::items(buffer, rows.len()) };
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
        for (column_idx, column) in self.layout.columns.iter().enumerate() {
            let words = words[column.word as usize..].iter_mut().step_by(self.layout.row_words);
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

    let mut table = vec![NONE; SLOTS[1] + counts.len()];
    for (rank, &cell) in cells.iter().take(SLOTS[1]).enumerate() {
        table[rank] = cell;
        table[SLOTS[1] + cell as usize] = rank as u32;
    }
    table
}
