//! The approximate median significance of a search for signal among background, from physics.
//!
//! Of the rows with the highest scores, let `S` be the weight of those with `y > 0.5` and `B` that
//! of the rest. With `b = B + 10`, `ams = √(2 ((S + b) ln(1 + S / b) - S))`.
//!
//! `ams@t` selects the top `⌊t n⌋` of `n` rows. Rows that tie at the edge of the selection each
//! count in part, so their order does not matter. If that is no rows or all of them, the value is
//! the best over every cut between two scores.

use hedgerow_core::data::Targets;
use hedgerow_core::math::MinMax;
use hedgerow_core::math::libm::log1p;
use hedgerow_core::ndarray::ArrayView2;
use hedgerow_core::params::ParamSet;
use hedgerow_core::plugin::{Direction, Metric, MetricSuffix};
use hedgerow_core::{Context, Error, Result, register_metric};

use crate::curve::{Curve, Step};

register_metric!("ams", MedianSignificance);

/// Added to the background, so that a tiny selection cannot score well by luck.
const PRIOR_BACKGROUND: f64 = 10.0;

/// The approximate median significance of the highest scores. Write ams@0.15 to select the top 15%
/// of the rows, or ams@0 for the best selection.
#[derive(ParamSet)]
struct MedianSignificance {
    #[param(skip)]
    share: f32,
}

impl Metric for MedianSignificance {
    fn direction(&self) -> Direction {
        Direction::Maximize
    }

    fn set_suffix(&mut self, suffix: MetricSuffix) -> Result<(), String> {
        let share = suffix.argument.filter(|share| !suffix.minus && (0.0..=1.0).contains(share));
        self.share = share.ok_or("it needs a share of rows from 0 to 1, as in ams@0.15")? as f32;
        Ok(())
    }

    fn evaluate(
        &self,
        predictions: ArrayView2<'_, f32>,
        targets: &Targets,
        context: &Context,
    ) -> Result<f64> {
        let (n_given, n_labels) = (predictions.ncols(), targets.labels().n_outputs());
        if (n_given, n_labels) != (1, 1) {
            return Err(Error::data(format!(
                "it needs one prediction and one label, but a row has {n_given} and {n_labels}"
            )));
        }
        let labels = targets.labels().plane(0);
        let is_signal = |row: usize| f32::from(labels[row] > 0.5);
        let steps: Vec<Step> =
            Curve::new(predictions.column(0), is_signal, targets, context)?.steps().collect();
        let n_rows: usize = steps.iter().map(|step| step.n_rows).sum();
        let n_selected = (self.share * n_rows as f32) as usize;
        Ok(match steps.split_last() {
            None => f64::NAN,
            Some(_) if (1..n_rows).contains(&n_selected) => of_top_rows(&steps, n_selected),
            Some((_, above_lowest)) => of_best_cut(above_lowest),
        })
    }
}

fn of_top_rows(steps: &[Step], mut n_left: usize) -> f64 {
    let (mut signal, mut background) = (0.0, 0.0);
    for step in steps {
        let n_taken = step.n_rows.min(n_left);
        let part = n_taken as f64 / step.n_rows as f64;
        signal += part * step.positive;
        background += part * step.negative;
        n_left -= n_taken;
    }
    significance(signal, background)
}

fn of_best_cut(steps: &[Step]) -> f64 {
    let (mut signal, mut background, mut best) = (0.0, 0.0, 0.0f64);
    for step in steps {
        signal += step.positive;
        background += step.negative;
        best = best.larger(significance(signal, background));
    }
    best
}

fn significance(signal: f64, background: f64) -> f64 {
    let background = background + PRIOR_BACKGROUND;
    // Rounding can carry a faint signal below zero.
    (2.0 * ((signal + background) * log1p(signal / background) - signal)).larger(0.0).sqrt()
}
