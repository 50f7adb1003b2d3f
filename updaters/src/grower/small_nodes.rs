//! Searches nodes of few rows without keeping their histograms.
//!
//! Clearing, subtracting and searching a histogram cost the same however few rows it has, and move
//! it through the L2 cache several times. For a small node it is cheaper to build each column from
//! the rows and search it at once, in the L1 cache and without its empty bins. A column that the
//! node may not use is then not built at all.

use std::ops::Range;

use hedgerow_core::Result;
use hedgerow_core::gradients::Sums;
use hedgerow_core::plugin::ColumnCells;
use hedgerow_support::profile;
use hedgerow_support::simd;

use super::node::{Child, GroupResult, HistogramPart, Siblings};
use super::state::Grower;
use crate::split::{Scratch, SplitSearch};

/// With more rows than this, their bins no longer stay in the L1 cache from one column to the next.
const MAX_ROWS: usize = 1024;

impl Grower<'_> {
    /// Whether `child` is cheaper to search a column at a time, given its `live` columns of a group.
    pub(super) fn is_small(&self, child: &Child, live: &[u32]) -> bool {
        let is_possible = self.schedule.visits_columns && self.evaluators.len() == 1;
        let Some(n_rows) = child.n_rows.filter(|&n_rows| is_possible && n_rows <= MAX_ROWS) else {
            return false;
        };
        let (mut n_allowed, mut n_cells) = (0, 0);
        for idx in live.iter().map(|&idx| idx as usize) {
            n_allowed += usize::from(child.allows(idx));
            n_cells += self.bins.cells(idx..idx + 1).len();
        }
        // A row of a column costs about as much as keeping a cell.
        n_rows * n_allowed < n_cells
    }

    /// Searches one group of columns for each of `siblings`, of which the first is small.
    pub(super) fn search_small(
        &self,
        group: &Range<usize>,
        siblings: &Siblings,
        HistogramPart { live, mut cells }: HistogramPart,
    ) -> Result<Vec<GroupResult>> {
        let needs_histogram = |child: &&Child| child.can_split && !self.is_small(child, &live);
        let Some(larger) = siblings.get(1).filter(needs_histogram) else {
            self.pool.put(cells);
            return siblings.iter().map(|one| self.search_rows(group, one, &live, None)).collect();
        };
        let first = self.search_rows(group, &siblings[0], &live, cells.as_deref_mut())?;
        if cells.is_none() {
            let n_cells = self.n_cells(group);
            let built = &mut cells.insert(self.pool.take(n_cells))[..n_cells];
            let build = || self.rows.histograms(group.clone(), &mut [(larger.node, built)]);
            profile::during("histograms", build)?;
        }
        let parent = HistogramPart { live, cells: None };
        let second = self.search_siblings(group, std::slice::from_ref(larger), parent, vec![cells]);
        Ok([first].into_iter().chain(second).collect())
    }

    /// Searches a small node's `live` columns, and subtracts them from its `parent`'s if given.
    fn search_rows(
        &self,
        group: &Range<usize>,
        child: &Child,
        live: &[u32],
        mut parent: Option<&mut [Sums]>,
    ) -> Result<GroupResult> {
        let _phase = profile::enter("search");
        let is_searched = |column_idx: u32| child.can_split && child.allows(column_idx as usize);
        let is_needed = |&column_idx: &u32| parent.is_some() || is_searched(column_idx);
        let columns: Vec<u32> = live.iter().copied().filter(is_needed).collect();
        let mut search = SplitSearch::new(&self.evaluators[0], child.fits[0])
            .with_thresholds(self.random_thresholds(child));
        let mut visit = |column_idx: u32, cells: ColumnCells<'_>, scratch: &mut Scratch| {
            let idx = column_idx as usize;
            simd::vectorized(
                #[inline(always)]
                || {
                    if let Some(parent) = &mut parent {
                        subtract(&mut parent[self.cells_in(group, idx..idx + 1, 0)], cells);
                    }
                    if is_searched(column_idx) {
                        search.scan(column_idx, &self.bins.columns()[idx], cells, scratch);
                    }
                },
            );
        };
        if !columns.is_empty() {
            Scratch::with(|scratch| {
                self.rows.visit_columns(child.node, &columns, &mut |idx, cells| {
                    visit(idx, cells, scratch)
                })
            })?;
        }
        Ok((search.tracker.best, HistogramPart { live: live.to_vec(), cells: None }))
    }
}

#[inline(always)]
fn subtract(parent: &mut [Sums], ColumnCells { cells, bins }: ColumnCells<'_>) {
    match bins {
        Some(bins) => bins.iter().zip(cells).for_each(|(&bin, &cell)| parent[bin as usize] -= cell),
        None => parent.iter_mut().zip(cells).for_each(|(total, &cell)| *total -= cell),
    }
}
