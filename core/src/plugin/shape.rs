//! The size of a model's input and output.

/// A model's number of features and number of outputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Shape {
    /// The number of features.
    pub n_features: usize,
    /// The number of margins for each row.
    pub n_outputs: usize,
}

impl Shape {
    /// The shape of a model with `n_features` inputs and `n_outputs` margins.
    pub fn new(n_features: usize, n_outputs: usize) -> Self {
        Self { n_features, n_outputs }
    }
}
