//! Ranks the features by importance.

use std::collections::BTreeMap;

use hedgerow::{Importance, Model, Schema, Structure};
use hedgerow_core::math::MinMax;

use super::names;
use super::outputs::ShownOutputs;
use super::stats::top_k;

const MAX_BARS: usize = 20;

/// A bar chart of the most important features, in descending order.
pub(crate) struct Bars {
    /// Each feature's name and the segments of its stacked bar.
    pub(crate) bars: Vec<(String, Vec<f64>)>,
    /// The number of used features that are not drawn, and their share of the total.
    pub(crate) n_smaller: usize,
    pub(crate) smaller_share: f64,
    pub(crate) n_unused: usize,
}

impl Bars {
    /// Ranks `scores`, which pairs a feature's index with the segments of its bar.
    pub(super) fn of(schema: &Schema, scores: impl IntoIterator<Item = (usize, Vec<f64>)>) -> Self {
        let length = |parts: &[f64]| parts.iter().map(|part| part.abs()).sum::<f64>();
        let scores: Vec<_> = scores.into_iter().filter(|(_, parts)| length(parts) > 0.0).collect();
        let lengths: Vec<f64> = scores.iter().map(|(_, parts)| length(parts)).collect();
        let top = top_k(&lengths, MAX_BARS);
        let bar = |&idx: &usize| (names::feature(schema, scores[idx].0), scores[idx].1.clone());
        let drawn: f64 = top.iter().map(|&idx| lengths[idx]).sum();
        Self {
            bars: top.iter().map(bar).collect(),
            n_smaller: scores.len() - top.len(),
            smaller_share: (1.0 - drawn / lengths.iter().sum::<f64>()).larger(0.0),
            n_unused: schema.n_features() - scores.len(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Measure {
    GainPercent,
    /// The number of splits, for trees that were saved without gains.
    Splits,
    /// A linear model's signed coefficient or, with several outputs, its absolute value for each.
    Coefficient,
}

/// The importances that come from the model alone, without data.
pub(crate) struct Importances {
    pub(crate) measure: Measure,
    pub(crate) bars: Bars,
}

impl Importances {
    /// Returns `None` if the booster exposes no structure, or uses no feature.
    pub(super) fn of(model: &Model, outputs: &ShownOutputs) -> Option<Self> {
        let (measure, scores) = match model.booster().structure() {
            Structure::Linear(_) => (Measure::Coefficient, coefficients(model, outputs)?),
            _ => match gain_percents(model) {
                Some(gains) => (Measure::GainPercent, gains),
                None => (Measure::Splits, model.importance(Importance::Weight).ok()?),
            },
        };
        let bars = Bars::of(model.schema(), scores);
        (!bars.bars.is_empty()).then_some(Self { measure, bars })
    }
}

fn gain_percents(model: &Model) -> Option<BTreeMap<usize, Vec<f64>>> {
    let mut gains = model.importance(Importance::TotalGain).ok()?;
    let total: f64 = gains.values().flatten().map(|gain| gain.larger(0.0)).sum();
    gains.values_mut().flatten().for_each(|gain| *gain = 100.0 * gain.larger(0.0) / total);
    (total > 0.0 && total.is_finite()).then_some(gains)
}

fn coefficients(model: &Model, outputs: &ShownOutputs) -> Option<BTreeMap<usize, Vec<f64>>> {
    let mut coefficients = model.importance(Importance::Weight).ok()?;
    if !outputs.is_single() {
        for values in coefficients.values_mut() {
            values.iter_mut().for_each(|value| *value = value.abs());
            *values = outputs.parts(values);
        }
    }
    Some(coefficients)
}
