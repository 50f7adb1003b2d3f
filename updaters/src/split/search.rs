//! Evaluates a node's candidate splits one at a time, and keeps the best.
//!
//! A candidate's gain is its children's scores minus the node's own, with the formulas of
//! [`crate::penalty`]. hist, approx and exact all choose their splits here.

use hedgerow_core::gradients::Sums;
use hedgerow_core::plugin::BinRule;

use super::candidate::{BestSplitTracker, CandidateId, comparable};
use super::evaluator::SplitEvaluator;
use super::fit::{NodeFit, keep_in_order, violates};
use super::gain_bound::{GainBound, NodeBound};
use super::random::RandomThresholds;

/// The search for one node's best split, a column at a time.
pub(crate) struct SplitSearch<'a> {
    pub(super) evaluator: &'a SplitEvaluator<'a>,
    pub(super) node: NodeFit,
    pub(crate) tracker: BestSplitTracker,
    pub(super) bound: Option<NodeBound>,
    /// A candidate whose upper bound is under this cannot match the best.
    pub(super) cutoff: f32,
    /// Set under `extra_trees`.
    pub(super) random: Option<RandomThresholds>,
}

impl<'a> SplitSearch<'a> {
    pub(crate) fn new(evaluator: &'a SplitEvaluator<'a>, node: NodeFit) -> Self {
        let bound = evaluator.gain_bound.map(|bound| bound.at(node.sums));
        let mut search = Self {
            evaluator,
            node,
            tracker: BestSplitTracker::default(),
            bound,
            cutoff: 0.0,
            random: None,
        };
        search.raise_cutoff(evaluator.penalty.least_gain());
        search
    }

    /// Has the search try only these `random` thresholds, if any are given.
    pub(crate) fn with_thresholds(self, random: Option<RandomThresholds>) -> Self {
        Self { random, ..self }
    }

    /// Evaluates one candidate unless its upper bound rules it out. Returns whether it is now the
    /// best.
    #[inline(always)]
    pub(crate) fn offer(&mut self, left: Sums, place: CandidateId, rule: BinRule) -> bool {
        let passes = |gain_bound: &GainBound| gain_bound.passes(left, self.node.sums, self.cutoff);
        self.evaluator.gain_bound.as_ref().is_none_or(passes) && self.evaluate(left, place, rule)
    }

    /// Computes the gain of the candidate whose left child has the sums `left`, and keeps the
    /// candidate if it is the best so far. Returns whether it was kept.
    pub(super) fn evaluate(&mut self, left: Sums, place: CandidateId, rule: BinRule) -> bool {
        let sides = [left, self.node.sums - left];
        if sides
            .iter()
            .any(|side| side.h < self.evaluator.min_child_h || !self.evaluator.fills_leaf(*side))
        {
            return false;
        }
        let mut children = sides.map(|side| self.evaluator.fit_within(side, self.node.bounds));
        let gain = comparable((children[0].score + children[1].score) - self.node.score);
        let sign = self.evaluator.sign(place.column_idx);
        let wins = !violates(sign, &children)
            && self.tracker.is_beaten_by(gain, place, self.evaluator.penalty);
        if wins {
            keep_in_order(sign, &mut children);
            self.tracker.replace(gain, place, rule, children.map(|child| [child].into()));
            self.raise_cutoff(gain);
        }
        wins
    }

    fn raise_cutoff(&mut self, gain: f32) {
        if let Some(gain_bound) = &self.evaluator.gain_bound {
            self.cutoff = gain_bound.cutoff(gain, self.node.score);
        }
    }
}
