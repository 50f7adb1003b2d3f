//! Scans a sorted column once, and scores its candidate splits for every node of a level.
//!
//! In an ascending scan, the rows passed so far go left and missing values go right. A descending
//! scan does the opposite. A candidate lies between each two distinct values of a node, and after
//! the last value, where it separates present values from missing ones.

use hedgerow_core::bins::SortedColumn;
use hedgerow_core::gradients::Sums;
use hedgerow_core::math::MinMax;
use hedgerow_core::plugin::BinRule;
use hedgerow_support::memory::prefetch;
use rayon::prelude::*;

use super::rows::Rows;
use crate::split::{CandidateId, NodeFit, SplitCandidate, SplitEvaluator, SplitSearch};

const ROWS_AHEAD: usize = 24;
/// The threshold that separates present from missing values lies past the last value `x` by `|x|`
/// plus this.
const END_GAP: f32 = 1e-6;

/// The training data's sorted columns, holding only the rows that splits are chosen from.
pub(super) struct Sorted {
    pub(super) columns: Vec<SortedColumn>,
    pub(super) features: Vec<u32>,
    /// For each column, whether to try missing values on the right, and on the left.
    pub(super) directions: Vec<[bool; 2]>,
    pub(super) is_buffered: Vec<bool>,
}

/// A node's best split.
pub(super) struct BestThreshold {
    pub(super) candidate: SplitCandidate,
    pub(super) threshold: f32,
}

pub(super) struct LevelScan<'a> {
    pub(super) evaluator: &'a SplitEvaluator<'a>,
    pub(super) rows: &'a Rows,
    pub(super) fits: &'a [NodeFit],
    /// For each node, whether it may use each column. `None` means all of them.
    pub(super) allowed: &'a [Option<Vec<bool>>],
}

/// One node's search over one task's columns.
struct NodeScan<'a> {
    search: SplitSearch<'a>,
    total: Sums,
    /// The threshold of the best candidate so far.
    threshold: f32,
    /// The sums of the rows passed in this scan, and the last value passed, which starts as NaN.
    passed: Sums,
    last_value: f32,
    is_allowed: bool,
}

impl LevelScan<'_> {
    /// Each node's best split on any of `columns`.
    pub(super) fn best_splits(
        &self,
        sorted: &Sorted,
        columns: &[u32],
    ) -> Vec<Option<BestThreshold>> {
        let start = |&fit: &NodeFit| NodeScan {
            search: SplitSearch::new(self.evaluator, fit),
            total: fit.sums,
            threshold: 0.0,
            passed: Sums::default(),
            last_value: f32::NAN,
            is_allowed: false,
        };
        let scan_column = |mut nodes: Vec<_>, &column_idx: &u32| {
            let entries = &sorted.columns[column_idx as usize].entries;
            let [up, down] = sorted.directions[column_idx as usize];
            if up {
                self.pass::<false>(column_idx, entries, &mut nodes);
            }
            if down {
                self.pass::<true>(column_idx, entries, &mut nodes);
            }
            nodes
        };
        let finish = |NodeScan { search, threshold, .. }| {
            Some(BestThreshold { candidate: search.tracker.best?, threshold })
        };
        let better = |pair: (Option<BestThreshold>, Option<BestThreshold>)| match pair {
            (Some(a), Some(b)) => Some(if b.candidate.beats(&a.candidate) { b } else { a }),
            (a, b) => a.or(b),
        };
        (columns.par_iter().fold(|| self.fits.iter().map(start).collect(), scan_column))
            .map(|nodes| nodes.into_iter().map(finish).collect())
            .reduce_with(|a: Vec<_>, b| a.into_iter().zip(b).map(better).collect())
            .unwrap_or_else(|| self.fits.iter().map(|_| None).collect())
    }

    fn pass<const DOWN: bool>(
        &self,
        column_idx: u32,
        entries: &[(f32, u32)],
        nodes: &mut [NodeScan<'_>],
    ) {
        for (node, allowed) in nodes.iter_mut().zip(self.allowed) {
            (node.passed, node.last_value) = (Sums::default(), f32::NAN);
            node.is_allowed = allowed.as_ref().is_none_or(|allowed| allowed[column_idx as usize]);
        }
        let n_entries = entries.len();
        let entry_at =
            |step: usize| entries.get(if DOWN { n_entries.wrapping_sub(step + 1) } else { step });
        let place = |step: usize| CandidateId {
            column_idx,
            scan_position: usize::from(DOWN) * (n_entries + 1) + step,
            missing_left: DOWN,
        };
        for (step, &(value, row)) in (0..).map_while(entry_at).enumerate() {
            if let Some(&(_, ahead)) = entry_at(step + ROWS_AHEAD) {
                prefetch(&self.rows.0, ahead as usize);
            }
            let row = self.rows.0[row as usize];
            let Some(node) = nodes.get_mut(row.slot as usize).filter(|node| node.is_allowed) else {
                continue;
            };
            let (low, high) =
                if DOWN { (value, node.last_value) } else { (node.last_value, value) };
            if low < high && node.offer(place(step)) {
                node.threshold = between(low, high);
            }
            node.passed += row.sums;
            node.last_value = value;
        }
        for node in nodes.iter_mut().filter(|node| !node.last_value.is_nan()) {
            let (last, gap) = (node.last_value, node.last_value.abs() + END_GAP);
            // `min` and `max` pass over the NaN that an infinite value leads to.
            let threshold =
                if DOWN { last.smaller(last - gap) } else { (last + gap).larger(last.next_up()) };
            if (DOWN || threshold > last) && node.offer(place(n_entries)) {
                node.threshold = threshold;
            }
        }
    }
}

impl NodeScan<'_> {
    /// Tries the split between the rows passed and the rest. Returns whether it is now the best.
    #[inline(always)]
    fn offer(&mut self, place: CandidateId) -> bool {
        let left = if place.missing_left { self.total - self.passed } else { self.passed };
        // There are no bins here: the threshold stands in for the rule.
        self.search.offer(left, place, BinRule::Below(0))
    }
}

/// A threshold above `low` and not above `high`: halfway, where 32 bits allow.
fn between(low: f32, high: f32) -> f32 {
    let middle = (low + high) * 0.5;
    if low < middle && middle <= high { middle } else { high }
}
