//! Gauss-Legendre quadrature on [0, 1]. A rule of `n` points integrates a polynomial of degree `2n
//! - 1` exactly.

use std::f64::consts::PI;
use std::sync::atomic::{Ordering, compiler_fence};

/// The most points that one walk of a tree takes. A longer rule is summed over several walks.
pub(super) const MAX_POINTS: usize = 8;

/// Some of a rule's points.
#[derive(Clone, Debug)]
pub(super) struct Points {
    pub(super) len: usize,
    /// The points. Each lies strictly between 0 and 1, even past `len`.
    pub(super) places: [f32; MAX_POINTS],
    pub(super) weights: [f32; MAX_POINTS],
}

impl Points {
    /// The first of `items`, one for each point.
    ///
    /// The fence emits no instruction. It keeps the compiler from vectorising a loop over the
    /// points, which with AVX-512 it would do by gathers and scatters, in place of one over rows.
    #[inline(always)]
    pub(super) fn each<'a, T>(&self, items: &'a mut [T]) -> impl Iterator<Item = &'a mut T> {
        items[..self.len].iter_mut().inspect(|_| compiler_fence(Ordering::SeqCst))
    }
}

/// How many points suit a tree with at most this many distinct features on a path.
///
/// The integrand's degree is one less than that number, so half as many points are exact. Past 36
/// features fewer will do: it is a product of factors that stay in [0, 1], and the error on such a
/// product falls as `exp(-4 n² / degree)`, to far less than the rounding of an `f32`.
pub(super) fn n_points(n_distinct: usize) -> usize {
    n_distinct.div_ceil(2).min(3 * n_distinct.isqrt() + 3)
}

/// The rule of `n_points` points, in chunks of at most [`MAX_POINTS`].
pub(super) fn rule(n_points: usize) -> Vec<Points> {
    let piece = |first: usize| {
        let len = MAX_POINTS.min(n_points - first);
        let mut points = Points { len, places: [0.5; MAX_POINTS], weights: [0.0; MAX_POINTS] };
        for idx in 0..len {
            let (place, weight) = point(n_points, first + idx);
            (points.places[idx], points.weights[idx]) = (place as f32, weight as f32);
        }
        points
    };
    (0..n_points).step_by(MAX_POINTS).map(piece).collect()
}

/// A point's position and weight, by Newton's method on the Legendre polynomial.
fn point(n_points: usize, idx: usize) -> (f64, f64) {
    const N_STEPS: usize = 5;
    let mut root = cosine(PI * (idx as f64 + 0.75) / (n_points as f64 + 0.5));
    for _ in 0..N_STEPS {
        let (value, slope) = legendre(n_points, root);
        root -= value / slope;
    }
    let (_, slope) = legendre(n_points, root);
    ((1.0 - root) / 2.0, 1.0 / ((1.0 - root * root) * slope * slope))
}

/// The value and slope of the Legendre polynomial of this degree.
fn legendre(degree: usize, x: f64) -> (f64, f64) {
    let (mut value, mut below) = (1.0, 0.0);
    for n in (0..degree).map(|n| n as f64) {
        (value, below) = (((2.0 * n + 1.0) * x * value - n * below) / (n + 1.0), value);
    }
    (value, degree as f64 * (below - x * value) / (1.0 - x * x))
}

/// The cosine of an angle up to pi, by its Taylor series. The system's `cos` may round differently
/// on another machine.
fn cosine(angle: f64) -> f64 {
    (1..16).rev().fold(1.0, |rest, n| 1.0 - rest * angle * angle / f64::from(2 * n * (2 * n - 1)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_chosen_rule_integrates_every_product_of_its_degree() {
        for n_distinct in (1..70).chain([200, 1000, 5000]) {
            let (n_points, degree) = (n_points(n_distinct), n_distinct - 1);
            let points: Vec<_> = (0..n_points).map(|idx| point(n_points, idx)).collect();
            // Averaged over all coins, each count of heads in `degree` tosses is equally likely.
            let mut log_ways = 0.0;
            for n_heads in 0..=degree {
                let (heads, tails) = (n_heads as f64, (degree - n_heads) as f64);
                let chance = |t: f64| (log_ways + heads * t.ln() + tails * (1.0 - t).ln()).exp();
                let integral: f64 = points.iter().map(|&(t, weight)| weight * chance(t)).sum();
                let error = integral * n_distinct as f64 - 1.0;
                assert!(error.abs() < 1e-7, "{n_heads} of {degree}: off by {error}");
                log_ways += (tails / (heads + 1.0)).ln();
            }
        }
    }
}
