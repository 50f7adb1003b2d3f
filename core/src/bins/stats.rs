//! Chooses a column's bins from its values, in two steps that dense and sparse input share.
//!
//! Statistics over all values are enough for a categorical column, or for one with at most
//! `max_bin` distinct values, which gets exactly XGBoost's cuts. Any other column is cut at the
//! quantiles of a sample, chosen by a hash of the global row number. Rows of zero weight count in
//! neither step.

use hedgerow_support::limits;
use hedgerow_support::threads::BLOCK_ROWS;
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::column::Column;
use super::quantiles;
use crate::math::MinMax;
use crate::random::RandomKey;
use crate::schema::{Categories, Schema};
use crate::targets::Targets;
use crate::{Context, Result};

const SAMPLE_KEY: RandomKey = RandomKey::new(0x6375_7473);
const SAMPLES_PER_BIN: usize = 128;
const MIN_SAMPLES: usize = 32_768;

/// The value and the weight of each sampled row, in any order.
pub(super) type Sample = Vec<(f32, f32)>;

/// Computes column statistics, samples and cuts, with the settings that all columns share.
#[derive(Clone, Copy)]
pub(super) struct Binner<'a> {
    schema: &'a Schema,
    targets: &'a Targets,
    max_bin: usize,
    /// The local row at which the current page starts.
    first_row: usize,
    /// Whether every local row has a weight above 0.
    are_all_weighted: bool,
    context: &'a Context,
    /// `n_rows` and `n_weighted_rows` are totals over all workers.
    n_rows: usize,
    n_weighted_rows: usize,
}

/// Statistics of one column over some rows. They can be merged across blocks, pages and workers.
#[derive(Serialize, Deserialize)]
pub(super) struct ColumnStats {
    pub(super) feature_idx: usize,
    /// If the column is categorical, the number of valid codes.
    n_categories: Option<usize>,
    /// The first row whose value is not a valid code, and that value.
    invalid: Option<(usize, f32)>,
    /// The number of present values and their maximum, including rows of zero weight.
    n_stored: usize,
    largest_stored: f32,
    n_counted: usize,
    range: [f32; 2],
    /// The bits of each distinct value, until a numeric column has more than `max_bin`.
    distinct: Option<FxHashSet<u32>>,
}

impl<'a> Binner<'a> {
    pub(super) fn new(
        schema: &'a Schema,
        targets: &'a Targets,
        context: &'a Context,
        max_bin: usize,
    ) -> Result<Self> {
        let count = |weights: &[f32]| {
            weights.par_iter().with_min_len(BLOCK_ROWS).filter(|&&weight| weight > 0.0).count()
        };
        let n_weighted_rows = targets.weights().map_or(targets.n_rows(), count);
        Ok(Self {
            schema,
            targets,
            max_bin,
            first_row: 0,
            are_all_weighted: n_weighted_rows == targets.n_rows(),
            context,
            n_rows: context.total(targets.n_rows())? as usize,
            n_weighted_rows: context.total(n_weighted_rows)? as usize,
        })
    }

    /// A copy for a page that starts at `first_row`.
    pub(super) fn starting_at(&self, first_row: usize) -> Self {
        Self { first_row, ..*self }
    }

    pub(super) fn empty_stats(&self, feature_idx: usize) -> ColumnStats {
        let n_categories = self.schema.categories(feature_idx).map(|categories| match categories {
            Categories::Named(names) => names.len(),
            Categories::Codes => limits::MAX_CATEGORIES,
        });
        ColumnStats {
            feature_idx,
            n_categories,
            invalid: None,
            n_stored: 0,
            largest_stored: f32::NEG_INFINITY,
            n_counted: 0,
            range: [f32::INFINITY, f32::NEG_INFINITY],
            distinct: Some(FxHashSet::default()),
        }
    }

    /// Adds `values` to `stats`. `row_of` gives the row of a position in `values`.
    #[inline(always)]
    pub(super) fn count(
        &self,
        stats: &mut ColumnStats,
        values: &[f32],
        row_of: impl Fn(usize) -> usize,
    ) {
        let row_of = |idx| self.first_row + row_of(idx);
        if let (Some(n_categories), None) = (stats.n_categories, stats.invalid) {
            let is_valid =
                |x: f32| x.is_nan() || (x as usize) < n_categories && x as usize as f32 == x;
            let position = values.iter().position(|&value| !is_valid(value));
            stats.invalid = position.map(|idx| (row_of(idx), values[idx]));
        }
        let (n_present, range) = extent(values);
        stats.n_stored += n_present;
        stats.largest_stored = stats.largest_stored.larger(range[1]);
        if self.are_all_weighted {
            return stats.include(values, n_present, range, self.max_bin);
        }
        let is_weighted = |&idx: &usize| self.targets.weight(row_of(idx)) > 0.0;
        let values: Vec<f32> =
            (0..values.len()).filter(is_weighted).map(|idx| values[idx]).collect();
        let (n_present, range) = extent(&values);
        stats.include(&values, n_present, range, self.max_bin);
    }

    /// Adds the statistics of `later` rows to `stats`.
    pub(super) fn merge(&self, stats: &mut ColumnStats, later: ColumnStats) {
        stats.invalid = stats.invalid.or(later.invalid);
        stats.n_stored += later.n_stored;
        stats.largest_stored = stats.largest_stored.larger(later.largest_stored);
        stats.distinct.take_if(|_| later.distinct.is_none());
        let values: Vec<f32> = later.distinct.into_iter().flatten().map(f32::from_bits).collect();
        stats.include(&values, later.n_counted, later.range, self.max_bin);
    }

    /// The fraction of rows to sample for the column, or 0 if its cuts need no sample.
    pub(super) fn sampling_rate(&self, stats: &ColumnStats) -> f64 {
        if stats.distinct.is_some() {
            return 0.0;
        }
        (self.max_bin * SAMPLES_PER_BIN).max(MIN_SAMPLES) as f64 / stats.n_counted as f64
    }

    /// A uniform hash of the row. The row is in every sample whose rate is above it.
    #[inline]
    pub(super) fn sampling_rank(&self, row: usize) -> f64 {
        SAMPLE_KEY.uniform(self.context.global_row(self.first_row + row))
    }

    /// A sampled row's value and weight, or `None` if the value is missing or the weight is 0.
    #[inline]
    pub(super) fn sample_entry(&self, row: usize, value: f32) -> Option<(f32, f32)> {
        let weight = self.targets.weight(self.first_row + row) as f32;
        (weight > 0.0 && !value.is_nan()).then_some((without_negative_zero(value), weight))
    }

    /// Fails if `stats`, taken over this worker's rows, found an invalid category code.
    pub(super) fn check(&self, stats: &ColumnStats) -> Result<()> {
        if let (Some((row, value)), Some(n_categories)) = (stats.invalid, stats.n_categories) {
            let column = self.schema.describe_feature(stats.feature_idx);
            let problem = format!(
                "{column} is categorical and holds {value}; expected a whole number from 0, below \
                 {n_categories}"
            );
            return Err(self.targets.row_error(row, problem));
        }
        Ok(())
    }

    /// The column's bins, or `None` if it has no values.
    pub(super) fn column(&self, stats: ColumnStats, sample: Sample) -> Result<Option<Column>> {
        self.check(&stats)?;
        if stats.n_counted == 0 {
            return Ok(None);
        }
        let feature_idx = stats.feature_idx as u32;
        let range = stats.range.map(without_negative_zero);
        let has_missing = stats.n_stored < self.n_rows;
        let cuts = if let Some(distinct) = stats.distinct {
            let mut values: Vec<f32> = distinct.into_iter().map(f32::from_bits).collect();
            values.sort_unstable_by(f32::total_cmp);
            if stats.n_categories.is_some() {
                let codes = values.into_iter().map(|code| code as u32).collect();
                let has_missing = has_missing || stats.largest_stored > range[1];
                return Ok(Some(Column::categorical(feature_idx, codes, range, has_missing)));
            }
            values.split_off(1)
        } else {
            let has_counted_missing = stats.n_counted < self.n_weighted_rows;
            quantiles::cuts(sample, quantiles::bins_to_fill(self.max_bin, has_counted_missing))
        };
        Ok(Some(Column::numeric(feature_idx, cuts, range, has_missing)))
    }
}

impl ColumnStats {
    /// About how many rows a sample at this `rate` has.
    pub(super) fn sample_len(&self, rate: f64) -> usize {
        (rate.smaller(1.0) * self.n_counted as f64) as usize
    }

    #[inline(always)]
    fn include(&mut self, values: &[f32], n_present: usize, range: [f32; 2], max_bin: usize) {
        self.n_counted += n_present;
        self.range = [self.range[0].smaller(range[0]), self.range[1].larger(range[1])];
        let Some(distinct) = &mut self.distinct else { return };
        let mut previous = f32::NAN;
        for &value in values {
            if value != previous && !value.is_nan() {
                previous = value;
                distinct.insert(without_negative_zero(value).to_bits());
                if distinct.len() > max_bin && self.n_categories.is_none() {
                    self.distinct = None;
                    return;
                }
            }
        }
    }
}

#[inline(always)]
fn without_negative_zero(value: f32) -> f32 {
    value + 0.0
}

/// The number of `values` that are not NaN, and their minimum and maximum.
#[inline(always)]
fn extent(values: &[f32]) -> (usize, [f32; 2]) {
    const LANES: usize = 8;
    let (mut lows, mut highs) = ([f32::INFINITY; LANES], [f32::NEG_INFINITY; LANES]);
    let (groups, rest) = values.as_chunks::<LANES>();
    let mut last_group = [f32::NAN; LANES];
    last_group[..rest.len()].copy_from_slice(rest);
    for part in [groups, &[last_group]] {
        for group in part {
            for lane in 0..LANES {
                lows[lane] = if group[lane] < lows[lane] { group[lane] } else { lows[lane] };
                highs[lane] = if group[lane] > highs[lane] { group[lane] } else { highs[lane] };
            }
        }
    }
    let low = lows.into_iter().fold(f32::INFINITY, f32::smaller);
    let high = highs.into_iter().fold(f32::NEG_INFINITY, f32::larger);
    (values.iter().filter(|value| !value.is_nan()).count(), [low, high])
}
