//! Reads XGBoost's old binary format, which is a memory image of its C++ structs.
//!
//! ```text
//! "binf"?  learner header  objective's name  booster's name  booster  attributes?  ...
//! ```
//!
//! It also comes as base64 after `bs64`, and inside the snapshots of 1.0 to 1.2.

mod cursor;
pub(super) mod layout;
mod learner;
mod legacy;
mod tree;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use hedgerow_core::{Error, Result};

use super::learner::Learner;
use cursor::Cursor;
use layout::{BASE64_MAGIC, MAGIC, SNAPSHOT_MAGIC};
pub(super) use legacy::read as read_legacy;

/// Reads any binary form of XGBoost 0.3 or later. Returns `None` if the bytes are in another
/// format.
pub(super) fn read(bytes: &[u8]) -> Option<Result<Learner>> {
    if let Some(text) = bytes.strip_prefix(BASE64_MAGIC) {
        let broken = |cause| Error::model(format!("its base64 is cut short or damaged: {cause}"));
        let decoded = STANDARD.decode(text.trim_ascii()).map_err(broken);
        Some(decoded.and_then(|decoded| read_plain(&decoded)))
    } else if let Some(snapshot) = bytes.strip_prefix(SNAPSHOT_MAGIC) {
        let mut cursor = Cursor(snapshot);
        Some(cursor.length().and_then(|len| read_plain(cursor.bytes(len)?)))
    } else {
        (bytes.starts_with(MAGIC) || learner::has_names(bytes)).then(|| read_plain(bytes))
    }
}

fn read_plain(bytes: &[u8]) -> Result<Learner> {
    learner::read(Cursor(bytes.strip_prefix(MAGIC).unwrap_or(bytes)))
}
