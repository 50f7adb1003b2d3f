//! Completes two siblings' histograms by subtraction, and runs the search of [`crate::split`] over
//! their live columns.
//!
//! A few columns at a time are subtracted and then searched for both siblings, so that their cells
//! come into the L1 cache once.

use std::ops::Range;

use hedgerow_core::gradients::Sums;
use hedgerow_core::plugin::ColumnCells;
use hedgerow_support::profile;
use hedgerow_support::simd;
use smallvec::SmallVec;

use super::node::{Child, GroupResult, HistogramPart};
use super::state::Grower;
use crate::split::{Scratch, SplitCandidate, SplitSearch, VectorSplitSearch};

/// Cells searched in one task: some tens of microseconds of work. With many threads, most are idle
/// near the root, and smaller tasks pay.
const TASK_CELLS: [usize; 2] = [16_384, 2048];
const MANY_THREADS: usize = 16;
/// Cells subtracted at a time.
const STEP_CELLS: usize = 256;

/// A child's best candidate among some columns, and those of them that are still live.
type Found = (Option<SplitCandidate>, Vec<u32>);

/// A run of one child's cells: a slice for each output, or none if it has no histogram.
type Planes<'a> = SmallVec<[&'a mut [Sums]; 1]>;

/// The part of two siblings' histograms that one task searches.
struct Task<'a> {
    columns: &'a [u32],
    /// The position of the first cell of `planes` among those of all columns.
    first_cell: usize,
    planes: [Planes<'a>; 2],
    /// Whether the second child's cells are still its parent's.
    subtracts: bool,
}

impl Grower<'_> {
    /// Searches one group of columns for each child. `histograms` has those that were built from
    /// rows, and the larger child's comes from the `parent`'s if that was kept.
    pub(super) fn search_siblings(
        &self,
        group: &Range<usize>,
        siblings: &[Child],
        HistogramPart { live, cells: mut parent }: HistogramPart,
        mut histograms: Vec<Option<Vec<Sums>>>,
    ) -> Vec<GroupResult> {
        let _phase = profile::enter("search");
        let subtracts = parent.is_some() && histograms[0].is_some() && siblings[1].can_split;
        if subtracts {
            histograms[1] = parent.take();
        }
        self.pool.put(parent);
        let cells = self.bins.cells(group.clone());
        let mut planes = [Planes::new(), Planes::new()];
        for (planes, histogram) in planes.iter_mut().zip(&mut histograms) {
            let all = histogram.as_deref_mut().unwrap_or_default();
            planes.extend(all.chunks_mut(cells.len().max(1)).take(self.evaluators.len()));
        }
        let task = Task { columns: &live, first_cell: cells.start, planes, subtracts };
        let found = self.search(siblings, task);

        let finish = |((child, mut cells), (best, live)): ((&Child, Option<_>), Found)| {
            // Under a row split, other workers' columns may still be live.
            let is_dead = live.is_empty() && self.context.is_solo();
            if is_dead || !self.params.depth.allows_split_at(child.depth + 1) {
                self.pool.put(cells.take());
            }
            (best, HistogramPart { live, cells })
        };
        siblings.iter().zip(histograms).zip(found).map(finish).collect()
    }

    fn search(&self, siblings: &[Child], mut task: Task<'_>) -> [Found; 2] {
        let n_cells_each = (self.bins.n_cells() / self.bins.columns().len().max(1)).max(1);
        let n_cells = task.columns.len() * n_cells_each * self.evaluators.len();
        if task.columns.len() > 1
            && n_cells > TASK_CELLS[usize::from(rayon::current_num_threads() >= MANY_THREADS)]
        {
            let high = self.split_off_half(&mut task);
            let (mut found, high) =
                rayon::join(|| self.search(siblings, task), || self.search(siblings, high));
            for ((best, live), (high_best, high_live)) in found.iter_mut().zip(high) {
                *best = SplitCandidate::best_of(best.take(), high_best);
                live.extend(high_live);
            }
            return found;
        }

        let mut searches = [0, 1].map(|idx| {
            let child =
                siblings.get(idx).filter(|one| one.can_split && !task.planes[idx].is_empty());
            child.map(|child| ChildSearch::new(self, child, task.columns.len()))
        });
        Scratch::with(|scratch| {
            simd::vectorized(
                #[inline(always)]
                || {
                    for columns in task.columns.chunks(STEP_CELLS.div_ceil(n_cells_each)) {
                        if task.subtracts {
                            self.subtract(columns, task.first_cell, &mut task.planes);
                        }
                        for (search, planes) in searches.iter_mut().zip(&task.planes) {
                            if let Some(search) = search {
                                search.scan(columns, task.first_cell, planes, scratch);
                            }
                        }
                    }
                },
            )
        });
        searches.map(|search| search.map(ChildSearch::finish).unwrap_or_default())
    }

    /// Leaves `task` with the first half of its columns, and returns a task for the rest.
    fn split_off_half<'a>(&self, task: &mut Task<'a>) -> Task<'a> {
        let (low, high) = task.columns.split_at(task.columns.len() / 2);
        let first_cell = self.bins.cells(0..high[0] as usize).end;
        let n_kept = first_cell - task.first_cell;
        let split_off = |plane: &mut &'a mut [Sums]| plane.split_off_mut(n_kept..);
        let planes =
            task.planes.each_mut().map(|all| all.iter_mut().filter_map(split_off).collect());
        task.columns = low;
        Task { columns: high, first_cell, planes, subtracts: task.subtracts }
    }

    #[inline(always)]
    fn subtract(&self, columns: &[u32], first_cell: usize, [child, parent]: &mut [Planes<'_>; 2]) {
        for run in columns.chunk_by(|a, b| a + 1 == *b) {
            let cells = self.bins.cells(run[0] as usize..run[0] as usize + run.len());
            let cells = cells.start - first_cell..cells.end - first_cell;
            for (parent, child) in parent.iter_mut().zip(&*child) {
                let pairs = parent[cells.clone()].iter_mut().zip(&child[cells.clone()]);
                pairs.for_each(|(total, &part)| *total -= part);
            }
        }
    }
}

/// The search for one child's best split.
struct ChildSearch<'a> {
    grower: &'a Grower<'a>,
    child: &'a Child,
    search: Search<'a>,
    live: Vec<u32>,
}

enum Search<'a> {
    Scalar(SplitSearch<'a>),
    Vector(VectorSplitSearch<'a>),
}

impl<'a> ChildSearch<'a> {
    fn new(grower: &'a Grower<'a>, child: &'a Child, n_columns: usize) -> Self {
        let random = grower.random_thresholds(child);
        let search = match grower.evaluators.as_slice() {
            [evaluator] => {
                Search::Scalar(SplitSearch::new(evaluator, child.fits[0]).with_thresholds(random))
            }
            evaluators => Search::Vector(
                VectorSplitSearch::new(evaluators, &child.fits).with_thresholds(random),
            ),
        };
        Self { grower, child, search, live: Vec::with_capacity(n_columns) }
    }

    #[inline(always)]
    fn scan(
        &mut self,
        columns: &[u32],
        first_cell: usize,
        planes: &[&mut [Sums]],
        scratch: &mut Scratch,
    ) {
        let Grower { bins, evaluators, .. } = self.grower;
        let locate = |idx: usize| {
            let cells = bins.cells(idx..idx + 1);
            (&bins.columns()[idx], cells.start - first_cell..cells.end - first_cell)
        };
        match &mut self.search {
            Search::Scalar(search) => {
                let (plane, evaluator) = (&*planes[0], &evaluators[0]);
                for &column_idx in columns {
                    let (column, cells) = locate(column_idx as usize);
                    let cells = ColumnCells::whole(&plane[cells]);
                    if !self.child.allows(column_idx as usize)
                        || evaluator.is_live(search.scan(column_idx, column, cells, scratch))
                    {
                        self.live.push(column_idx);
                    }
                }
            }
            Search::Vector(search) => {
                for &column_idx in columns.iter().filter(|&&idx| self.child.allows(idx as usize)) {
                    let (column, cells) = locate(column_idx as usize);
                    let planes: Vec<_> = planes.iter().map(|all| &all[cells.clone()]).collect();
                    search.scan(column_idx, column, &planes, scratch);
                }
                self.live.extend(columns);
            }
        }
    }

    fn finish(self) -> Found {
        match self.search {
            Search::Scalar(search) => (search.tracker.best, self.live),
            Search::Vector(search) => (search.tracker.best, self.live),
        }
    }
}
