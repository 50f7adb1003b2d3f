//! Expands a batch of nodes: partitions their rows, builds their children's histograms, and has
//! those searched.
//!
//! Only the smaller child's histogram is built. The larger child's is the parent's minus the
//! smaller's. Building, subtracting and searching are all done for one group of columns before the
//! next, while its cells are in cache.

use std::ops::Range;

use hedgerow_core::Result;
use hedgerow_core::gradients::Sums;
use hedgerow_core::plugin::BinSplit;
use hedgerow_core::random::RandomKey;
use hedgerow_support::profile;
use rayon::prelude::*;

use super::node::{Child, Decision, GroupResult, HistogramPart, OpenNode, Siblings, transposed};
use super::state::Grower;
use crate::split::NodeFits;

impl Grower<'_> {
    /// Finds the root's best split in this worker's `columns`. The result is empty if there is none.
    pub(super) fn open_root(
        &self,
        fits: NodeFits,
        columns: &[u32],
        key: RandomKey,
        n_rows: i64,
    ) -> Result<Vec<OpenNode>> {
        let root = self.child(0, fits, 0, key, Vec::new(), n_rows);
        let part = |group: &Range<usize>| {
            let position = |end: usize| columns.partition_point(|&idx| (idx as usize) < end);
            let live = columns[position(group.start)..position(group.end)].to_vec();
            HistogramPart { live, cells: None }
        };
        let parts = self.schedule.column_groups.iter().map(part).collect();
        self.evaluate(&[], vec![vec![root]], vec![parts])
    }

    /// Splits each of `nodes`, and returns those of their children that have a split in turn.
    pub(super) fn expand(&self, nodes: Vec<OpenNode>) -> Result<Vec<OpenNode>> {
        let (mut splits, mut sibling_sets, mut parents) = (Vec::new(), Vec::new(), Vec::new());
        for OpenNode { decision, depth, key, path, most_rows, parts } in nodes {
            let Decision { split, children, .. } = decision;
            let path = self.columns.path_below(&path, split.column_idx);
            let child = |(side, fits): (usize, NodeFits)| {
                let (node, key) = (split.children[side], key.child(side as u64));
                self.child(node, fits, depth + 1, key, path.clone(), most_rows)
            };
            let siblings: Siblings = children.into_iter().enumerate().map(child).collect();
            if siblings.iter().any(|child| child.can_split) {
                splits.push(split);
                sibling_sets.push(siblings);
                parents.push(parts);
            } else {
                self.release(parts);
            }
        }
        if sibling_sets.is_empty() {
            return Ok(Vec::new());
        }
        self.evaluate(&splits.iter().collect::<Vec<_>>(), sibling_sets, parents)
    }

    fn child(
        &self,
        node: usize,
        fits: NodeFits,
        depth: usize,
        key: RandomKey,
        path: Vec<u32>,
        most_rows: i64,
    ) -> Child {
        // With several outputs, `min_child_weight` applies to their mean, so no single output can
        // rule a split out.
        let is_heavy = self.evaluators.len() > 1 || self.evaluators[0].can_split(&fits[0]);
        let can_split = self.params.depth.allows_split_at(depth) && is_heavy;
        let allowed = can_split.then(|| self.columns.of_node(depth, key, &path)).flatten();
        let allowed_columns = allowed.map(|all| all[self.all_columns.own.clone()].to_vec());
        Child {
            node,
            fits,
            depth,
            key,
            path,
            most_rows,
            n_rows: None,
            can_split,
            allowed_columns,
            dead_columns: Vec::new(),
        }
    }

    /// Partitions by `splits` and finds each child's best split. `sibling_sets` and `parents` have
    /// an item for each split, or just one for the root.
    fn evaluate(
        &self,
        splits: &[&BinSplit],
        mut sibling_sets: Vec<Siblings>,
        parents: Vec<Vec<HistogramPart>>,
    ) -> Result<Vec<OpenNode>> {
        // Workers must agree on the smaller child. They share sums of hessians, but not yet row
        // counts.
        sibling_sets
            .iter_mut()
            .for_each(|siblings| siblings.sort_by_key(|child| child.fits[0].sums.h));
        if !self.context.is_solo() {
            return self.evaluate_across_workers(splits, sibling_sets, parents);
        }
        if !splits.is_empty() {
            profile::during("partition", || self.rows.partition(splits))?;
        }
        for siblings in &mut sibling_sets {
            for child in siblings.iter_mut() {
                child.n_rows = self.rows.n_rows(child.node);
                child.most_rows = child.n_rows.map_or(child.most_rows, |n_rows| n_rows as i64);
            }
            siblings.sort_by_key(|child| child.n_rows);
        }
        let groups = &self.schedule.column_groups;
        let n_rows = sibling_sets.iter().flatten().map(|child| child.most_rows as usize).sum();
        let n_columns = parents.iter().flatten().map(|part| part.live.len()).sum();
        let is_shared = self.schedule.concurrent
            && groups.len() > 1
            && self.is_worth_sharing(n_rows, n_columns);
        let parents = transposed(parents, groups.len());
        let evaluate =
            |(parents, group)| self.evaluate_group(Range::clone(group), &sibling_sets, parents);
        let results: Result<Vec<Vec<GroupResult>>> = match is_shared {
            true => parents.into_par_iter().zip(groups).map(evaluate).collect(),
            false => parents.into_iter().zip(groups).map(evaluate).collect(),
        };
        let children: Vec<Child> = sibling_sets.into_iter().flatten().collect();
        let results = transposed(results?, children.len());
        self.select(children.into_iter().zip(results).collect())
    }

    /// Builds and searches one group of columns for every child, in order.
    fn evaluate_group(
        &self,
        group: Range<usize>,
        sibling_sets: &[Siblings],
        mut parents: Vec<HistogramPart>,
    ) -> Result<Vec<GroupResult>> {
        if let Some(results) = self.search_shortlists(&group, sibling_sets, &parents)? {
            self.release(parents);
            return Ok(results);
        }
        if let ([siblings], [parent]) = (sibling_sets, parents.as_mut_slice())
            && self.is_small(&siblings[0], &parent.live)
        {
            return self.search_small(&group, siblings, std::mem::take(parent));
        }
        let n_cells = self.n_cells(&group);
        let mut built: Vec<Vec<Option<Vec<Sums>>>> = Vec::new();
        for (siblings, parent) in sibling_sets.iter().zip(&parents) {
            let buffer =
                |(idx, child)| parent.must_build(idx, child).then(|| self.pool.take(n_cells));
            built.push(siblings.iter().enumerate().map(buffer).collect());
        }
        let buffers = sibling_sets.iter().flatten().zip(built.iter_mut().flatten());
        let mut requests: Vec<(usize, &mut [Sums])> = buffers
            .filter_map(|(child, cells)| Some((child.node, &mut cells.as_mut()?[..n_cells])))
            .collect();
        if !requests.is_empty() {
            profile::during("histograms", || self.rows.histograms(group.clone(), &mut requests))?;
        }
        let search = |(siblings, parent, built): (&Siblings, _, _)| {
            self.search_siblings(&group, siblings, parent, built)
        };
        if let [siblings] = sibling_sets {
            return Ok(search((siblings, parents.remove(0), built.remove(0))));
        }
        let results: Vec<_> = (sibling_sets, parents, built).into_par_iter().map(search).collect();
        Ok(results.into_iter().flatten().collect())
    }
}
