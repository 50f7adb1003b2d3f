//! A feature's *origin* is a whole number that is subtracted from its values before they become
//! 32-bit floats, so that large values which lie close together stay apart.
//!
//! A dataset stores such a feature less its origin, and a model's thresholds and coefficients apply
//! to those differences. Whatever shows a value or a threshold adds the origin back.

use std::collections::BTreeMap;

use super::Schema;
use crate::{Error, Result};

impl Schema {
    /// The largest origin: past it, a 64-bit float does not hold every whole number.
    pub const MAX_ORIGIN: i64 = 1 << f64::MANTISSA_DIGITS;

    /// Sets the features' [origins](Self::origin), by index.
    #[must_use]
    pub fn with_origins(self, mut origins: BTreeMap<usize, i64>) -> Self {
        origins.retain(|_, origin| *origin != 0);
        Self { origins, ..self }
    }

    /// What has been subtracted from a feature's values, so that 32-bit floats tell them apart. It
    /// is 0 for most features. Add it to a stored value, or to a split's threshold, to get the value
    /// as it was given.
    #[inline]
    pub fn origin(&self, feature_idx: usize) -> i64 {
        self.origins.get(&feature_idx).copied().unwrap_or(0)
    }

    /// The [origins](Self::origin) that are not 0, by the feature's index.
    pub fn origins(&self) -> &BTreeMap<usize, i64> {
        &self.origins
    }

    pub(super) fn check_origins(&self) -> Result<()> {
        let is_invalid = |&(&feature_idx, origin): &(&usize, &i64)| {
            feature_idx >= self.n_features
                || self.categories(feature_idx).is_some()
                || !(-Self::MAX_ORIGIN..=Self::MAX_ORIGIN).contains(origin)
        };
        self.origins.iter().find(is_invalid).map_or(Ok(()), |(&feature_idx, origin)| {
            let feature = self.describe_feature(feature_idx);
            Err(Error::data(format!("{feature} cannot have the origin {origin}")))
        })
    }
}
