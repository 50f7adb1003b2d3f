//! Finds a node's best split in its histogram.
//!
//! The best is the admissible candidate of largest gain; of equals, that on the lowest column, and
//! then the first in XGBoost's order of scanning. The result is that of working out every gain,
//! which is what `HEDGEROW_SIMD=scalar` does. Otherwise a cheap upper bound rules out nearly all
//! candidates first.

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
    /// The least and most weight that monotone constraints allow it and the nodes below it.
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

/// Whether two children's weights go against a feature's direction.
fn violates(sign: i8, [left, right]: &[Fit; 2]) -> bool {
    sign > 0 && left.weight > right.weight || sign < 0 && left.weight < right.weight
}

/// Bounds two children so that nothing below them can go against a feature's direction.
fn keep_in_order(sign: i8, [left, right]: &mut [Fit; 2]) {
    let middle = (left.weight + right.weight) / 2.0;
    let (lower, higher) = if sign > 0 { (left, right) } else { (right, left) };
    if sign != 0 {
        (lower.bounds[1], higher.bounds[0]) = (middle, middle);
    }
}

/// A split of one node.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Candidate {
    pub(crate) gain: f32,
    pub(crate) column_idx: u32,
    pub(crate) rule: BinRule,
    pub(crate) missing_left: bool,
    pub(crate) children: [Fits; 2],
    /// Its place in the order in which its column is scanned.
    scan_position: usize,
}

impl Candidate {
    /// The better of two, by the rule of this module.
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

/// The best candidate so far.
#[derive(Default)]
pub(crate) struct Leader {
    pub(crate) best: Option<Candidate>,
    /// Whether some gain was too large for 32 bits, and so was passed over.
    overflowed: bool,
}

impl Leader {
    /// Whether a candidate of this gain and place is the new best.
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

    /// The best, after a warning if some candidates could not be compared with it.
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

/// What the searches of one tree's nodes share: the penalties, and the scale of its sums.
pub(crate) struct Scorer<'a> {
    penalty: &'a Penalty,
    categories: &'a CategoryParams,
    /// Each column's direction, or nothing if none has one.
    signs: &'a [i8],
    steps: [f64; 2],
    /// The least H of a child, in steps.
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

    /// The fit of a node that has no bounds.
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

    /// Whether a node has weight enough for two children.
    pub(crate) fn can_split(&self, node: &Fit) -> bool {
        node.sums.h / 2 >= self.min_child_h
    }

    /// Whether a column whose present values sum to `present` could split a node or one below it.
    /// Every split has a side with present values alone, and sums of hessians only shrink.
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
    /// A candidate whose screened score is under this cannot match the best.
    bar: f32,
}

/// Where a candidate is, before its gain is known.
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

    /// Screens one candidate, and works out its gain if it passes. Says whether it is now the best.
    #[inline(always)]
    pub(crate) fn offer(&mut self, left: Sums, place: Place, rule: BinRule) -> bool {
        let passes = |screen: &Screen| screen.passes(left, self.node.sums, self.bar);
        self.scorer.screen.as_ref().is_none_or(passes) && self.evaluate(left, place, rule)
    }

    /// Works out one candidate's gain, and says whether it is now the best.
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
