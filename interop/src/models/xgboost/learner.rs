//! Converts the contents of an XGBoost file, in any format, to a model that predicts as the release
//! which saved it did.

use std::collections::BTreeMap;

use hedgerow_boosters::{from_coefficients, from_trees};
use hedgerow_core::data::{Categories, LevelType, Schema};
use hedgerow_core::foreign::{self, Start};
use hedgerow_core::plugin::{Link, SavedBooster, SavedObjective};
use hedgerow_core::tree::{Rule, Tree};
use hedgerow_core::{Error, Model, Result};
use hedgerow_support::{limits, quoted};

use super::metadata::Metadata;
use super::objective::Objective;
use super::version::Version;

/// The contents of an XGBoost model file, in XGBoost's own terms.
pub(super) struct Learner {
    pub(super) version: Version,
    pub(super) objective: Objective,
    /// One number for all outputs, or one for each.
    pub(super) base_score: Vec<f32>,
    pub(super) n_features: usize,
    pub(super) n_outputs: usize,
    pub(super) feature_names: Vec<String>,
    pub(super) categorical: BTreeMap<usize, Categories>,
    pub(super) level_types: BTreeMap<usize, LevelType>,
    pub(super) attributes: BTreeMap<String, String>,
    pub(super) booster: Booster,
}

pub(super) enum Booster {
    Trees(Ensemble),
    /// For each feature and then the bias, a weight for each output.
    Linear {
        weights: Vec<f32>,
        n_rounds: u32,
    },
}

#[derive(Default)]
pub(super) struct Ensemble {
    pub(super) trees: Vec<Tree>,
    /// The output that each tree adds to.
    pub(super) outputs: Vec<u32>,
    /// The index of each round's first tree, and then the number of trees. Empty if the file does
    /// not say.
    pub(super) round_bounds: Vec<usize>,
    /// `num_parallel_tree`, or 0 if the file does not say.
    pub(super) forest_size: usize,
    /// Dart's tree weights. The list may cover only the first trees.
    pub(super) weights: Option<Vec<f32>>,
}

impl Learner {
    pub(super) fn into_model(mut self) -> Result<Model> {
        limits::check("features", self.n_features, limits::MAX_FEATURES)?;
        limits::check("outputs", self.n_outputs, limits::MAX_OUTPUTS)?;
        let objective = self.objective.create(self.n_outputs, self.version)?;
        let start = self.start(&*objective)?;
        let booster = match self.booster {
            Booster::Trees(mut ensemble) => {
                ensemble.apply_tree_limit(&mut self.attributes, self.n_outputs)?;
                // Early files with categories do not list their features' types.
                for feature_idx in ensemble.trees.iter().flat_map(categorical_features) {
                    self.categorical.entry(feature_idx).or_insert(Categories::Codes);
                }
                ensemble.into_booster(self.n_outputs)?
            }
            Booster::Linear { weights, n_rounds } => {
                linear_booster(&weights, n_rounds, self.n_features, self.n_outputs)?
            }
        };
        let metadata = Metadata::take_from(&mut self.attributes)?;
        let schema = Schema::numeric(self.n_features)
            .with_feature_names(Some(self.feature_names).filter(|names| !names.is_empty()))
            .with_categorical(self.categorical)
            .with_level_types(self.level_types);
        let mut model = foreign::assemble(schema, objective, start, booster)?;
        metadata.restore(&mut model)?;
        *model.attributes_mut() = self.attributes;
        super::date_parts::restore(&mut model)?;
        Ok(model)
    }

    fn start(&self, objective: &dyn SavedObjective) -> Result<Start> {
        let n_outputs = self.n_outputs;
        let scores = match self.base_score.as_slice() {
            &[score] => vec![score; n_outputs],
            scores if scores.len() == n_outputs => scores.to_vec(),
            scores => {
                let n_scores = scores.len();
                let problem = format!("base_score has {n_scores} numbers for {n_outputs} outputs");
                return Err(Error::model(problem));
            }
        };
        if self.version[0] == 0 {
            return Ok(Start::Intercept(scores));
        }
        if self.objective.takes_logit_of_base_score(self.version) {
            let margins = scores.into_iter().map(|score| Link::Logit.margin(score));
            return margins.collect::<Result<_>>().map(Start::Intercept);
        }
        Ok(match self.booster {
            // gblinear saves an intercept for each output, but uses the first for all.
            Booster::Linear { .. } if n_outputs > 1 => {
                Start::Intercept(vec![objective.link(&scores)?[0]; n_outputs])
            }
            _ => Start::BaseScore(scores),
        })
    }
}

impl Ensemble {
    fn into_booster(self, n_outputs: usize) -> Result<Box<dyn SavedBooster>> {
        let n_trees = self.trees.len();
        if self.outputs.len() != n_trees {
            let n_given = self.outputs.len();
            return Err(Error::model(format!("tree_info has {n_given} items for {n_trees} trees")));
        }
        let sizes = self.round_sizes(n_outputs)?;
        let outputs = self.outputs.into_iter().map(|output_idx| output_idx as usize);
        let mut placed = self.trees.into_iter().zip(outputs);
        let rounds = sizes.into_iter().map(|size| placed.by_ref().take(size).collect()).collect();
        let weights = self.weights.map(|mut weights| {
            weights.resize(n_trees.max(weights.len()), 1.0);
            weights
        });
        Ok(from_trees(rounds, weights))
    }

    /// Reconciles `best_ntree_limit` with `best_iteration`. Alone, the limit gives the best round.
    /// Together they give `num_parallel_tree`, which files from before 1.6 omit.
    fn apply_tree_limit(
        &mut self,
        attributes: &mut BTreeMap<String, String>,
        n_outputs: usize,
    ) -> Result<()> {
        let number = |name| attributes.get(name).and_then(|text| text.trim().parse::<usize>().ok());
        let Some(limit @ 1..) = number(Model::BEST_TREE_LIMIT) else { return Ok(()) };
        if let Some(n_rounds) = number(Model::BEST_ROUND).map(|best| best.saturating_add(1)) {
            let forest_size = limit / n_rounds;
            let fits = limit.is_multiple_of(n_rounds)
                && limit <= self.trees.len()
                && self.trees.len().is_multiple_of(forest_size);
            if fits && n_outputs == 1 && self.forest_size <= 1 {
                self.forest_size = forest_size;
            }
        } else if let Some(&round_size) = self.round_sizes(n_outputs)?.first() {
            let n_rounds = limit.saturating_mul(n_outputs).div_ceil(round_size.max(1));
            attributes.insert(Model::BEST_ROUND.to_owned(), (n_rounds - 1).to_string());
        }
        Ok(())
    }

    /// The number of trees in each round.
    fn round_sizes(&self, n_outputs: usize) -> Result<Vec<usize>> {
        let (bounds, n_trees) = (&self.round_bounds, self.trees.len());
        if let (Some(&first), Some(&last)) = (bounds.first(), bounds.last()) {
            if first != 0 || last != n_trees || !bounds.is_sorted() {
                let problem = format!("iteration_indptr does not rise from 0 to {n_trees} trees");
                return Err(Error::model(problem));
            }
            return Ok(bounds.windows(2).map(|pair| pair[1] - pair[0]).collect());
        }
        let n_forests = n_outputs / self.trees.first().map_or(1, Tree::width);
        let forest_size = match n_forests {
            0 | 1 => self.forest_size,
            // Old files omit `num_parallel_tree`, but with several outputs the order of the trees
            // reveals it.
            _ => self.outputs.iter().take_while(|&&output_idx| output_idx == 0).count(),
        };
        let size = n_forests.saturating_mul(forest_size.max(1)).max(1);
        Ok(self.outputs.chunks(size).map(<[u32]>::len).collect())
    }
}

fn categorical_features(tree: &Tree) -> impl Iterator<Item = usize> {
    let splits = (0..tree.n_nodes()).filter_map(|node| Some(&tree.branch(node)?.split));
    let categorical = splits.filter(|split| matches!(split.rule, Rule::RightCategories(_)));
    categorical.map(|split| split.feature_idx as usize)
}

fn linear_booster(
    weights: &[f32],
    n_rounds: u32,
    n_features: usize,
    n_outputs: usize,
) -> Result<Box<dyn SavedBooster>> {
    if (n_features + 1).checked_mul(n_outputs) != Some(weights.len()) {
        return Err(Error::model(format!(
            "it has {} weights for {n_features} features and {n_outputs} outputs",
            weights.len()
        )));
    }
    let of_output = |idx| weights[idx..].iter().step_by(n_outputs).copied().collect();
    // Only JSON from 1.5 on records the rounds. Non-zero weights imply at least one.
    let n_rounds = n_rounds.max(weights.iter().any(|&weight| weight != 0.0).into());
    Ok(from_coefficients((0..n_outputs).map(of_output).collect(), n_rounds))
}

pub(super) fn unknown_booster(name: &str) -> Error {
    Error::model(format!("its booster is {}; expected gbtree, dart or gblinear", quoted(name)))
}
