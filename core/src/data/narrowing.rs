//! Detects when converting a column from `f64` to `f32` loses information.

use crate::math::MinMax;
use hedgerow_support::{arrays, simd};
use ndarray::{Array2, ArrayView, ArrayView2, ArrayViewMut, ArrayViewMut2, Dimension};
use serde::{Deserialize, Serialize};

const ALL_WHOLE_NUMBERS_FIT: f64 = (1 << 24) as f64;

/// Converts one column's values to `f32`, and reports afterwards whether values that mattered
/// became equal. Rounding alone is not a loss, since nearly every decimal is rounded.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Narrowing {
    min: f64,
    max: f64,
    overflowed: bool,
    changed_a_whole_number: bool,
}

impl Default for Narrowing {
    fn default() -> Self {
        let (min, max) = (f64::INFINITY, f64::NEG_INFINITY);
        Self { min, max, overflowed: false, changed_a_whole_number: false }
    }
}

impl Narrowing {
    /// The nearest `f32` to `value`.
    #[inline]
    pub fn narrow(&mut self, value: f64) -> f32 {
        let narrow = value as f32;
        if value.is_finite() {
            self.min = if value < self.min { value } else { self.min };
            self.max = if value > self.max { value } else { self.max };
            if value.abs() > ALL_WHOLE_NUMBERS_FIT {
                self.overflowed |= narrow.is_infinite();
                self.changed_a_whole_number |= f64::from(narrow) != value && value.fract() == 0.0;
            }
        }
        narrow
    }

    /// As [`narrow`](Self::narrow) for each of `values`, which go to the end of `out`.
    #[inline]
    pub fn narrow_all(&mut self, values: &[f64], out: &mut Vec<f32>) {
        // After the first rows, few values fall outside the range seen so far, so most blocks are a
        // plain cast.
        let (low, high) =
            (self.min.larger(-ALL_WHOLE_NUMBERS_FIT), self.max.smaller(ALL_WHOLE_NUMBERS_FIT));
        if !values.iter().fold(false, |any, &value| any | (value < low) | (value > high)) {
            out.extend(values.iter().map(|&value| value as f32));
        } else {
            out.extend(values.iter().map(|&value| self.narrow(value)));
        }
    }

    /// Adds the statistics that `other` gathered from other rows of the same column.
    pub fn merge(&mut self, other: &Self) {
        self.min = self.min.smaller(other.min);
        self.max = self.max.larger(other.max);
        self.overflowed |= other.overflowed;
        self.changed_a_whole_number |= other.changed_a_whole_number;
    }

    /// The least and the greatest finite value, if there was one.
    #[inline]
    pub fn range(&self) -> Option<[f64; 2]> {
        (self.min <= self.max).then_some([self.min, self.max])
    }

    /// Whether rounding changed an integer.
    pub fn changed_a_whole_number(&self) -> bool {
        self.changed_a_whole_number
    }

    /// A warning that says what was lost and what to do, worded to follow the column's name.
    pub fn loss(&self) -> Option<&'static str> {
        if self.overflowed {
            return Some("has values too large for 32-bit floats, read as infinite; rescale it");
        }
        if self.min >= self.max {
            return None;
        }
        let largest = self.min.abs().larger(self.max.abs());
        if largest < f64::from(f32::MIN_POSITIVE) {
            return Some("has values too small for 32-bit floats to tell apart; rescale it");
        }
        let n_steps = (self.max - self.min) / (largest * f64::from(f32::EPSILON));
        // Codes and dates such as 20180131 mean something down to their last digit.
        let steps_needed = if self.changed_a_whole_number { 65_536.0 } else { 256.0 };
        let is_rounded = [self.min, self.max].iter().any(|&end| f64::from(end as f32) != end);
        ((is_rounded || self.changed_a_whole_number) && n_steps < steps_needed).then_some(
            "has values too close together for 32-bit floats to tell apart; subtract an offset",
        )
    }
}

/// `values` as `f32`, by columns if they come so, and what each column lost.
pub(super) fn narrow_array(values: ArrayView2<'_, f64>) -> (Array2<f32>, Vec<Narrowing>) {
    let mut narrow = arrays::zeros_like(&values);
    let mut columns = vec![Narrowing::default(); values.ncols()];
    for block in arrays::map_blocks(values, narrow.view_mut(), &narrow_block) {
        columns.iter_mut().zip(&block).for_each(|(column, part)| column.merge(part));
    }
    (narrow, columns)
}

/// Casts in SIMD, and notes only each column's extremes unless they are large.
fn narrow_block(from: ArrayView2<'_, f64>, mut to: ArrayViewMut2<'_, f32>) -> Vec<Narrowing> {
    /// About how many extremes are tracked side by side.
    const LANES: usize = 32;
    let (n_columns, is_by_column) = (from.ncols(), arrays::is_column_major(&to.view()));
    let n_each = if is_by_column { LANES } else { LANES.div_ceil(n_columns.max(1)) };
    let mut lows = vec![f64::INFINITY; n_each * n_columns];
    let mut highs = vec![f64::NEG_INFINITY; n_each * n_columns];
    if is_by_column {
        let columns = from.columns().into_iter().zip(to.columns_mut());
        for ((from, to), (lows, highs)) in
            columns.zip(lows.chunks_mut(LANES).zip(highs.chunks_mut(LANES)))
        {
            cast(from, to, lows, highs);
        }
    } else {
        cast(from, to, &mut lows, &mut highs);
    }
    let column = |idx: usize| {
        let lanes = (0..n_each)
            .map(|lane| if is_by_column { idx * LANES + lane } else { lane * n_columns + idx });
        let low = lanes.clone().map(|lane| lows[lane]).fold(f64::INFINITY, f64::smaller);
        let high = lanes.map(|lane| highs[lane]).fold(f64::NEG_INFINITY, f64::larger);
        let mut narrowing = Narrowing::default();
        match low >= -ALL_WHOLE_NUMBERS_FIT && high <= ALL_WHOLE_NUMBERS_FIT {
            true => [low, high].into_iter().for_each(|value| _ = narrowing.narrow(value)),
            false => from.column(idx).for_each(|&value| _ = narrowing.narrow(value)),
        }
        narrowing
    };
    (0..n_columns).map(column).collect()
}

/// Casts `from` into the contiguous `to`, and widens `lows` and `highs`, over which the values cycle.
fn cast<D: Dimension>(
    from: ArrayView<'_, f64, D>,
    to: ArrayViewMut<'_, f32, D>,
    lows: &mut [f64],
    highs: &mut [f64],
) {
    let (from, to) = (from.as_standard_layout(), to.into_slice().unwrap_or_default());
    let (from, n_tracked) = (from.as_slice().unwrap_or_default(), lows.len().max(1));
    simd::vectorized(
        #[inline(always)]
        || {
            to.iter_mut().zip(from).for_each(|(to, &value)| *to = value as f32);
            for run in from.chunks(n_tracked) {
                for ((low, high), &value) in lows.iter_mut().zip(&mut *highs).zip(run) {
                    *low = if value < *low { value } else { *low };
                    *high = if value > *high { value } else { *high };
                }
            }
        },
    );
}

#[cfg(test)]
mod tests {
    use ndarray::s;

    use super::*;

    fn loss(values: &[f64]) -> Option<&'static str> {
        let mut narrowing = Narrowing::default();
        for &value in values {
            narrowing.narrow(value);
        }
        narrowing.loss()
    }

    #[test]
    fn an_array_of_any_layout_loses_what_its_values_do_one_by_one() {
        let value = |(row, idx): (usize, usize)| match (idx, row as f64) {
            (0, row) => 20_180_000.0 + row,
            (1, row) => 1e-49 * row,
            (2, _) => f64::NAN,
            (3, 4321.0) => 1e39,
            (_, 7.0) => f64::NEG_INFINITY,
            (_, row) => row / 3.0,
        };
        let by_rows = Array2::from_shape_fn((20_001, 5), value);
        let by_columns = Array2::from_shape_fn(ndarray::ShapeBuilder::f((20_001, 5)), value);
        let parts = [
            s![.., ..],
            s![..;3, ..;-2],
            s![..13_108, ..],
            s![4320..4323, ..],
            s![.., 3..4],
            s![..0, ..],
            s![.., ..0],
        ];
        for values in parts.iter().flat_map(|part| [by_rows.slice(part), by_columns.slice(part)]) {
            let (narrow, columns) = narrow_array(values);
            assert_eq!(narrow.mapv(f32::to_bits), values.mapv(|value| (value as f32).to_bits()));
            for (column, values) in columns.iter().zip(values.columns()) {
                let mut expected = Narrowing::default();
                values.for_each(|&value| _ = expected.narrow(value));
                assert_eq!((column.loss(), column.range()), (expected.loss(), expected.range()));
            }
        }
    }

    #[test]
    fn real_losses_are_named_and_plain_rounding_is_not() {
        assert!(loss(&[20_180_131.0, 20_180_132.0]).unwrap().contains("too close"));
        assert!(loss(&[1e-49, 3e-49]).unwrap().contains("too small"));
        assert!(loss(&[1.0, 1e39]).unwrap().contains("too large"));
        assert_eq!(loss(&[0.1, 40.7, f64::NAN, f64::INFINITY]), None);
        assert_eq!(loss(&[1_700_000_001.0, 1_731_000_003.0]), None);
        assert_eq!(loss(&[1_000_000.0, 1_000_001.0]), None);
        assert_eq!(loss(&[]), None);
    }
}
