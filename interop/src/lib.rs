//! Exchanges models with other tools: XGBoost, LightGBM and ONNX model files, and dumps of trees as
//! text.

pub mod dump;
#[cfg(feature = "models")]
mod models;

#[cfg(feature = "models")]
pub use models::{config_of_snapshot, objective_config};
