//! Completes two siblings' histograms by subtraction, and runs the search of [`crate::split`] over
//! their live columns.

use std::ops::Range;

use hedgerow_core::gradients::Sums;
use hedgerow_support::simd;

use super::node::{Child, GroupResult, HistogramPart, Siblings};
use super::state::Grower;
use crate::split::{BestSplitTracker, Scratch, SplitCandidate, SplitSearch, VectorSplitSearch};

/// Cells searched in one task: some tens of microseconds of work.
const TASK_CELLS: usize = 16_384;

impl Grower<'_> {
    /// Searches one group of columns for each child. `histograms` has those that were built from
    /// rows, and the larger child's comes from the `parent`'s if that was kept.
    pub(super) fn search_siblings(
        &self,
        group: &Range<usize>,
        siblings: &Siblings,
        parent: HistogramPart,
        mut histograms: Vec<Option<Vec<Sums>>>,
    ) -> Vec<GroupResult> {
        match (parent.cells, histograms.as_mut_slice()) {
            (Some(mut cells), [Some(smaller), larger]) if siblings[1].can_split => {
                self.subtract(group, &parent.live, &mut cells, smaller);
                *larger = Some(cells);
            }
            (unused, _) => self.pool.put(unused),
        }
        let search = |(child, mut cells): (&Child, Option<Vec<Sums>>)| {
            let (best, live) = match &cells {
                Some(cells) if child.can_split => self.search(group, child, &parent.live, cells),
                _ => (None, Vec::new()),
            };
            if live.is_empty() || !self.params.depth.allows_split_at(child.depth + 1) {
                self.pool.put(cells.take());
            }
            (best, HistogramPart { live, cells })
        };
        siblings.iter().zip(histograms).map(search).collect()
    }

    fn subtract(&self, group: &Range<usize>, live: &[u32], parent: &mut [Sums], child: &[Sums]) {
        simd::vectorized(
            #[inline(always)]
            || {
                for run in live.chunk_by(|a, b| a + 1 == *b) {
                    let columns = run[0] as usize..run[0] as usize + run.len();
                    for output in 0..self.evaluators.len() {
                        let cells = self.cells_in(group, columns.clone(), output);
                        parent[cells.clone()]
                            .iter_mut()
                            .zip(&child[cells])
                            .for_each(|(a, &b)| *a -= b);
                    }
                }
            },
        );
    }

    /// The best split among `columns`, and the columns that are still live. `cells` is the child's
    /// histogram for `group`.
    fn search(
        &self,
        group: &Range<usize>,
        child: &Child,
        columns: &[u32],
        cells: &[Sums],
    ) -> (Option<SplitCandidate>, Vec<u32>) {
        let n_cells_each = self.evaluators.len() * self.bins.n_cells() / self.bins.columns().len();
        if columns.len() > 1 && columns.len() * n_cells_each > TASK_CELLS {
            let (low, high) = columns.split_at(columns.len() / 2);
            let search = |columns| self.search(group, child, columns, cells);
            let ((low_best, mut live), (high_best, high_live)) =
                rayon::join(|| search(low), || search(high));
            live.extend(high_live);
            return (SplitCandidate::best_of(low_best, high_best), live);
        }
        let (tracker, live) = match self.evaluators.len() {
            1 => self.search_one_output(group, child, columns, cells),
            _ => (self.search_outputs(group, child, columns, cells), columns.to_vec()),
        };
        (tracker.best, live)
    }

    fn search_one_output(
        &self,
        group: &Range<usize>,
        child: &Child,
        columns: &[u32],
        cells: &[Sums],
    ) -> (BestSplitTracker, Vec<u32>) {
        let evaluator = &self.evaluators[0];
        let mut search = SplitSearch::new(evaluator, child.fits[0]);
        let mut live = Vec::with_capacity(columns.len());
        let mut scratch = Scratch::default();
        simd::vectorized(
            #[inline(always)]
            || {
                for &column_idx in columns {
                    let idx = column_idx as usize;
                    let (column, cells) =
                        (&self.bins.columns()[idx], &cells[self.cells_in(group, idx..idx + 1, 0)]);
                    if !child.allows(idx)
                        || evaluator.is_live(search.scan(column_idx, column, cells, &mut scratch))
                    {
                        live.push(column_idx);
                    }
                }
            },
        );
        (search.tracker, live)
    }

    fn search_outputs(
        &self,
        group: &Range<usize>,
        child: &Child,
        columns: &[u32],
        cells: &[Sums],
    ) -> BestSplitTracker {
        let mut search = VectorSplitSearch::new(&self.evaluators, &child.fits);
        for idx in columns.iter().map(|&idx| idx as usize).filter(|&idx| child.allows(idx)) {
            let plane = |output| &cells[self.cells_in(group, idx..idx + 1, output)];
            let planes: Vec<&[Sums]> = (0..self.evaluators.len()).map(plane).collect();
            search.scan(idx as u32, &self.bins.columns()[idx], &planes);
        }
        search.tracker
    }
}
