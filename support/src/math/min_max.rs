//! The larger and the smaller of two floats, with the same bits on every processor.

/// In place of `max` and `min`, which give either zero for 0 and -0: x86-64 one, and ARM the other.
pub trait MinMax: Copy {
    /// The larger of the two, ignoring NaN. If they are equal, it is `other`.
    #[must_use]
    fn larger(self, other: Self) -> Self;

    /// The smaller of the two, ignoring NaN. If they are equal, it is `other`.
    #[must_use]
    fn smaller(self, other: Self) -> Self;
}

macro_rules! impl_min_max {
    ($($type:ty),*) => {$(
        impl MinMax for $type {
            #[inline(always)]
            fn larger(self, other: Self) -> Self {
                if (self > other) | other.is_nan() { self } else { other }
            }

            #[inline(always)]
            fn smaller(self, other: Self) -> Self {
                if (self < other) | other.is_nan() { self } else { other }
            }
        }
    )*};
}

impl_min_max!(f32, f64);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn zeros_go_by_their_order_and_nan_is_ignored() {
        for (a, b) in [(0.0f32, -0.0f32), (-0.0, 0.0), (f32::NAN, -0.0)] {
            assert_eq!([a.larger(b), a.smaller(b)].map(f32::to_bits), [b.to_bits(); 2]);
        }
        assert_eq!(
            [1.0.larger(f64::NAN), 1.0.smaller(f64::NAN), 1.0.larger(2.0), 1.0.smaller(2.0)],
            [1.0, 1.0, 2.0, 1.0]
        );
    }
}
