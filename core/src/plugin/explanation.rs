//! The input of [`Booster::explain`](super::Booster::explain), which attributes a prediction to the
//! features.

use std::ops::Range;

use super::shape::Shape;
use crate::data::AlignedFeatures;

/// A way to attribute a margin to the features.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Explanation {
    /// Each feature's Shapley value, and then the bias.
    Contributions,
    /// What each feature's splits changed along the row's own path, and then the bias.
    ApproximateContributions,
    /// A square matrix of Shapley interaction values, whose last row and column are for the bias.
    Interactions,
}

impl Explanation {
    /// The number of values for one output of one row, or `None` if that overflows.
    pub fn n_values(self, n_features: usize) -> Option<usize> {
        let side = n_features.checked_add(1)?;
        match self {
            Self::Contributions | Self::ApproximateContributions => Some(side),
            Self::Interactions => side.checked_mul(side),
        }
    }
}

/// The rows to explain, and the kind of explanation wanted.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ExplainJob<'a> {
    /// The rows.
    pub features: &'a AlignedFeatures<'a>,
    /// The rounds to explain, all of which exist.
    pub rounds: Range<usize>,
    /// The kind of explanation.
    pub kind: Explanation,
    /// The size of the model.
    pub shape: Shape,
}
