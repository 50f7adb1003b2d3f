//! Finds splits without their histograms, from the shortlists that a device makes of them.
//!
//! A node whose list does not settle its split has its histogram read and searched as any other.

use std::ops::Range;

use hedgerow_core::Result;
use hedgerow_core::plugin::{ColumnCells, ScreenedNode, Shortlist};
use hedgerow_support::profile;
use rayon::prelude::*;

use super::node::{Child, GroupResult, HistogramPart, Siblings};
use super::state::Grower;
use crate::split::{Scratch, SplitCandidate, SplitSearch};

/// A node to search, and its live columns.
type Searched<'a> = (&'a Child, &'a [u32]);

impl Grower<'_> {
    /// Searches all columns for every child, in order, unless the backend gives no shortlists.
    pub(super) fn search_shortlists(
        &self,
        group: &Range<usize>,
        sibling_sets: &[Siblings],
        parents: &[HistogramPart],
    ) -> Result<Option<Vec<GroupResult>>> {
        let Some(rule) = &self.score_rule else { return Ok(None) };
        let children = || {
            let families = sibling_sets.iter().zip(parents);
            families.flat_map(|(all, parent)| all.iter().map(|child| (child, &parent.live[..])))
        };
        let searched: Vec<Searched<'_>> = children().filter(|(child, _)| child.can_split).collect();
        let nodes = searched.iter().map(|(child, _)| ScreenedNode {
            node: child.node,
            sums: child.fits[0].sums,
            allowed_columns: child.allowed_columns.as_deref(),
        });
        let nodes: Vec<_> = nodes.collect();
        let Some(lists) = profile::during("histograms", || self.rows.shortlists(rule, &nodes))?
        else {
            return Ok(None);
        };

        // Without categories, deciding takes less time than waking another thread.
        let has_categories = lists.iter().any(|list| !list.categorical_cells.is_empty());
        let lists = searched.par_iter().zip(lists).with_min_len(match has_categories {
            true => 1,
            false => usize::MAX,
        });
        let decided: Vec<_> = lists.map(|(&node, list)| self.decide(node, &list)).collect();
        let open = searched.iter().zip(&decided).filter(|(_, best)| best.is_none());
        let mut found =
            self.search_whole(group, open.map(|(&node, _)| node).collect())?.into_iter();
        let mut bests = decided.into_iter().map(|best| best.or_else(|| found.next()).flatten());
        let result = |(child, live): Searched<'_>| {
            let best = child.can_split.then(|| bests.next()).flatten().flatten();
            (best, HistogramPart { live: live.to_vec(), cells: None })
        };
        Ok(Some(children().map(result).collect()))
    }

    /// A node's best split, if it has one. The outer `None` says that its `list` does not settle that.
    fn decide(
        &self,
        (child, live): Searched<'_>,
        list: &Shortlist,
    ) -> Option<Option<SplitCandidate>> {
        let _phase = profile::enter("search");
        let (mut search, columns) =
            (SplitSearch::new(&self.evaluators[0], child.fits[0]), self.bins.columns());
        for split in &list.splits {
            search.offer_listed(split, columns[split.column_idx as usize].n_bins());
        }
        let mut later_cells = &list.categorical_cells[..];
        for (idx, column) in (0..).zip(columns).filter(|(_, column)| column.is_categorical()) {
            let cells = ColumnCells::whole(later_cells.split_off(..column.n_bins())?);
            if child.allows(idx as usize) && live.binary_search(&idx).is_ok() {
                Scratch::with(|scratch| search.scan(idx, column, cells, scratch));
            }
        }
        search.is_settled(list.rest).then_some(search.tracker.best)
    }

    /// The best split of each of `nodes`, from its whole histogram.
    fn search_whole(
        &self,
        group: &Range<usize>,
        nodes: Vec<Searched<'_>>,
    ) -> Result<Vec<Option<SplitCandidate>>> {
        if nodes.is_empty() {
            return Ok(Vec::new());
        }
        let n_cells = self.n_cells(group);
        let mut built: Vec<_> = nodes.iter().map(|_| self.pool.take(n_cells)).collect();
        let requests = nodes.iter().zip(&mut built);
        let mut requests: Vec<_> =
            requests.map(|((child, _), cells)| (child.node, &mut cells[..n_cells])).collect();
        profile::during("histograms", || self.rows.histograms(group.clone(), &mut requests))?;
        let search = |((child, live), cells): (Searched<'_>, _)| {
            let parent = HistogramPart { live: live.to_vec(), cells: None };
            let alone = std::slice::from_ref(child);
            let (best, part) =
                self.search_siblings(group, alone, parent, vec![Some(cells)]).pop()?;
            self.pool.put(part.cells);
            best
        };
        Ok(nodes.into_par_iter().zip(built).map(search).collect())
    }
}
