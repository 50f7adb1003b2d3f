//! Survival labels: the bounds between which each row's event happened.

use std::borrow::Cow;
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
#[derive(Clone, Copy, Debug, PartialEq, bytemuck::Zeroable)]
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

    fn of_signed(time: f32) -> Self {
        Self::new(time.abs(), if time > 0.0 { time } else { f32::INFINITY })
    }

    fn signed(&self) -> Option<f32> {
        match self.times {
            [time, _] if self.is_exact() => Some(time),
            [time, f32::INFINITY] => Some(-time),
            _ => None,
        }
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
        self.targets.time_bounds = Some(Arc::new(bounds.collect::<Vec<_>>().into()));
        Ok(self)
    }
}

impl Targets {
    /// The bounds of each row's survival time, if they were given.
    pub fn time_bounds(&self) -> Option<&[TimeBounds]> {
        self.time_bounds.as_ref().map(|bounds| &bounds[..])
    }

    /// The bounds of each row's survival time: as given, or else from labels that are
    /// [signed times](Self::signed_times).
    pub fn survival_bounds(&self) -> Result<Cow<'_, [TimeBounds]>> {
        match self.time_bounds() {
            Some(bounds) => Ok(bounds.into()),
            None => Ok(self.single_labels()?.iter().copied().map(TimeBounds::of_signed).collect()),
        }
    }

    /// The time of each row's event, or minus the time until which it had none: from the bounds,
    /// or else the labels. A row that is left- or interval-censored is refused.
    pub fn signed_times(&self) -> Result<Cow<'_, [f32]>> {
        let Some(bounds) = self.time_bounds() else { return Ok(self.single_labels()?.into()) };
        let signed = |(row, bounds): (usize, &TimeBounds)| {
            bounds.signed().ok_or_else(|| {
                let [lower, upper] = bounds.times;
                let problem = format!(
                    "the event is only known to lie between {lower} and {upper}; expected an exact \
                     or right-censored time, since only AFT models and c-index take any other"
                );
                self.row_error(row, problem)
            })
        };
        bounds.iter().enumerate().map(signed).collect()
    }

    /// The [signed times](Self::signed_times) for Cox's model. As in XGBoost, labels come first
    /// where there are bounds too.
    pub fn cox_labels(&self) -> Result<Cow<'_, [f32]>> {
        match self.labels.n_outputs() {
            0 => self.signed_times(),
            _ => Ok(self.single_labels()?.into()),
        }
    }

    /// The same, with bounds made from the labels if it has none.
    pub(crate) fn with_survival_bounds(mut self) -> Result<Self> {
        if let Cow::Owned(bounds) = self.survival_bounds()? {
            self.time_bounds = Some(Arc::new(bounds.into()));
        }
        Ok(self)
    }
}
