//! The options of a prediction or an evaluation.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use super::output::Output;
use crate::data::Number;
use crate::{Error, Result, Warnings};

/// How to predict. The default is [`Output::Value`] from the rounds up to the
/// [best](crate::Model::best_round), on every core.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct PredictOptions {
    pub(super) output: Output,
    pub(super) rounds: Rounds,
    pub(super) times: Arc<[f32]>,
    pub(super) n_threads: usize,
    pub(super) warnings: Warnings,
    pub(super) is_cancelled: Option<Arc<AtomicBool>>,
}

impl PredictOptions {
    /// The default options.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets what to predict.
    pub fn output(self, output: Output) -> Self {
        Self { output, ..self }
    }

    /// Uses only these rounds, and the intercept.
    pub fn rounds(self, rounds: Range<usize>) -> Self {
        Self { rounds: Rounds::Range(rounds), ..self }
    }

    /// Uses the rounds after the best one too, as XGBoost's `Booster.predict` does. Intervals and
    /// Cox survival curves still come from the rounds that they were fitted to.
    pub fn all_rounds(self) -> Self {
        Self { rounds: Rounds::All, ..self }
    }

    /// Sets the times at which survival curves are evaluated, for [`Output::Survival`] and for
    /// metrics such as `integrated-brier`.
    pub fn times(self, times: impl IntoIterator<Item = impl Number>) -> Self {
        Self { times: times.into_iter().map(Number::to_f32).collect(), ..self }
    }

    /// Sets the number of threads. Zero means every core.
    pub fn threads(self, n_threads: usize) -> Self {
        Self { n_threads, ..self }
    }

    /// Sets where warnings go, such as the count of unseen categories.
    pub fn warnings(self, warnings: Warnings) -> Self {
        Self { warnings, ..self }
    }

    /// Makes a table's prediction stop soon after another thread sets `flag`, and return an error.
    pub fn cancel_on(self, flag: Arc<AtomicBool>) -> Self {
        Self { is_cancelled: Some(flag), ..self }
    }

    pub(super) fn check_times(&self) -> Result<()> {
        match self.times.iter().find(|time| !(0.0..f32::INFINITY).contains(time)) {
            Some(time) => {
                Err(Error::param("times", format!("got {time}; expected a time from 0 on")))
            }
            None => Ok(()),
        }
    }
}

/// The rounds that a caller asks for.
#[derive(Clone, Debug, Default)]
pub(super) enum Rounds {
    #[default]
    UpToBest,
    All,
    Range(Range<usize>),
}
