//! Replaces the user's missing-value markers, such as -999, with NaN.

use std::fmt::Display;
use std::sync::Arc;

use super::aligned::AlignedFeatures;
use super::dataset::Dataset;
use super::features::Features;
use crate::Result;
use crate::matrix::Matrix;

impl Dataset<'_> {
    /// Makes the numbers among `markers` missing values, and records them all, so that a model
    /// trained on this data takes them for missing in any input. The codes of named categories are
    /// left alone, so declare those first. The features are copied only if they hold a marker.
    ///
    /// If the data holds only bins, the markers are recorded and nothing else changes.
    ///
    /// ```
    /// use hedgerow_core::{Dataset, ndarray::array};
    ///
    /// let data = Dataset::new(array![[-999.0f32], [2.5]])?.with_missing([-999])?;
    /// assert_eq!(data.schema().missing(), ["-999"]);
    /// # Ok::<(), hedgerow_core::Error>(())
    /// ```
    pub fn with_missing(mut self, markers: impl IntoIterator<Item = impl Display>) -> Result<Self> {
        let markers = markers.into_iter().map(|marker| marker.to_string());
        Arc::make_mut(&mut self.schema).add_missing(markers);
        self.with_markers_as_nan()
    }

    pub(super) fn with_markers_as_nan(self) -> Result<Self> {
        let (schema, mut markers) = (self.schema(), self.schema.missing_numbers());
        if markers.is_empty() || self.prebinned_max_bin().is_some() {
            return Ok(self);
        }
        markers.extend(
            schema.origins().values().flat_map(|&origin| schema.missing_numbers_less(origin)),
        );
        let mut is_found = false;
        self.store().raw()?.for_each_page(self.targets.budget(), |_, page| {
            is_found = is_found
                || match page {
                    Matrix::Dense(values) => values.iter().any(|value| markers.contains(value)),
                    Matrix::Sparse(rows) => rows.values().iter().any(|x| markers.contains(x)),
                };
            Ok(())
        })?;
        if !is_found {
            return Ok(self);
        }
        let store = AlignedFeatures::with_markers(&self, schema, schema.origins())
            .to_store(self.n_features())?;
        let features = Features { store, precision_losses: self.features.precision_losses.clone() };
        Ok(self.with_rows(features, self.targets.clone()))
    }
}
