//! Builds boosters from the trees or coefficients of another library's model.

use hedgerow_core::plugin::SavedBooster;
use hedgerow_core::tree::Tree;

use crate::dart::Dart;
use crate::ensemble::GbTree;
use crate::gblinear::GbLinear;

/// A tree booster. `rounds` lists each round's trees, each with the first output that it adds to.
/// With `weights`, one for each tree, the result is a dart booster.
///
/// The trees are not checked until the booster becomes part of a model.
pub fn from_trees(
    rounds: Vec<Vec<(Tree, usize)>>,
    weights: Option<Vec<f32>>,
) -> Box<dyn SavedBooster> {
    let gbtree = GbTree::from_rounds(rounds);
    match weights {
        Some(weights) => Box::new(Dart::new(gbtree, weights)),
        None => Box::new(gbtree),
    }
}

/// A linear booster: for each output, a coefficient for each feature and then the bias.
///
/// The coefficients are not checked until the booster becomes part of a model.
pub fn from_coefficients(coefficients: Vec<Vec<f32>>, n_rounds: u32) -> Box<dyn SavedBooster> {
    Box::new(GbLinear::new(coefficients, n_rounds))
}
