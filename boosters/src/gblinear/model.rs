//! What gblinear saves: each output's coefficients.

use hedgerow_core::Result;
use hedgerow_core::plugin::Structure;
use serde::{Deserialize, Serialize};

use crate::error::cannot_average;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct GbLinear {
    /// For each output, a coefficient for each feature and then the bias.
    pub(super) coefficients: Vec<Vec<f32>>,
    pub(super) n_rounds: u32,
    /// The most that the last round moved a coefficient, which `tolerance` is compared with.
    pub(super) last_change: Option<f32>,
}

impl GbLinear {
    pub(crate) fn new(coefficients: Vec<Vec<f32>>, n_rounds: u32) -> Self {
        Self { coefficients, n_rounds, last_change: None }
    }

    /// The model whose coefficients are the mean of those of `members`.
    pub(super) fn mean_of(members: &[Structure<'_>], n_rounds: u32) -> Result<Self> {
        let [Structure::Linear(first), others @ ..] = members else { return Err(cannot_average()) };
        let mut means = first.to_vec();
        for other in others {
            let Structure::Linear(other) = other else { return Err(cannot_average()) };
            means.iter_mut().flatten().zip(other.iter().flatten()).for_each(|(sum, x)| *sum += x);
        }
        let share = 1.0 / members.len() as f32;
        means.iter_mut().flatten().for_each(|sum| *sum *= share);
        Ok(Self::new(means, n_rounds))
    }

    /// The features that some output has a coefficient for, ascending.
    pub(super) fn used_features(&self) -> Vec<u32> {
        let n_features = self.coefficients.first().map_or(0, |output| output.len() - 1);
        (0..n_features as u32).filter(|&idx| self.uses(idx as usize)).collect()
    }

    /// Whether any output has a non-zero coefficient for a feature. An unused feature may hold
    /// anything, even infinity.
    pub(super) fn uses(&self, feature_idx: usize) -> bool {
        self.coefficients
            .iter()
            .any(|beta| feature_idx + 1 < beta.len() && beta[feature_idx] != 0.0)
    }
}
