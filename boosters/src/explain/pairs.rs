//! Shapley interaction values, from the same walk as the contributions.
//!
//! The interaction of `i` and `j` is half the integral of `d²f / dt_i dt_j`. A split on `j` adds a
//! term to `df/dt_j` that depends on a feature `i` above it only through its reach, and the reach
//! has one factor for `i`: `Z (1 - t) + t` if the row agrees with `i`'s edges, whose shares
//! multiply to `Z`, and `Z (1 - t)` if not. So differentiating the term again only multiplies it by
//! `(1 - Z) / (Z (1 - t) + t)` or by `-1 / (1 - t)`, the feature's *rate*. A split costs one more
//! dot product for each distinct feature above it.

use super::lanes::Lanes;
use super::quadrature::{MAX_POINTS, Points};
use super::tour::Edge;
use super::walk::Observer;

/// Sums the interactions of the pairs of features that share a path.
pub(super) struct Pairs<const W: usize> {
    /// The distinct features above the walk: each one's slot, and the level of its last edge.
    path: Vec<(usize, usize)>,
    /// For each level's edge, the rate of its feature at each point.
    rates: Vec<[Lanes<W>; MAX_POINTS]>,
    terms: [Lanes<W>; MAX_POINTS],
    /// For each pair of slots, one more than its position in `sums`, or 0 if the pair has not been
    /// seen.
    positions: Vec<usize>,
    /// Each pair met so far, and twice its interaction.
    sums: Vec<([usize; 2], Lanes<W>)>,
}

impl<const W: usize> Pairs<W> {
    pub(super) fn new(n_slots: usize, depth: usize) -> Self {
        Self {
            path: Vec::new(),
            rates: vec![[Lanes::ZERO; MAX_POINTS]; depth + 1],
            terms: [Lanes::ZERO; MAX_POINTS],
            positions: vec![0; pair_idx([0, n_slots])],
            sums: Vec::new(),
        }
    }

    /// Each pair of slots and its interaction, in the order first met. The sums then start afresh.
    pub(super) fn take(&mut self) -> impl Iterator<Item = ([usize; 2], Lanes<W>)> {
        self.sums.drain(..).map(|(slots, sum)| {
            self.positions[pair_idx(slots)] = 0;
            (slots, sum * 0.5)
        })
    }
}

/// The index of a pair of different slots, in either order, in a packed triangular matrix.
#[inline(always)]
fn pair_idx([a, b]: [usize; 2]) -> usize {
    let (low, high) = (a.min(b), a.max(b));
    high * high.saturating_sub(1) / 2 + low
}

impl<const W: usize> Observer<W> for Pairs<W> {
    #[inline(always)]
    fn go_down(&mut self, slot: usize, edge: Edge, follows: &Lanes<W>, points: &Points) {
        let level = edge.level as usize;
        for (rate, &t) in points.each(&mut self.rates[level]).zip(&points.places) {
            let agreeing = (1.0 - edge.share) / (edge.share * (1.0 - t) + t);
            let disagreeing = -1.0 / (1.0 - t);
            *rate = *follows * (agreeing - disagreeing) + disagreeing;
        }
        match self.path.iter_mut().find(|(other, _)| *other == slot) {
            Some((_, last_level)) => *last_level = level,
            None => self.path.push((slot, level)),
        }
    }

    #[inline(always)]
    fn go_up(&mut self, slot: usize, earlier: Edge) {
        if earlier.level == 0 {
            self.path.pop();
        } else if let Some((_, level)) = self.path.iter_mut().find(|(other, _)| *other == slot) {
            *level = earlier.level as usize;
        }
    }

    #[inline(always)]
    fn note_term(&mut self, point_idx: usize, term: Lanes<W>) {
        self.terms[point_idx] = term;
    }

    #[inline(always)]
    fn add_contribution(&mut self, slot: usize, scale: Lanes<W>, points: &Points) {
        for &(other, level) in self.path.iter().filter(|(other, _)| *other != slot) {
            let position = &mut self.positions[pair_idx([slot, other])];
            if *position == 0 {
                self.sums.push(([slot, other], Lanes::ZERO));
                *position = self.sums.len();
            }
            let mut integral = Lanes::ZERO;
            for (&term, &rate) in self.terms[..points.len].iter().zip(&self.rates[level]) {
                integral += term * rate;
            }
            self.sums[*position - 1].1 += integral * scale;
        }
    }
}
