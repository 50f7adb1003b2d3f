//! A regression model's residuals, quantile levels and prediction intervals.

use hedgerow::ndarray::{ArrayView1, ArrayView2, s};
use hedgerow::{Output, Result};
use hedgerow_core::math::MinMax;

use super::input::AnalysisInput;
use super::outputs::ShownOutputs;
use super::sample;
use super::stats::{WeightedMean, top_k};
use crate::chart::{Point, extent};

const MAX_LABELS: usize = 3;
const MAX_DOTS: usize = 2000;
const MAX_RANGES: usize = 70;
const N_TREND_POINTS: usize = 10;
const N_BINS: usize = 31;

pub(crate) struct Regression {
    pub(crate) residuals: Vec<Residuals>,
    /// Set if several outputs predict one label, as quantiles do.
    pub(crate) levels: Option<Levels>,
    /// The first label's prediction intervals, if the model has them.
    pub(crate) intervals: Option<Ranges>,
}

pub(crate) struct Residuals {
    /// The output's index among the shown outputs.
    pub(crate) shown_idx: usize,
    /// The prediction and label of each row of a sample.
    pub(crate) dots: Vec<Point>,
    /// The mean prediction and mean residual in each decile of the predictions.
    pub(crate) trend: Vec<Point>,
    /// Each bin's edges, and its share of the weight.
    pub(crate) histogram: Vec<([f64; 2], f64)>,
}

pub(crate) struct Levels {
    /// For each shown output, the share of labels at or below its prediction.
    pub(crate) shares_below: Vec<f64>,
    pub(crate) ranges: Ranges,
}

/// A predicted range for each row, which should contain the row's label.
pub(crate) struct Ranges {
    /// The range and label of each row of a sample, sorted by the range's midpoint.
    pub(crate) rows: Vec<([f64; 2], f64)>,
    /// The share of all the labels that are in range.
    pub(crate) coverage: f64,
}

impl Regression {
    pub(super) fn of(input: AnalysisInput<'_>, outputs: &ShownOutputs) -> Result<Self> {
        let (predictions, labels) = (input.predict(Output::Value)?, input.targets.labels().view());
        let residuals = |shown_idx: usize, label_idx| {
            let predictions = predictions.column(outputs.shown[shown_idx]);
            Residuals::of(input, shown_idx, predictions, labels.column(label_idx))
        };
        let mut intervals = None;
        if input.model.interval_coverage().is_some() {
            let ends = input.predict(Output::Interval)?;
            intervals = Some(Ranges::of(input, ends.slice(s![.., 1..3]), labels.column(0)));
        }
        if labels.ncols() == predictions.ncols() {
            let residuals = (0..labels.ncols().min(MAX_LABELS)).map(|idx| residuals(idx, idx));
            return Ok(Self { residuals: residuals.collect(), levels: None, intervals });
        }
        let share_below = |&output_idx: &usize| {
            share_of(input, |row| labels[[row, 0]] <= predictions[[row, output_idx]])
        };
        let shares_below: Vec<f64> = outputs.shown.iter().map(share_below).collect();
        let nearness: Vec<f64> = shares_below.iter().map(|share| -(share - 0.5).abs()).collect();
        Ok(Self {
            residuals: vec![residuals(top_k(&nearness, 1)[0], 0)],
            intervals,
            levels: Some(Levels {
                shares_below,
                ranges: Ranges::of(input, predictions.view(), labels.column(0)),
            }),
        })
    }
}

impl Residuals {
    fn of(
        input: AnalysisInput<'_>,
        shown_idx: usize,
        predictions: ArrayView1<'_, f32>,
        labels: ArrayView1<'_, f32>,
    ) -> Self {
        let dot = |row: usize| [predictions[row], labels[row]].map(f64::from);
        let residual = |row: usize| dot(row)[1] - dot(row)[0];
        let mean = |rows: &[usize], value: &dyn Fn(usize) -> f64| {
            rows.iter()
                .map(|&row| (value(row), input.weight(row)))
                .collect::<WeightedMean>()
                .value()
        };
        let parts = input.quantile_groups(N_TREND_POINTS, |row| predictions[row]);
        Self {
            shown_idx,
            dots: sample::choose(input.counted_rows(), MAX_DOTS).into_iter().map(dot).collect(),
            trend: parts
                .iter()
                .map(|rows| [mean(rows, &|row| dot(row)[0]), mean(rows, &residual)])
                .collect(),
            histogram: histogram(
                input.counted_rows().map(|row| (residual(row), input.weight(row))),
            ),
        }
    }
}

impl Ranges {
    /// Takes each row's range from the minimum and maximum of its row of `bounds`.
    fn of(
        input: AnalysisInput<'_>,
        bounds: ArrayView2<'_, f32>,
        labels: ArrayView1<'_, f32>,
    ) -> Self {
        let of_row = |row: usize| {
            let values = || bounds.row(row).into_iter().map(|&value| f64::from(value));
            (
                [
                    values().fold(f64::INFINITY, f64::smaller),
                    values().fold(f64::NEG_INFINITY, f64::larger),
                ],
                f64::from(labels[row]),
            )
        };
        let mut rows: Vec<_> =
            sample::choose(input.counted_rows(), MAX_RANGES).into_iter().map(of_row).collect();
        rows.sort_by(|(a, _), (b, _)| (a[0] + a[1]).total_cmp(&(b[0] + b[1])));
        let is_covered = |row| {
            let ([low, high], label) = of_row(row);
            (low..=high).contains(&label)
        };
        Self { rows, coverage: share_of(input, is_covered) }
    }
}

fn share_of(input: AnalysisInput<'_>, holds: impl Fn(usize) -> bool) -> f64 {
    input
        .counted_rows()
        .map(|row| (f64::from(holds(row)), input.weight(row)))
        .collect::<WeightedMean>()
        .value()
}

/// A histogram of weighted values, with bins of equal width.
fn histogram(values: impl Iterator<Item = (f64, f64)> + Clone) -> Vec<([f64; 2], f64)> {
    let Some([low, high]) = extent(values.clone().map(|(value, _)| value)) else {
        return Vec::new();
    };
    let width = if high > low { (high - low) / N_BINS as f64 } else { 1.0 };
    let mut weights = vec![0.0; if high > low { N_BINS } else { 1 }];
    let last = weights.len() - 1;
    values.for_each(|(value, weight)| {
        weights[(((value - low) / width) as usize).min(last)] += weight
    });
    let total: f64 = weights.iter().sum();
    let start = if high > low { low } else { low - width / 2.0 };
    let bin = |(idx, weight): (usize, f64)| {
        ([idx, idx + 1].map(|edge| start + edge as f64 * width), weight / total)
    };
    weights.into_iter().enumerate().map(bin).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_histogram_holds_all_the_weight_even_of_one_value() {
        let mut bins = histogram([(0.0, 1.0), (0.5, 1.0), (31.0, 6.0)].into_iter());
        bins.retain(|bin| bin.1 > 0.0);
        assert_eq!(bins, [([0.0, 1.0], 0.25), ([30.0, 31.0], 0.75)]);
        assert_eq!(histogram([(2.0, 5.0)].into_iter()), [([1.5, 2.5], 1.0)]);
    }
}
