//! Brings the parts of a table that were read separately to the same origins.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::aligned::AlignedFeatures;
use super::dataset::Dataset;
use super::features::Features;
use crate::Result;
use crate::schema::Schema;

const LOSS: &str = "took different origins in parts that were read separately, so 32-bit floats \
                    may have merged its values; read the parts as one table";

impl Dataset<'_> {
    /// The same rows with the origins of a `table` that they are part of, or `None` if they have
    /// those already.
    pub(super) fn with_origins_of(&self, table: &Schema) -> Result<Option<Self>> {
        let (own, origins) = (self.schema(), table.origins());
        if own.origins() == origins {
            return Ok(None);
        }
        let all: BTreeSet<usize> = own.origins().keys().chain(origins.keys()).copied().collect();
        let changed = all.into_iter().filter(|&idx| own.origin(idx) != table.origin(idx));
        let mut precision_losses = self.features.precision_losses.clone();
        precision_losses.extend(changed.map(|feature_idx| (feature_idx, LOSS)));
        let store =
            AlignedFeatures::with_markers(self, own, origins).to_store(self.n_features())?;
        let mut data = self.with_rows(Features { store, precision_losses }, self.targets.clone());
        data.schema = Arc::new(own.clone().with_origins(origins.clone()));
        Ok(Some(data))
    }
}
