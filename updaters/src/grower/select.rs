//! Selects each node's split: the best candidate over all groups of columns and over all workers.
//! The candidates come from [`crate::split`].

use std::sync::atomic::Ordering;

use hedgerow_core::Result;
use hedgerow_core::plugin::{BinRule, BinSplit};
use hedgerow_support::threads::lock;
use serde::{Deserialize, Serialize};

use super::node::{Child, Decision, GroupResult, OpenNode};
use super::state::Grower;
use crate::split::{NodeFit, NodeFits, SplitCandidate};

/// A worker's best split of a node, in a form that other workers can use without its bins.
#[derive(Serialize, Deserialize)]
struct WorkerSplit {
    gain: f32,
    /// The column's index among those of all workers.
    column_idx: usize,
    rule: BinRule,
    threshold: Option<f32>,
    missing_left: bool,
    children: [Vec<NodeFit>; 2],
}

/// A node's best split, if it has one, and its [dead columns](Child::dead_columns).
type Verdict = (Option<WorkerSplit>, Vec<u32>);

impl Grower<'_> {
    /// Records the best split of each child, and returns the children that have one.
    pub(super) fn select(
        &self,
        mut evaluated: Vec<(Child, Vec<GroupResult>)>,
    ) -> Result<Vec<OpenNode>> {
        // Sorting makes all workers number the nodes alike, whichever sibling each saw as the
        // smaller.
        evaluated.sort_by_key(|(child, _)| child.node);
        let proposal = |(child, results): &mut (Child, Vec<GroupResult>)| {
            let candidates = results.iter_mut().map(|(candidate, _)| candidate.take());
            let best = candidates.fold(None, SplitCandidate::best_of);
            (best.map(|best| self.proposal(best)), std::mem::take(&mut child.dead_columns))
        };
        let proposals = self.best_of_workers(evaluated.iter_mut().map(proposal).collect())?;
        let open = |((child, results), (proposal, dead)): ((Child, Vec<GroupResult>), Verdict)| {
            let mut parts: Vec<_> = results.into_iter().map(|(_, part)| part).collect();
            for part in parts.iter_mut().filter(|_| !dead.is_empty()) {
                part.live.retain(|idx| dead.binary_search(idx).is_err());
                self.pool.put(part.cells.take_if(|_| part.live.is_empty()));
            }
            let Some(proposal) = proposal else {
                self.release(parts);
                return None;
            };
            let Child { node, depth, key, path, most_rows, .. } = child;
            Some(OpenNode {
                decision: self.record(node, proposal),
                depth,
                key,
                path,
                most_rows,
                parts,
            })
        };
        Ok(evaluated.into_iter().zip(proposals).filter_map(open).collect())
    }

    fn proposal(&self, mut best: SplitCandidate) -> WorkerSplit {
        let column = &self.bins.columns()[best.column_idx as usize];
        best.send_unseen_with_missing(column);
        let SplitCandidate { gain, column_idx, mut rule, mut missing_left, mut children, .. } =
            best;
        let threshold = |rule: &BinRule| match *rule {
            BinRule::Below(n_left) => column.threshold(n_left as usize),
            BinRule::Right(_) => None,
        };
        if !column.is_categorical() && threshold(&rule).is_none() {
            // No threshold lies above infinity, so separate present from missing values with the
            // sides swapped.
            (rule, missing_left) = (BinRule::Below(0), true);
            children.reverse();
        }
        let column_idx = self.all_columns.own.start + column_idx as usize;
        let (threshold, children) = (threshold(&rule), children.map(NodeFits::into_vec));
        WorkerSplit { gain, column_idx, rule, threshold, missing_left, children }
    }

    /// For each node, the best split that any worker found, and the dead columns that all found.
    fn best_of_workers(&self, own: Vec<Verdict>) -> Result<Vec<Verdict>> {
        if !self.is_distributed {
            return Ok(own);
        }
        let gain = |proposal: &Option<WorkerSplit>| proposal.as_ref().map(|proposal| proposal.gain);
        // Columns ascend with the rank, so keeping the first of equal gains picks the lowest
        // column.
        let better = |((best, mut dead), (next, more)): (Verdict, Verdict)| {
            dead.extend(more);
            (if gain(&next) > gain(&best) { next } else { best }, dead)
        };
        let all = self.context.everyone().exchange(own)?.into_iter();
        let best = all.reduce(|best, next| best.into_iter().zip(next).map(better).collect());
        Ok(best.unwrap_or_default())
    }

    fn record(&self, node: usize, proposal: WorkerSplit) -> Decision {
        let WorkerSplit { gain, column_idx, rule, threshold, missing_left, children } = proposal;
        let left = self.n_nodes.fetch_add(2, Ordering::Relaxed);
        let split = BinSplit::new(node, [left, left + 1], column_idx, rule, missing_left);
        let decision =
            Decision { split, threshold, gain, children: children.map(NodeFits::from_vec) };
        let mut decisions = lock(&self.decisions);
        let n_nodes = decisions.len().max(left + 2);
        decisions.resize(n_nodes, None);
        decisions[node] = Some(decision.clone());
        decision
    }
}
