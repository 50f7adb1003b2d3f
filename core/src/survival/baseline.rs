//! Breslow's estimate of the baseline hazard, which turns Cox's hazard ratios into survival curves.
//!
//! At each time with events, the cumulative hazard `H` rises by their weight over the sum of
//! `w e^m` for the rows that lasted at least as long. A row of margin `m` then survives past `t`
//! with probability `exp(-H(t) e^m)`. The logarithm of `H` is stored, since a base margin can put
//! `H` anywhere.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::math::MinMax;
use crate::math::libm::{exp, log};
use crate::targets::Targets;
use crate::{Context, Error, Result};

/// With more distinct event times than this, only some are kept.
const MAX_STEPS: usize = 4096;
/// The floor of a row's log hazard relative to the highest, so that no hazard underflows to 0.
const MIN_EXPONENT: f64 = -500.0;

/// The cumulative hazard of a row whose margin is 0. It starts at 0 and rises in steps.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BaselineHazard {
    times: Vec<f32>,
    log_hazards: Vec<f32>,
}

/// A time at which there were events.
struct Step {
    time: f32,
    /// The events' weight, divided by the weighted hazard of the rows at risk.
    rise: f64,
    /// The events' weight, divided by the weight of the rows at risk.
    share: f64,
}

impl BaselineHazard {
    /// The estimate from the `margins` of all workers' rows. Every worker must call this together.
    pub(crate) fn breslow(margins: &[f32], targets: &Targets, context: &Context) -> Result<Self> {
        let times = targets.cox_labels()?;
        let rows = times.iter().zip(margins).enumerate().map(|(row, (&time, margin))| {
            [time, margin.clamp(f32::MIN, f32::MAX), targets.weight(row) as f32]
        });
        let mut rows = context.gather_rows(rows.collect())?;
        rows.retain(|row| row[2] > 0.0);
        // A stable sort fixes the order of the floating-point sums.
        rows.par_sort_by_key(|&[time, ..]| time.abs().to_bits());
        let highest = f64::from(rows.iter().map(|row| row[1]).fold(f32::MIN, f32::larger));
        let steps = steps(&rows, highest);

        let mut baseline = Self { times: Vec::new(), log_hazards: Vec::new() };
        let mut hazard = 0.0;
        for (step, is_kept) in steps.iter().zip(thinning(&steps)) {
            hazard += step.rise;
            if is_kept {
                baseline.times.push(step.time);
                baseline.log_hazards.push((log(hazard) - highest) as f32);
            }
        }
        Ok(baseline)
    }

    /// The times at which the cumulative hazard rises, in order.
    pub fn times(&self) -> &[f32] {
        &self.times
    }

    /// The log of the cumulative hazard at `time`, which is minus infinity before the first event.
    pub fn log_hazard(&self, time: f32) -> f64 {
        let n_passed = self.times.partition_point(|&step| step <= time);
        self.log_hazards[..n_passed].last().map_or(f64::NEG_INFINITY, |&last| last.into())
    }

    /// The first time at which the log of the cumulative hazard reaches `log_hazard`, if it does.
    pub(super) fn time_of(&self, log_hazard: f64) -> Option<f32> {
        let n_below = self.log_hazards.partition_point(|&step| f64::from(step) < log_hazard);
        self.times.get(n_below).copied()
    }

    /// Validates a baseline that was read from a file.
    pub(crate) fn check(&self) -> Result<()> {
        let rises = |values: &[f32]| values.is_sorted() && values.iter().all(|x| x.is_finite());
        let Self { times, log_hazards } = self;
        if times.len() != log_hazards.len() || !rises(times) || !rises(log_hazards) {
            return Err(Error::model("the baseline hazard does not rise with time"));
        }
        Ok(())
    }
}

/// The steps of the cumulative hazard at the margin `highest`. Each of `rows` is a signed time, a
/// margin and a weight, and they are sorted by time.
fn steps(rows: &[[f32; 3]], highest: f64) -> Vec<Step> {
    let (mut steps, mut hazard_at_risk, mut weight_at_risk) = (Vec::new(), 0.0, 0.0);
    for tied in rows.chunk_by(|a, b| a[0].abs() == b[0].abs()).rev() {
        let mut events = 0.0;
        for [time, margin, weight] in tied.iter().map(|row| row.map(f64::from)) {
            hazard_at_risk += weight * exp((margin - highest).larger(MIN_EXPONENT));
            weight_at_risk += weight;
            events += if time > 0.0 { weight } else { 0.0 };
        }
        if events > 0.0 {
            let (rise, share) = (events / hazard_at_risk, events / weight_at_risk);
            steps.push(Step { time: tied[0][0].abs(), rise, share });
        }
    }
    steps.reverse();
    steps
}

/// Whether to keep each step. The first, the last and those that cross a line of an even grid are
/// kept. Progress along the grid is the mean of two measures: the fraction of steps passed, which
/// gives detail where events are dense, and the fall of the Kaplan-Meier curve, which keeps the
/// large steps of the tail.
fn thinning(steps: &[Step]) -> impl Iterator<Item = bool> {
    let (n_steps, mut survival, mut last_cell) = (steps.len(), 1.0, usize::MAX);
    steps.iter().enumerate().map(move |(idx, step)| {
        survival *= 1.0 - step.share;
        let progress = (idx as f64 / n_steps as f64).midpoint(1.0 - survival);
        let cell = (progress * (MAX_STEPS - 1) as f64) as usize;
        std::mem::replace(&mut last_cell, cell) != cell
            || n_steps <= MAX_STEPS
            || idx + 1 == n_steps
    })
}
