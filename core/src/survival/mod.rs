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
