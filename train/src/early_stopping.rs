//! Stopping when a validation metric no longer improves.

use hedgerow_core::params::Settings;
use hedgerow_core::plugin::Direction;
use hedgerow_core::{Error, Model, Result};

use crate::history::History;

/// When to stop early, and what to keep.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct EarlyStopping {
    patience: usize,
    min_delta: f64,
    direction: Option<Direction>,
    keeps_later_rounds: bool,
}

impl EarlyStopping {
    /// Stops after `patience` rounds in a row with no new best, and cuts the model at the best.
    pub fn after(patience: usize) -> Self {
        Self { patience, min_delta: 0.0, direction: None, keeps_later_rounds: false }
    }

    /// Counts a round as a new best only if it wins by more than this.
    pub fn min_delta(self, min_delta: f64) -> Self {
        Self { min_delta, ..self }
    }

    /// Overrides the direction that the metric declares.
    pub fn direction(self, direction: Direction) -> Self {
        Self { direction: Some(direction), ..self }
    }

    /// Leaves the rounds after the best one in the model, as XGBoost does. They are used only
    /// when asked for.
    pub fn keep_later_rounds(self) -> Self {
        Self { keeps_later_rounds: true, ..self }
    }

    /// The rule, in a form that two jobs can compare.
    pub(crate) fn settings(&self) -> Settings {
        let EarlyStopping { patience, min_delta, direction, keeps_later_rounds } = *self;
        let maximizes = direction.map(|direction| direction == Direction::Maximize);
        let settings = [
            ("early_stopping_rounds", Some(patience.to_string())),
            ("min_delta", (min_delta > 0.0).then(|| min_delta.to_string())),
            ("maximize", maximizes.map(|maximizes| maximizes.to_string())),
            ("keep_later_rounds", keeps_later_rounds.then(|| true.to_string())),
        ];
        settings.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?))).collect()
    }
}

impl From<usize> for EarlyStopping {
    fn from(patience: usize) -> Self {
        Self::after(patience)
    }
}

/// The round with the best validation score.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Best {
    /// Its number, from 0.
    pub round: usize,
    /// Its score.
    pub score: f64,
}

impl Best {
    pub(crate) fn stored_in(model: &Model) -> Option<Self> {
        let (round, score) = (
            model.attributes().get(Model::BEST_ROUND)?,
            model.attributes().get(Model::BEST_SCORE)?,
        );
        Some(Self {
            round: round.parse().ok()?,
            score: score.parse().ok().filter(|x: &f64| !x.is_nan())?,
        })
    }
}

/// Tracks the best round under an [`EarlyStopping`] rule.
pub(crate) struct EarlyStopper {
    rule: EarlyStopping,
    best: Option<Best>,
    is_out_of_patience: bool,
}

impl EarlyStopper {
    /// `best` is the best of the rounds before the `history`, in a resumed job.
    pub(crate) fn new(
        rule: EarlyStopping,
        has_scores: bool,
        history: &History,
        best: Option<Best>,
    ) -> Result<Self> {
        let problem = if !has_scores {
            "it needs a validation set and a metric"
        } else if rule.patience == 0 {
            "it must wait at least 1 round"
        } else if rule.min_delta.is_nan() || rule.min_delta < 0.0 {
            "min_delta must be at least 0"
        } else {
            let is_out_of_patience = best.is_some_and(|best| {
                history.rounds().end.saturating_sub(best.round) > rule.patience
            });
            return Ok(Self { rule, best, is_out_of_patience });
        };
        Err(Error::param("early_stopping_rounds", problem))
    }

    pub(crate) fn rule(&self) -> EarlyStopping {
        self.rule
    }

    /// Compares the latest round with the best.
    pub(crate) fn observe(&mut self, history: &History) {
        let Some(series) = history.series().last() else { return };
        let Some(&score) = series.values.last() else { return };
        let round = history.rounds().end - 1;
        let beats = |best: Best| match self.rule.direction.unwrap_or(series.direction) {
            Direction::Minimize => score < best.score - self.rule.min_delta,
            Direction::Maximize => score > best.score + self.rule.min_delta,
        };
        if !score.is_nan() && self.best.is_none_or(beats) {
            self.best = Some(Best { round, score });
        }
        self.is_out_of_patience =
            self.best.is_some_and(|best| round - best.round >= self.rule.patience);
    }

    pub(crate) fn is_out_of_patience(&self) -> bool {
        self.is_out_of_patience
    }

    pub(crate) fn best(&self) -> Option<Best> {
        self.best
    }

    /// Whether the model is to be cut at the latest round, unless a better one follows.
    pub(crate) fn would_truncate_here(&self, history: &History) -> bool {
        self.truncates() && self.best.is_some_and(|best| best.round + 1 == history.rounds().end)
    }

    /// Whether the model is to end at its best round.
    pub(crate) fn truncates(&self) -> bool {
        self.best.is_some() && !self.rule.keeps_later_rounds
    }

    pub(crate) fn note_best(&self, model: &mut Model) {
        let Some(best) = self.best else { return };
        model.set_attribute(Model::BEST_ROUND, Some(&best.round.to_string()));
        model.attributes_mut().insert(Model::BEST_SCORE.to_owned(), best.score.to_string());
    }

    /// Notes the best round in `model`, and cuts it there.
    pub(crate) fn finish(&self, model: &mut Model) -> Result<()> {
        let Some(best) = self.best else { return Ok(()) };
        self.note_best(model);
        if self.truncates() {
            model.truncate(best.round + 1)?;
        }
        Ok(())
    }
}
