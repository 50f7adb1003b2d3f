//! Arithmetic that is written once, and either computed on floats or recorded for a device.

use std::ops::{Add, Div, Mul, Neg, Sub};

/// A 32-bit float, or a stand-in that records what is done with it.
///
/// Every operation rounds as `f32`'s does. A constant goes on the right, as in `x * 2.0`, or is
/// written `N::from(2.0)`.
pub trait Number:
    Copy
    + From<f32>
    + Neg<Output = Self>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Add<f32, Output = Self>
    + Sub<f32, Output = Self>
    + Mul<f32, Output = Self>
    + Div<f32, Output = Self>
{
    /// The outcome of a comparison.
    type Condition: Copy;

    /// `self < other`.
    fn is_below(self, other: impl Into<Self>) -> Self::Condition;

    /// `self == other`.
    fn equals(self, other: impl Into<Self>) -> Self::Condition;

    /// `if condition { then } else { otherwise }`.
    fn select(
        condition: Self::Condition,
        then: impl Into<Self>,
        otherwise: impl Into<Self>,
    ) -> Self;

    /// The larger of the two, or `floor` for NaN.
    #[inline(always)]
    fn at_least(self, floor: f32) -> Self {
        Self::select(Self::from(floor).is_below(self), self, floor)
    }

    /// The nearest number from `low` to `high`. NaN stays NaN.
    #[inline(always)]
    fn within(self, low: f32, high: f32) -> Self {
        let raised = Self::select(self.is_below(low), low, self);
        Self::select(Self::from(high).is_below(raised), high, raised)
    }

    /// Two to the power of the signed integer in the low nine bits, for [`exp`](super::exp).
    #[doc(hidden)]
    fn two_to_the_low_bits(self) -> Self;
}

impl Number for f32 {
    type Condition = bool;

    #[inline(always)]
    fn is_below(self, other: impl Into<Self>) -> bool {
        self < other.into()
    }

    #[inline(always)]
    fn equals(self, other: impl Into<Self>) -> bool {
        self == other.into()
    }

    #[inline(always)]
    fn select(condition: bool, then: impl Into<Self>, otherwise: impl Into<Self>) -> Self {
        if condition { then.into() } else { otherwise.into() }
    }

    #[inline(always)]
    fn two_to_the_low_bits(self) -> Self {
        Self::from_bits((self.to_bits() << 23).wrapping_add(1f32.to_bits()))
    }
}
