//! Survival labels: the bounds between which each row's event happened.

use std::sync::Arc;

use super::{Dataset, Number, Targets};
use crate::{Result, math};

/// What is known of the time of one row's event.
///
/// | Bounds | Meaning |
/// |---|---|
/// | `[t, t]` | It happened at `t` |
/// | `[t, ∞]` | Right-censored: it had not happened by `t` |
/// | `[0, t]` | Left-censored: it had happened by `t` |
/// | `[s, t]` | Interval-censored: it happened after `s` and by `t` |
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TimeBounds {
    times: [f32; 2],
    /// Kept, since every round of training needs them.
    logs: [f64; 2],
}

impl TimeBounds {
    pub(crate) fn new(lower: f32, upper: f32) -> Self {
        let times = [if lower > 0.0 { lower } else { 0.0 }, upper];
        Self { times, logs: times.map(|time| math::ln(time.into())) }
    }

    /// The lower bound, which is finite and at least 0, and the upper, which is above 0.
    #[inline]
    pub fn times(&self) -> [f32; 2] {
        self.times
    }

    /// The bounds' logarithms. An open end is infinite.
    #[inline]
    pub fn logs(&self) -> [f64; 2] {
        self.logs
    }

    /// Whether the time itself is known.
    #[inline]
    pub fn is_exact(&self) -> bool {
        self.times[0] == self.times[1]
    }
}

impl Dataset<'_> {
    /// Labels each row with the bounds of its survival time, which [`TimeBounds`] explains. A
    /// lower bound under 0 means 0.
    pub fn with_time_bounds(
        mut self,
        lower: impl IntoIterator<Item = impl Number>,
        upper: impl IntoIterator<Item = impl Number>,
    ) -> Result<Self> {
        let lower: Vec<f32> = lower.into_iter().map(Number::to_f32).collect();
        let upper: Vec<f32> = upper.into_iter().map(Number::to_f32).collect();
        let targets = &self.targets;
        targets.check_values("lower bound", &lower, "a finite time", |t| t < f32::INFINITY)?;
        targets.check_values("upper bound", &upper, "a time above 0, or inf", |t| t > 0.0)?;
        if let Some(row) = (0..lower.len()).find(|&row| lower[row] > upper[row]) {
            let problem =
                format!("the lower bound, {}, is above the upper, {}", lower[row], upper[row]);
            return Err(targets.row_error(row, problem));
        }
        let bounds = lower.into_iter().zip(upper).map(|(from, to)| TimeBounds::new(from, to));
        self.targets.time_bounds = Some(Arc::new(bounds.collect()));
        Ok(self)
    }
}

impl Targets {
    /// The bounds of each row's survival time, if they were given.
    pub fn time_bounds(&self) -> Option<&[TimeBounds]> {
        self.time_bounds.as_ref().map(|bounds| bounds.as_slice())
    }
}
