//! XGBoost's model files, from 2014 on.
//!
//! `document` (JSON and UBJSON) and `binary` each read a file into a `Learner`, which is what
//! XGBoost saved in XGBoost's terms. `learner` then knows what each release meant by it.
//! `export` goes the other way.

mod binary;
mod categories;
mod document;
mod export;
mod learner;
mod nodes;
mod notes;
mod objective;

use hedgerow_core::{Model, Result};

use super::syntax::{json, ubjson};
use super::unreadable;
use document::Document;
pub(super) use export::{write_base64, write_binary, write_json, write_ubjson};
use learner::Learner;

pub(super) fn read(bytes: &[u8]) -> Option<Result<Model>> {
    let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).trim_ascii_start();
    // The binary comes first, since one with no magic may begin with any bytes at all.
    let (kind, learner) = if let Some(learner) = binary::read(bytes) {
        ("XGBoost binary model", learner)
    } else if let [b'{', b'L' | b'l' | b'I' | b'i' | b'U' | b'#', ..] = bytes {
        ("XGBoost UBJSON model", ubjson::parse(bytes).and_then(Document::into_learner))
    } else if text.starts_with(b"{") {
        ("XGBoost JSON model", json::parse(text).and_then(Document::into_learner))
    } else {
        ("XGBoost binary model", Ok(binary::read_earliest(bytes)?))
    };
    Some(learner.and_then(Learner::into_model).map_err(|cause| unreadable(kind, cause)))
}
