//! The settings of the candidates, for each effort and size of table.
//!
//! A blend gains most from candidates that err differently. So some grow deep trees with little
//! penalty, some draw their thresholds at random, and some start from a linear model.

use hedgerow_core::Params;
use hedgerow_core::params::ParamValue;
use hedgerow_train::overridden;

use crate::encoding::MAX_LEVELS;
use crate::problem::Problem;

/// How much time to spend on a better model.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ParamValue)]
#[non_exhaustive]
pub enum Effort {
    /// One candidate, at a high learning rate.
    Fast,
    /// A blend of three.
    #[default]
    Good,
    /// A blend of seven, with more folds and lower rates.
    Best,
}

/// One candidate's settings.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Recipe {
    rate: f64,
    depth: usize,
    /// If not 0, trees grow by their best leaf until they have this many.
    n_leaves: usize,
    /// The L2 penalty, and the least weight of a leaf, in units of a typical row's hessian.
    lambda: f64,
    min_weight: f64,
    column_share: f64,
    max_bin: usize,
    has_random_thresholds: bool,
    /// A category of more levels is replaced by target statistics.
    pub(crate) max_plain_levels: usize,
    /// A category of up to this many is split one level against the rest, and any other by sets.
    max_one_hot_levels: usize,
    /// The share of a linear model's margins from which the trees start.
    pub(crate) linear_share: f32,
}

const BALANCED: Recipe = Recipe {
    rate: 0.14,
    depth: 5,
    n_leaves: 0,
    lambda: 6.0,
    min_weight: 0.3,
    column_share: 0.3,
    max_bin: 128,
    has_random_thresholds: false,
    max_plain_levels: 5,
    max_one_hot_levels: 5,
    linear_share: 0.5,
};
const DEEP: Recipe = Recipe {
    depth: 7,
    lambda: 1.0,
    min_weight: 0.05,
    column_share: 0.5,
    max_bin: 256,
    linear_share: 0.0,
    ..BALANCED
};
const SMOOTH: Recipe = Recipe {
    depth: 6,
    column_share: 0.6,
    has_random_thresholds: true,
    linear_share: 0.9,
    ..BALANCED
};
const LEAFWISE: Recipe = Recipe { depth: 14, n_leaves: 20, max_bin: 128, ..DEEP };
const DEEP_AND_SMOOTH: Recipe = Recipe {
    depth: 8,
    lambda: 2.0,
    column_share: 1.0,
    max_bin: 128,
    has_random_thresholds: true,
    ..DEEP
};
const ONE_HOT: Recipe = Recipe {
    depth: 7,
    lambda: 3.0,
    min_weight: 0.1,
    column_share: 0.5,
    max_plain_levels: 40,
    max_one_hot_levels: 40,
    ..BALANCED
};
const SETS: Recipe =
    Recipe { depth: 6, max_plain_levels: MAX_LEVELS, linear_share: 1.0, ..BALANCED };
const QUICK: Recipe = Recipe { rate: 0.18, depth: 6, lambda: 4.0, column_share: 0.45, ..BALANCED };

/// What an effort comes to on one table.
pub(crate) struct Plan {
    /// The likeliest to win come first, in case time runs out.
    pub(crate) recipes: Vec<Recipe>,
    /// With 1, a single part of the rows is held out.
    pub(crate) n_folds: usize,
    /// How many models of all the rows train beside the folds', and stop at the same round.
    pub(crate) n_refits: usize,
    /// Whether the folds' models go into the result too.
    pub(crate) keeps_folds: bool,
    pub(crate) max_rounds: usize,
}

impl Plan {
    pub(crate) fn new(effort: Effort, n_rows: usize) -> Self {
        let (mut recipes, max_rounds) = match effort {
            Effort::Fast => (vec![QUICK], 250),
            Effort::Good => (vec![BALANCED, DEEP, SMOOTH], 500),
            Effort::Best => {
                let all = [BALANCED, DEEP, SMOOTH, LEAFWISE, ONE_HOT, DEEP_AND_SMOOTH, SETS];
                (all.map(|recipe| Recipe { rate: 0.7 * recipe.rate, ..recipe }).into(), 1500)
            }
        };
        // On few rows the mean of the folds is the steadier. On more, one refit is as good and smaller.
        let (n_folds, n_refits, keeps_folds) = match (effort, n_rows) {
            (Effort::Fast, ..100_000) => (4, 0, true),
            (Effort::Good, ..500) => (10, 0, true),
            (Effort::Good, ..2_000) => (5, 0, true),
            (Effort::Good, ..100_000) => (4, 1, false),
            (Effort::Best, ..2_000) => (10, 2, true),
            (Effort::Best, ..100_000) => (5, 3, true),
            (Effort::Good, ..300_000) | (Effort::Best, ..1_000_000) => (3, 0, true),
            _ => (1, 0, true),
        };
        // Many rows support deeper trees, which need fewer rounds.
        let extra_depth = usize::from(n_rows >= 100_000) + usize::from(n_rows >= 500_000);
        for recipe in &mut recipes {
            recipe.depth += extra_depth;
            recipe.n_leaves <<= 2 * extra_depth;
        }
        Self { recipes, n_folds, n_refits, keeps_folds, max_rounds }
    }
}

impl Recipe {
    /// The parameters of training: the user's, and the recipe's for the rest.
    pub(crate) fn params(&self, problem: &Problem<'_>) -> Params {
        let Problem { hessian_unit, rate_factor, .. } = *problem;
        let own = Params::new()
            .set("eta", (self.rate * rate_factor) as f32)
            .set("max_depth", self.depth)
            .set("lambda", (self.lambda * hessian_unit) as f32)
            .set("min_child_weight", (self.min_weight * hessian_unit) as f32)
            .set("max_leaves", self.n_leaves)
            .set("grow_policy", if self.n_leaves > 0 { "lossguide" } else { "depthwise" })
            .set("colsample_bynode", self.column_share)
            .set("max_bin", self.max_bin)
            .set("extra_trees", self.has_random_thresholds)
            .set("max_cat_to_onehot", self.max_one_hot_levels + 1)
            .set("cat_smooth", (20.0 * hessian_unit) as f32);
        overridden(&own, &problem.params)
    }
}
