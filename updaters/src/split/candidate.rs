//! A candidate split, and the rule that decides which of two is better.

use std::cmp::Reverse;

use hedgerow_core::plugin::BinRule;
use hedgerow_core::{Error, Result};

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
}

impl BestSplitTracker {
    /// Whether a candidate with this gain and position would be the new best.
    #[inline]
    pub(super) fn is_beaten_by(&self, gain: f32, place: CandidateId, penalty: &Penalty) -> bool {
        match &self.best {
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
}

/// A gain as it is compared. One that overflowed beats all others, so that [`finite_gain`] sees it.
#[inline]
pub(super) fn comparable(gain: f32) -> f32 {
    if gain.is_finite() { gain } else { f32::INFINITY }
}

/// The gain of a split that is about to be made, or an error if it overflowed.
pub(crate) fn finite_gain(gain: f32) -> Result<f32> {
    let problem = "training diverged, or the labels or weights are too large: a split's gain \
                   overflows 32 bits. Lower eta, or rescale them";
    gain.is_finite().then_some(gain).ok_or_else(|| Error::data(problem))
}
