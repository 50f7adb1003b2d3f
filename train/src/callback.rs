//! Watching a training job, and stopping it.

use hedgerow_core::{Params, Result};

use super::History;

/// Whether training should go on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flow {
    /// Go on.
    Continue,
    /// Stop, and keep the model so far.
    Stop,
}

/// Something to call between rounds. A closure that takes a [`History`] is one.
pub trait Callback {
    /// Called once, before any round, if the job carries on from a checkpoint. An error ends it.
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

    /// Called after a round. An error ends training and is returned from it.
    fn after_round(&mut self, history: &History) -> Result<Flow>;

    /// Whether to be called around each round, or only some twenty times a second and after the
    /// last. Saying no speeds up training whose rounds are short.
    fn needs_every_round(&self) -> bool {
        true
    }
}

/// Gives the parameters that change at each round, from its number.
pub(super) struct Schedule<F>(pub(super) F);

impl<F: FnMut(usize) -> Params> Callback for Schedule<F> {
    fn before_round(&mut self, history: &History) -> Result<Params> {
        Ok(self.0(history.rounds().end))
    }

    fn after_round(&mut self, _: &History) -> Result<Flow> {
        Ok(Flow::Continue)
    }
}

impl<F: FnMut(&History) -> Result<Flow>> Callback for F {
    fn after_round(&mut self, history: &History) -> Result<Flow> {
        self(history)
    }
}
