//! What some rows of a table held, in a size that does not grow with their numbers.

use std::collections::{BTreeMap, BTreeSet};

use hedgerow_core::data::Narrowing;
use hedgerow_support::threads;
use serde::{Deserialize, Serialize};

use super::stats::ColumnStats;
use crate::parse::{Places, Rows};

/// Surveys are merged in the order of their rows: batch after batch, and worker after worker.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Survey {
    n_rows: usize,
    /// For each column, or for none if no row has been seen.
    pub(crate) stats: Vec<ColumnStats>,
    /// Only of the rows that the statistics quote.
    pub(super) places: Places,
    /// Those of the files that are delimited text.
    pub(super) delimiters: BTreeSet<u8>,
    /// By slot, the levels that frames declare in order. There are none if the frames disagree.
    pub(super) declared: BTreeMap<usize, Option<Vec<String>>>,
    /// By index, for the sparse columns that `f32` may not do justice to.
    pub(super) narrowings: BTreeMap<u32, Narrowing>,
    pub(super) n_unlabelled: usize,
    pub(super) first_unlabelled: Option<String>,
    /// The places of the last rows that sum up their files.
    pub(crate) totals: Vec<String>,
}

impl Survey {
    /// `stats` gives those of the column in a slot.
    pub(super) fn of(
        rows: &Rows,
        n_columns: usize,
        stats: impl Fn(usize) -> ColumnStats + Sync,
    ) -> Self {
        let stats = threads::map(&Vec::from_iter(0..n_columns), |&slot| stats(slot));
        let mut survey = Self {
            n_rows: rows.n_rows,
            places: rows.places.only(stats.iter().flat_map(ColumnStats::quoted_rows)),
            stats,
            n_unlabelled: rows.blocks.iter().map(|block| block.n_unlabelled).sum(),
            first_unlabelled: rows.first_unlabelled.clone(),
            ..Self::default()
        };
        let sparse = rows.blocks.iter().filter_map(|block| block.sparse.as_ref());
        sparse.for_each(|chunk| survey.add_narrowings(&chunk.narrowings));
        survey
    }

    pub(crate) fn append(&mut self, later: Self) {
        self.places.append(later.places, self.n_rows);
        if self.stats.is_empty() {
            self.stats = later.stats;
        } else if !later.stats.is_empty() {
            let pairs = std::mem::take(&mut self.stats).into_iter().zip(later.stats);
            self.stats = pairs.map(|(own, later)| own.followed_by(later)).collect();
            self.places = self.places.only(self.stats.iter().flat_map(ColumnStats::quoted_rows));
        }
        self.n_rows += later.n_rows;
        self.delimiters.extend(later.delimiters);
        later.declared.into_iter().for_each(|(slot, levels)| self.declare(slot, levels));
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
