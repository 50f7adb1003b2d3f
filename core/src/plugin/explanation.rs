//! What a booster is asked when a prediction is to be shared out among the features.

use std::ops::Range;

use super::shape::Shape;
use crate::data::AlignedFeatures;

/// A way to share a margin out among the features.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Explanation {
    /// Each feature's Shapley value, and then the bias.
    Contributions,
    /// What each feature's splits changed along the row's own path, and then the bias.
    ApproximateContributions,
    /// A square of Shapley interaction values, whose last row and column are the bias's.
    Interactions,
}

impl Explanation {
    /// How many values it has for one output of one row, unless that overflows.
    pub fn n_values(self, n_features: usize) -> Option<usize> {
        let side = n_features.checked_add(1)?;
        match self {
            Self::Contributions | Self::ApproximateContributions => Some(side),
            Self::Interactions => side.checked_mul(side),
        }
    }
}

/// Some rows to explain.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ExplainJob<'a> {
    /// The rows.
    pub features: &'a AlignedFeatures<'a>,
    /// The rounds to explain, all of which exist.
    pub rounds: Range<usize>,
    /// The kind of answer.
    pub kind: Explanation,
    /// The size of the model.
    pub shape: Shape,
}
