//! Areas under curves that are traced from the highest score to the lowest.
//!
//! `auc`, under the ROC curve, is the chance that a positive row outscores a negative one, with a
//! tie counting half. A *step* is the rows that share one score. Each step's negative weight is
//! beaten by all the positive weight above it and by half of its own:
//! `auc = Σ negative · (positive above + positive / 2) / (P · N)`, where `P` and `N` are the
//! totals.
//!
//! `aucpr` is the mean of precision over recall. Within a step both kinds of weight grow at a steady
//! rate (Davis and Goadrich, 2006), so precision follows a hyperbola, which is integrated exactly.
//!
//! Either is NaN if `P` or `N` is 0. Several label columns give the plain mean of their areas.
//! Several classes give the mean of each against the rest, which `auc` weights by the class's `P`.
//! Query groups give the plain mean over the queries that have an area.

use hedgerow_core::data::Targets;
use hedgerow_core::math::libm;
use hedgerow_core::ndarray::ArrayView2;
use hedgerow_core::params::ParamSet;
use hedgerow_core::plugin::{Direction, Metric};
use hedgerow_core::ranking::Ranking;
use hedgerow_core::{Context, Result, register_metric};

use crate::curve::{Curve, Step};
use crate::fenwick::FenwickTree;
use crate::labels::{PROBABILITY, class_labels, is_probability};
use crate::queries::{RankedQuery, mean_over_queries};

register_metric!("auc", RocArea);
register_metric!("aucpr", PrecisionRecallArea);

/// The area under the ROC curve: the chance that a positive row outscores a negative one. With
/// query groups, the share of each query's pairs that are in order.
#[derive(ParamSet)]
struct RocArea;

impl Metric for RocArea {
    fn direction(&self) -> Direction {
        Direction::Maximize
    }

    fn evaluate(
        &self,
        predictions: ArrayView2<'_, f32>,
        targets: &Targets,
        context: &Context,
    ) -> Result<f64> {
        match targets.groups() {
            Some(_) => mean_over_queries(predictions, targets, context, pairwise_auc),
            None => mean_over_outputs(predictions, targets, context, roc_area),
        }
    }
}

/// The area under the curve of precision against recall.
#[derive(ParamSet)]
struct PrecisionRecallArea;

impl Metric for PrecisionRecallArea {
    fn direction(&self) -> Direction {
        Direction::Maximize
    }

    fn evaluate(
        &self,
        predictions: ArrayView2<'_, f32>,
        targets: &Targets,
        context: &Context,
    ) -> Result<f64> {
        if targets.groups().is_none() {
            let area = |curve: &Curve| (precision_recall_area(curve.steps()), 1.0);
            return mean_over_outputs(predictions, targets, context, area);
        }
        targets.check_labels(PROBABILITY, is_probability)?;
        mean_over_queries(predictions, targets, context, |query, (): &mut ()| {
            let area = precision_recall_area(steps(query));
            if area.is_nan() { [0.0; 2] } else { [area, 1.0] }
        })
    }
}

/// The mean area of each output's curve. `area` also returns a class's weight in that mean.
fn mean_over_outputs(
    predictions: ArrayView2<'_, f32>,
    targets: &Targets,
    context: &Context,
    area: impl Fn(&Curve) -> (f64, f64),
) -> Result<f64> {
    let n_outputs = predictions.ncols();
    let (mut total, mut weight) = (0.0, 0.0);
    if n_outputs == targets.labels().n_outputs() {
        targets.check_labels(PROBABILITY, is_probability)?;
        for (label_idx, scores) in predictions.columns().into_iter().enumerate() {
            let labels = targets.labels().plane(label_idx);
            total += area(&Curve::new(scores, |row| labels[row], targets, context)?).0;
            weight += 1.0;
        }
    } else {
        let labels = class_labels(targets, n_outputs)?;
        for (class, scores) in predictions.columns().into_iter().enumerate() {
            let is_class = |row: usize| f32::from(labels[row] == class as f32);
            let (area, class_weight) = area(&Curve::new(scores, is_class, targets, context)?);
            total += area * class_weight;
            weight += class_weight;
        }
    }
    Ok(total / weight)
}

/// The area under one ROC curve, and the weight of its positive rows.
fn roc_area(curve: &Curve) -> (f64, f64) {
    let (mut ordered_pairs, mut positive, mut negative) = (0.0, 0.0, 0.0);
    for step in curve.steps() {
        ordered_pairs += step.negative * (positive + step.positive / 2.0);
        positive += step.positive;
        negative += step.negative;
    }
    // Rounding can carry a perfect score past 1. Unlike `min`, `clamp` keeps a NaN.
    ((ordered_pairs / (positive * negative)).clamp(0.0, 1.0), positive)
}

fn precision_recall_area(steps: impl Iterator<Item = Step>) -> f64 {
    let (mut area, mut positive, mut negative) = (0.0, 0.0, 0.0);
    for step in steps {
        let (above, within) = (positive + negative, step.positive + step.negative);
        if step.positive > 0.0 {
            // Precision starts at that of the rows above, and tends to the step's own precision.
            let own = step.positive / within;
            let head_start = match above > 0.0 {
                true => (positive - own * above) * libm::log1p(within / above),
                false => 0.0,
            };
            area += own * (step.positive + head_start);
        }
        positive += step.positive;
        negative += step.negative;
    }
    if negative > 0.0 { (area / positive).clamp(0.0, 1.0) } else { f64::NAN }
}

/// A step for each distinct score of a query, from the highest.
fn steps(query: &RankedQuery<'_>) -> impl Iterator<Item = Step> {
    let mut rows = query.ranking.positions().peekable();
    std::iter::from_fn(move || {
        let (first, mut step) = (*rows.peek()?, Step::default());
        let ties = |&row: &usize| row == first || query.scores[row] == query.scores[first];
        while let Some(row) = rows.next_if(ties) {
            step.positive += f64::from(query.labels[row]);
            step.negative += 1.0 - f64::from(query.labels[row]);
            step.n_rows += 1;
        }
        Some(step)
    })
}

/// The fraction of a query's pairs whose scores are in the order of their labels, and a weight of
/// 1.
///
/// As in XGBoost, of two equal labels the earlier row counts as the higher, and a query of under
/// three rows is left out.
fn pairwise_auc(
    query: &RankedQuery<'_>,
    (by_label, better): &mut (Ranking, FenwickTree),
) -> [f64; 2] {
    let n_rows = query.labels.len() as f64;
    if n_rows < 3.0 {
        return [0.0; 2];
    }
    by_label.sort(query.labels.iter().copied());
    better.reset(query.scores.iter().copied());
    let mut n_in_order = 0.0;
    for score in by_label.positions().map(|row| query.scores[row]) {
        n_in_order += better.above(score);
        better.add(score, 1.0);
    }
    [n_in_order / (n_rows * (n_rows - 1.0) / 2.0), 1.0]
}
