//! The numeric types that labels, weights and times may be given in.

/// A number, or a reference to one, that can be a label or a weight.
pub trait Number: Copy {
    /// The nearest `f32`.
    fn to_f32(self) -> f32;
}

macro_rules! numbers {
    ($($type:ty),*) => {$(
        impl Number for $type {
            fn to_f32(self) -> f32 {
                self as f32
            }
        }
    )*};
}

numbers!(f32, f64, i8, i16, i32, i64, u8, u16, u32, u64, usize);

impl Number for bool {
    fn to_f32(self) -> f32 {
        self.into()
    }
}

impl<T: Number> Number for &T {
    fn to_f32(self) -> f32 {
        (*self).to_f32()
    }
}
