//! Rounding floats to the nearest integer, in forms that vectorise where a cast would not.
//!
//! Adding 1.5 times a large power of two pushes the fraction out of a float, and leaves the whole
//! number in its low bits.

pub(super) const NARROW_BITS: i32 = 18;
pub(super) const NARROW_MAX: i32 = (1 << NARROW_BITS) - 1;
const ROUNDER: f64 = (3u64 << 51) as f64;

/// Rounds a value under 2^22 in magnitude, and clamps the result to ±[`NARROW_MAX`].
#[inline(always)]
pub(super) fn round_narrow(value: f32) -> i32 {
    const ROUNDER: f32 = (3 << 22) as f32;
    ((value + ROUNDER).to_bits() as i32 - ROUNDER.to_bits() as i32).clamp(-NARROW_MAX, NARROW_MAX)
}

/// Rounds a value under 2^51 in magnitude.
#[inline(always)]
pub(super) fn round_small(value: f64) -> i64 {
    (value + ROUNDER).to_bits() as i64 - ROUNDER.to_bits() as i64
}

/// Rounds a value under 2^62 in magnitude.
#[inline(always)]
pub(super) fn round_large(value: f64) -> i64 {
    const HIGH: f64 = (1u64 << 32) as f64;
    let high = (value / HIGH + ROUNDER) - ROUNDER;
    (round_small(high) << 32) + round_small(value - high * HIGH)
}
