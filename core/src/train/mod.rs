//! The one training loop, which Rust, the command line and Python all drive.

mod callback;
mod early_stopping;
mod general;
mod history;
mod session;

use std::time::{Duration, Instant};

pub use callback::{Callback, Flow};
pub(crate) use early_stopping::forget_best;
pub use early_stopping::{Best, EarlyStopping};
pub use general::{DefaultParams, Respell, UnknownParams, check_param_names, general_params};
pub use history::{History, Series};

use crate::{Dataset, Model, Params, Result, Warnings, threads};
use early_stopping::Watch;
use session::Session;

/// Callbacks that need not see every round are still called about this often.
const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// A training job: its parameters, validation sets and stopping rule.
#[must_use]
pub struct Training<'a> {
    plan: Plan<'a>,
    n_rounds: usize,
    early_stopping: Option<EarlyStopping>,
    callbacks: Vec<Box<dyn Callback + 'a>>,
}

/// What a [`Session`] is set up from.
struct Plan<'a> {
    params: Params,
    validation: Vec<(String, Dataset<'a>)>,
    start: Option<Model>,
    warnings: Warnings,
    unknown_params: UnknownParams,
}

/// What a training job produced.
#[derive(Debug)]
#[non_exhaustive]
pub struct Trained {
    /// The model. With early stopping, it ends at the best round.
    pub model: Model,
    /// Each metric on each validation set, for every round that was run.
    pub history: History,
    /// With early stopping, the best round and its score.
    pub best: Option<Best>,
}

impl<'a> Training<'a> {
    /// A job of `n_rounds` rounds, or fewer if it is stopped early.
    pub fn new(params: &Params, n_rounds: usize) -> Self {
        let plan = Plan {
            params: params.clone(),
            validation: Vec::new(),
            start: None,
            warnings: Warnings::default(),
            unknown_params: UnknownParams::Refuse,
        };
        Self { plan, n_rounds, early_stopping: None, callbacks: Vec::new() }
    }

    /// Reports the metrics on `data` after each round. The training data itself is free to score.
    pub fn validate_on(mut self, name: impl Into<String>, data: &Dataset<'a>) -> Self {
        self.plan.validation.push((name.into(), data.clone()));
        self
    }

    /// Stops when the last metric on the last validation set stops improving. Takes an
    /// [`EarlyStopping`], or just the number of rounds to wait.
    pub fn early_stopping(mut self, rule: impl Into<EarlyStopping>) -> Self {
        self.early_stopping = Some(rule.into());
        self
    }

    /// Adds the rounds to `model`, which keeps its objective and intercept.
    pub fn continue_from(mut self, model: Model) -> Self {
        self.plan.start = Some(model);
        self
    }

    /// Calls `callback` as training goes, on the thread that calls [`run`](Self::run).
    pub fn callback(mut self, callback: impl Callback + 'a) -> Self {
        self.callbacks.push(Box::new(callback));
        self
    }

    /// Changes parameters as training goes: `changes` is given each round's number, and returns
    /// those of the objective and the booster that are to have new values from then on. The data is
    /// not binned again.
    pub fn schedule(self, changes: impl FnMut(usize) -> Params + 'a) -> Self {
        self.callback(callback::Schedule(changes))
    }

    /// Sends warnings here, in place of standard error.
    pub fn warnings(mut self, warnings: Warnings) -> Self {
        self.plan.warnings = warnings;
        self
    }

    /// Sets what a parameter that no plugin knows leads to. The default is an error.
    pub fn unknown_params(mut self, policy: UnknownParams) -> Self {
        self.plan.unknown_params = policy;
        self
    }

    /// Trains on `data`.
    pub fn run(mut self, data: &Dataset<'a>) -> Result<Trained> {
        let mut session = Session::new(self.plan, data)?;
        let mut watch =
            self.early_stopping.map(|rule| Watch::new(rule, session.history())).transpose()?;
        let every_round = self.callbacks.iter().any(|callback| callback.needs_every_round());
        let mut n_left = self.n_rounds;
        while n_left > 0 {
            let mut changes = Params::new();
            for callback in &mut self.callbacks {
                changes.extend(callback.before_round(session.history())?.iter());
            }
            // Entering the pool costs as much as a small round, so stay in it when nobody minds.
            threads::install(session.n_threads(), || {
                if changes != Params::new() {
                    session.change_params(&changes)?;
                }
                let started = Instant::now();
                loop {
                    session.train_round()?;
                    let is_stale =
                        watch.as_mut().is_some_and(|watch| watch.is_stale(session.history()));
                    if watch.as_ref().is_some_and(|watch| watch.would_cut_here(session.history())) {
                        session.bookmark();
                    }
                    n_left = if is_stale { 0 } else { n_left - 1 };
                    if n_left == 0 || every_round || started.elapsed() >= POLL_INTERVAL {
                        return Ok(());
                    }
                }
            })?;
            for callback in &mut self.callbacks {
                if callback.after_round(session.history())? == Flow::Stop {
                    n_left = 0;
                }
            }
        }
        let (n_threads, context) = (session.n_threads(), session.context().clone());
        let (mut model, history) = session.finish(watch.as_ref().is_some_and(Watch::cuts))?;
        let best = watch.map(|watch| watch.conclude(&mut model)).transpose()?.flatten();
        threads::install(n_threads, || model.conclude(data, &context))?;
        Ok(Trained { model, history, best })
    }
}
