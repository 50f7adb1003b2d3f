//! Trains boosted trees without dropout, where a round never changes an earlier one.

use hedgerow_core::data::AlignedFeatures;
use hedgerow_core::params::{ParamReader, ParamSet};
use hedgerow_core::plugin::{Booster, BoosterTrainer, Needs, Round, RowSet, SavedBooster, Shape};
use hedgerow_core::{Error, Planes, Result};

use crate::dart::{DartTrainer, Dropout};
use crate::ensemble::GbTree;
use crate::predictor::Predictor;
use crate::tree_builder::{ForestParams, Forester};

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
    set_aside: GbTree,
    forester: Forester,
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
    let forester = Forester::new(&model, params, shape)?;
    let set_aside = if forester.revises() { std::mem::take(&mut model) } else { GbTree::default() };
    Ok(Box::new(GbTreeTrainer { model, set_aside, forester, shape }))
}

impl BoosterTrainer for GbTreeTrainer {
    fn check_plugins(&self, needs: &Needs<'_>) -> Result<()> {
        self.forester.check_plugins(needs)
    }

    fn booster(&self) -> &dyn SavedBooster {
        &self.model
    }

    fn boost(&mut self, round: &Round<'_>, margins: &mut Planes<f32>) -> Result<()> {
        if !self.forester.revises() {
            let trees = self.forester.grow(round, Some(margins))?;
            self.model.push_round(trees);
            return Ok(());
        }
        let round_idx = self.model.n_rounds();
        if round_idx >= self.set_aside.n_rounds() {
            let problem = format!(
                "update revises the rounds of a continued model, and there are only {round_idx}"
            );
            return Err(Error::param("process_type", problem));
        }
        let mut trees = self.set_aside.copy_round(round_idx);
        self.forester.revise(round, &mut trees, margins)?;
        self.model.push_round(trees);
        Ok(())
    }

    /// Compiles only the new trees, where the default method would compile the whole model each
    /// round.
    fn advance_margins(
        &mut self,
        _: RowSet,
        features: &AlignedFeatures<'_>,
        margins: &mut Planes<f32>,
    ) -> Result<()> {
        let new_trees = self.model.trees_of(self.model.last_round());
        Predictor::new(new_trees).add_all(features, margins.view_mut())
    }

    fn reconfigure(&mut self, params: &ParamReader) -> Result<bool> {
        let latest = if self.forester.revises() { &self.set_aside } else { &self.model };
        let forester = Forester::new(latest, params, self.shape)?;
        if forester.revises() != self.forester.revises() {
            return Err(Error::param("process_type", "it cannot change between rounds"));
        }
        self.forester = forester;
        Ok(!params.read::<Dropout>()?.is_on())
    }
}
