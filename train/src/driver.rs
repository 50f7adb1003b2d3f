//! The loop over rounds, with the callbacks and checkpoints between them.

use std::time::{Duration, Instant};

use hedgerow_core::params::Settings;
use hedgerow_core::{Dataset, Error, Reduce, Result};
use hedgerow_support::threads;

use crate::callback::{Callback, Event, Flow};
use crate::checkpoint::{Checkpointer, Checkpoints};
use crate::config::SessionConfig;
use crate::early_stopping::EarlyStopping;
use crate::functions::Functions;
use crate::state::TrainingState;

/// Callbacks that need not see every round are still called about this often.
const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// How long a job runs, and what it calls as it goes.
#[derive(Default)]
pub(crate) struct Driver<'a> {
    pub(crate) n_rounds: usize,
    pub(crate) early_stopping: Option<EarlyStopping>,
    pub(crate) checkpoints: Option<Checkpoints>,
    pub(crate) callbacks: Vec<Box<dyn Callback + 'a>>,
    pub(crate) functions: Functions<'a>,
    /// Set once the job is set up, on the workers that save checkpoints.
    checkpointer: Option<Checkpointer>,
}

impl<'a> Driver<'a> {
    pub(crate) fn new(n_rounds: usize) -> Self {
        Self { n_rounds, ..Self::default() }
    }

    /// The options here that shape the model, in a form that two jobs can compare.
    pub(crate) fn settings(&self) -> Settings {
        let mut settings = self.functions.settings();
        settings.extend(self.early_stopping.iter().flat_map(EarlyStopping::settings));
        settings
    }

    /// Sets up a model for each of `inputs`, and resumes them from any checkpoint.
    pub(crate) fn set_up(
        &mut self,
        inputs: Vec<(SessionConfig<'a>, Dataset<'a>)>,
    ) -> Result<TrainingState<'a>> {
        let mut state = TrainingState::new(inputs, self.n_rounds, self.early_stopping)?;
        if state.context().any(self.checkpoints.is_some())? {
            let (checkpoints, settings) = (self.checkpoints.as_ref(), self.settings());
            self.checkpointer = Checkpointer::resume(checkpoints, &settings, &mut state)?;
        }
        Ok(state)
    }

    /// Trains to the last round, or until early stopping or a callback ends the job.
    pub(crate) fn run(&mut self, state: &mut TrainingState<'a>) -> Result<()> {
        let mut flow = self.notify(Event::Start, state)?;
        while flow == Flow::Continue && !state.is_finished() {
            if self.notify(Event::BeforeRound, state)? == Flow::Stop {
                break;
            }
            self.train_some_rounds(state)?;
            flow = match self.notify(Event::AfterRound, state) {
                Ok(flow) => flow,
                Err(error) if self.callbacks.iter().any(|one| one.changes_models_after_round()) => {
                    return Err(error);
                }
                // Python's callback fails on Ctrl-C, which should lose no round.
                Err(error) => return self.save(state).and(Err(error)),
            };
            // After the callbacks, so that the checkpoint has the parameters that they changed.
            self.checkpointer.iter_mut().try_for_each(|one| one.save_if_due(state))?;
        }
        self.save(state)
    }

    fn save(&mut self, state: &TrainingState<'a>) -> Result<()> {
        self.checkpointer.take().map_or(Ok(()), |mut checkpointer| checkpointer.save(state))
    }

    /// Whether the caller's code has to run around every round.
    fn is_watched(&self) -> bool {
        !self.functions.is_empty() || self.callbacks.iter().any(|one| one.needs_every_round())
    }

    /// Trains until the callbacks are due.
    fn train_some_rounds(&mut self, state: &mut TrainingState<'a>) -> Result<()> {
        // Workers must return to their callbacks together, so they cannot go by the clock.
        if self.is_watched() || !state.context().is_solo() {
            return state.train_round(&mut self.functions);
        }
        // Entering the thread pool costs as much as a small round, so stay in it for a while.
        let (checkpointer, started) = (&mut self.checkpointer, Instant::now());
        threads::install(state.n_threads(), || {
            loop {
                state.train_round(&mut Functions::default())?;
                if state.is_finished() || started.elapsed() >= POLL_INTERVAL {
                    return Ok(());
                }
                checkpointer.iter_mut().try_for_each(|one| one.save_if_due(state))?;
            }
        })
    }

    /// Calls every callback, and says whether any on any worker asked to stop.
    fn notify(&mut self, event: Event, state: &TrainingState<'a>) -> Result<Flow> {
        let mut stops = false;
        for callback in &mut self.callbacks {
            stops |= callback.on_event(event, state)? == Flow::Stop;
        }
        if !state.context().is_solo() {
            let changes = i64::from(state.checksum_of_changes());
            let mut maxima = [stops.into(), changes, -changes];
            state.context().collective().allreduce(&mut maxima, Reduce::Max)?;
            if maxima[1] != -maxima[2] {
                let problem = "callbacks gave the workers different parameters; all need the same";
                return Err(Error::other(problem));
            }
            stops = maxima[0] > 0;
        }
        Ok(if stops { Flow::Stop } else { Flow::Continue })
    }
}
