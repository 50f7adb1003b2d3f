//! Survival curves: the probability of surviving past each time, given a margin.

use super::aft::{AftLikelihood, LN_LN_2};
use super::baseline::BaselineHazard;
use crate::math::libm::{exp, log};

/// How an objective's margin decides a row's survival curve.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum SurvivalLaw {
    /// The margin is the log of the time, up to this error.
    AcceleratedFailureTime(AftLikelihood),
    /// The margin is the log of a factor on a [`BaselineHazard`]. That is estimated from the
    /// training rows once training has ended, and is kept in the model.
    ProportionalHazards,
}

/// A model's survival curve for each margin.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum SurvivalCurves {
    /// The curves of a [`SurvivalLaw::AcceleratedFailureTime`] model.
    AcceleratedFailureTime(AftLikelihood),
    /// The curves of a [`SurvivalLaw::ProportionalHazards`] model.
    ProportionalHazards(BaselineHazard),
}

impl SurvivalCurves {
    /// A function from a margin to the probability of surviving past `time`.
    pub fn at(&self, time: f32) -> impl Fn(f32) -> f64 + Sync {
        let log_progress = match self {
            Self::AcceleratedFailureTime(_) => log(time.into()),
            Self::ProportionalHazards(baseline) => baseline.log_hazard(time),
        };
        move |margin| match self {
            Self::AcceleratedFailureTime(model) => model.survival(finite(margin), log_progress),
            Self::ProportionalHazards(_) => exp(-exp(log_progress + finite(margin))),
        }
    }

    /// The first time at which a margin's curve is at or below one half. It is infinite if a
    /// baseline hazard ends before then.
    pub fn median(&self, margin: f32) -> f32 {
        match self {
            Self::AcceleratedFailureTime(model) => {
                (exp(model.log_median(finite(margin))) as f32).clamp(f32::MIN_POSITIVE, f32::MAX)
            }
            Self::ProportionalHazards(baseline) => {
                baseline.time_of(LN_LN_2 - finite(margin)).unwrap_or(f32::INFINITY)
            }
        }
    }
}

fn finite(margin: f32) -> f64 {
    margin.clamp(f32::MIN, f32::MAX).into()
}
