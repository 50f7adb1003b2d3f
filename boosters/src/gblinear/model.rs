//! What gblinear saves: each output's coefficients.

use hedgerow_core::Result;
use hedgerow_core::plugin::{Coefficients, Structure};
use serde::{Deserialize, Serialize};

use super::listing::union;
use crate::error::cannot_average;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct GbLinear {
    /// The features that have coefficients, ascending, unless all have.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) features: Option<Vec<u32>>,
    /// For each output, a coefficient for each of `features` and then the bias.
    pub(super) coefficients: Vec<Vec<f32>>,
    pub(super) n_rounds: u32,
    /// The most that the last round moved a coefficient, which `tolerance` is compared with.
    pub(super) last_change: Option<f32>,
}

impl GbLinear {
    pub(crate) fn new(coefficients: Vec<Vec<f32>>, n_rounds: u32) -> Self {
        Self { features: None, coefficients, n_rounds, last_change: None }
    }

    /// The model whose coefficients are the mean of those of `members`.
    pub(super) fn mean_of(members: &[Structure<'_>], n_rounds: u32) -> Result<Self> {
        let mut all = Vec::new();
        for member in members {
            let Structure::Linear(coefficients) = *member else { return Err(cannot_average()) };
            all.push(coefficients);
        }
        let [first, others @ ..] = &all[..] else { return Err(cannot_average()) };
        // A member that lists every feature says how many there are.
        let n_features = all.iter().map(|one| one.features().len()).max().unwrap_or(0);
        let features = all.iter().map(|one| one.listed()).collect::<Option<Vec<_>>>().map(union);
        let relisted = |one: &Coefficients<'_>| one.relisted(features.as_deref(), n_features);
        let mut means = relisted(first)?;
        for other in others {
            let other = relisted(other)?;
            means.iter_mut().flatten().zip(other.iter().flatten()).for_each(|(sum, x)| *sum += x);
        }
        let share = 1.0 / members.len() as f32;
        means.iter_mut().flatten().for_each(|sum| *sum *= share);
        Ok(Self { features, ..Self::new(means, n_rounds) })
    }

    pub(super) fn coefficients(&self) -> Coefficients<'_> {
        Coefficients::new(self.features.as_deref(), &self.coefficients)
    }

    /// Keeps coefficients for the `listed` features only, or for all `n_features`.
    pub(super) fn relist(&mut self, listed: Option<Vec<u32>>, n_features: usize) -> Result<()> {
        self.coefficients = self.coefficients().relisted(listed.as_deref(), n_features)?;
        self.features = listed;
        Ok(())
    }
}
