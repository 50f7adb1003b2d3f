//! Survival labels: the bounds between which each row's event happened.

use crate::math;

/// What is known of the time of one row's event.
///
/// | Bounds | Meaning |
/// |---|---|
/// | `[t, t]` | It happened at `t` |
/// | `[t, ∞]` | Right-censored: it had not happened by `t` |
/// | `[0, t]` | Left-censored: it had happened by `t` |
/// | `[s, t]` | Interval-censored: it happened after `s` and by `t` |
#[derive(Clone, Copy, Debug, PartialEq, bytemuck::Zeroable)]
pub struct TimeBounds {
    times: [f32; 2],
    /// The logarithms of `times`, cached because every round of training needs them.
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

    /// Whether the time is exact, not censored.
    #[inline]
    pub fn is_exact(&self) -> bool {
        self.times[0] == self.times[1]
    }

    pub(super) fn of_signed(time: f32) -> Self {
        Self::new(time.abs(), if time > 0.0 { time } else { f32::INFINITY })
    }

    pub(super) fn signed(&self) -> Option<f32> {
        match self.times {
            [time, _] if self.is_exact() => Some(time),
            [time, f32::INFINITY] => Some(-time),
            _ => None,
        }
    }
}
