//! The training settings that XGBoost keeps beside a model, in the layout of its `save_config`.

use hedgerow_core::plugin::SavedObjective;
use hedgerow_core::{Error, Result};
use serde::Deserialize;

use super::objective;
use crate::models::syntax::{json, ubjson};

#[derive(Deserialize)]
struct Snapshot {
    #[serde(rename = "Config")]
    config: Option<serde_json::Value>,
}

/// The settings in a snapshot of XGBoost's, such as a pickle holds, as JSON. Older binary ones give none.
pub fn config_of_snapshot(bytes: &[u8]) -> Result<Option<String>> {
    let snapshot: Snapshot = match bytes {
        [b'{', b'"', ..] => json::parse(bytes)?,
        [b'{', b'L', ..] => ubjson::parse(bytes)?,
        _ => return Ok(None),
    };
    Ok(snapshot.config.map(|config| config.to_string()))
}

/// The objective's section of those settings, as JSON, if XGBoost has that objective.
pub fn objective_config(objective: &dyn SavedObjective) -> Result<Option<String>> {
    let section = objective::to_value(objective).map(|value| String::from_utf8(value.into_json()));
    section.transpose().map_err(Error::other)
}
