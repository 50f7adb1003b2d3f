//! Numbers the features that some trees use, so that the work depends on their count and not on the
//! table's width.

/// The features in use. A feature's position among them is its *slot*.
pub(super) struct FeatureSlots {
    features: Vec<u32>,
    /// One more than each feature's slot, and 0 if it has none.
    slots: Vec<u32>,
}

impl FeatureSlots {
    pub(super) fn new(n_features: usize) -> Self {
        // Zeroed pages cost nothing until touched, however many features there are.
        Self { features: Vec::new(), slots: vec![0; n_features] }
    }

    /// A feature's slot. A feature that is new gets the next free slot.
    pub(super) fn slot(&mut self, feature_idx: u32) -> u32 {
        let slot = &mut self.slots[feature_idx as usize];
        if *slot == 0 {
            self.features.push(feature_idx);
            *slot = self.features.len() as u32;
        }
        *slot - 1
    }

    /// The feature in each slot.
    pub(super) fn features(&self) -> &[u32] {
        &self.features
    }
}
