//! Trains gblinear. Each round passes every output's coefficients through the linear updater.
//!
//! Margins are then computed afresh from their starting values, so that they are a function of the
//! coefficients and not of the steps that led to them.

use std::collections::BTreeMap;

use hedgerow_core::data::AlignedFeatures;
use hedgerow_core::math::MinMax;
use hedgerow_core::params::{ParamReader, ParamSet};
use hedgerow_core::plugin::{
    self, Booster, BoosterTrainer, LinearUpdater, Margins, Needs, Round, RowSet, SavedBooster,
    Shape,
};
use hedgerow_core::{Dataset, Error, Planes, Result};

use super::listing;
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
    /// Whether the model's features have been chosen to suit the training data.
    is_listed: bool,
    /// The training data with only the listed features, unless the model keeps all.
    listed_data: Option<Dataset<'static>>,
    /// Each set's margins before the first round.
    starts: BTreeMap<RowSet, Planes<f32>>,
    bookmark: Option<GbLinear>,
}

impl GbLinearTrainer {
    pub(super) fn new(mut model: GbLinear, params: &ParamReader, shape: Shape) -> Result<Self> {
        let settings: GbLinearParams = params.read()?;
        let updater = plugin::create::<dyn LinearUpdater>(&settings.updater, params)?;
        if model.coefficients.is_empty() {
            model.coefficients = vec![vec![0.0]; shape.n_outputs];
            let listed = listing::is_worth_listing(0, shape.n_features).then(Vec::new);
            model.relist(listed, shape.n_features)?;
        }
        let (is_listed, listed_data, starts, bookmark) = Default::default();
        Ok(Self { model, settings, updater, is_listed, listed_data, starts, bookmark })
    }

    fn list_features(&mut self, Round { data, context, .. }: &Round<'_>) -> Result<()> {
        let listed = listing::choose(data, self.model.coefficients().used().0, context)?;
        self.listed_data =
            listed.as_deref().map(|listed| data.select_features(listed)).transpose()?;
        self.model.relist(listed, data.n_features())?;
        self.is_listed = true;
        Ok(())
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
        if !self.is_listed {
            self.list_features(round)?;
        }
        let mut listed_round = *round;
        listed_round.data = self.listed_data.as_ref().unwrap_or(round.data);
        self.restart(RowSet::Training, margins)?;
        let (mut change, mut are_scored) = (0.0f32, true);
        for (output_idx, beta) in self.model.coefficients.iter_mut().enumerate() {
            let before = beta.clone();
            let outcome = self.updater.update(
                &listed_round,
                output_idx,
                beta,
                margins.plane_mut(output_idx),
            )?;
            if !beta.iter().all(|value| value.is_finite()) {
                return Err(Error::data(
                    "training diverged: a coefficient is not finite. Lower eta, or raise lambda",
                ));
            }
            change = beta
                .iter()
                .zip(before)
                .map(|(new, old)| (new - old).abs())
                .fold(change, f32::larger);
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
