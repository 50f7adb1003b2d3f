//! Evaluates a node's candidate splits one at a time, and keeps the best.
//!
//! A candidate's gain is its children's scores minus the node's own, with the formulas of
//! [`crate::penalty`]. hist, approx and exact all choose their splits here.

use hedgerow_core::gradients::Sums;
use hedgerow_core::plugin::BinRule;

use super::candidate::{Leader, Place};
use super::evaluator::Scorer;
use super::fit::{Fit, keep_in_order, violates};
use super::screen::Screen;

/// The search for one node's best split, a column at a time.
pub(crate) struct Search<'a> {
    pub(super) scorer: &'a Scorer<'a>,
    pub(super) node: Fit,
    pub(crate) leader: Leader,
    /// A candidate whose upper bound is under this cannot match the best.
    pub(super) bar: f32,
}

impl<'a> Search<'a> {
    pub(crate) fn new(scorer: &'a Scorer<'a>, node: Fit) -> Self {
        let mut search = Self { scorer, node, leader: Leader::default(), bar: 0.0 };
        search.raise_bar(scorer.penalty.least_gain());
        search
    }

    /// Evaluates one candidate unless its upper bound rules it out. Returns whether it is now the
    /// best.
    #[inline(always)]
    pub(crate) fn offer(&mut self, left: Sums, place: Place, rule: BinRule) -> bool {
        let passes = |screen: &Screen| screen.passes(left, self.node.sums, self.bar);
        self.scorer.screen.as_ref().is_none_or(passes) && self.evaluate(left, place, rule)
    }

    /// Computes the gain of the candidate whose left child has the sums `left`, and keeps the
    /// candidate if it is the best so far. Returns whether it was kept.
    pub(super) fn evaluate(&mut self, left: Sums, place: Place, rule: BinRule) -> bool {
        let sides = [left, self.node.sums - left];
        if sides.iter().any(|side| side.h < self.scorer.min_child_h) {
            return false;
        }
        let mut children = sides.map(|side| self.scorer.fit_within(side, self.node.bounds));
        let gain = (children[0].score + children[1].score) - self.node.score;
        let sign = self.scorer.sign(place.column_idx);
        let wins =
            !violates(sign, &children) && self.leader.yields_to(gain, place, self.scorer.penalty);
        if wins {
            keep_in_order(sign, &mut children);
            self.leader.replace(gain, place, rule, children.map(|child| [child].into()));
            self.raise_bar(gain);
        }
        wins
    }

    fn raise_bar(&mut self, gain: f32) {
        if let Some(screen) = &self.scorer.screen {
            self.bar = screen.bar(gain, self.node.score);
        }
    }
}
