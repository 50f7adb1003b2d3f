//! Monotone constraints, which fix the direction of a feature's effect, and interaction
//! constraints, which limit the features that may share a path from the root.

use hedgerow_core::data::Schema;
use hedgerow_core::params::ParamSet;
use hedgerow_core::{Error, Result};

/// Limits on the shape of the learned function.
#[derive(Clone, Debug, ParamSet)]
pub(crate) struct Constraints {
    /// For each feature in order: 1 if the prediction may only rise with it, -1 if only fall, and
    /// 0 if either. A short list is padded with 0. A categorical feature must be ordered, or have
    /// ascending numbers or booleans as its categories.
    #[param(min = -1, max = 1)]
    monotone_constraints: Vec<i32>,
    /// Groups of feature indices, as in `[[0,1],[2,3,4]]`. The features on one path must all come
    /// from one group, so a feature in none is followed only by itself.
    interaction_constraints: Vec<Vec<u32>>,
}

impl Constraints {
    /// Checks that the constraints are about features that exist, and that have an order if they
    /// need one.
    pub(crate) fn check(&self, schema: &Schema) -> Result<()> {
        let (n_signs, n_features) = (self.monotone_constraints.len(), schema.n_features());
        if n_signs > n_features {
            return Err(Error::param(
                "monotone_constraints",
                format!("got {n_signs} signs for {n_features} features"),
            ));
        }
        let lacks_order =
            |&idx: &usize| self.monotone_constraints[idx] != 0 && !schema.has_order(idx);
        if let Some(feature_idx) = (0..n_signs).find(lacks_order) {
            return Err(Error::param(
                "monotone_constraints",
                format!(
                    "{} has categories in no known order; give it as numbers or as an ordered \
                     category, or give it the sign 0",
                    schema.describe_feature(feature_idx)
                ),
            ));
        }
        match self.interaction_constraints.iter().flatten().find(|&&idx| idx as usize >= n_features)
        {
            Some(idx) => Err(Error::param(
                "interaction_constraints",
                format!("got feature {idx}, but there are {n_features}"),
            )),
            None => Ok(()),
        }
    }

    /// The monotone sign of each of `features`. Empty if there are no monotone constraints.
    pub(crate) fn signs(&self, features: &[u32]) -> Vec<i8> {
        let sign =
            |&idx: &u32| self.monotone_constraints.get(idx as usize).map_or(0, |&sign| sign as i8);
        if self.is_monotone() { features.iter().map(sign).collect() } else { Vec::new() }
    }

    pub(crate) fn is_monotone(&self) -> bool {
        self.monotone_constraints.iter().any(|&sign| sign != 0)
    }

    /// The path of the children of a node that has `path` and splits on `feature_idx`. A path lists
    /// distinct features, and stays empty without interaction constraints.
    pub(crate) fn path_below(&self, path: &[u32], feature_idx: u32) -> Vec<u32> {
        let is_new = !self.interaction_constraints.is_empty() && !path.contains(&feature_idx);
        path.iter().copied().chain(is_new.then_some(feature_idx)).collect()
    }

    /// The features that may follow `path`, or `None` if all may.
    pub(crate) fn allowed_after<'a>(
        &'a self,
        path: &'a [u32],
    ) -> Option<impl Iterator<Item = u32>> {
        let holds_path =
            |group: &&Vec<u32>| path.iter().all(|feature_idx| group.contains(feature_idx));
        let groups = self.interaction_constraints.iter().filter(holds_path);
        (!path.is_empty()).then(|| groups.flatten().chain(path).copied())
    }
}
