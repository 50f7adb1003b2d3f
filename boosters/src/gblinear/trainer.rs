//! Trains gblinear. Each round passes every output's coefficients through the linear updater.
//!
//! Margins are then computed afresh from their starting values, so that they are a function of the
//! coefficients and not of the steps that led to them.

use std::collections::BTreeMap;

use hedgerow_core::data::AlignedFeatures;
use hedgerow_core::params::{ParamReader, ParamSet};
use hedgerow_core::plugin::{
    self, Booster, BoosterTrainer, LinearUpdater, Margins, Needs, Round, RowSet, SavedBooster,
    Shape,
};
use hedgerow_core::{Error, Planes, Result};
use hedgerow_support::memory;

use super::model::GbLinear;
use crate::error::never_started;

/// A linear model of the numeric features, with an elastic net penalty.
#[derive(ParamSet)]
pub(super) struct GbLinearParams {
    /// The linear updater that fits the coefficients.
    #[param(default = "shotgun")]
    updater: String,
    /// Once a round moves no coefficient by more than this, later rounds change nothing; 0 is off.
    #[param(min = 0)]
    tolerance: f32,
}

pub(super) struct GbLinearTrainer {
    model: GbLinear,
    settings: GbLinearParams,
    updater: Box<dyn LinearUpdater>,
    /// Each set's margins before the first round.
    starts: BTreeMap<RowSet, Planes<f32>>,
    bookmark: Option<GbLinear>,
}

impl GbLinearTrainer {
    pub(super) fn new(mut model: GbLinear, params: &ParamReader, shape: Shape) -> Result<Self> {
        let settings: GbLinearParams = params.read()?;
        let updater = plugin::create::<dyn LinearUpdater>(&settings.updater, params)?;
        while model.coefficients.len() < shape.n_outputs {
            model.coefficients.push(memory::try_zeroed(shape.n_features + 1)?);
        }
        Ok(Self { model, settings, updater, starts: BTreeMap::new(), bookmark: None })
    }

    fn has_converged(&self) -> bool {
        let tolerance = self.settings.tolerance;
        tolerance > 0.0 && self.model.last_change.is_some_and(|change| change <= tolerance)
    }

    fn restart(&self, set: RowSet, margins: &mut Planes<f32>) -> Result<()> {
        let start = self.starts.get(&set).ok_or_else(|| never_started(set))?;
        margins.view_mut().assign(&start.view());
        Ok(())
    }
}

impl BoosterTrainer for GbLinearTrainer {
    fn booster(&self) -> &dyn SavedBooster {
        &self.model
    }

    fn check_plugins(&self, needs: &Needs<'_>) -> Result<()> {
        needs.check::<dyn LinearUpdater>(&self.settings.updater, self.updater.capabilities())?;
        self.updater.check_plugins(needs)
    }

    fn start_margins(
        &mut self,
        set: RowSet,
        features: &AlignedFeatures<'_>,
        margins: &mut Planes<f32>,
    ) -> Result<()> {
        self.starts.insert(set, margins.clone());
        self.advance_margins(set, features, 0, margins)
    }

    fn boost(&mut self, round: &Round<'_>, margins: &mut Planes<f32>) -> Result<()> {
        // The updater may have been replaced since the first round.
        plugin::check_capabilities(self, round.data, round.context)?;
        self.model.n_rounds = self.model.n_rounds.saturating_add(1);
        if self.has_converged() {
            return Ok(());
        }
        self.restart(RowSet::Training, margins)?;
        let (mut change, mut are_scored) = (0.0f32, true);
        for (output_idx, beta) in self.model.coefficients.iter_mut().enumerate() {
            let before = beta.clone();
            let outcome =
                self.updater.update(round, output_idx, beta, margins.plane_mut(output_idx))?;
            if !beta.iter().all(|value| value.is_finite()) {
                return Err(Error::data(
                    "training diverged: a coefficient is not finite. Lower eta, or raise lambda",
                ));
            }
            change =
                beta.iter().zip(before).map(|(new, old)| (new - old).abs()).fold(change, f32::max);
            are_scored &= outcome == Margins::Updated;
        }
        self.model.last_change = Some(change);
        if !are_scored {
            self.advance_margins(
                RowSet::Training,
                &AlignedFeatures::as_is(round.data),
                0,
                margins,
            )?;
        }
        Ok(())
    }

    fn advance_margins(
        &mut self,
        set: RowSet,
        features: &AlignedFeatures<'_>,
        _: usize,
        margins: &mut Planes<f32>,
    ) -> Result<()> {
        self.restart(set, margins)?;
        self.model.add_margins(features, 0..self.model.n_rounds(), margins.view_mut())
    }

    fn reconfigure(&mut self, params: &ParamReader) -> Result<bool> {
        let settings: GbLinearParams = params.read()?;
        if settings.updater == self.settings.updater {
            self.updater.reconfigure(params)?;
        } else {
            self.updater = plugin::create::<dyn LinearUpdater>(&settings.updater, params)?;
        }
        self.settings = settings;
        Ok(true)
    }

    fn bookmark(&mut self) {
        self.bookmark = Some(self.model.clone());
    }

    fn bookmarked(&self) -> Result<Option<Box<dyn SavedBooster>>> {
        Ok(self.bookmark.as_ref().map(SavedBooster::clone_box))
    }
}
