//! Finds a node's best split in its histogram. **This is where a split is chosen.**
//!
//! [`SplitSearch::scan`] goes through one column's candidates, and `SplitSearch::evaluate` computes
//! the gain of each and keeps the best. A candidate must respect `min_child_weight`, `gamma` and
//! monotone constraints. The largest gain wins; a tie goes to the lowest column, and then to the
//! first candidate in XGBoost's order of scanning.
//!
//! | Module | Its job |
//! |---|---|
//! | `search` | Evaluates one candidate against the best so far |
//! | `numeric`, `categorical` | List a column's candidates |
//! | `vector` | The same search for trees with vector leaves |
//! | `candidate` | A candidate, and the rule that compares two |
//! | `evaluator`, `fit` | Turn integer sums into weights and scores, by [`crate::penalty`] |
//! | `gain_bound`, `prefix_bounds` | Rule out nearly all candidates with a cheap upper bound |
//!
//! The bound never changes the result. `HEDGEROW_SIMD=scalar` turns it off, and computes every
//! gain.

mod bounds;
mod categorical;
mod numeric;
mod screen;
#[cfg(test)]
mod tests;
mod vector;

use std::cmp::Reverse;

use hedgerow_core::Context;
use hedgerow_core::bins::Column;
use hedgerow_core::gradients::{FixedGradients, Sums};
use hedgerow_core::params::ParamSet;
use hedgerow_core::plugin::BinRule;
use hedgerow_support::simd;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::penalty::Penalty;
pub(crate) use bounds::Scratch;
use screen::Screen;
pub(crate) use vector::VectorSearch;

/// How categorical features are split.
#[derive(Clone, Debug, ParamSet)]
pub(crate) struct CategoryParams {
    /// A feature with fewer categories than this is split one against the rest.
    #[param(default = 4, min = 1)]
    max_cat_to_onehot: usize,
    /// A split moves fewer than this many categories away from the missing values.
    #[param(default = 64, min = 1)]
    max_cat_threshold: usize,
}

/// A node's sums, and its weight and score as a leaf.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Fit {
    #[serde(with = "SentSums")]
    pub(crate) sums: Sums,
    pub(crate) weight: f32,
    pub(crate) score: f32,
    /// The range of weights that monotone constraints allow the node and its descendants.
    bounds: [f32; 2],
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Sums")]
struct SentSums {
    g: i64,
    h: i64,
}

/// A node's fit for each of its tree's outputs.
pub(crate) type Fits = SmallVec<[Fit; 1]>;

const UNBOUNDED: [f32; 2] = [f32::NEG_INFINITY, f32::INFINITY];

/// Whether two children's weights break a monotone constraint of this `sign`.
fn violates(sign: i8, [left, right]: &[Fit; 2]) -> bool {
    sign > 0 && left.weight > right.weight || sign < 0 && left.weight < right.weight
}

/// Narrows two children's ranges of weights, so that no descendant can break a monotone constraint.
fn keep_in_order(sign: i8, [left, right]: &mut [Fit; 2]) {
    let middle = (left.weight + right.weight) / 2.0;
    let (lower, higher) = if sign > 0 { (left, right) } else { (right, left) };
    if sign != 0 {
        (lower.bounds[1], higher.bounds[0]) = (middle, middle);
    }
}

/// A possible split of one node, with its gain.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Candidate {
    pub(crate) gain: f32,
    pub(crate) column_idx: u32,
    pub(crate) rule: BinRule,
    pub(crate) missing_left: bool,
    pub(crate) children: [Fits; 2],
    /// The candidate's position in the order in which its column is scanned, which breaks ties.
    scan_position: usize,
}

impl Candidate {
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
pub(crate) struct Leader {
    pub(crate) best: Option<Candidate>,
    /// Whether some candidate was skipped because its gain overflowed 32 bits.
    overflowed: bool,
}

impl Leader {
    /// Whether a candidate with this gain and position would be the new best.
    #[inline]
    fn yields_to(&mut self, gain: f32, place: Place, penalty: &Penalty) -> bool {
        self.overflowed |= !gain.is_finite();
        gain.is_finite()
            && match &self.best {
                Some(best) => best.loses_to(gain, place.column_idx, place.scan_position),
                None => gain >= penalty.least_gain(),
            }
    }

    fn replace(&mut self, gain: f32, place: Place, rule: BinRule, children: [Fits; 2]) {
        let Place { column_idx, scan_position, missing_left } = place;
        self.best =
            Some(Candidate { gain, column_idx, rule, missing_left, children, scan_position });
    }

    /// The best candidate. Warns if any were skipped because their gains overflowed.
    pub(crate) fn finish(self, context: &Context) -> Option<Candidate> {
        if self.overflowed {
            context.warn(
                "some splits were passed over, since their gains overflow 32 bits; rescale the \
                 labels or weights",
            );
        }
        self.best
    }
}

/// What all the split searches of one tree share: the penalties, the constraints and the scale of
/// the sums.
pub(crate) struct Scorer<'a> {
    penalty: &'a Penalty,
    categories: &'a CategoryParams,
    /// Each column's monotone sign. Empty if there are no monotone constraints.
    signs: &'a [i8],
    steps: [f64; 2],
    /// `min_child_weight`, in integer steps.
    min_child_h: i64,
    has_negative_hessian: bool,
    screen: Option<Screen>,
}

impl<'a> Scorer<'a> {
    /// `n_rows` counts the rows of all workers.
    pub(crate) fn new(
        penalty: &'a Penalty,
        categories: &'a CategoryParams,
        signs: &'a [i8],
        gradients: &FixedGradients<'_>,
        n_rows: i64,
    ) -> Self {
        let steps = gradients.steps();
        let min_child_h = ((f64::from(penalty.min_child_weight) / steps[1]).ceil() as i64).max(1);
        let screen =
            (!simd::is_scalar()).then(|| Screen::new(penalty, gradients, n_rows, min_child_h));
        let has_negative_hessian = gradients.has_negative_hessian();
        Self { penalty, categories, signs, steps, min_child_h, has_negative_hessian, screen }
    }

    /// G and H as real numbers.
    #[inline]
    pub(crate) fn real(&self, sums: Sums) -> [f64; 2] {
        [sums.g as f64 * self.steps[0], sums.h as f64 * self.steps[1]]
    }

    /// The fit of a node whose weight no constraint limits.
    pub(crate) fn fit(&self, sums: Sums) -> Fit {
        self.fit_within(sums, UNBOUNDED)
    }

    #[inline]
    fn fit_within(&self, sums: Sums, bounds: [f32; 2]) -> Fit {
        self.fit_at(sums, self.penalty.weight(self.real(sums)), bounds)
    }

    #[inline]
    fn fit_at(&self, sums: Sums, weight: f32, bounds: [f32; 2]) -> Fit {
        let weight = weight.max(bounds[0]).min(bounds[1]);
        Fit { sums, weight, score: self.penalty.score(self.real(sums), weight), bounds }
    }

    fn sign(&self, column_idx: u32) -> i8 {
        self.signs.get(column_idx as usize).copied().unwrap_or(0)
    }

    /// Whether a node's hessian is large enough for two children of `min_child_weight`.
    pub(crate) fn can_split(&self, node: &Fit) -> bool {
        node.sums.h / 2 >= self.min_child_h
    }

    /// Whether a column whose non-missing values sum to `present` could split a node or a
    /// descendant. One side of every split has no missing values, and sums of hessians only shrink
    /// with depth.
    #[inline]
    pub(crate) fn is_live(&self, present: Sums) -> bool {
        present.h >= self.min_child_h || self.has_negative_hessian
    }

    pub(crate) fn search(&self, node: Fit) -> Search<'_> {
        let mut search = Search { scorer: self, node, leader: Leader::default(), bar: 0.0 };
        search.raise_bar(self.penalty.least_gain());
        search
    }
}

/// The search for one node's best split, a column at a time.
pub(crate) struct Search<'a> {
    scorer: &'a Scorer<'a>,
    node: Fit,
    pub(crate) leader: Leader,
    /// A candidate whose upper bound is under this cannot match the best.
    bar: f32,
}

/// Identifies a candidate before its gain is known.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    pub(crate) column_idx: u32,
    pub(crate) scan_position: usize,
    pub(crate) missing_left: bool,
}

impl Search<'_> {
    /// Considers every split of one column, and returns the sum of its `cells`.
    #[inline(always)]
    pub(crate) fn scan(
        &mut self,
        column_idx: u32,
        column: &Column,
        cells: &[Sums],
        scratch: &mut Scratch,
    ) -> Sums {
        if column.is_categorical() {
            self.scan_categories(column_idx, cells)
        } else {
            self.scan_thresholds(column_idx, cells, scratch)
        }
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
    fn evaluate(&mut self, left: Sums, place: Place, rule: BinRule) -> bool {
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
