//! Functions that give the same bits on every platform.
//!
//! The standard library's `exp` and `ln` call the system's, whose last bit varies. Anything that
//! reaches a model or a metric uses these, or [`libm`], instead.

mod min_max;
mod number;

pub use libm;
pub use min_max::MinMax;
pub use number::Number;

/// `e^x` within one unit in the last place, in a form that vectorises.
///
/// It saturates, at about 2e-38 below and 2e38 above, so the result is finite and positive.
#[inline(always)]
pub fn exp<N: Number>(x: N) -> N {
    // Adding 1.5 * 2^23 rounds to a whole number and leaves it in the low bits.
    const ROUNDER: f32 = 12_582_912.0;
    // ln 2 in two parts, the first so short that its product with the exponent is exact.
    const LN_2_HEAD: f32 = 45_426.0 / 65_536.0;
    const LN_2_TAIL: f32 = (std::f64::consts::LN_2 - LN_2_HEAD as f64) as f32;

    let x = x.within(-86.9, 88.3);
    let rounded = x * std::f32::consts::LOG2_E + ROUNDER;
    let exponent = rounded - ROUNDER;
    let r = (x - exponent * LN_2_HEAD) - exponent * LN_2_TAIL;
    // Taylor's series to the seventh power is enough for |r| <= ln(2) / 2.
    let high_terms = (r * (1.0 / 5040.0) + 1.0 / 720.0) * r + 1.0 / 120.0;
    let series = ((high_terms * r + 1.0 / 24.0) * r + 1.0 / 6.0) * r + 0.5;
    ((r + r * r * series) + 1.0) * rounded.two_to_the_low_bits()
}

/// The logistic function, `1 / (1 + e^-x)`.
#[inline(always)]
pub fn sigmoid<N: Number>(x: N) -> N {
    N::from(1.0) / (exp(-x) + 1.0)
}

/// The natural logarithm.
#[inline]
pub fn ln(x: f64) -> f64 {
    libm::log(x)
}

/// `x`, with one NaN in place of all. A computed NaN is negative on x86-64 and positive on ARM, which
/// shows when it is saved or sorted. This one sorts last.
pub fn with_canonical_nan(x: f64) -> f64 {
    if x.is_nan() { f64::from_bits(0x7ff8 << 48) } else { x }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simd;

    #[test]
    fn every_nan_becomes_the_one_that_sorts_last() {
        let [first, second] = [f64::NAN, -f64::NAN].map(with_canonical_nan);
        assert_eq!(first.to_bits(), second.to_bits());
        assert!(first.total_cmp(&with_canonical_nan(f64::INFINITY)).is_gt());
    }

    #[test]
    fn exp_is_within_one_ulp_and_the_same_when_vectorised() {
        let inputs: Vec<f32> = (-86_000..88_000).map(|i| i as f32 / 1000.3).collect();
        let mut outputs = inputs.clone();
        simd::vectorized(
            #[inline(always)]
            || outputs.iter_mut().for_each(|x| *x = exp(*x)),
        );
        for (&x, y) in inputs.iter().zip(outputs) {
            assert_eq!(y, exp(std::hint::black_box(x)));
            let exact = libm::exp(f64::from(x)) as f32;
            assert!(y.to_bits().abs_diff(exact.to_bits()) <= 1, "exp({x}) = {y}, not {exact}");
        }
    }

    #[test]
    fn extremes_saturate() {
        assert_eq!(exp(0.0), 1.0);
        assert!(exp(f32::INFINITY).is_finite() && exp(f32::INFINITY) > 1e38);
        assert!(exp(f32::NEG_INFINITY) > 0.0 && exp(f32::NEG_INFINITY) < 1e-37);
        assert!(exp(f32::NAN).is_nan());
        assert_eq!(sigmoid(1e30), 1.0);
        assert!(sigmoid(-1e30) < 1e-37);
    }
}
