//! The sizes past which input is refused, before anything is allocated for it.

use crate::{Error, Result};

/// Most feature columns.
pub const MAX_FEATURES: usize = 1 << 26;
/// Most rows on one worker.
pub const MAX_ROWS: usize = u32::MAX as usize;
/// Most outputs or classes.
pub const MAX_OUTPUTS: usize = 1 << 16;
/// Most bins of a numeric feature.
pub const MAX_BINS: usize = 1 << 16;
/// Most categories of a feature: past this, an `f32` cannot hold every code.
pub const MAX_CATEGORIES: usize = 1 << 24;

/// Fails if `count` is over `limit`. `what` is a plural noun for the message, such as "columns".
pub fn check(what: &str, count: usize, limit: usize) -> Result<()> {
    if count > limit {
        return Err(Error::data(format!("{count} {what} are too many; the limit is {limit}")));
    }
    Ok(())
}
