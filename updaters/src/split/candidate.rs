//! A candidate split, and the rule that decides which of two is better.

use std::cmp::Reverse;

use hedgerow_core::Context;
use hedgerow_core::plugin::BinRule;

use super::fit::NodeFits;
use crate::penalty::Penalty;

/// Identifies a candidate before its gain is known.
#[derive(Clone, Copy)]
pub(crate) struct CandidateId {
    pub(crate) column_idx: u32,
    pub(crate) scan_position: usize,
    pub(crate) missing_left: bool,
}

/// A possible split of one node, with its gain.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct SplitCandidate {
    pub(crate) gain: f32,
    pub(crate) column_idx: u32,
    pub(crate) rule: BinRule,
    pub(crate) missing_left: bool,
    pub(crate) children: [NodeFits; 2],
    /// The candidate's position in the order in which its column is scanned, which breaks ties.
    scan_position: usize,
}

impl SplitCandidate {
    /// The candidate with the larger gain, or on a tie the one that is scanned first.
    pub(crate) fn best_of(a: Option<Self>, b: Option<Self>) -> Option<Self> {
        match (a, b) {
            (Some(a), Some(b)) => Some(if b.beats(&a) { b } else { a }),
            (a, b) => a.or(b),
        }
    }

    pub(crate) fn beats(&self, other: &Self) -> bool {
        other.loses_to(self.gain, self.column_idx, self.scan_position)
    }

    fn loses_to(&self, gain: f32, column_idx: u32, scan_position: usize) -> bool {
        (gain, Reverse((column_idx, scan_position)))
            > (self.gain, Reverse((self.column_idx, self.scan_position)))
    }
}

/// Keeps the best candidate seen so far.
#[derive(Default)]
pub(crate) struct BestSplitTracker {
    pub(crate) best: Option<SplitCandidate>,
    /// Whether some candidate was skipped because its gain overflowed 32 bits.
    overflowed: bool,
}

impl BestSplitTracker {
    /// Whether a candidate with this gain and position would be the new best.
    #[inline]
    pub(super) fn is_beaten_by(
        &mut self,
        gain: f32,
        place: CandidateId,
        penalty: &Penalty,
    ) -> bool {
        self.overflowed |= !gain.is_finite();
        gain.is_finite()
            && match &self.best {
                Some(best) => best.loses_to(gain, place.column_idx, place.scan_position),
                None => gain >= penalty.least_gain(),
            }
    }

    pub(super) fn replace(
        &mut self,
        gain: f32,
        place: CandidateId,
        rule: BinRule,
        children: [NodeFits; 2],
    ) {
        let CandidateId { column_idx, scan_position, missing_left } = place;
        self.best =
            Some(SplitCandidate { gain, column_idx, rule, missing_left, children, scan_position });
    }

    /// The best candidate. Warns if any were skipped because their gains overflowed.
    pub(crate) fn finish(self, context: &Context) -> Option<SplitCandidate> {
        if self.overflowed {
            context.warn(
                "some splits were passed over, since their gains overflow 32 bits; rescale the \
                 labels or weights",
            );
        }
        self.best
    }
}
