//! A SIMD vector with one lane for each row of a block, written as plain loops that the compiler
//! vectorises.

use std::ops::{Add, AddAssign, Div, Mul, Sub};

/// One value for each of `W` rows.
#[derive(Clone, Copy, Debug)]
#[repr(align(32))]
pub(super) struct Lanes<const W: usize>(pub(super) [f32; W]);

impl<const W: usize> Lanes<W> {
    pub(super) const ZERO: Self = Self::all(0.0);

    #[inline(always)]
    pub(super) const fn all(value: f32) -> Self {
        Self([value; W])
    }

    #[inline(always)]
    pub(super) fn zip_with(mut self, other: Self, combine: impl Fn(f32, f32) -> f32) -> Self {
        for lane in 0..W {
            self.0[lane] = combine(self.0[lane], other.0[lane]);
        }
        self
    }
}

macro_rules! operator {
    ($Trait:ident, $method:ident) => {
        impl<const W: usize> $Trait for Lanes<W> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                self.zip_with(other, f32::$method)
            }
        }

        impl<const W: usize> $Trait<f32> for Lanes<W> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: f32) -> Self {
                self.$method(Self::all(other))
            }
        }
    };
}

operator!(Add, add);
operator!(Sub, sub);
operator!(Mul, mul);
operator!(Div, div);

impl<const W: usize> AddAssign for Lanes<W> {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}
