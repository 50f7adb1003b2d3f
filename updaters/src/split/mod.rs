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

use std::cmp::Reverse;

use hedgerow_core::bins::Column;
use hedgerow_core::gradients::{FixedGradients, Sums};
use hedgerow_core::params::ParamSet;
use hedgerow_core::plugin::BinRule;
use hedgerow_core::simd;

use crate::penalty::Penalty;
pub(crate) use bounds::Scratch;
use screen::Screen;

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
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Fit {
    pub(crate) sums: Sums,
    pub(crate) weight: f32,
    score: f32,
}

/// A split of one node.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Candidate {
    pub(crate) gain: f32,
    pub(crate) column_idx: u32,
    pub(crate) rule: BinRule,
    pub(crate) missing_left: bool,
    pub(crate) children: [Fit; 2],
    /// Its place in the order in which its column is scanned.
    scan_position: usize,
}

impl Candidate {
    /// The better of two, by the rule of this module.
    pub(crate) fn best_of(a: Option<Self>, b: Option<Self>) -> Option<Self> {
        match (a, b) {
            (Some(a), Some(b)) => Some(if b.rank() > a.rank() { b } else { a }),
            (a, b) => a.or(b),
        }
    }

    fn rank(&self) -> (f32, Reverse<(u32, usize)>) {
        (self.gain, Reverse((self.column_idx, self.scan_position)))
    }
}

/// What the searches of one tree's nodes share: the penalties, and the scale of its sums.
pub(crate) struct Scorer<'a> {
    penalty: &'a Penalty,
    categories: &'a CategoryParams,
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
        gradients: &FixedGradients<'_>,
        n_rows: i64,
    ) -> Self {
        let steps = gradients.steps();
        let min_child_h = ((f64::from(penalty.min_child_weight) / steps[1]).ceil() as i64).max(1);
        let screen =
            (!simd::is_plain()).then(|| Screen::new(penalty, gradients, n_rows, min_child_h));
        let has_negative_hessian = gradients.has_negative_hessian();
        Self { penalty, categories, steps, min_child_h, has_negative_hessian, screen }
    }

    /// G and H as real numbers.
    #[inline]
    pub(crate) fn real(&self, sums: Sums) -> [f64; 2] {
        [sums.g as f64 * self.steps[0], sums.h as f64 * self.steps[1]]
    }

    #[inline]
    pub(crate) fn fit(&self, sums: Sums) -> Fit {
        let weight = self.penalty.weight(self.real(sums));
        Fit { sums, weight, score: self.penalty.score(self.real(sums), weight) }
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
        let mut search = Search { scorer: self, node, best: None, bar: 0.0, overflowed: false };
        search.raise_bar(self.penalty.least_gain());
        search
    }
}

/// The search for one node's best split, a column at a time.
pub(crate) struct Search<'a> {
    scorer: &'a Scorer<'a>,
    node: Fit,
    best: Option<Candidate>,
    /// A candidate whose screened score is under this cannot match the best.
    bar: f32,
    overflowed: bool,
}

/// Where a candidate is, before its gain is known.
#[derive(Clone, Copy)]
struct Place {
    column_idx: u32,
    scan_position: usize,
    missing_left: bool,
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

    /// Whether some gain was too large for 32 bits, and so was passed over.
    pub(crate) fn overflowed(&self) -> bool {
        self.overflowed
    }

    pub(crate) fn into_best(self) -> Option<Candidate> {
        self.best
    }

    /// Screens one candidate, and works out its gain if it passes. Says whether it is now the best.
    #[inline(always)]
    fn offer(&mut self, left: Sums, place: Place, rule: BinRule) -> bool {
        let passes = |screen: &Screen| screen.bound(left, self.node.sums) >= self.bar;
        self.scorer.screen.as_ref().is_none_or(passes) && self.evaluate(left, place, rule)
    }

    /// Works out one candidate's gain, and says whether it is now the best.
    fn evaluate(&mut self, left: Sums, place: Place, rule: BinRule) -> bool {
        let sides = [left, self.node.sums - left];
        if sides.iter().any(|side| side.h < self.scorer.min_child_h) {
            return false;
        }
        let children = sides.map(|side| self.scorer.fit(side));
        let gain = (children[0].score + children[1].score) - self.node.score;
        if !gain.is_finite() {
            self.overflowed = true;
            return false;
        }
        let Place { column_idx, scan_position, missing_left } = place;
        let candidate = Candidate { gain, column_idx, rule, missing_left, children, scan_position };
        let wins = match &self.best {
            Some(best) => candidate.rank() > best.rank(),
            None => gain >= self.scorer.penalty.least_gain(),
        };
        if wins {
            self.best = Some(candidate);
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
