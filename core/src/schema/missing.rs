//! The strings and numbers that a schema treats as missing values.

use super::Schema;

impl Schema {
    /// The [markers of a missing value](Self::missing) that are numbers.
    pub fn missing_numbers(&self) -> Vec<f32> {
        self.missing_numbers_less(0)
    }

    /// The [numeric markers](Self::missing_numbers) as a feature with this
    /// [`origin`](Self::origin) stores them.
    pub fn missing_numbers_less(&self, origin: i64) -> Vec<f32> {
        // Parse as `f64` and then round, as the table reader does, so that the bits match.
        let numbers = self.missing.iter().filter_map(|marker| marker.trim().parse::<f64>().ok());
        numbers
            .filter(|number| !number.is_nan())
            .map(|number| (number - origin as f64) as f32)
            .collect()
    }

    /// The values that a model reads as missing, besides NaN, in a dense or a sparse row.
    pub(crate) fn markers(&self, is_sparse: bool) -> Vec<f32> {
        let mut markers = self.missing_numbers();
        markers.extend((self.zero_is_absent && !is_sparse).then_some(0.0));
        markers
    }

    pub(crate) fn is_marker(&self, text: &str) -> bool {
        let is_listed = |number: f64| self.missing_numbers().contains(&(number as f32));
        self.missing.iter().any(|marker| marker == text) || text.parse().is_ok_and(is_listed)
    }

    pub(crate) fn add_missing(&mut self, markers: impl IntoIterator<Item = String>) {
        for marker in markers {
            if !marker.parse().is_ok_and(f64::is_nan) && !self.is_marker(&marker) {
                self.missing.push(marker);
            }
        }
    }
}
