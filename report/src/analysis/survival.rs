//! Compares predicted with observed survival, in groups of similar risk.

use hedgerow::survival::{KaplanMeier, SurvivalCurves};
use hedgerow::{Output, Result};
use hedgerow_core::math::MinMax;
use hedgerow_core::plugin::RiskDirection;

use super::input::AnalysisInput;
use super::stats::WeightedMean;
use crate::chart::{Point, extent};

const N_GROUPS: usize = 3;
const N_CALIBRATION_GROUPS: usize = 10;
const N_PREDICTED_STEPS: usize = 60;
const N_OBSERVED_STEPS: usize = 300;
/// The quantile of the rows' times at which the chart ends. The longest few would stretch it and
/// add little.
const SPANNED_SHARE: f64 = 0.98;

pub(crate) struct Survival {
    /// The risk groups, from the lowest risk to the highest.
    pub(crate) groups: Vec<Group>,
    /// `None` unless there are events, and both predicted and observed curves.
    pub(crate) calibration: Option<Calibration>,
}

/// One risk group's survival curves, as pairs of a time and a survival probability.
pub(crate) struct Group {
    pub(crate) n_rows: usize,
    /// The mean of the rows' predicted curves. Empty if the model predicts no curves.
    pub(crate) predicted: Vec<Point>,
    /// The Kaplan-Meier curve. Empty if any row is left- or interval-censored.
    pub(crate) observed: Vec<Point>,
}

pub(crate) struct Calibration {
    /// The median time of the events.
    pub(crate) time: f32,
    /// Each group's predicted and observed probability of surviving past `time`.
    pub(crate) points: Vec<Point>,
}

struct Rows<'a> {
    input: AnalysisInput<'a>,
    margins: Vec<f32>,
    curves: Option<SurvivalCurves>,
    signed_times: Option<&'a [f32]>,
}

impl Survival {
    pub(super) fn of(input: AnalysisInput<'_>, direction: RiskDirection) -> Result<Self> {
        let targets = input.data.targets();
        let (bounds, signed_times) = (targets.survival_bounds()?, targets.signed_times().ok());
        let rows = Rows {
            input,
            margins: input.predict(Output::Margin)?.column(0).to_vec(),
            curves: input.model.survival_curves().ok(),
            signed_times: signed_times.as_deref(),
        };
        let sign = if direction == RiskDirection::HigherIsSooner { 1.0 } else { -1.0 };
        let by_risk = |n_groups| input.quantile_groups(n_groups, |row| sign * rows.margins[row]);
        let last_known = |row: usize| match bounds[row].times() {
            [lower, f32::INFINITY] => lower,
            [_, upper] => upper,
        };
        let end = quantile(input.counted_rows().map(last_known), SPANNED_SHARE).unwrap_or(1.0);
        let events = input.counted_rows().filter(|&row| bounds[row].is_exact()).map(last_known);
        let calibration = quantile(events, 0.5).and_then(|time| {
            let point = |group: &Vec<usize>| {
                Some([rows.predicted(group, time)?, rows.observed(group)?.at(time)])
            };
            Some(Calibration {
                time,
                points: by_risk(N_CALIBRATION_GROUPS).iter().map(point).collect::<Option<_>>()?,
            })
        });
        let group = |group: Vec<usize>| {
            let predicted = |time| Some([f64::from(time), rows.predicted(&group, time)?]);
            let last =
                extent(group.iter().map(|&row| last_known(row).into())).unwrap_or_default()[1];
            Group {
                n_rows: group.len(),
                predicted: evenly_to(end, N_PREDICTED_STEPS).filter_map(predicted).collect(),
                observed: rows
                    .observed(&group)
                    .map(|curve| step_points(&curve, end.smaller(last as f32)))
                    .unwrap_or_default(),
            }
        };
        Ok(Self { groups: by_risk(N_GROUPS).into_iter().map(group).collect(), calibration })
    }
}

impl Rows<'_> {
    fn predicted(&self, group: &[usize], time: f32) -> Option<f64> {
        let chance = self.curves.as_ref()?.at(time);
        let chances = group.iter().map(|&row| (chance(self.margins[row]), self.input.weight(row)));
        Some(chances.collect::<WeightedMean>().value())
    }

    fn observed(&self, group: &[usize]) -> Option<KaplanMeier> {
        let times = self.signed_times?;
        Some(KaplanMeier::of_events(
            group.iter().map(|&row| [times[row], self.input.weight(row) as f32]),
        ))
    }
}

fn quantile(values: impl Iterator<Item = f32>, share: f64) -> Option<f32> {
    let mut values: Vec<f32> = values.collect();
    let position = (share * values.len().checked_sub(1)? as f64).round() as usize;
    Some(*values.select_nth_unstable_by(position, f32::total_cmp).1)
}

fn evenly_to(end: f32, n_steps: usize) -> impl Iterator<Item = f32> {
    (0..=n_steps).map(move |step| (f64::from(end) * step as f64 / n_steps as f64) as f32)
}

/// The corners of a step curve up to `end`. Steps that are under a pixel apart are merged.
fn step_points(curve: &KaplanMeier, end: f32) -> Vec<Point> {
    let (mut corners, mut height) = (vec![[0.0, 1.0]], 1.0);
    for time in evenly_to(end, N_OBSERVED_STEPS) {
        if curve.at(time) < height {
            corners.extend([[time.into(), height], [time.into(), curve.at(time)]]);
            height = curve.at(time);
        }
    }
    corners.push([end.into(), height]);
    corners
}
