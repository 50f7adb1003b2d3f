//! Chooses the rounds to predict with, and keeps the best round that early stopping found.

use std::ops::Range;

use super::options::{PredictOptions, Rounds};
use super::trained::Model;
use crate::{Error, Result};

impl Model {
    /// The attribute in which XGBoost keeps the best round.
    pub const BEST_ROUND: &str = "best_iteration";
    /// The attribute in which XGBoost before 2.0 keeps each output's trees up to the best round.
    pub const BEST_TREE_LIMIT: &str = "best_ntree_limit";
    /// The attribute in which XGBoost keeps the best round's score.
    pub const BEST_SCORE: &str = "best_score";
    /// The attribute in which an unfinished model keeps a hex-encoded copy of itself from the best
    /// round.
    pub const BEST_MODEL: &str = "hedgerow_best_model";

    /// Drops every round after the first `n_rounds`, and keeps the attributes.
    pub fn truncate(&mut self, n_rounds: usize) -> Result<()> {
        if n_rounds < self.n_rounds() {
            self.booster.keep_rounds(&(0..n_rounds).collect::<Vec<_>>())?;
            self.sync_best_round();
            self.clear_fitted_state();
        }
        Ok(())
    }

    /// Drops the early-stopping attributes. Any change to the rounds makes them invalid.
    pub fn forget_best(&mut self) {
        for name in [Self::BEST_ROUND, Self::BEST_TREE_LIMIT, Self::BEST_SCORE, Self::BEST_MODEL] {
            self.set_attribute(name, None);
        }
    }

    /// The round, from 0, that early stopping found best.
    pub fn best_round(&self) -> Option<usize> {
        self.metadata.best_round
    }

    /// Sets or clears the best round, and with it the attribute `best_iteration`.
    pub fn set_best_round(&mut self, round: Option<usize>) -> Result<()> {
        if let Some(round) = round.filter(|&round| round >= self.n_rounds()) {
            let n_rounds = self.n_rounds();
            return Err(Error::model(format!("round {round} cannot be the best of {n_rounds}")));
        }
        self.set_attribute(Self::BEST_ROUND, round.map(|round| round.to_string()).as_deref());
        Ok(())
    }

    /// Sets or removes one attribute. `best_iteration` sets the [best round](Self::best_round) too,
    /// as it does in XGBoost's files and calls.
    pub fn set_attribute(&mut self, name: &str, value: Option<&str>) {
        match value {
            Some(value) => self.metadata.attributes.insert(name.to_owned(), value.to_owned()),
            None => self.metadata.attributes.remove(name),
        };
        if name == Self::BEST_ROUND {
            self.sync_best_round();
        }
    }

    pub(super) fn sync_best_round(&mut self) {
        let noted = self
            .metadata
            .attributes
            .get(Self::BEST_ROUND)
            .and_then(|text| text.trim().parse().ok());
        self.metadata.best_round = noted.filter(|&round| round < self.n_rounds());
    }

    /// The rounds that prediction uses by default: those up to the best round, if there is one and
    /// the booster's rounds are separable, and otherwise all.
    pub fn default_rounds(&self) -> Range<usize> {
        let best = self.best_round().filter(|_| self.booster.has_separate_rounds());
        0..best.map_or(self.n_rounds(), |best| best + 1)
    }

    /// The rounds that `options` ask for, checked against the model.
    pub(super) fn rounds_of(&self, options: &PredictOptions) -> Result<Range<usize>> {
        self.rounds_for(options, options.output.needs_fitted_state())
    }

    /// As `rounds_of`. `needs_fit` says whether the caller uses the baseline hazard or the
    /// intervals.
    pub(super) fn rounds_for(
        &self,
        options: &PredictOptions,
        needs_fit: bool,
    ) -> Result<Range<usize>> {
        let n_rounds = self.n_rounds();
        let rounds = match (&options.rounds, self.fitted_rounds()) {
            (Rounds::Range(rounds), _) => rounds.clone(),
            (_, Some(fitted)) if needs_fit => fitted,
            (Rounds::UpToBest, _) => self.default_rounds(),
            (Rounds::All, _) => 0..n_rounds,
        };
        if rounds.start > rounds.end || rounds.end > n_rounds {
            return Err(Error::model(format!(
                "asked for rounds {rounds:?}, but the model has {n_rounds}"
            )));
        }
        if rounds.len() == n_rounds || self.booster.has_separate_rounds() {
            return Ok(rounds);
        }
        let problem = format!("a {} model's rounds cannot be used apart", self.booster.name());
        if rounds.start > 0 {
            return Err(Error::model(format!("asked for rounds {rounds:?}, but {problem}")));
        }
        options.warnings.warn(format!("predicting with all {n_rounds} rounds, since {problem}"));
        Ok(0..n_rounds)
    }
}
