//! Which of a model's rounds it predicts with.

use std::ops::Range;

use super::{Model, Output, PredictOptions};
use crate::{Error, Result};

/// The attribute in which XGBoost keeps the best round.
pub(crate) const BEST_ROUND: &str = "best_iteration";

/// The rounds that a caller asks for.
#[derive(Clone, Debug, Default)]
pub(super) enum Rounds {
    #[default]
    UpToBest,
    All,
    Range(Range<usize>),
}

impl Model {
    /// The round, from 0, that early stopping found best.
    pub fn best_round(&self) -> Option<usize> {
        self.head.best_round
    }

    /// Sets or clears the best round, and with it the attribute `best_iteration`.
    pub fn set_best_round(&mut self, round: Option<usize>) -> Result<()> {
        if let Some(round) = round.filter(|&round| round >= self.n_rounds()) {
            let n_rounds = self.n_rounds();
            return Err(Error::model(format!("round {round} cannot be the best of {n_rounds}")));
        }
        self.set_attribute(BEST_ROUND, round.map(|round| round.to_string()).as_deref());
        Ok(())
    }

    /// Sets or removes one attribute. `best_iteration` sets the [best round](Self::best_round) too,
    /// as it does in XGBoost's files and calls.
    pub fn set_attribute(&mut self, name: &str, value: Option<&str>) {
        match value {
            Some(value) => self.head.attributes.insert(name.to_owned(), value.to_owned()),
            None => self.head.attributes.remove(name),
        };
        if name == BEST_ROUND {
            self.adopt_noted_best_round();
        }
    }

    pub(super) fn adopt_noted_best_round(&mut self) {
        let noted = self.head.attributes.get(BEST_ROUND).and_then(|text| text.trim().parse().ok());
        self.head.best_round = noted.filter(|&round| round < self.n_rounds());
    }

    /// The rounds that it predicts with unless told otherwise: those up to the best, if it has one
    /// and its rounds can be used apart, and otherwise all.
    pub fn default_rounds(&self) -> Range<usize> {
        let best = self.best_round().filter(|_| self.booster.has_separate_rounds());
        0..best.map_or(self.n_rounds(), |best| best + 1)
    }

    /// The rounds to predict with, all of which exist.
    pub(super) fn rounds_of(&self, options: &PredictOptions) -> Result<Range<usize>> {
        let output = options.output;
        let needs_fit = matches!(output, Output::Interval | Output::Survival | Output::MedianTime);
        self.rounds_for(options, needs_fit)
    }

    /// As `rounds_of`, for a use that `needs_fit`, the baseline hazard or the intervals, or does not.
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
