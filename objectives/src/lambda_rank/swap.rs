//! `Δ`: the change in a metric when two rows of a ranking swap places.
//!
//! Each change is a few operations on two numbers a row, its `gain` and its `discount`. They are
//! worked out once for each query, so a pair costs no more for NDCG or MAP than for neither.

use hedgerow_core::ranking::{self, Gain};

/// One row at its present rank.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct RankedRow {
    pub(super) margin: f32,
    pub(super) label: f32,
    pub(super) gain: f32,
    pub(super) discount: f32,
}

/// A ranking metric, reduced to its change when two rows swap places.
pub(super) trait DeltaMetric: Sync {
    /// Sets the gain and discount of a query's `rows`, which are in order of rank. `labels` are the
    /// same rows' labels in any order.
    fn prepare(&self, rows: &mut [RankedRow], labels: &[f32], scratch: &mut Vec<u32>);

    /// The size of the change, for two rows of different labels.
    fn change(upper: RankedRow, lower: RankedRow) -> f32;
}

/// Every swap counts as 1.
pub(super) struct UnitDelta;

impl DeltaMetric for UnitDelta {
    fn prepare(&self, _: &mut [RankedRow], _: &[f32], _: &mut Vec<u32>) {}

    #[inline(always)]
    fn change(_: RankedRow, _: RankedRow) -> f32 {
        1.0
    }
}

/// `|(gain_i - gain_j) (discount_i - discount_j)|` over the ideal DCG.
pub(super) struct NdcgDelta {
    gain: Gain,
    discounts: Vec<f64>,
    /// How many ranks the ideal DCG covers. A row below them keeps its discount.
    n_ideal: usize,
}

impl NdcgDelta {
    pub(super) fn new(gain: Gain, cutoff: Option<usize>, longest_query: usize) -> Self {
        let n_ideal = cutoff.map_or(longest_query, |cutoff| cutoff.min(longest_query));
        Self { gain, discounts: ranking::discounts(longest_query), n_ideal }
    }
}

impl DeltaMetric for NdcgDelta {
    fn prepare(&self, rows: &mut [RankedRow], labels: &[f32], scratch: &mut Vec<u32>) {
        let ideal = self.gain.ideal_dcg(labels, &self.discounts[..self.n_ideal], scratch);
        let per_ideal = if ideal > 0.0 { 1.0 / ideal } else { 0.0 };
        for (row, &discount) in rows.iter_mut().zip(&self.discounts) {
            row.gain = (self.gain.of(row.label) * per_ideal) as f32;
            row.discount = discount as f32;
        }
    }

    #[inline(always)]
    fn change(upper: RankedRow, lower: RankedRow) -> f32 {
        ((upper.gain - lower.gain) * (upper.discount - lower.discount)).abs()
    }
}

/// The change in the whole list's average precision.
///
/// A relevant row at place `r`, counting from 1, with `H` relevant rows above it, adds
/// `(H + 1) / r`. If it trades places with another row, its own term changes, and each relevant
/// row in between gains or loses `1 / r`. Both are differences between the two places: of the
/// gain, `H / r` less the sum of `1 / r` over the relevant rows above, and, if it is the lower
/// row that is relevant, of the discount, `1 / r`.
pub(super) struct AveragePrecisionDelta;

impl DeltaMetric for AveragePrecisionDelta {
    fn prepare(&self, rows: &mut [RankedRow], labels: &[f32], _: &mut Vec<u32>) {
        let n_relevant = labels.iter().filter(|&&label| label > 0.0).count();
        let per_relevant = 1.0 / n_relevant.max(1) as f64;
        let (mut n_above, mut discounts_above) = (0.0, 0.0);
        for (rank, row) in rows.iter_mut().enumerate() {
            let discount = per_relevant / (rank + 1) as f64;
            row.gain = (n_above * discount - discounts_above) as f32;
            row.discount = discount as f32;
            n_above += f64::from(row.label);
            discounts_above += f64::from(row.label) * discount;
        }
    }

    #[inline(always)]
    fn change(upper: RankedRow, lower: RankedRow) -> f32 {
        (upper.gain - lower.gain + lower.label * (upper.discount - lower.discount)).abs()
    }
}
