//! Finds the best split of a node in a tree with vector leaves.
//!
//! The candidates are the same as for one output, and a gain is the sum of the outputs' gains.
//! `min_child_weight` applies to a child's *mean* hessian over the outputs. If one output would
//! break a monotone constraint, the split is still allowed, and both children take that output's
//! pooled weight.

use hedgerow_core::bins::Column;
use hedgerow_core::gradients::Sums;
use hedgerow_core::plugin::BinRule;

use super::candidate::{BestSplitTracker, CandidateId, comparable};
use super::evaluator::SplitEvaluator;
use super::fit::{NodeFit, keep_in_order, violates};
use super::numeric::Thresholds;

/// The search for one node's best split, a column at a time.
pub(crate) struct VectorSplitSearch<'a> {
    evaluators: &'a [SplitEvaluator<'a>],
    node: &'a [NodeFit],
    node_score: f64,
    pub(crate) tracker: BestSplitTracker,
    /// For each output, the sums of the current candidate's left child.
    left: Vec<Sums>,
}

impl<'a> VectorSplitSearch<'a> {
    pub(crate) fn new(evaluators: &'a [SplitEvaluator<'a>], node: &'a [NodeFit]) -> Self {
        let node_score = node.iter().map(|fit| f64::from(fit.score)).sum();
        Self {
            evaluators,
            node,
            node_score,
            tracker: BestSplitTracker::default(),
            left: vec![Sums::default(); node.len()],
        }
    }

    /// Considers every split of one column, given its cells for each output.
    pub(crate) fn scan(&mut self, column_idx: u32, column: &Column, planes: &[&[Sums]]) {
        let missing_of =
            |(fit, cells): (&NodeFit, &&[Sums])| fit.sums - cells.iter().copied().sum();
        let missing: Vec<Sums> = self.node.iter().zip(planes).map(missing_of).collect();
        if !self.evaluators[0].splits_by_sets(column_idx, column) {
            self.scan_thresholds(
                Thresholds { column_idx, n_bins: column.n_bins() },
                planes,
                &missing,
            );
        } else if column.n_bins() < self.evaluators[0].categories.max_cat_to_onehot {
            self.scan_one_hot(column_idx, planes, &missing);
        } else {
            self.scan_sorted(column_idx, planes);
        }
        if column.is_categorical() && missing.iter().all(|&sums| sums == Sums::default()) {
            self.tracker.send_missing_to_heavier(column_idx, self.evaluators);
        }
    }

    fn scan_thresholds(&mut self, thresholds: Thresholds, planes: &[&[Sums]], missing: &[Sums]) {
        let has_missing = missing.iter().any(|&sums| sums != Sums::default());
        for missing_left in [false, true].into_iter().take(1 + usize::from(has_missing)) {
            self.set_left(|output| if missing_left { missing[output] } else { Sums::default() });
            for n_left in 0..=thresholds.n_bins {
                let is_empty = |bin: usize| {
                    planes.iter().all(|cells| cells.get(bin) == Some(&Sums::default()))
                };
                // Of the thresholds across a run of empty bins, only the first scanned can win.
                let is_repeat = if missing_left {
                    is_empty(n_left)
                } else {
                    n_left == 0 || is_empty(n_left - 1)
                };
                if !is_repeat {
                    let (place, rule) = thresholds.candidate(n_left, missing_left);
                    self.offer(place, || rule);
                }
                for (left, cells) in self.left.iter_mut().zip(planes) {
                    *left += cells.get(n_left).copied().unwrap_or_default();
                }
            }
        }
    }

    fn scan_one_hot(&mut self, column_idx: u32, planes: &[&[Sums]], missing: &[Sums]) {
        let node = self.node;
        for (scan_position, missing_left) in
            (0..2 * planes[0].len()).zip([true, false].into_iter().cycle())
        {
            let code = scan_position / 2;
            let with_it =
                |output: usize| if missing_left { Sums::default() } else { missing[output] };
            self.set_left(|output| node[output].sums - planes[output][code] - with_it(output));
            self.offer(CandidateId { column_idx, scan_position, missing_left }, || {
                BinRule::Right(vec![code as u32])
            });
        }
    }

    /// Tries cuts in the order of the dot product of each category's weights with the node's.
    fn scan_sorted(&mut self, column_idx: u32, planes: &[&[Sums]]) {
        let (node, n_codes) = (self.node, planes[0].len());
        let along = |code: usize| {
            let outputs = self.evaluators.iter().zip(planes).zip(node);
            outputs
                .map(|((evaluator, cells), fit)| {
                    f64::from(evaluator.fit(cells[code]).weight * fit.weight)
                })
                .sum::<f64>()
                + 0.0
        };
        let mut order: Vec<(f64, usize)> = (0..n_codes).map(|code| (along(code), code)).collect();
        order.sort_by(|a, b| a.0.total_cmp(&b.0));
        let first = |n_right: usize| {
            let mut right: Vec<u32> =
                order[..n_right].iter().map(|&(_, code)| code as u32).collect();
            right.sort_unstable();
            BinRule::Right(right)
        };
        let n_cuts = self.evaluators[0].categories.max_cat_threshold.min(n_codes) - 1;

        self.set_left(|output| node[output].sums);
        for (idx, &(_, code)) in order.iter().take(n_cuts).enumerate() {
            self.left.iter_mut().zip(planes).for_each(|(left, cells)| *left -= cells[code]);
            self.offer(CandidateId { column_idx, scan_position: idx, missing_left: true }, || {
                first(idx + 1)
            });
        }
        self.set_left(|_| Sums::default());
        for (idx, &(_, code)) in order.iter().rev().take(n_cuts).enumerate() {
            self.left.iter_mut().zip(planes).for_each(|(left, cells)| *left += cells[code]);
            let place =
                CandidateId { column_idx, scan_position: n_cuts + idx, missing_left: false };
            self.offer(place, || first(n_codes - (idx + 1)));
        }
    }

    fn set_left(&mut self, sums_of: impl Fn(usize) -> Sums) {
        self.left.iter_mut().enumerate().for_each(|(output, left)| *left = sums_of(output));
    }

    fn offer(&mut self, place: CandidateId, rule: impl FnOnce() -> BinRule) {
        let (penalty, sign) =
            (self.evaluators[0].penalty, self.evaluators[0].sign(place.column_idx));
        let outputs = || self.evaluators.iter().zip(self.node).zip(&self.left);
        let mut hessians = [0.0; 2];
        for ((evaluator, node), &left) in outputs() {
            hessians[0] += evaluator.real(left)[1];
            hessians[1] += evaluator.real(node.sums - left)[1];
        }
        let least = f64::from(penalty.min_child_weight) * self.node.len() as f64;
        if hessians.iter().any(|&hessian| hessian <= 0.0 || hessian < least) {
            return;
        }
        let children =
            || outputs().map(|((evaluator, node), &left)| children_of(evaluator, node, left, sign));
        let score: f64 = children().flatten().map(|child| f64::from(child.score)).sum();
        let gain = comparable((score - self.node_score) as f32);
        if self.tracker.is_beaten_by(gain, place, penalty) {
            let (left, right) = children().map(<(_, _)>::from).unzip();
            self.tracker.replace(gain, place, rule(), [left, right]);
        }
    }
}

/// The fits of one output's two children.
#[inline]
fn children_of(
    evaluator: &SplitEvaluator<'_>,
    node: &NodeFit,
    left: Sums,
    sign: i8,
) -> [NodeFit; 2] {
    let sides = [left, node.sums - left];
    let mut children = sides.map(|side| evaluator.fit_within(side, node.bounds));
    if violates(sign, &children) {
        let pooled = evaluator.penalty.doubled().weight(evaluator.real(node.sums));
        children = sides.map(|side| evaluator.fit_at(side, pooled, node.bounds));
    }
    keep_in_order(sign, &mut children);
    children
}
