//! A gradient and a hessian together, as floats and in fixed point.

use std::ops::{Add, AddAssign, Sub, SubAssign};

use bytemuck::{Pod, Zeroable};
use ndarray::ArrayView1;

/// The first and second derivatives of one row's loss with respect to its margin.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct GradientPair {
    /// The gradient.
    pub g: f32,
    /// The hessian.
    pub h: f32,
}

impl GradientPair {
    /// Copies one output's derivatives into `pairs`, and returns whether all are finite.
    pub fn interleave(g: ArrayView1<'_, f32>, h: ArrayView1<'_, f32>, pairs: &mut [Self]) -> bool {
        let (g, h) = (g.as_standard_layout(), h.as_standard_layout());
        let [g, h] = [g.as_slice(), h.as_slice()].map(Option::unwrap_or_default);
        let mut are_finite = true;
        for (pair, (&g, &h)) in pairs.iter_mut().zip(g.iter().zip(h)) {
            *pair = Self { g, h };
            are_finite &= g.is_finite() & h.is_finite();
        }
        are_finite
    }
}

impl From<[f32; 2]> for GradientPair {
    #[inline(always)]
    fn from([g, h]: [f32; 2]) -> Self {
        Self { g, h }
    }
}

/// Sums of gradients and hessians in fixed point. Adding them is exact, so order does not matter.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Sums {
    /// The gradients' sum, in steps of [`FixedPoint::steps`](super::FixedPoint::steps).
    pub g: i64,
    /// The hessians' sum, in its own step size.
    pub h: i64,
}

impl Add for Sums {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self { g: self.g + other.g, h: self.h + other.h }
    }
}

impl Sub for Sums {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self { g: self.g - other.g, h: self.h - other.h }
    }
}

impl AddAssign for Sums {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl SubAssign for Sums {
    #[inline(always)]
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}

impl std::iter::Sum for Sums {
    #[inline(always)]
    fn sum<I: Iterator<Item = Self>>(items: I) -> Self {
        items.fold(Self::default(), Add::add)
    }
}
