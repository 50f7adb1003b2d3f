//! The position biases of unbiased LambdaMART, which XGBoost saves beside the objective's parameters.
//!
//! They are reached through the objective's saved form, since this crate links no objective.

use hedgerow_core::plugin::SavedObjective;
use hedgerow_core::{Error, Result};
use serde_json::{Value, json};

/// XGBoost's names for the propensities of a pair's better row and of its worse.
pub(super) const KEYS: [&str; 2] = ["ti+", "tj-"];
const DEFAULT_CUTOFF: u64 = 32;
/// With a larger cutoff they are left out, and XGBoost starts them afresh.
const MAX_POSITIONS: u64 = 4096;

/// Each side's propensities, for as many positions as XGBoost tracks.
pub(super) fn of(objective: &dyn SavedObjective) -> [Vec<f32>; 2] {
    let saved = serde_json::to_value(objective).unwrap_or_default();
    let pairs = &saved[objective.name()]["pairs"];
    let learned = pairs["position_bias"]["propensities"].as_array().map_or(&[][..], Vec::as_slice);
    // Under topk XGBoost has one for each of the top ranks, though no query may be so long.
    let n_positions = match pairs["num_pair_per_sample"].as_u64().unwrap_or(DEFAULT_CUTOFF) {
        _ if pairs["pair_method"] != "topk" => learned.len(),
        cutoff @ ..=MAX_POSITIONS => cutoff as usize,
        _ => 0,
    };
    let at = |position: usize, side: usize| learned.get(position)?[side].as_f64();
    [0, 1].map(|side| {
        (0..n_positions).map(|position| at(position, side).unwrap_or(1.0) as f32).collect()
    })
}

/// The `objective`, with the propensities that a file has for it, if any.
pub(super) fn restore(
    objective: Box<dyn SavedObjective>,
    [better, worse]: &[Vec<f64>; 2],
) -> Result<Box<dyn SavedObjective>> {
    if better.is_empty() {
        return Ok(objective);
    }
    let mut saved = serde_json::to_value(&objective).map_err(Error::other)?;
    let path = format!("/{}/pairs/position_bias/propensities", objective.name());
    if let Some(propensities) = saved.pointer_mut(&path) {
        *propensities = better.iter().zip(worse).map(|pair| json!(pair)).collect::<Value>();
    }
    serde_json::from_value(saved).map_err(Error::other)
}
