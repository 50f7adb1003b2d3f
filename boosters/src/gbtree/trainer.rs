//! Trains boosted trees without dropout, where a round never changes an earlier one.

use hedgerow_core::data::AlignedFeatures;
use hedgerow_core::params::{ParamReader, ParamSet};
use hedgerow_core::plugin::{
    Booster, BoosterTrainer, DeviceRound, Needs, Round, RowSet, SavedBooster, Shape,
};
use hedgerow_core::{Error, Planes, Result};

use crate::dart::{DartTrainer, Dropout};
use crate::ensemble::GbTree;
use crate::predictor::Predictor;
use crate::tree_builder::{ForestParams, TreeBuilder};

/// Boosted decision trees: each round adds a tree, or a forest, for each output. A `rate_drop`,
/// `one_drop` or `skip_drop` that is not zero makes it `dart`.
#[derive(ParamSet)]
pub(super) struct GbTreeParams {
    #[param(flatten)]
    forest: ForestParams,
}

struct GbTreeTrainer {
    model: GbTree,
    /// Under `process_type=update`, the rounds to revise, which come back into `model` one by one.
    to_revise: GbTree,
    builder: TreeBuilder,
    shape: Shape,
}

/// The trainer that continues `model`. It is dart's if `params` turn dropout on.
pub(super) fn choose(
    mut model: GbTree,
    params: &ParamReader,
    shape: Shape,
) -> Result<Box<dyn BoosterTrainer>> {
    if params.read::<Dropout>()?.is_on() {
        return Ok(Box::new(DartTrainer::new(model.into(), params, shape)?));
    }
    let builder = TreeBuilder::new(&model, params, shape)?;
    let to_revise = if builder.revises() { std::mem::take(&mut model) } else { GbTree::default() };
    Ok(Box::new(GbTreeTrainer { model, to_revise, builder, shape }))
}

impl BoosterTrainer for GbTreeTrainer {
    fn check_plugins(&self, needs: &Needs<'_>) -> Result<()> {
        self.builder.check_plugins(needs)
    }

    fn booster(&self) -> &dyn SavedBooster {
        &self.model
    }

    fn boost(&mut self, round: &Round<'_>, margins: &mut Planes<f32>) -> Result<()> {
        if !self.builder.revises() {
            let trees = self.builder.grow(round, Some(margins))?;
            self.model.push_round(trees);
            return Ok(());
        }
        let round_idx = self.model.n_rounds();
        if round_idx >= self.to_revise.n_rounds() {
            let problem = format!(
                "update revises the rounds of a continued model, and there are only {round_idx}"
            );
            return Err(Error::param("process_type", problem));
        }
        let mut trees = self.to_revise.copy_round(round_idx);
        self.builder.revise(round, &mut trees, margins)?;
        self.model.push_round(trees);
        Ok(())
    }

    fn boost_on_device(&mut self, round: &DeviceRound<'_>) -> Result<bool> {
        let trees = self.builder.grow_on_device(round)?;
        Ok(trees.map(|trees| self.model.push_round(trees)).is_some())
    }

    fn read_device_margins(&mut self, margins: &mut Planes<f32>) -> bool {
        self.builder.device_updater().is_some_and(|updater| updater.read_margins(margins))
    }

    /// Compiles only the new trees, where the default method would compile the whole model each
    /// round.
    fn advance_margins(
        &mut self,
        _: RowSet,
        features: &AlignedFeatures<'_>,
        n_rounds_before: usize,
        margins: &mut Planes<f32>,
    ) -> Result<()> {
        let new_trees = self.model.trees_of(n_rounds_before..self.model.n_rounds());
        Predictor::new(new_trees).add_all(features, margins.view_mut())
    }

    fn reconfigure(&mut self, params: &ParamReader) -> Result<bool> {
        let latest = if self.builder.revises() { &self.to_revise } else { &self.model };
        let builder = TreeBuilder::new(latest, params, self.shape)?;
        if builder.revises() != self.builder.revises() {
            return Err(Error::param("process_type", "it cannot change between rounds"));
        }
        self.builder.reconfigure(builder, params)?;
        Ok(!params.read::<Dropout>()?.is_on())
    }

    fn change_data(&mut self, params: &ParamReader) -> Result<bool> {
        self.reconfigure(params)
    }
}
