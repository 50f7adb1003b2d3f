//! An upper bound on a candidate's gain that is cheap in SIMD, used to skip candidates that cannot
//! win.
//!
//! The bound is on the sum of the children's scores, since the parent's score is the same for every
//! candidate. The exact sum takes two divisions in `f64`. The bound truncates each sum of gradients
//! to its top 31 bits, always errs in the candidate's favour, and needs one division in `f32`,
//! eight to a register. It ignores limits on the weight, since those can only lower a score.
//!
//! With no L1 penalty the bound has a shorter form. Let `a` and `b` be the children's `H + lambda`,
//! `S = a + b`, and `G` the node's sum, of which `g` goes left. Then
//! `g^2 / a + (G - g)^2 / b = G^2 / S + S (g - a G / S)^2 / (a b)`, and `G` and `S` are constants.

use hedgerow_core::gradients::{FixedGradients, FixedPoint, Sums};
use hedgerow_core::math::MinMax;

use crate::penalty::Penalty;

/// Sums are truncated to this many bits, so that the difference of two fits in an `i32`.
const KEPT_BITS: u32 = 30;
/// Truncation changes a sum by less than one unit, and a child combines three sums at most.
const SLACK: f64 = 3.0;
/// Well above the relative error of the few `f32` roundings in a bound or in an exact gain.
pub(super) const ROUNDING: f64 = 1.0 / (1 << 18) as f64;
/// Limits that keep the product of two denominators within `f32`. One step of H is no smaller.
const DENOMINATORS: [f32; 2] = [1.0 / (1u64 << 32) as f32, (1u64 << 60) as f32];

/// A candidate whose children's exact scores sum to less than this cannot gain `gain` at a node whose
/// score is `node_score`.
#[inline]
pub(super) fn least_score(gain: f32, node_score: f32) -> f64 {
    let (gain, node_score) = (f64::from(gain), f64::from(node_score));
    gain + node_score - ROUNDING * (gain + node_score.abs())
}

/// The constants of the bound, in the units of truncated sums.
#[derive(Clone, Copy)]
pub(super) struct GainBound {
    shift: u32,
    alpha: f32,
    lambda: f32,
    min_child_h: i32,
    /// `lambda` as an integer, if the shorter form applies.
    whole_lambda: Option<i32>,
    /// Units of the bound in one unit of score.
    score_scale: f64,
    /// Units of G over H in one unit of weight.
    weight_scale: f64,
}

/// G and H, truncated to their top bits.
pub(super) type Truncated = [i32; 2];

impl GainBound {
    pub(super) fn new(
        penalty: &Penalty,
        gradients: &FixedPoint,
        n_rows: i64,
        min_child_h: i64,
    ) -> Self {
        let largest_sum = match gradients.is_narrow() {
            true => n_rows * FixedGradients::NARROW_MAX,
            false => (1 << 62) - 1,
        };
        let shift = (i64::BITS - largest_sum.leading_zeros()).saturating_sub(KEPT_BITS);
        let [g_unit, h_unit] = gradients.steps().map(|step| step * (1u64 << shift) as f64);
        let lowered =
            |value: f32, unit: f64| (f64::from(value) / unit * (1.0 - ROUNDING) - SLACK) as f32;
        let lambda = lowered(penalty.lambda, h_unit).smaller(DENOMINATORS[1]);
        let min_child_h = ((min_child_h >> shift).min(i32::MAX.into()) - SLACK as i64) as i32;
        // The shorter form needs denominators that are positive, and whose sum fits in an `i32`.
        let is_plain = penalty.alpha == 0.0 && !gradients.has_negative_hessian();
        let fits = (SLACK as f32 + 1.0..(1 << 28) as f32).contains(&lambda);
        Self {
            shift,
            alpha: lowered(penalty.alpha, g_unit),
            lambda,
            min_child_h,
            whole_lambda: (is_plain && fits).then_some(lambda as i32),
            score_scale: h_unit / (g_unit * g_unit),
            weight_scale: h_unit / g_unit,
        }
    }

    /// The bound that a candidate must reach to gain `gain` at a node whose score is `node_score`.
    pub(super) fn cutoff(&self, gain: f32, node_score: f32) -> f32 {
        // After a score overflows, the cutoff is NaN. It becomes 0, which lets every candidate
        // through.
        ((least_score(gain, node_score) * self.score_scale) as f32).larger(0.0)
    }

    /// A test that a cell's weight is surely between `low` and `high`, which lie on either side of
    /// zero. Limits on the weight only move it towards zero.
    #[inline(always)]
    pub(super) fn weight_test(self, [low, high]: [f32; 2]) -> impl Fn(Sums) -> bool {
        let limit = |weight: f32| match weight >= f32::MIN_POSITIVE {
            true => (f64::from(weight) * self.weight_scale * (1.0 - ROUNDING)) as f32,
            false => f32::NAN,
        };
        let (most_g, least_g, bound) = (limit(-low), -limit(high), self);
        move |sums| {
            let [g, h] = bound.truncate(sums);
            let (g, h) = (g as f32, h as f32 + bound.lambda);
            (g + (SLACK as f32) < most_g * h) & (g - SLACK as f32 > least_g * h)
        }
    }

    /// The same bound with no `min_child_weight`, for one of several outputs.
    pub(super) fn for_any_weight(self) -> Self {
        Self { min_child_h: i32::MIN, ..self }
    }

    /// Units of the bound in one unit of score. It is a power of two.
    pub(super) fn score_scale(&self) -> f64 {
        self.score_scale
    }

    /// How many low bits truncation drops.
    #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
    pub(super) fn shift(&self) -> u32 {
        self.shift
    }

    #[inline(always)]
    pub(super) fn truncate(&self, sums: Sums) -> Truncated {
        // The shift is at most 32, so the low half is as after a signed one, which AVX2 lacks.
        [(sums.g as u64 >> self.shift) as i32, (sums.h as u64 >> self.shift) as i32]
    }

    /// The bound for the candidates of a node that has these `sums`.
    pub(super) fn at(self, sums: Sums) -> NodeBound {
        let node = self.truncate(sums);
        let centred = self.whole_lambda.map(|lambda| {
            let (g, total) = (sums.g as f64 / (1u64 << self.shift) as f64, node[1] + 2 * lambda);
            let slope = g / f64::from(total);
            Centred {
                lambda,
                total,
                least: self.min_child_h.saturating_add(lambda),
                slope: slope as f32,
                base: (g * slope) as f32,
                slack: (SLACK + g.abs() * 4.0 * f64::from(f32::EPSILON)) as f32,
            }
        });
        NodeBound { gain_bound: self, node, centred }
    }

    /// Whether the bound for splitting `node` into `left` and the rest reaches `cutoff`.
    #[inline(always)]
    pub(super) fn passes(&self, left: Sums, node: Sums, cutoff: f32) -> bool {
        let (top, bottom, is_heavy) = self.fraction_terms(self.truncate(left), self.truncate(node));
        is_heavy & (top >= cutoff * bottom)
    }

    #[inline(always)]
    fn bound(&self, left: Truncated, node: Truncated) -> f32 {
        let (top, bottom, is_heavy) = self.fraction_terms(left, node);
        let bound = top / bottom;
        if is_heavy { bound } else { 0.0 }
    }

    /// The bound's numerator and denominator, and whether both children may reach
    /// `min_child_weight`.
    #[inline(always)]
    fn fraction_terms(&self, left: Truncated, node: Truncated) -> (f32, f32, bool) {
        let right = [node[0].wrapping_sub(left[0]), node[1].wrapping_sub(left[1])];
        let ((left_top, left_bottom), (right_top, right_bottom)) =
            (self.fraction(left), self.fraction(right));
        let top = left_top * right_bottom + right_top * left_bottom;
        (top, left_bottom * right_bottom, left[1].min(right[1]) >= self.min_child_h)
    }

    /// The numerator and denominator of one side's score.
    #[inline(always)]
    fn fraction(&self, [g, h]: Truncated) -> (f32, f32) {
        let shrunk = at_least((g as f32).abs() - self.alpha, 0.0);
        (shrunk * shrunk, at_least(h as f32 + self.lambda, DENOMINATORS[0]))
    }
}

/// A [`GainBound`] for one node.
#[derive(Clone, Copy)]
pub(super) struct NodeBound {
    pub(super) gain_bound: GainBound,
    node: Truncated,
    centred: Option<Centred>,
}

/// The constants of the bound's shorter form.
#[derive(Clone, Copy)]
struct Centred {
    lambda: i32,
    /// `S`, and the least that `a` and `b` may be.
    total: i32,
    least: i32,
    /// `G / S` and `G^2 / S`.
    slope: f32,
    base: f32,
    /// The most that truncation and rounding change `g - a G / S` by.
    slack: f32,
}

impl NodeBound {
    /// Calls `visit` with each item of `out` and the bound of its prefix, with `extra` going left
    /// too. A bound is 0 if a child is surely under `min_child_weight`, and is never NaN.
    #[inline(always)]
    pub(super) fn for_each(
        self,
        [top_g, top_h]: [&[i32]; 2],
        extra: Sums,
        out: &mut [f32],
        mut visit: impl FnMut(&mut f32, f32),
    ) {
        let [extra_g, extra_h] = self.gain_bound.truncate(extra);
        let prefixes = out.iter_mut().zip(top_g).zip(top_h);
        let Some(Centred { lambda, total, least, slope, base, slack }) = self.centred else {
            for ((out, &g), &h) in prefixes {
                let left = [g.wrapping_add(extra_g), h.wrapping_add(extra_h)];
                visit(out, self.gain_bound.bound(left, self.node));
            }
            return;
        };
        for ((out, &g), &h) in prefixes {
            let a = h.wrapping_add(extra_h + lambda);
            let b = total.wrapping_sub(a);
            let excess = (g.wrapping_add(extra_g) as f32 - slope * a as f32).abs() + slack;
            let bound = base + total as f32 * (excess * excess / (a as f32 * b as f32));
            visit(out, if a.min(b) >= least { bound } else { 0.0 });
        }
    }
}

/// `f32::max` without its care for NaN, which would cost two more instructions.
#[inline(always)]
fn at_least(value: f32, floor: f32) -> f32 {
    if value > floor { value } else { floor }
}
