//! A single row of features, for scoring without a table.

/// One row's features, in the model's order and with its category codes. NaN is a missing value.
#[derive(Clone, Copy, Debug)]
pub enum Row<'a> {
    /// A value for each feature.
    Dense(&'a [f32]),
    /// Some features' values; the others are missing.
    Sparse {
        /// The features, ascending. Any that the model lacks are to be ignored.
        indices: &'a [u32],
        /// The value of each.
        values: &'a [f32],
    },
}

impl Row<'_> {
    /// The value of a feature, which is NaN if the row has none.
    #[inline]
    pub fn value(self, feature_idx: u32) -> f32 {
        let value = match self {
            Self::Dense(values) => values.get(feature_idx as usize),
            Self::Sparse { indices, values } => {
                indices.binary_search(&feature_idx).ok().and_then(|position| values.get(position))
            }
        };
        value.copied().unwrap_or(f32::NAN)
    }
}
