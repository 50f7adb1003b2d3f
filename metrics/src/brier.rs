//! The Brier score of survival curves, after Graf and others: the squared error of the survival
//! probability `S(t)`, for data that may be right-censored.
//!
//! With `G` the Kaplan-Meier curve of these same rows' censoring, a row scores `S(t)² / G(y)` if its
//! event came at `y ≤ t`, `(1 - S(t))² / G(t)` if it outlasted `t`, and 0 if it was censored by
//! then. As in scikit-survival, `G(y)` counts the censorings at `y` itself.

use hedgerow_core::data::Targets;
use hedgerow_core::ndarray::ArrayView2;
use hedgerow_core::params::ParamSet;
use hedgerow_core::plugin::{Direction, Metric, MetricInput, MetricSuffix};
use hedgerow_core::survival::{KaplanMeier, SurvivalCurves};
use hedgerow_core::{Context, Error, Result, register_metric, sum_rows};

use crate::queries::single_predictions;

register_metric!("integrated-brier", IntegratedBrier);

/// By default the score is taken at `N_TIMES` times, evenly spaced between the `QUANTILES` of the
/// event times.
const N_TIMES: usize = 50;
const QUANTILES: [f64; 2] = [0.1, 0.9];

/// The mean over time of the Brier score of a model's survival curves, weighted against censoring.
/// It spans the middle 80% of the event times, and integrated-brier@T is the score at T alone.
#[derive(ParamSet)]
struct IntegratedBrier {
    #[param(skip)]
    curves: Option<SurvivalCurves>,
    /// The times to score at, ascending. Empty means the default times.
    #[param(skip)]
    times: Vec<f32>,
}

impl Metric for IntegratedBrier {
    fn direction(&self) -> Direction {
        Direction::Minimize
    }

    fn set_suffix(&mut self, suffix: MetricSuffix) -> Result<(), String> {
        if suffix.minus || suffix.argument.is_some_and(|time| time < 0.0) {
            return Err("it takes only a time, as in integrated-brier@365".to_owned());
        }
        self.times.extend(suffix.argument.map(|time| time as f32));
        Ok(())
    }

    fn input(&self) -> MetricInput {
        MetricInput::Curves
    }

    fn set_curves(&mut self, curves: SurvivalCurves, times: &[f32]) {
        self.curves = Some(curves);
        if self.times.is_empty() {
            self.times = times.to_vec();
            self.times.sort_by(f32::total_cmp);
            self.times.dedup();
        }
    }

    fn evaluate(
        &self,
        predictions: ArrayView2<'_, f32>,
        targets: &Targets,
        context: &Context,
    ) -> Result<f64> {
        let curves = self.curves.as_ref().ok_or_else(|| Error::data("it needs survival curves"))?;
        let (margins, ends) = (single_predictions(predictions)?, targets.signed_times()?);
        let rows = ends.iter().enumerate().map(|(row, &end)| [end, targets.weight(row) as f32]);
        let rows = context.gather_rows(rows.collect())?;
        let censoring = KaplanMeier::of_censoring(rows.iter().copied());
        let times = match self.times.is_empty() {
            true => default_times(rows, &censoring),
            false => self.times.clone(),
        };
        let uncensored_at_end: Vec<f64> = ends.iter().map(|&end| censoring.at(end)).collect();
        let score_at = |&time: &f32| {
            let (survival, uncensored) = (curves.at(time), uncensored_at(time, &censoring)?);
            let [error, weight] = sum_rows(ends.len(), context, |row| {
                let error = match (ends[row], targets.weight(row)) {
                    (_, 0.0) => 0.0,
                    (end, _) if end.abs() > time => {
                        square(1.0 - survival(margins[row])) / uncensored
                    }
                    (end, _) if end > 0.0 => {
                        square(survival(margins[row])) / uncensored_at_end[row]
                    }
                    _ => 0.0,
                };
                [targets.weight(row) * error, targets.weight(row)]
            })?;
            Ok([time.into(), error / weight])
        };
        Ok(mean_height(&times.iter().map(score_at).collect::<Result<Vec<_>>>()?))
    }
}

/// The probability of being uncensored at `time`, or an error if that is 0.
fn uncensored_at(time: f32, censoring: &KaplanMeier) -> Result<f64> {
    match (censoring.at(time), censoring.steps().last()) {
        (0.0, Some((end, _))) => Err(Error::data(format!(
            "no row was followed past the time {time}; choose times below {end}"
        ))),
        (chance, _) => Ok(chance),
    }
}

/// The default times, given each row's signed time and weight. Empty if there are no events.
fn default_times(mut rows: Vec<[f32; 2]>, censoring: &KaplanMeier) -> Vec<f32> {
    rows.retain(|&[end, weight]| end > 0.0 && weight > 0.0 && censoring.at(end) > 0.0);
    // With no censoring left, this is the share of the events that come later.
    let later = KaplanMeier::of_events(rows);
    // A share that is exactly the quantile counts, whichever way its product rounded.
    let quantile = |level: f64| later.steps().iter().find(|step| step.1 <= 1.0 - level + 1e-9);
    let [Some(&(first, _)), Some(&(last, _))] = QUANTILES.map(quantile) else { return Vec::new() };
    let spacing = (f64::from(last) - f64::from(first)) / (N_TIMES - 1) as f64;
    let time = |idx| (f64::from(first) + idx as f64 * spacing) as f32;
    let mut times: Vec<f32> = (0..N_TIMES).map(time).collect();
    times.dedup();
    times
}

/// The mean height of the line through `points`, by the trapezoidal rule.
fn mean_height(points: &[[f64; 2]]) -> f64 {
    match points {
        [] => f64::NAN,
        [[_, only]] => *only,
        [[start, _], .., [end, _]] => {
            let area =
                |pair: &[[f64; 2]]| (pair[1][0] - pair[0][0]) * pair[0][1].midpoint(pair[1][1]);
            points.windows(2).map(area).sum::<f64>() / (end - start)
        }
    }
}

fn square(x: f64) -> f64 {
    x * x
}
