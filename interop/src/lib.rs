//! What hedgerow exchanges with other tools: XGBoost's, LightGBM's and ONNX model files, and dumps
//! of trees as text.

pub mod dump;
#[cfg(feature = "models")]
mod models;
