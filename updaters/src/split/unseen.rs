//! Decides where a categorical split sends what it never saw, whatever codes the categories have.
//!
//! If the node had no missing value, missing values go to the heavier child, so that they are scored
//! as a typical row is. A category that no training row had goes wherever missing values go.

use hedgerow_core::bins::Column;
use hedgerow_core::plugin::BinRule;

use super::candidate::{BestSplitTracker, SplitCandidate};
use super::evaluator::SplitEvaluator;
use super::fit::NodeFits;

impl BestSplitTracker {
    /// If the best split is on this column, sends its missing values to the child with the larger
    /// cover. A tie goes to the weight nearer zero and then to the lower, since which child is the
    /// left one depends on the codes.
    pub(super) fn send_missing_to_heavier(
        &mut self,
        column_idx: u32,
        evaluators: &[SplitEvaluator<'_>],
    ) {
        let Some(best) = self.best.as_mut().filter(|best| best.column_idx == column_idx) else {
            return;
        };
        let rank = |fits: &NodeFits| {
            let covers = evaluators.iter().zip(fits).map(|(one, fit)| one.real(fit.sums)[1]);
            let weights = || fits.iter().map(|fit| f64::from(fit.weight));
            let size: f64 = weights().map(|weight| weight * weight).sum();
            [covers.sum(), -size].into_iter().chain(weights().map(|weight| -weight)).collect()
        };
        let [left, right]: [Vec<f64>; 2] = best.children.each_ref().map(rank);
        best.missing_left = left >= right;
    }
}

impl SplitCandidate {
    /// Restates a split by sets so that missing values go left, and only categories that training
    /// saw go right. Every model format sends a code that is not listed left, so it then scores an
    /// unseen one as missing.
    pub(crate) fn send_unseen_with_missing(&mut self, column: &Column) {
        let BinRule::Right(codes) = &mut self.rule else { return };
        let seen = column.categories();
        if self.missing_left {
            codes.retain(|code| seen.binary_search(code).is_ok());
        } else {
            let mut listed = codes.iter().peekable();
            let is_unlisted = |&code: &u32| {
                while listed.next_if(|&&other| other < code).is_some() {}
                listed.peek() != Some(&&code)
            };
            *codes = seen.iter().copied().filter(is_unlisted).collect();
        }
        if !self.missing_left {
            self.missing_left = true;
            self.children.reverse();
        }
    }
}
