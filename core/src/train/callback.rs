//! Watching a training job, and stopping it.

use super::History;
use crate::Result;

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
    /// Called after a round. An error ends training and is returned from it.
    fn after_round(&mut self, history: &History) -> Result<Flow>;

    /// Whether to be called after each round, or only some twenty times a second and after the
    /// last. Saying no speeds up training whose rounds are short.
    fn needs_every_round(&self) -> bool {
        true
    }
}

impl<F: FnMut(&History) -> Result<Flow>> Callback for F {
    fn after_round(&mut self, history: &History) -> Result<Flow> {
        self(history)
    }
}
