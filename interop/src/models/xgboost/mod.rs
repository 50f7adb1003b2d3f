//! Reads and writes XGBoost's model files, from 2014 on.
//!
//! `document` (JSON and UBJSON) and `binary` each read a file into a `Learner`, which holds its
//! contents in XGBoost's terms. `learner` converts that to a model, allowing for the differences
//! between releases. `export` writes the formats.

mod binary;
mod categories;
mod config;
mod date_parts;
mod document;
mod export;
mod learner;
mod metadata;
mod nodes;
mod objective;
mod position_bias;
mod version;

use hedgerow_core::{Model, Result};

use super::common::unreadable;
use super::syntax::{json, ubjson};
pub use config::{config_of_snapshot, objective_config};
use document::Document;
pub(super) use export::{write_base64, write_binary, write_json, write_ubjson};
use learner::Learner;

pub(super) fn read(bytes: &[u8]) -> Option<Result<Model>> {
    let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).trim_ascii_start();
    // Try the binary format first, since a binary file with no magic may start with any bytes.
    let (kind, learner) = if let Some(learner) = binary::read(bytes) {
        ("XGBoost binary model", learner)
    } else if let [b'{', b'L' | b'l' | b'I' | b'i' | b'U' | b'#', ..] = bytes {
        ("XGBoost UBJSON model", ubjson::parse(bytes).and_then(Document::into_learner))
    } else if text.starts_with(b"{") {
        ("XGBoost JSON model", json::parse(text).and_then(Document::into_learner))
    } else {
        ("XGBoost binary model", Ok(binary::read_legacy(bytes)?))
    };
    Some(learner.and_then(Learner::into_model).map_err(|cause| unreadable(kind, cause)))
}
