//! Trains dart. Each round drops some trees, grows new ones, and reweights both.

use std::collections::BTreeMap;

use hedgerow_core::data::AlignedFeatures;
use hedgerow_core::params::{ParamReader, ParamSet, ParamValue};
use hedgerow_core::plugin::{Booster, BoosterTrainer, Needs, Round, RowSet, SavedBooster, Shape};
use hedgerow_core::random::RandomKey;
use hedgerow_core::{Dataset, Error, Planes, Result};

use super::dropout::Dropout;
use super::margin_cache::{MarginBound, MarginCache};
use super::model::Dart;
use crate::error::never_started;
use crate::tree_builder::{ForestParams, TreeBuilder};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ParamValue)]
enum NormalizeType {
    #[default]
    Tree,
    Forest,
}

/// Boosted trees with dropout. Each round leaves some earlier trees out while it grows its own.
#[derive(ParamSet)]
pub(super) struct DartParams {
    #[param(flatten)]
    forest: ForestParams,
    #[param(flatten)]
    dropout: Dropout,
    /// Whether a new tree counts for as much as each dropped tree (tree), or as all of them
    /// together (forest).
    normalize_type: NormalizeType,
    /// The learning rate, which multiplies every leaf's weight.
    #[param(default = 0.3, min = 0, alias = "learning_rate")]
    eta: f32,
}

impl DartParams {
    /// What the dropped trees' weights are multiplied by, and the new trees' weight.
    fn reweighting(&self, n_dropped: usize) -> (f32, f32) {
        let (k, rate) = (n_dropped as f32, self.eta);
        match self.normalize_type {
            _ if n_dropped == 0 => (1.0, 1.0),
            NormalizeType::Tree => (k / (k + rate), 1.0 / (k + rate)),
            NormalizeType::Forest => (1.0 / (1.0 + rate), 1.0 / (1.0 + rate)),
        }
    }
}

pub(crate) struct DartTrainer {
    model: Dart,
    settings: DartParams,
    builder: TreeBuilder,
    shape: Shape,
    bound: MarginBound,
    caches: BTreeMap<RowSet, MarginCache>,
    /// The trees that the round in progress leaves out.
    dropped: Vec<usize>,
    /// The number of rounds and the weights, as they were at the bookmark.
    bookmark: Option<(usize, Vec<f32>)>,
}

impl DartTrainer {
    pub(crate) fn new(model: Dart, params: &ParamReader, shape: Shape) -> Result<Self> {
        let mut bound = MarginBound::default();
        model.trees().iter().for_each(|tree| bound.include(tree));
        Ok(Self {
            settings: params.read()?,
            builder: tree_builder(&model, params, shape)?,
            model,
            shape,
            bound,
            caches: BTreeMap::new(),
            dropped: Vec::new(),
            bookmark: None,
        })
    }

    /// Sets the `margins` of a set of rows to the model's. Those of the training rows leave out the
    /// dropped trees.
    fn update_margins(
        &mut self,
        set: RowSet,
        features: &AlignedFeatures<'_>,
        margins: &mut Planes<f32>,
    ) -> Result<()> {
        let cache = self.caches.get_mut(&set).ok_or_else(|| never_started(set))?;
        let mut weights = self.model.weights.clone();
        if set == RowSet::Training {
            self.dropped.iter().for_each(|&idx| weights[idx] = 0.0);
        }
        cache.update_margins(&self.model.gbtree, &weights, self.bound, features, margins)
    }
}

fn tree_builder(model: &Dart, params: &ParamReader, shape: Shape) -> Result<TreeBuilder> {
    let builder = TreeBuilder::new(&model.gbtree, params, shape)?;
    if builder.revises() {
        let problem = "update cannot revise trees under dropout, whose weights later rounds set";
        return Err(Error::param("process_type", problem));
    }
    Ok(builder)
}

impl BoosterTrainer for DartTrainer {
    fn booster(&self) -> &dyn SavedBooster {
        &self.model
    }

    fn check_plugins(&self, needs: &Needs<'_>) -> Result<()> {
        self.builder.check_plugins(needs)
    }

    fn start_margins(
        &mut self,
        set: RowSet,
        features: &AlignedFeatures<'_>,
        margins: &mut Planes<f32>,
    ) -> Result<()> {
        self.caches.insert(set, MarginCache::new(margins.clone())?);
        self.update_margins(set, features, margins)
    }

    fn begin_round(
        &mut self,
        data: &Dataset<'_>,
        key: RandomKey,
        margins: &mut Planes<f32>,
    ) -> Result<()> {
        self.dropped = self.settings.dropout.choose(&self.model.weights, key.named("dropout"));
        if self.dropped.is_empty() {
            return Ok(());
        }
        self.update_margins(RowSet::Training, &AlignedFeatures::as_is(data), margins)
    }

    fn boost(&mut self, round: &Round<'_>, margins: &mut Planes<f32>) -> Result<()> {
        let trees = self.builder.grow(round, None)?;
        let (shrinkage, new_weight) = self.settings.reweighting(self.dropped.len());
        let weights = self.model.weights_mut();
        self.dropped.drain(..).for_each(|idx| weights[idx] *= shrinkage);
        weights.extend(std::iter::repeat_n(new_weight, trees.len()));
        trees.iter().for_each(|(tree, _)| self.bound.include(tree));
        self.model.gbtree.push_round(trees);
        self.update_margins(RowSet::Training, &AlignedFeatures::as_is(round.data), margins)
    }

    fn advance_margins(
        &mut self,
        set: RowSet,
        features: &AlignedFeatures<'_>,
        _: usize,
        margins: &mut Planes<f32>,
    ) -> Result<()> {
        self.update_margins(set, features, margins)
    }

    fn reconfigure(&mut self, params: &ParamReader) -> Result<bool> {
        self.settings = params.read()?;
        self.builder.reconfigure(tree_builder(&self.model, params, self.shape)?, params)?;
        Ok(true)
    }

    fn bookmark(&mut self) {
        self.bookmark = Some((self.model.n_rounds(), self.model.weights.clone()));
    }

    fn bookmarked(&self) -> Result<Option<Box<dyn SavedBooster>>> {
        let Some((n_rounds, weights)) = &self.bookmark else { return Ok(None) };
        let mut model = self.model.clone();
        model.keep_rounds(&(0..*n_rounds).collect::<Vec<_>>())?;
        model.weights_mut().clone_from(weights);
        Ok(Some(Box::new(model)))
    }
}
