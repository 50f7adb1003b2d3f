//! Where each column's codes go in a dense row, and which columns each workgroup sums.
//!
//! The widest codes come first, so a row has no gaps, and the columns that the banked kernel can take
//! lie together: those of 256 bins and missing values in two bytes each, and then those of one byte.

use std::cmp::Reverse;

use bytemuck::{Pod, Zeroable};

/// In place of a number, as in `grid.wgsl`.
pub(super) const NONE: u32 = u32::MAX;
/// The cells that a workgroup can sum in its own memory, from wide gradients and from narrow ones.
pub(super) const SLOTS: [usize; 2] = [1024, 2048];
const GROUP_COLUMNS: usize = 16;
const MAX_BANKED_BINS: u32 = 256;
/// The banked kernel takes as long for one column as for a full group, so fewer are left to the other.
const MIN_BANKED_COLUMNS: usize = 5;
/// The banked kernel reads vectors of up to so many words.
const VECTOR_WORDS: usize = 4;

/// Mirrors the struct of the same name in `column.wgsl`.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Column {
    pub(super) word: u32,
    pub(super) shift: u32,
    pub(super) mask: u32,
    pub(super) n_bins: u32,
    pub(super) first_cell: u32,
    pub(super) place: u32,
}

impl Column {
    fn code_bytes(&self) -> usize {
        self.mask.count_ones() as usize / 8
    }

    pub(super) fn first_byte(&self) -> usize {
        (4 * self.word + self.shift / 8) as usize
    }
}

/// Mirrors the struct of the same name in `group.wgsl`.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Group {
    n_columns: u32,
    first_word: u32,
    code_bytes: u32,
    columns: [Column; GROUP_COLUMNS],
}

/// The groups of one width of gradients: first the banked kernel's, and then the other's.
#[derive(Default)]
pub(super) struct Groups {
    pub(super) all: Vec<Group>,
    pub(super) n_banked: usize,
}

#[derive(Default)]
pub(super) struct RowLayout {
    pub(super) row_words: usize,
    pub(super) columns: Vec<Column>,
}

impl RowLayout {
    /// Gives each of `columns`, which have their masks, a place in a row.
    pub(super) fn new(mut columns: Vec<Column>) -> Self {
        let mut in_order: Vec<&mut Column> = columns.iter_mut().collect();
        in_order.sort_by_key(|column| Reverse((column.mask, column.n_bins > MAX_BANKED_BINS)));
        let mut n_bytes = 0;
        for column in in_order {
            (column.word, column.shift) = (n_bytes as u32 / 4, n_bytes as u32 % 4 * 8);
            n_bytes += column.code_bytes();
        }
        // Short rows are padded to a power of two, so that none straddles two memory sectors.
        let row_words = match n_bytes.div_ceil(4) {
            n_words if columns.len() < MIN_BANKED_COLUMNS => n_words.next_power_of_two(),
            n_words => n_words.next_multiple_of(VECTOR_WORDS),
        };
        Self { row_words, columns }
    }

    /// `n_banked_columns` is the size of the banked kernel's groups, or 0 if it is not to be used.
    pub(super) fn groups(&self, is_narrow: bool, n_banked_columns: usize) -> Groups {
        let (mut rest, mut all) = (self.columns.clone(), Vec::new());
        rest.sort_by_key(Column::first_byte);
        for code_bytes in [2, 1].into_iter().filter(|_| is_narrow && n_banked_columns > 0) {
            let suits =
                |one: &Column| one.code_bytes() == code_bytes && one.n_bins <= MAX_BANKED_BINS;
            if rest.iter().filter(|one| suits(one)).count() >= MIN_BANKED_COLUMNS {
                let run: Vec<Column> = rest.extract_if(.., |one| suits(one)).collect();
                all.extend(banked_groups(&run, n_banked_columns));
            }
        }
        let n_banked = all.len();
        all.extend(plain_groups(&rest, SLOTS[usize::from(is_narrow)]));
        Groups { all, n_banked }
    }
}

/// Groups a `run` of adjacent columns of one width. The first group starts at a whole vector, and
/// the positions that other columns' bytes take have no bins.
fn banked_groups(run: &[Column], n_columns: usize) -> Vec<Group> {
    let (code_bytes, first_byte) = (run[0].code_bytes(), run[0].first_byte());
    let n_before = first_byte % (4 * VECTOR_WORDS) / code_bytes;
    let positions = [&vec![Column::default(); n_before], run].concat();
    let group = |(idx, own): (usize, &[Column])| {
        let start = first_byte - n_before * code_bytes + idx * n_columns * code_bytes;
        let (first_word, code_bytes) = (start as u32 / 4, code_bytes as u32);
        let mut group = Group { first_word, code_bytes, ..Group::default() };
        group.columns[..own.len()].copy_from_slice(own);
        group
    };
    positions.chunks(n_columns).enumerate().skip(n_before / n_columns).map(group).collect()
}

/// Groups columns whose cells fit in `n_slots`. A column with more cells is a group by itself.
fn plain_groups(columns: &[Column], n_slots: usize) -> Vec<Group> {
    let (mut groups, mut n_used) = (Vec::<Group>::new(), 0);
    for column in columns {
        let is_full = groups.last().is_none_or(|group| group.n_columns as usize == GROUP_COLUMNS);
        if is_full || (n_used + column.n_bins) as usize > n_slots {
            groups.push(Group::default());
            n_used = 0;
        }
        if let Some(group) = groups.last_mut() {
            group.columns[group.n_columns as usize] = Column { place: n_used, ..*column };
            group.n_columns += 1;
        }
        n_used += column.n_bins;
    }
    groups
}
