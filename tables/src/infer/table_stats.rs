//! Mergeable statistics of a whole table. Apart from each column's distinct strings, their size
//! does not grow with the number of rows.

use std::collections::{BTreeMap, BTreeSet};

use hedgerow_core::data::Narrowing;
use hedgerow_support::threads;
use serde::{Deserialize, Serialize};

use super::column_stats::ColumnStats;
use crate::parse::{ParsedRows, RowLocations};

/// The statistics of consecutive rows. They are merged in row order, over batches and then over
/// workers.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct TableStats {
    n_rows: usize,
    /// The statistics of each column, by slot. Empty until a batch has been seen.
    pub(crate) columns: Vec<ColumnStats>,
    /// The locations of only the rows that the column statistics quote.
    pub(super) locations: RowLocations,
    /// The delimiters of the files that are delimited text.
    pub(super) delimiters: BTreeSet<u8>,
    /// The lists of levels that frames declare, by slot. `None` where the frames disagree.
    pub(super) declared: BTreeMap<usize, Option<Vec<String>>>,
    /// The slots whose levels some frame does not declare to be ordered.
    pub(super) unordered: BTreeSet<usize>,
    /// The loss in rounding to `f32`, by feature index, for sparse features with extreme values.
    pub(super) narrowings: BTreeMap<u32, Narrowing>,
    pub(super) n_unlabelled: usize,
    pub(super) first_unlabelled: Option<String>,
    /// The location of each file's last row, where that is a row of totals.
    pub(crate) totals: Vec<String>,
}

impl TableStats {
    /// The statistics of `rows`. `stats` computes those of the column in a slot.
    pub(super) fn of(
        rows: &ParsedRows,
        n_columns: usize,
        stats: impl Fn(usize) -> ColumnStats + Sync,
    ) -> Self {
        let stats = threads::map(&Vec::from_iter(0..n_columns), |&slot| stats(slot));
        let mut table_stats = Self {
            n_rows: rows.n_rows,
            locations: rows.locations.only(stats.iter().flat_map(ColumnStats::quoted_rows)),
            columns: stats,
            n_unlabelled: rows.blocks.iter().map(|block| block.n_unlabelled).sum(),
            first_unlabelled: rows.first_unlabelled.clone(),
            ..Self::default()
        };
        let sparse = rows.blocks.iter().filter_map(|block| block.sparse.as_ref());
        sparse.for_each(|chunk| table_stats.add_narrowings(&chunk.narrowings));
        table_stats
    }

    pub(crate) fn append(&mut self, later: Self) {
        self.locations.append(later.locations, self.n_rows);
        if self.columns.is_empty() {
            self.columns = later.columns;
        } else if !later.columns.is_empty() {
            let pairs = std::mem::take(&mut self.columns).into_iter().zip(later.columns);
            self.columns = pairs.map(|(earlier, later)| earlier.followed_by(later)).collect();
            self.locations =
                self.locations.only(self.columns.iter().flat_map(ColumnStats::quoted_rows));
        }
        self.n_rows += later.n_rows;
        self.delimiters.extend(later.delimiters);
        later.declared.into_iter().for_each(|(slot, levels)| self.declare(slot, levels));
        self.unordered.extend(later.unordered);
        self.add_narrowings(&later.narrowings);
        self.n_unlabelled += later.n_unlabelled;
        self.first_unlabelled = self.first_unlabelled.take().or(later.first_unlabelled);
        self.totals.extend(later.totals);
    }

    pub(super) fn declare(&mut self, slot: usize, levels: Option<Vec<String>>) {
        match self.declared.get_mut(&slot) {
            Some(earlier) => drop(earlier.take_if(|earlier| Some(&*earlier) != levels.as_ref())),
            None => drop(self.declared.insert(slot, levels)),
        }
    }

    fn add_narrowings(&mut self, others: &BTreeMap<u32, Narrowing>) {
        others
            .iter()
            .for_each(|(&index, other)| self.narrowings.entry(index).or_default().merge(other));
    }
}
