//! How much a model leans on each feature.

use crate::params::ParamValue;

/// A measure of a feature's importance, over all the splits on it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ParamValue)]
#[non_exhaustive]
pub enum Importance {
    /// The number of splits; in a linear model, the coefficient.
    #[default]
    Weight,
    /// The mean gain.
    Gain,
    /// The mean cover.
    Cover,
    /// The sum of the gains.
    TotalGain,
    /// The sum of the covers.
    TotalCover,
}
