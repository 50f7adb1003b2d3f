//! Numbers that the user named as markers of a missing value.

use std::fmt::Display;
use std::sync::Arc;

use super::{AlignedFeatures, Dataset, Features, Schema, Store};
use crate::Result;

impl Dataset<'_> {
    /// Makes the numbers among `markers` missing values, and records them all, so that a model
    /// trained on this data takes them for missing in any input. The codes of named categories are
    /// left alone, so declare those first. The features are copied only if they hold a marker.
    ///
    /// Of data that holds only bins, the markers are recorded and nothing else changes.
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
        let markers = self.schema.missing_numbers();
        if markers.is_empty() || self.prebinned_max_bin().is_some() {
            return Ok(self);
        }
        let mut is_found = false;
        self.store().for_each_page(self.targets.budget(), |_, page| {
            is_found = is_found
                || match page {
                    Store::Dense(values) => values.iter().any(|value| markers.contains(value)),
                    Store::Sparse(rows) => rows.values().iter().any(|x| markers.contains(x)),
                    _ => false,
                };
            Ok(())
        })?;
        if !is_found {
            return Ok(self);
        }
        let store = AlignedFeatures::with_markers(&self, markers).to_store(self.n_features())?;
        let features = Features { store, losses: self.features.losses.clone() };
        Ok(self.with_rows(features, self.targets.clone()))
    }
}

impl Schema {
    /// The [markers of a missing value](Self::missing) that are numbers.
    pub fn missing_numbers(&self) -> Vec<f32> {
        // By way of `f64`, as a table's values come.
        let numbers = self.missing.iter().filter_map(|marker| marker.trim().parse::<f64>().ok());
        numbers.filter(|number| !number.is_nan()).map(|number| number as f32).collect()
    }

    /// The values that a model reads as missing, besides NaN, in a dense or a sparse row.
    pub(crate) fn markers(&self, is_sparse: bool) -> Vec<f32> {
        let mut markers = self.missing_numbers();
        markers.extend((self.zero_is_absent && !is_sparse).then_some(0.0));
        markers
    }

    pub(super) fn is_marker(&self, text: &str) -> bool {
        let is_it = |number: f64| self.missing_numbers().contains(&(number as f32));
        self.missing.iter().any(|marker| marker == text) || text.parse().is_ok_and(is_it)
    }

    pub(super) fn add_missing(&mut self, markers: impl IntoIterator<Item = String>) {
        for marker in markers {
            if !marker.parse().is_ok_and(f64::is_nan) && !self.is_marker(&marker) {
                self.missing.push(marker);
            }
        }
    }
}
