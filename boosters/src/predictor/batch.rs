//! What every form of predictor shares when it scores a batch of rows.

use std::ops::{AddAssign, Range};

use hedgerow_core::data::AlignedFeatures;
use ndarray::ArrayViewMut1;

/// The type of leaf values and margins: `f32`, or `i64` for dart's fixed-point margins.
pub(crate) trait Value: Copy + Default + AddAssign + Send + Sync {}

impl<T: Copy + Default + AddAssign + Send + Sync> Value for T {}

/// The rows to score, and the trees to score them with.
pub(super) struct PredictInput<'a> {
    pub(super) features: &'a AlignedFeatures<'a>,
    pub(super) trees: Range<usize>,
    /// The output that the margins' first column is for.
    pub(super) first_output: usize,
}

/// Adds to each of `margins` the value of its row's leaf.
#[inline(always)]
pub(super) fn add_leaves<T: Value>(
    mut margins: ArrayViewMut1<'_, T>,
    leaves: &[u32],
    value_of: impl Fn(usize) -> T,
) {
    let add = |(margin, &leaf): (&mut T, &u32)| *margin += value_of(leaf as usize);
    match margins.as_slice_mut() {
        Some(margins) => margins.iter_mut().zip(leaves).for_each(add),
        None => margins.iter_mut().zip(leaves).for_each(add),
    }
}
