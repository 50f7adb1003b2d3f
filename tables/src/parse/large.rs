//! Finds whether rounding to `f32` merges a column's large values, and chooses an origin that keeps
//! them apart.
//!
//! If the column's range fits around an origin, every distinct large value is remembered until two
//! merge. So the origin does not depend on how the rows were split. In a wider column a merge only
//! draws a warning, and a sample will do.

use hedgerow_core::data::{Narrowing, Schema};
use hedgerow_core::math::MinMax;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

/// Up to this size, `f32` holds every whole number.
pub(super) const LARGE: f64 = (1 << f32::MANTISSA_DIGITS) as f64;
/// The sizes of the samples of one chunk, and of a whole column.
const CHUNK_SAMPLE: usize = 256;
const COLUMN_SAMPLE: usize = 4096;

/// The whole number in the middle of a column's range, if `f32` holds every whole number of the
/// range once that is subtracted.
pub(crate) fn origin_for(narrowing: &Narrowing) -> Option<i64> {
    let [min, max] = narrowing.range()?;
    let middle = min.midpoint(max).round();
    let fits = (max - middle).larger(middle - min) <= LARGE
        && max.larger(-min) < Schema::MAX_ORIGIN as f64;
    fits.then_some(middle as i64)
}

/// The large values of some rows of a column.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct LargeValues {
    /// Each value, by the bits of the `f32` that it rounds to.
    by_rounded: FxHashMap<u32, f64>,
    /// Whether two different values round to one `f32`.
    pub(crate) are_merged: bool,
}

impl LargeValues {
    /// Adds the large ones among `values`. `narrowing` has the range of all rows so far.
    pub(super) fn extend(&mut self, values: impl Iterator<Item = f64>, narrowing: &Narrowing) {
        self.insert(values.filter(|value| value.abs() >= LARGE), narrowing, CHUNK_SAMPLE);
    }

    /// Adds the values of other rows. `narrowing` has the range of both.
    pub(crate) fn merge(&mut self, other: &Self, narrowing: &Narrowing) {
        self.are_merged |= other.are_merged;
        self.insert(other.by_rounded.values().copied(), narrowing, COLUMN_SAMPLE);
    }

    fn insert(&mut self, mut values: impl Iterator<Item = f64>, range: &Narrowing, sample: usize) {
        while !self.are_merged
            && (self.by_rounded.len() < sample || may_fit(range))
            && let Some(value) = values.next()
        {
            let earlier = self.by_rounded.insert((value as f32).to_bits(), value);
            self.are_merged = earlier.is_some_and(|earlier| earlier != value);
        }
        if self.are_merged {
            self.by_rounded = FxHashMap::default();
        }
    }
}

/// False only if no column with these rows in it can have an origin.
fn may_fit(narrowing: &Narrowing) -> bool {
    narrowing.range().is_none_or(|[min, max]| max - min <= 2.0 * LARGE)
}
