//! XGBoost's old binary format, which is its C++ structs as they lay in memory.
//!
//! ```text
//! "binf"?  learner header  objective's name  booster's name  booster  attributes?  ...
//! ```
//!
//! It also comes as base64 after `bs64`, and inside the snapshots of 1.0 to 1.2.

mod cursor;
mod earliest;
mod learner;
mod tree;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use hedgerow_core::{Error, Result};

use super::learner::Learner;
use cursor::Cursor;
pub(super) use earliest::read as read_earliest;
pub(super) use learner::is_internal;

pub(super) const MAGIC: &[u8] = b"binf";
pub(super) const BASE64_MAGIC: &[u8] = b"bs64";
const SNAPSHOT_MAGIC: &[u8] = b"CONFIG-offset:";

/// The sizes of the headers, in 32-bit fields. Most of each is reserved.
pub(super) const LEARNER_FIELDS: usize = 34;
pub(super) const GBTREE_FIELDS: usize = 40;
pub(super) const GBLINEAR_FIELDS: usize = 34;
pub(super) const TREE_FIELDS: usize = 37;
/// In a node's feature it says that missing values go left; in its parent, that it is a left child.
pub(super) const TOP_BIT: u32 = 1 << 31;

/// Nothing, if the bytes are in no binary form of 0.3 or later.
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
