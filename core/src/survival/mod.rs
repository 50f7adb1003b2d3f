//! Times until an event: the likelihood of the accelerated failure time model, a model's survival
//! curves, and those of the data itself.
//!
//! A *signed time* is XGBoost's label for Cox's model: the time of an event, or minus the time
//! until which there was none.

mod aft;
mod baseline;
mod curves;
mod kaplan_meier;

pub use aft::{AftLikelihood, Distribution, SurvivalJob, SurvivalScore};
pub use baseline::BaselineHazard;
pub use curves::{SurvivalCurves, SurvivalLaw};
pub use kaplan_meier::KaplanMeier;

/// `ln ln 2`: the log of the cumulative hazard that half the rows survive.
const LN_LN_2: f64 = -0.366_512_920_581_664_3;
