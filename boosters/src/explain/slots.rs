//! Numbers the features that some trees use, so that the work depends on their count and not on the
//! table's width.

use rustc_hash::FxHashMap;

/// The features in use. A feature's position among them is its *slot*.
#[derive(Default)]
pub(super) struct FeatureSlots {
    features: Vec<u32>,
    slots: FxHashMap<u32, u32>,
}

impl FeatureSlots {
    /// A feature's slot. A feature that is new gets the next free slot.
    pub(super) fn slot(&mut self, feature_idx: u32) -> u32 {
        *self.slots.entry(feature_idx).or_insert_with(|| {
            self.features.push(feature_idx);
            self.features.len() as u32 - 1
        })
    }

    /// The feature in each slot.
    pub(super) fn features(&self) -> &[u32] {
        &self.features
    }
}
