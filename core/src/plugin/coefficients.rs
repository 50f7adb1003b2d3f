//! A linear model's coefficients, which a model of very many features lists for only some of them.

use hedgerow_support::memory;

use crate::Result;

/// The coefficients of a linear model. A feature that is not listed has 0 for every output.
#[derive(Clone, Copy, Debug)]
pub struct Coefficients<'a> {
    listed: Option<&'a [u32]>,
    outputs: &'a [Vec<f32>],
}

impl<'a> Coefficients<'a> {
    /// Each of `outputs` has a coefficient for each `listed` feature, and then the bias. The listed
    /// features ascend, and `None` stands for all of them.
    pub fn new(listed: Option<&'a [u32]>, outputs: &'a [Vec<f32>]) -> Self {
        Self { listed, outputs }
    }

    /// For each output, a coefficient for each of [`features`](Self::features) and then the bias.
    pub fn outputs(self) -> &'a [Vec<f32>] {
        self.outputs
    }

    /// The listed features, unless that is all of them.
    pub fn listed(self) -> Option<&'a [u32]> {
        self.listed
    }

    /// The listed features, ascending.
    pub fn features(self) -> impl ExactSizeIterator<Item = u32> + 'a {
        let n_listed = self.outputs.first().map_or(0, |beta| beta.len().saturating_sub(1));
        (0..n_listed).map(move |at| self.listed.map_or(at as u32, |listed| listed[at]))
    }

    /// A feature's position in each of [`outputs`](Self::outputs), unless all its coefficients are
    /// 0. Such a feature may hold anything, even infinity.
    #[inline]
    pub fn position(self, feature_idx: u32) -> Option<usize> {
        let at = match self.listed {
            Some(listed) => listed.binary_search(&feature_idx).ok()?,
            None => feature_idx as usize,
        };
        self.outputs.iter().any(|beta| at + 1 < beta.len() && beta[at] != 0.0).then_some(at)
    }

    /// The features that have a coefficient other than 0, ascending, and their positions.
    pub fn used(self) -> (Vec<u32>, Vec<usize>) {
        let is_used = |&(_, at): &(u32, usize)| self.outputs.iter().any(|beta| beta[at] != 0.0);
        self.features().zip(0..).filter(is_used).unzip()
    }

    /// The [`outputs`](Self::outputs) with other features `listed`, or with all `n_features`.
    pub fn relisted(self, listed: Option<&[u32]>, n_features: usize) -> Result<Vec<Vec<f32>>> {
        let n_listed = listed.map_or(n_features, <[u32]>::len);
        let relist = |beta: &Vec<f32>| {
            let mut new = memory::try_zeroed(n_listed + 1)?;
            for (idx, &value) in self.features().zip(beta) {
                let at = listed.map_or(Some(idx as usize), |all| all.binary_search(&idx).ok());
                at.into_iter().for_each(|at| new[at] = value);
            }
            new[n_listed] = beta.last().copied().unwrap_or_default();
            Ok(new)
        };
        self.outputs.iter().map(relist).collect()
    }

    /// For each output, a coefficient for each of the model's `n_features` and then the bias.
    pub fn to_dense(self, n_features: usize) -> Result<Vec<Vec<f32>>> {
        self.relisted(None, n_features)
    }
}
