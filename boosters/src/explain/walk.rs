//! Exact Shapley values of one tree, in one walk down and up it, for a block of rows at once.
//!
//! The game is path-dependent TreeSHAP's (Lundberg, Erion and Lee, 2018): a split on a known
//! feature sends the row its own way, and any other sends it both ways in proportion to cover. Let
//! each feature `j` be known with chance `t_j`, and let `f` be the tree's expected output. Then
//! `j`'s Shapley value is the integral of `df/dt_j` along `t_1 = t_2 = ... = t`, from 0 to 1 (Owen,
//! 1972). That is a polynomial in `t`, which a few Gauss-Legendre points integrate exactly, as in
//! XGBoost's Quadrature TreeSHAP. At each point, backpropagation gives all the derivatives
//! together:
//!
//! ```text
//! chance = z + pull * k               of going left at a split, having reached it
//! reach  = the product of the chances on the way down
//! value  = right + chance * (left - right), from the children's value on the way up
//! df/dt_j = the sum over j's splits of  reach * (left - right) * pull * dk/dt
//! ```
//!
//! `z` is the left child's share of the cover. `pull` is `1 - z` if the row goes left and `-z` if
//! it goes right. `k` is the chance that the feature is known, given that the split was reached:
//! `t` at a feature's first split, and `t / (t + Z (1 - t))` below edges on it whose shares
//! multiply to `Z`. If the row disagrees with one of those edges, the feature cannot be known and
//! `pull` is 0.
//!
//! ```text
//!       a  z=1/2       A row that goes right at both splits, at the one point t = 1/2:
//!      / \
//!     0   b  z=3/4       a: pull -1/2, chance 1/4, reach 1
//!        / \             b: pull -3/4, chance 3/8, reach 3/4, value 8 + 3/8 (0 - 8) = 5
//!       0   8
//!                      b gets 3/4 (0 - 8)(-3/4) = 4.5 and a gets (0 - 5)(-1/2) = 2.5.
//!                      With the mean, 1, they add up to the row's 8.
//! ```
//!
//! A split costs at most ten operations a point, whatever its depth. `chance` and `reach` stay in
//! [0, 1] and nothing is divided by them, so deep paths and empty nodes lose no precision.

use super::lanes::Lanes;
use super::quadrature::{MAX_POINTS, Points};
use super::tour::{Edge, EulerTour, SplitNode, Step};

/// Follows a walk, to compute more than each feature's total. Interactions are computed this way.
pub(super) trait Observer<const W: usize> {
    /// Called as the walk goes down an edge on the feature in `slot`. `follows` is 1 for the rows
    /// that agree with this edge and with all those above it on the same feature.
    fn go_down(&mut self, _slot: usize, _edge: Edge, _follows: &Lanes<W>, _points: &Points) {}

    /// Called as the walk goes back up an edge, having finished the subtree below it.
    fn go_up(&mut self, _slot: usize, _earlier: Edge) {}

    /// Gives one quadrature point's term of the next [`add_contribution`](Self::add_contribution).
    fn note_term(&mut self, _point_idx: usize, _term: Lanes<W>) {}

    /// Called as a split contributes to the feature in `slot`: the sum of the noted terms, times
    /// `scale`.
    fn add_contribution(&mut self, _slot: usize, _scale: Lanes<W>, _points: &Points) {}
}

impl<const W: usize> Observer<W> for () {}

/// The state of one split while the walk is below it.
#[derive(Clone)]
struct Level<const W: usize> {
    slot: usize,
    left_share: f32,
    earlier: Edge,
    /// Which child the walk is in.
    is_right: bool,
    /// For each side, 1 for the rows that take it and agree with the earlier edges on the feature.
    follows: [Lanes<W>; 2],
    pull: Lanes<W>,
    /// `dk/dt` at each point.
    slopes: [f32; MAX_POINTS],
    at: [AtPoint<W>; MAX_POINTS],
}

#[derive(Clone, Copy)]
struct AtPoint<const W: usize> {
    chance: Lanes<W>,
    /// The reach of the child that the walk is in, times the point's weight.
    child_reach: Lanes<W>,
    child_values: [Lanes<W>; 2],
}

/// The state of one block of rows as it is walked through trees.
pub(super) struct Walk<const W: usize> {
    /// The rows' values of the feature in each slot.
    pub(super) values: Vec<Lanes<W>>,
    /// The Shapley values so far of the feature in each slot.
    pub(super) contributions: Vec<Lanes<W>>,
    levels: Vec<Level<W>>,
}

impl<const W: usize> Walk<W> {
    pub(super) fn new(n_slots: usize, depth: usize) -> Self {
        let zero = Lanes::ZERO;
        let level = Level {
            slot: 0,
            left_share: 1.0,
            earlier: Edge::TOP,
            is_right: false,
            follows: [Lanes::all(1.0), zero],
            pull: zero,
            slopes: [0.0; MAX_POINTS],
            at: [AtPoint { chance: zero, child_reach: zero, child_values: [zero; 2] }; MAX_POINTS],
        };
        let levels = vec![level; depth + 1];
        Self { values: vec![zero; n_slots], contributions: vec![zero; n_slots], levels }
    }

    /// Adds the terms of these quadrature `points` to the Shapley values, for a tree with these
    /// `leaves`.
    #[inline(always)]
    pub(super) fn run(
        &mut self,
        tour: &EulerTour<'_>,
        leaves: &[f32],
        points: &Points,
        observer: &mut impl Observer<W>,
    ) {
        for (at, &weight) in points.each(&mut self.levels[0].at).zip(&points.weights) {
            at.child_reach = Lanes::all(weight);
        }
        let (mut level, mut split_idx, mut leaf_idx) = (0, 0, 0);
        for step in &tour.steps {
            match step {
                Step::Enter => {
                    level += 1;
                    self.enter(level, &tour.splits[split_idx], points);
                    self.show_edge(level, points, observer);
                    split_idx += 1;
                }
                Step::Turn => {
                    observer.go_up(self.levels[level].slot, self.levels[level].earlier);
                    self.turn(level, points);
                    self.show_edge(level, points, observer);
                }
                Step::Leave => {
                    observer.go_up(self.levels[level].slot, self.levels[level].earlier);
                    self.leave(level, points, observer);
                    level -= 1;
                }
                Step::Leaf => {
                    let Level { at, is_right, .. } = &mut self.levels[level];
                    for at in points.each(at) {
                        at.child_values[usize::from(*is_right)] = Lanes::all(leaves[leaf_idx]);
                    }
                    leaf_idx += 1;
                }
                Step::Stump => {
                    let values = [leaves[leaf_idx], leaves[leaf_idx + 1]];
                    self.stump(level, &tour.splits[split_idx], values, points, observer);
                    (split_idx, leaf_idx) = (split_idx + 1, leaf_idx + 2);
                }
            }
        }
    }

    /// Tests a split on the rows, and returns its `follows` and `pull`.
    #[inline(always)]
    fn test_split(&self, split: &SplitNode<'_>) -> ([Lanes<W>; 2], Lanes<W>) {
        let Edge { level, is_right, .. } = split.earlier;
        let agrees = &self.levels[level as usize].follows[usize::from(is_right)];
        let left = split.condition.keep_left(&self.values[split.slot as usize], agrees);
        ([left, *agrees - left], left - *agrees * split.left_share)
    }

    #[inline(always)]
    fn enter(&mut self, level: usize, split: &SplitNode<'_>, points: &Points) {
        let (known, slopes) = chances_known(split.earlier.share, points);
        let (follows, pull) = self.test_split(split);
        let (parent, own) = parent_and_own(&mut self.levels, level);
        (own.slot, own.left_share, own.earlier) =
            (split.slot as usize, split.left_share, split.earlier);
        (own.is_right, own.follows, own.pull, own.slopes) = (false, follows, pull, slopes);
        for (idx, at) in points.each(&mut own.at).enumerate() {
            at.chance = pull * known[idx] + split.left_share;
            at.child_reach = parent.at[idx].child_reach * at.chance;
        }
    }

    #[inline(always)]
    fn turn(&mut self, level: usize, points: &Points) {
        let (parent, own) = parent_and_own(&mut self.levels, level);
        own.is_right = true;
        for (at, above) in points.each(&mut own.at).zip(&parent.at) {
            at.child_reach = above.child_reach - at.child_reach;
        }
    }

    #[inline(always)]
    fn leave(&mut self, level: usize, points: &Points, observer: &mut impl Observer<W>) {
        let (parent, own) = parent_and_own(&mut self.levels, level);
        let mut integral = Lanes::ZERO;
        for (idx, above) in points.each(&mut parent.at).enumerate() {
            let AtPoint { chance, child_values: [left, right], .. } = own.at[idx];
            let term = above.child_reach * (left - right) * own.slopes[idx];
            above.child_values[usize::from(parent.is_right)] = right + chance * (left - right);
            observer.note_term(idx, term);
            integral += term;
        }
        self.contributions[own.slot] += integral * own.pull;
        observer.add_contribution(own.slot, own.pull, points);
    }

    /// Enters and leaves a split below `level` whose children are both leaves.
    #[inline(always)]
    fn stump(
        &mut self,
        level: usize,
        split: &SplitNode<'_>,
        [left, right]: [f32; 2],
        points: &Points,
        observer: &mut impl Observer<W>,
    ) {
        let (known, slopes) = chances_known(split.earlier.share, points);
        let (_, pull) = self.test_split(split);
        let (mean, swing) = (right + split.left_share * (left - right), pull * (left - right));
        let parent = &mut self.levels[level];
        let mut integral = Lanes::ZERO;
        for (idx, above) in points.each(&mut parent.at).enumerate() {
            let term = above.child_reach * slopes[idx];
            above.child_values[usize::from(parent.is_right)] = swing * known[idx] + mean;
            observer.note_term(idx, term);
            integral += term;
        }
        self.contributions[split.slot as usize] += integral * swing;
        observer.add_contribution(split.slot as usize, swing, points);
    }

    /// Tells the observer of the edge that the walk has just taken from `level`.
    #[inline(always)]
    fn show_edge(&self, level: usize, points: &Points, observer: &mut impl Observer<W>) {
        let Level { slot, left_share, earlier, is_right, ref follows, .. } = self.levels[level];
        let share = earlier.share * if is_right { 1.0 - left_share } else { left_share };
        let edge = Edge { level: level as u32, is_right, share };
        observer.go_down(slot, edge, &follows[usize::from(is_right)], points);
    }
}

/// `k` and `dk/dt` at each point, below edges on the same feature whose shares multiply to `share`.
#[inline(always)]
fn chances_known(share: f32, points: &Points) -> ([f32; MAX_POINTS], [f32; MAX_POINTS]) {
    let (t, one) = (Lanes(points.places), Lanes::all(1.0));
    let scale = one / (t + (one - t) * share);
    ((t * scale).0, (scale * scale * share).0)
}

#[inline(always)]
fn parent_and_own<T>(levels: &mut [T], level: usize) -> (&mut T, &mut T) {
    let (above, rest) = levels.split_at_mut(level);
    (&mut above[level - 1], &mut rest[0])
}
