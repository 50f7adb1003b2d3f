//! Completes two siblings' histograms by subtraction, and runs the search of [`crate::split`] over
//! their live columns.

use std::ops::Range;

use hedgerow_core::gradients::Sums;
use hedgerow_support::simd;

use super::Grower;
use super::expand::Child;
use crate::split::{Candidate, Leader, Scratch, VectorSearch};

/// Cells searched in one task: some tens of microseconds of work.
const TASK_CELLS: usize = 16_384;

impl Grower<'_> {
    /// The best split among `columns`, and the columns that are still live. `cells` is the child's
    /// histogram for `group`.
    pub(super) fn search(
        &self,
        group: &Range<usize>,
        child: &Child,
        columns: &[u32],
        cells: &[Sums],
    ) -> (Option<Candidate>, Vec<u32>) {
        let n_cells_each = self.scorers.len() * self.bins.n_cells() / self.bins.columns().len();
        if columns.len() > 1 && columns.len() * n_cells_each > TASK_CELLS {
            let (low, high) = columns.split_at(columns.len() / 2);
            let search = |columns| self.search(group, child, columns, cells);
            let ((low_best, mut live), (high_best, high_live)) =
                rayon::join(|| search(low), || search(high));
            live.extend(high_live);
            return (Candidate::best_of(low_best, high_best), live);
        }
        let (leader, live) = match self.scorers.len() {
            1 => self.search_one_output(group, child, columns, cells),
            _ => (self.search_outputs(group, child, columns, cells), columns.to_vec()),
        };
        (leader.finish(self.context), live)
    }

    fn search_one_output(
        &self,
        group: &Range<usize>,
        child: &Child,
        columns: &[u32],
        cells: &[Sums],
    ) -> (Leader, Vec<u32>) {
        let scorer = &self.scorers[0];
        let mut search = scorer.search(child.fits[0]);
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
                        || scorer.is_live(search.scan(column_idx, column, cells, &mut scratch))
                    {
                        live.push(column_idx);
                    }
                }
            },
        );
        (search.leader, live)
    }

    fn search_outputs(
        &self,
        group: &Range<usize>,
        child: &Child,
        columns: &[u32],
        cells: &[Sums],
    ) -> Leader {
        let mut search = VectorSearch::new(&self.scorers, &child.fits);
        for idx in columns.iter().map(|&idx| idx as usize).filter(|&idx| child.allows(idx)) {
            let plane = |output| &cells[self.cells_in(group, idx..idx + 1, output)];
            let planes: Vec<&[Sums]> = (0..self.scorers.len()).map(plane).collect();
            search.scan(idx as u32, &self.bins.columns()[idx], &planes);
        }
        search.leader
    }
}

impl Child {
    fn allows(&self, column_idx: usize) -> bool {
        self.allowed_columns.as_ref().is_none_or(|allowed| allowed[column_idx])
    }
}
