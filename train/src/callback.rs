//! Watching a training job, changing it and stopping it.

use hedgerow_core::{Model, Params, Result};

use crate::history::History;
use crate::state::TrainingState;

/// Whether training should go on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flow {
    /// Go on.
    Continue,
    /// Stop, and keep the model so far.
    Stop,
}

/// A point in a training job at which callbacks are called.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event {
    /// The job is set up, and has resumed from its checkpoint if it has one.
    Start,
    /// A round is about to be trained.
    BeforeRound,
    /// A round has been trained and scored.
    AfterRound,
}

/// Something to call between rounds. A closure that takes a [`History`] is one.
///
/// An error from any method ends training, and is returned from it.
pub trait Callback {
    /// Called once, before any round, if the job carries on from a checkpoint's rounds.
    fn after_resuming(&mut self, history: &History) -> Result<()> {
        let _ = history;
        Ok(())
    }

    /// Called before a round, whose number is `history.rounds().end`. Returns the parameters of the
    /// objective and the booster that are to have new values from then on.
    fn before_round(&mut self, history: &History) -> Result<Params> {
        let _ = history;
        Ok(Params::new())
    }

    /// Called after a round.
    fn after_round(&mut self, history: &History) -> Result<Flow> {
        let _ = history;
        Ok(Flow::Continue)
    }

    /// Calls whichever of the methods above suits the `event`. Override it to reach the
    /// [running models](TrainingState::models), to score, copy or change them.
    fn on_event(&mut self, event: Event, state: &TrainingState<'_>) -> Result<Flow> {
        match event {
            Event::Start if state.n_rounds() > 0 => self.after_resuming(state.history())?,
            Event::Start => {}
            Event::BeforeRound => {
                let changes = self.before_round(state.history())?;
                if changes != Params::new() {
                    state.models().iter().try_for_each(|model| model.change_params(&changes))?;
                }
            }
            Event::AfterRound => return self.after_round(state.history()),
        }
        Ok(Flow::Continue)
    }

    /// Whether to be called around each round, or only some twenty times a second and after the
    /// last. Saying no speeds up training whose rounds are short.
    fn needs_every_round(&self) -> bool {
        true
    }

    /// Whether it may change the running models after a round. If so, a round after which any
    /// callback fails is not saved in a checkpoint, since it could lack those changes.
    fn changes_models_after_round(&self) -> bool {
        false
    }
}

impl<F: FnMut(&History) -> Result<Flow>> Callback for F {
    fn after_round(&mut self, history: &History) -> Result<Flow> {
        self(history)
    }
}

/// A function from a round's number to the parameters that change at that round.
pub(crate) struct Schedule<F>(pub(crate) F);

impl<F: FnMut(usize) -> Params> Callback for Schedule<F> {
    fn before_round(&mut self, history: &History) -> Result<Params> {
        Ok(self.0(history.rounds().end))
    }
}

/// Gives `take` the models that the job would produce, after every `period` rounds.
pub(crate) struct Snapshots<F> {
    pub(crate) period: usize,
    pub(crate) take: F,
}

impl<F: FnMut(&Model) -> Result<()>> Callback for Snapshots<F> {
    fn on_event(&mut self, event: Event, state: &TrainingState<'_>) -> Result<Flow> {
        if event == Event::AfterRound && state.n_rounds().is_multiple_of(self.period) {
            state.results()?.iter().try_for_each(|trained| (self.take)(&trained.model))?;
        }
        Ok(Flow::Continue)
    }
}
