//! Expands a batch of nodes: partition, build, subtract, search.
//!
//! Only the smaller child's histogram is built; the other is the parent's less that one. All three
//! steps are done for one group of columns before the next, while its cells are in cache.

use std::ops::Range;
use std::sync::atomic::Ordering;

use hedgerow_core::gradients::Sums;
use hedgerow_core::plugin::{BinRule, BinSplit};
use hedgerow_core::random::RandomKey;
use hedgerow_core::{Reduce, Result, simd};
use rayon::prelude::*;

use super::{Decision, Grower, Open, lock};
use crate::split::{Candidate, Fit, Scratch};

/// Cells searched in one task: some tens of microseconds of work.
const TASK_CELLS: usize = 16_384;

/// One node's histogram for one group of columns.
pub(super) struct Part {
    /// The columns that could still split the node or one below it. Others' cells are stale.
    live: Vec<u32>,
    /// Nothing if they are not kept, in which case both children are built from their rows.
    pub(super) cells: Option<Vec<Sums>>,
}

/// A node whose best split is to be found.
struct Child {
    node: usize,
    fit: Fit,
    depth: usize,
    key: RandomKey,
    can_split: bool,
    allowed_columns: Option<Vec<bool>>,
}

/// The root alone, or two siblings with the smaller first.
type Family = Vec<Child>;

/// What one group of columns holds for one child.
type Finding = (Option<Candidate>, Part);

impl Grower<'_> {
    /// The root, if it has a split.
    pub(super) fn open_root(&self, fit: Fit, key: RandomKey) -> Result<Vec<Open>> {
        let root = self.child(0, fit, 0, key);
        let part = |group: &Range<usize>| {
            let columns = self.columns.of_tree();
            let position = |end: usize| columns.partition_point(|&idx| (idx as usize) < end);
            Part { live: columns[position(group.start)..position(group.end)].to_vec(), cells: None }
        };
        self.examine(vec![vec![root]], vec![self.schedule.column_groups.iter().map(part).collect()])
    }

    /// Splits each of `nodes`, and returns those of their children that have a split in turn.
    pub(super) fn expand(&self, nodes: Vec<Open>) -> Result<Vec<Open>> {
        let (mut splits, mut families, mut parents) = (Vec::new(), Vec::new(), Vec::new());
        for Open { decision, depth, key, parts } in nodes {
            let Decision { split, children, .. } = decision;
            let child = |side: usize| {
                self.child(split.children[side], children[side], depth + 1, key.child(side as u64))
            };
            let family = vec![child(0), child(1)];
            if family.iter().any(|child| child.can_split) {
                splits.push(split);
                families.push(family);
                parents.push(parts);
            } else {
                self.release(parts);
            }
        }
        if families.is_empty() {
            return Ok(Vec::new());
        }
        self.rows.partition(&splits.iter().collect::<Vec<_>>())?;
        // Workers must agree on which is smaller, and know only the hessians of each other's rows.
        let is_solo = self.context.collective().n_workers() == 1;
        for family in &mut families {
            family.sort_by_key(|child| {
                (is_solo.then(|| self.rows.n_rows(child.node)), child.fit.sums.h)
            });
        }
        self.examine(families, parents)
    }

    pub(super) fn release(&self, parts: Vec<Part>) {
        parts.into_iter().for_each(|part| self.pool.put(part.cells));
    }

    fn child(&self, node: usize, fit: Fit, depth: usize, key: RandomKey) -> Child {
        let can_split = self.may_split_at(depth) && self.scorer.can_split(&fit);
        let allowed_columns = can_split.then(|| self.columns.of_node(depth, key)).flatten();
        Child { node, fit, depth, key, can_split, allowed_columns }
    }

    fn may_split_at(&self, depth: usize) -> bool {
        self.params.max_depth == 0 || depth < self.params.max_depth
    }

    /// Finds the best split of each child, given each family's parent's histogram.
    fn examine(&self, families: Vec<Family>, parents: Vec<Vec<Part>>) -> Result<Vec<Open>> {
        let groups = &self.schedule.column_groups;
        let parents = transposed(parents, groups.len());
        let examine =
            |(parents, group)| self.examine_group(Range::clone(group), &families, parents);
        let findings: Result<Vec<Vec<Finding>>> = match self.schedule.concurrent {
            true => parents.into_par_iter().zip(groups).map(examine).collect(),
            false => parents.into_iter().zip(groups).map(examine).collect(),
        };
        let children: Vec<Child> = families.into_iter().flatten().collect();
        let findings = transposed(findings?, children.len());
        Ok(children
            .into_iter()
            .zip(findings)
            .filter_map(|(child, found)| self.decide(child, found))
            .collect())
    }

    /// What one group of columns holds for each child of each family, in order.
    fn examine_group(
        &self,
        group: Range<usize>,
        families: &[Family],
        parents: Vec<Part>,
    ) -> Result<Vec<Finding>> {
        let n_cells = self.bins.cells(group.clone()).len();
        let mut built: Vec<Vec<Option<Vec<Sums>>>> = Vec::new();
        for (family, parent) in families.iter().zip(&parents) {
            let is_built = |(idx, child): (usize, &Child)| match parent.cells {
                _ if parent.live.is_empty() => false,
                Some(_) => idx == 0,
                None => child.can_split,
            };
            let buffer = |child| is_built(child).then(|| self.pool.take(n_cells));
            built.push(family.iter().enumerate().map(buffer).collect());
        }
        let buffers = families.iter().flatten().zip(built.iter_mut().flatten());
        let mut requests: Vec<(usize, &mut [Sums])> = buffers
            .filter_map(|(child, cells)| Some((child.node, &mut cells.as_mut()?[..n_cells])))
            .collect();
        if !requests.is_empty() {
            self.rows.histograms(group.clone(), &mut requests)?;
            self.sum_over_workers(&mut requests)?;
        }
        let findings: Vec<Vec<Finding>> = (families, parents, built)
            .into_par_iter()
            .map(|(family, parent, built)| self.search_family(&group, family, parent, built))
            .collect();
        Ok(findings.into_iter().flatten().collect())
    }

    /// One exchange for the whole batch.
    fn sum_over_workers(&self, histograms: &mut [(usize, &mut [Sums])]) -> Result<()> {
        let collective = self.context.collective();
        if collective.n_workers() > 1 {
            let mut all: Vec<Sums> =
                histograms.iter().flat_map(|(_, cells)| cells.iter().copied()).collect();
            collective.allreduce(bytemuck::cast_slice_mut(&mut all), Reduce::Sum)?;
            let cells = histograms.iter_mut().flat_map(|(_, cells)| cells.iter_mut());
            cells.zip(all).for_each(|(cell, total)| *cell = total);
        }
        Ok(())
    }

    fn search_family(
        &self,
        group: &Range<usize>,
        family: &Family,
        parent: Part,
        mut histograms: Vec<Option<Vec<Sums>>>,
    ) -> Vec<Finding> {
        match (parent.cells, histograms.as_mut_slice()) {
            (Some(mut cells), [Some(smaller), larger]) if family[1].can_split => {
                self.subtract(group, &parent.live, &mut cells, smaller);
                *larger = Some(cells);
            }
            (unused, _) => self.pool.put(unused),
        }
        let search = |(child, mut cells): (&Child, Option<Vec<Sums>>)| {
            let (best, live) = match &cells {
                Some(cells) if child.can_split => {
                    self.search(group.start, child, &parent.live, cells)
                }
                _ => (None, Vec::new()),
            };
            if live.is_empty() || !self.may_split_at(child.depth + 1) {
                self.pool.put(cells.take());
            }
            (best, Part { live, cells })
        };
        family.iter().zip(histograms).map(search).collect()
    }

    fn subtract(&self, group: &Range<usize>, live: &[u32], parent: &mut [Sums], child: &[Sums]) {
        let first_cell = self.bins.cells(group.clone()).start;
        simd::vectorized(
            #[inline(always)]
            || {
                for run in live.chunk_by(|a, b| a + 1 == *b) {
                    let cells = self.bins.cells(run[0] as usize..run[0] as usize + run.len());
                    let cells = cells.start - first_cell..cells.end - first_cell;
                    parent[cells.clone()].iter_mut().zip(&child[cells]).for_each(|(a, &b)| *a -= b);
                }
            },
        );
    }

    /// The best split among `columns`, and those of them that are still live. `cells` start at
    /// `first_column`.
    fn search(
        &self,
        first_column: usize,
        child: &Child,
        columns: &[u32],
        cells: &[Sums],
    ) -> (Option<Candidate>, Vec<u32>) {
        let n_cells_each = self.bins.n_cells() / self.bins.columns().len();
        if columns.len() > 1 && columns.len() * n_cells_each > TASK_CELLS {
            let (low, high) = columns.split_at(columns.len() / 2);
            let search = |columns| self.search(first_column, child, columns, cells);
            let ((low_best, mut live), (high_best, high_live)) =
                rayon::join(|| search(low), || search(high));
            live.extend(high_live);
            return (Candidate::best_of(low_best, high_best), live);
        }

        let first_cell = self.bins.cells(first_column..first_column).start;
        let mut search = self.scorer.search(child.fit);
        let mut live = Vec::with_capacity(columns.len());
        let mut scratch = Scratch::default();
        simd::vectorized(
            #[inline(always)]
            || {
                for &column_idx in columns {
                    let idx = column_idx as usize;
                    let span = self.bins.cells(idx..idx + 1);
                    let cells = &cells[span.start - first_cell..span.end - first_cell];
                    let is_allowed =
                        child.allowed_columns.as_ref().is_none_or(|allowed| allowed[idx]);
                    let column = &self.bins.columns()[idx];
                    if !is_allowed
                        || self.scorer.is_live(search.scan(column_idx, column, cells, &mut scratch))
                    {
                        live.push(column_idx);
                    }
                }
            },
        );
        if search.overflowed() {
            self.context.warn("some splits were passed over, since their gains overflow 32 bits; rescale the labels or weights");
        }
        (search.into_best(), live)
    }

    /// Records a child's best split over all groups, and opens the child if it has one.
    fn decide(&self, child: Child, findings: Vec<Finding>) -> Option<Open> {
        let (candidates, parts): (Vec<_>, Vec<_>) = findings.into_iter().unzip();
        let Some(mut best) = candidates.into_iter().fold(None, Candidate::best_of) else {
            self.release(parts);
            return None;
        };
        let column_idx = best.column_idx as usize;
        if let BinRule::Below(n_left) = best.rule
            && self.bins.columns()[column_idx].threshold(n_left as usize).is_none()
        {
            // No threshold is above infinity, so part present from missing the other way round.
            (best.rule, best.missing_left) = (BinRule::Below(0), true);
            best.children.reverse();
        }
        let left = self.n_nodes.fetch_add(2, Ordering::Relaxed);
        let split =
            BinSplit::new(child.node, [left, left + 1], column_idx, best.rule, best.missing_left);
        let decision = Decision { split, gain: best.gain, children: best.children };
        let mut decisions = lock(&self.decisions);
        let n_nodes = decisions.len().max(left + 2);
        decisions.resize(n_nodes, None);
        decisions[child.node] = Some(decision.clone());
        Some(Open { decision, depth: child.depth, key: child.key, parts })
    }
}

/// The columns of a table given as rows.
fn transposed<T>(rows: Vec<Vec<T>>, n_columns: usize) -> Vec<Vec<T>> {
    let mut columns: Vec<Vec<T>> = (0..n_columns).map(|_| Vec::with_capacity(rows.len())).collect();
    for row in rows {
        columns.iter_mut().zip(row).for_each(|(column, item)| column.push(item));
    }
    columns
}
