//! Shorter rows of just one tree's columns, so that its histograms read and sum no others.

use super::layout::{Groups, NONE, RowLayout};

pub(super) struct CompactRows {
    pub(super) row_words: usize,
    pub(super) groups: Groups,
    /// As in `compact.wgsl`.
    pub(super) sources: Vec<[u32; 4]>,
}

impl CompactRows {
    /// The rows of some `columns`, if those are at most half as long. Copying longer ones would cost
    /// about what it saves.
    pub(super) fn new(
        full: &RowLayout,
        columns: &[u32],
        is_narrow: bool,
        n_banked_columns: usize,
    ) -> Option<Self> {
        let layout =
            RowLayout::new(columns.iter().map(|&idx| full.columns[idx as usize]).collect());
        if 2 * layout.row_words > full.row_words {
            return None;
        }
        let mut sources = vec![[NONE; 4]; layout.row_words];
        for (column, &column_idx) in layout.columns.iter().zip(columns) {
            sources.as_flattened_mut()[column.first_byte()] = column_idx;
        }
        let groups = layout.groups(is_narrow, n_banked_columns);
        Some(Self { row_words: layout.row_words, groups, sources })
    }
}
