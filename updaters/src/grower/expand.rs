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
use rayon::prelude::*;

use super::node::{Child, Decision, Family, Finding, Open, Part, transposed};
use super::state::Grower;
use crate::split::Fits;

impl Grower<'_> {
    /// Finds the root's best split. The result is empty if there is none.
    pub(super) fn open_root(&self, fits: Fits, key: RandomKey, n_rows: i64) -> Result<Vec<Open>> {
        let root = self.child(0, fits, 0, key, Vec::new(), n_rows);
        let part = |group: &Range<usize>| {
            let (columns, first) = (self.columns.of_tree(), self.all_columns.own.start as u32);
            let position = |end: usize| columns.partition_point(|&idx| idx < first + end as u32);
            let columns = &columns[position(group.start)..position(group.end)];
            Part { live: columns.iter().map(|idx| idx - first).collect(), cells: None }
        };
        let parts = self.schedule.column_groups.iter().map(part).collect();
        self.examine(&[], vec![vec![root]], vec![parts])
    }

    /// Splits each of `nodes`, and returns those of their children that have a split in turn.
    pub(super) fn expand(&self, nodes: Vec<Open>) -> Result<Vec<Open>> {
        let (mut splits, mut families, mut parents) = (Vec::new(), Vec::new(), Vec::new());
        for Open { decision, depth, key, path, most_rows, parts } in nodes {
            let Decision { split, children, .. } = decision;
            let path = self.columns.path_below(&path, split.column_idx);
            let child = |(side, fits): (usize, Fits)| {
                let (node, key) = (split.children[side], key.child(side as u64));
                self.child(node, fits, depth + 1, key, path.clone(), most_rows)
            };
            let family: Family = children.into_iter().enumerate().map(child).collect();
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
        self.examine(&splits.iter().collect::<Vec<_>>(), families, parents)
    }

    fn child(
        &self,
        node: usize,
        fits: Fits,
        depth: usize,
        key: RandomKey,
        path: Vec<u32>,
        most_rows: i64,
    ) -> Child {
        // With several outputs, `min_child_weight` applies to their mean, so no single output can
        // rule a split out.
        let is_heavy = self.scorers.len() > 1 || self.scorers[0].can_split(&fits[0]);
        let can_split = self.params.depth.allows_split_at(depth) && is_heavy;
        let allowed = can_split.then(|| self.columns.of_node(depth, key, &path)).flatten();
        let allowed_columns = allowed.map(|all| all[self.all_columns.own.clone()].to_vec());
        Child { node, fits, depth, key, path, most_rows, can_split, allowed_columns }
    }

    /// Partitions by `splits` and finds each child's best split. `sibling_sets` and `parents` have
    /// an item for each split, or just one for the root.
    fn examine(
        &self,
        splits: &[&BinSplit],
        mut families: Vec<Family>,
        parents: Vec<Vec<Part>>,
    ) -> Result<Vec<Open>> {
        // Workers must agree on the smaller child. They share sums of hessians, but not yet row
        // counts.
        families.iter_mut().for_each(|family| family.sort_by_key(|child| child.fits[0].sums.h));
        if !self.context.is_solo() {
            return self.examine_summed(splits, families, parents);
        }
        if !splits.is_empty() {
            self.rows.partition(splits)?;
        }
        for family in &mut families {
            family.sort_by_key(|child| self.rows.n_rows(child.node));
        }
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
        self.decide(children.into_iter().zip(findings).collect())
    }

    /// Builds and searches one group of columns for every child, in order.
    fn examine_group(
        &self,
        group: Range<usize>,
        families: &[Family],
        parents: Vec<Part>,
    ) -> Result<Vec<Finding>> {
        let n_cells = self.n_cells(&group);
        let mut built: Vec<Vec<Option<Vec<Sums>>>> = Vec::new();
        for (family, parent) in families.iter().zip(&parents) {
            let buffer =
                |(idx, child)| parent.must_build(idx, child).then(|| self.pool.take(n_cells));
            built.push(family.iter().enumerate().map(buffer).collect());
        }
        let buffers = families.iter().flatten().zip(built.iter_mut().flatten());
        let mut requests: Vec<(usize, &mut [Sums])> = buffers
            .filter_map(|(child, cells)| Some((child.node, &mut cells.as_mut()?[..n_cells])))
            .collect();
        if !requests.is_empty() {
            self.rows.histograms(group.clone(), &mut requests)?;
        }
        let findings: Vec<Vec<Finding>> = (families, parents, built)
            .into_par_iter()
            .map(|(family, parent, built)| self.search_family(&group, family, parent, built))
            .collect();
        Ok(findings.into_iter().flatten().collect())
    }
}
