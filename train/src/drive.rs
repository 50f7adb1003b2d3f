//! The loop over rounds, and all that happens between them.

use std::time::{Duration, Instant};

use hedgerow_core::{Model, Params, Result};
use hedgerow_support::threads;

use super::checkpoint::Keeper;
use super::job::Job;
use super::{Callback, Checkpoints, EarlyStopping, Flow, session::Session};

/// Callbacks that need not see every round are still called about this often.
const POLL_INTERVAL: Duration = Duration::from_millis(50);

pub(super) type TakeSnapshot<'a> = Box<dyn FnMut(&Model) -> Result<()> + 'a>;

/// How long a job runs, and who watches it.
pub(super) struct Driver<'a> {
    pub(super) n_rounds: usize,
    pub(super) early_stopping: Option<EarlyStopping>,
    pub(super) checkpoints: Option<Checkpoints>,
    pub(super) callbacks: Vec<Box<dyn Callback + 'a>>,
    /// The rounds between snapshots, and their taker.
    pub(super) snapshots: Option<(usize, TakeSnapshot<'a>)>,
    pub(super) progress: Option<TakeSnapshot<'a>>,
}

impl<'a> Driver<'a> {
    pub(super) fn new(n_rounds: usize) -> Self {
        let (early_stopping, checkpoints, callbacks, snapshots, progress) = Default::default();
        Self { n_rounds, early_stopping, checkpoints, callbacks, snapshots, progress }
    }

    /// Trains the `sessions` in step, to the end.
    pub(super) fn drive<'d>(&mut self, sessions: Vec<Session<'d>>) -> Result<Job<'d>> {
        let mut job = Job::new(sessions, self.early_stopping)?;
        let mut keeper = self.resume(&mut job)?;
        let mut flow = Ok(Flow::Continue);
        while !is_over(&job, self.n_rounds) {
            self.train_some_rounds(&mut job, keeper.as_mut())?;
            flow = self.report(&job);
            // A worker that has failed leaves the others waiting here, until it tells them why.
            if flow.is_err() || job.context().any(matches!(flow, Ok(Flow::Stop)))? {
                break;
            }
        }
        // A callback that fails, as Python's does on Ctrl-C, leaves the job sound.
        keeper.map(|mut keeper| keeper.save(&job)).transpose()?;
        flow.map(|_| job)
    }

    fn resume(&mut self, job: &mut Job<'_>) -> Result<Option<Keeper>> {
        let (checkpoints, n_rounds) = (self.checkpoints.as_ref(), self.n_rounds);
        if !job.context().any(checkpoints.is_some())? {
            return Ok(None);
        }
        let keeper =
            threads::install(job.n_threads(), || Keeper::resume(checkpoints, job, n_rounds))?;
        if job.n_rounds() > 0 {
            self.callbacks.iter_mut().try_for_each(|one| one.after_resuming(job.history()))?;
        }
        Ok(keeper)
    }

    /// Trains until a callback or a snapshot is due.
    fn train_some_rounds(
        &mut self,
        job: &mut Job<'_>,
        mut keeper: Option<&mut Keeper>,
    ) -> Result<()> {
        let mut changes = Params::new();
        for callback in &mut self.callbacks {
            changes.extend(callback.before_round(job.history())?.iter());
        }
        let is_watched = self.progress.is_some()
            || self.callbacks.iter().any(|callback| callback.needs_every_round());
        // Workers must come out together, so they cannot go by the clock.
        let period = match is_watched || !job.context().is_solo() {
            true => 1,
            false => self.snapshots.as_ref().map_or(usize::MAX, |&(period, _)| period),
        };
        let n_rounds = self.n_rounds;
        // Entering the pool costs as much as a small round, so stay in it when nobody minds.
        threads::install(job.n_threads(), || {
            if changes != Params::new() {
                job.change_params(&changes)?;
            }
            let started = Instant::now();
            loop {
                job.train_round()?;
                if let Some(keeper) = keeper.as_mut().filter(|keeper| keeper.is_due(job)) {
                    keeper.save(job)?;
                }
                let is_awaited =
                    job.n_rounds().is_multiple_of(period) || started.elapsed() >= POLL_INTERVAL;
                if is_awaited || is_over(job, n_rounds) {
                    return Ok(());
                }
            }
        })
    }

    /// Tells those who watch of the rounds just trained.
    fn report(&mut self, job: &Job<'_>) -> Result<Flow> {
        let mut flow = Flow::Continue;
        for callback in &mut self.callbacks {
            if callback.after_round(job.history())? == Flow::Stop {
                flow = Flow::Stop;
            }
        }
        if let Some((period, take)) = &mut self.snapshots
            && job.n_rounds().is_multiple_of(*period)
        {
            job.results()?.iter().try_for_each(|trained| take(&trained.model))?;
        }
        if let Some(save) = &mut self.progress {
            job.progress()?.iter().try_for_each(save)?;
        }
        Ok(flow)
    }
}

fn is_over(job: &Job<'_>, n_rounds: usize) -> bool {
    job.n_rounds() >= n_rounds || job.has_stopped_early()
}
