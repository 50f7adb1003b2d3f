//! Resumes a job from the newest undamaged checkpoint, and saves one when it is due.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use hedgerow_core::params::Settings;
use hedgerow_core::{Context, Error, Model, Result};
use hedgerow_support::profile;
use hedgerow_support::threads::lock;

use super::file::{CHECKPOINT, SavedState, check_identity, store_identity};
use super::options::{Checkpoints, Frequency};
use crate::session::Identity;
use crate::state::TrainingState;

/// The least time between checkpoints that go by the clock.
const INTERVAL: Duration = Duration::from_secs(1);
/// The same for those that mostly go by the model's growth.
const LONG_INTERVAL: Duration = Duration::from_secs(60);
/// By the clock, a job trains at least this many times as long as its last checkpoint took to save.
const TRAINING_PER_SAVING: u32 = 50;

/// Holds an open store, and closes it when dropped.
pub(crate) struct Checkpointer {
    options: Checkpoints,
    model_format: Option<&'static str>,
    /// One for each model.
    identities: Vec<Identity>,
    /// The rounds of the newest checkpoint here that is known to be undamaged.
    n_saved: Option<usize>,
    next_time: Instant,
}

/// A checkpoint that is undamaged.
struct Found {
    n_rounds: usize,
    path: PathBuf,
    is_model: bool,
    bytes: Vec<u8>,
}

impl Checkpointer {
    /// Brings a `state` that has run no round up to the newest checkpoint that any worker has.
    /// Gives a checkpointer if this worker is to save more. `settings` are those of the whole job.
    pub(crate) fn resume(
        options: Option<&Checkpoints>,
        settings: &Settings,
        state: &mut TrainingState<'_>,
    ) -> Result<Option<Self>> {
        let context = state.context().clone();
        if !state.models().iter().all(|model| model.lock().can_resume()) {
            context.warn("no checkpoints are kept, since the job revises a model's rounds");
            return Ok(None);
        }
        let mut own = Self::open(options, &context)?;
        let has_own_format = own.as_ref().is_some_and(|own| own.model_format.is_none());
        if !context.any(has_own_format)? && state.models().len() > 1 {
            return Err(Error::other("a checkpoint that is a model cannot hold several folds"));
        }
        let mut identities = Vec::new();
        for model in state.models() {
            identities.push(model.with_session(|session| session.identify(settings))?);
        }
        let found = own.as_mut().map(|own| own.newest(&context)).transpose()?.flatten();
        if let Some(Found { path, is_model, bytes, .. }) = newest_of_all(found, &context)? {
            let restored = match is_model {
                true => Model::from_bytes(&bytes)
                    .and_then(|model| check_identity(model, &identities[0]))
                    .and_then(|model| state.resume_from_model(model)),
                false => {
                    SavedState::from_bytes(&bytes).and_then(|one| one.restore(state, &identities))
                }
            };
            restored.map_err(|error| error.in_file(&path))?;
            state.resumed_from = Some(path.display().to_string());
        }
        if let Some(own) = &mut own {
            own.identities = identities;
        }
        Ok(own)
    }

    /// Opens this worker's store, unless it has none or another worker has taken the same one.
    fn open(options: Option<&Checkpoints>, context: &Context) -> Result<Option<Self>> {
        let rank = context.collective().rank();
        let open = |is_turn: bool| -> Result<Option<Self>> {
            let Some(options) = options.filter(|_| is_turn) else { return Ok(None) };
            let mut store = lock(&options.store);
            Ok(store.open(rank)?.then(|| Self {
                options: options.clone(),
                model_format: store.model_format(),
                identities: Vec::new(),
                n_saved: None,
                next_time: Instant::now(),
            }))
        };
        // Worker 0 goes first, so that it is the one to keep a folder that all can see.
        let first = open(rank == 0)?;
        context.any(false)?;
        let own = first.or(open(rank > 0)?);
        if !context.any(own.is_some())? {
            let problem = "another job is keeping its checkpoints here; wait for it, or choose another folder";
            let path = options.map(|options| lock(&options.store).path().to_owned());
            let path = path.as_deref().unwrap_or(Path::new("the checkpoints' folder"));
            return Err(Error::other(problem).in_file(path));
        }
        Ok(own)
    }

    fn newest(&mut self, context: &Context) -> Result<Option<Found>> {
        let (files, is_model) = (lock(&self.options.store).list()?, self.model_format.is_some());
        for (n_rounds, path) in files {
            let bytes = std::fs::read(&path).map_err(|error| Error::from(error).in_file(&path))?;
            let verified = match is_model {
                true => Model::from_bytes(&bytes).map(|model| model.n_rounds()),
                false => CHECKPOINT.verify(&bytes).map(|_| n_rounds),
            };
            match verified {
                Ok(n_rounds) => {
                    self.n_saved = Some(n_rounds);
                    return Ok(Some(Found { n_rounds, path, is_model, bytes }));
                }
                Err(damage) => context.warn(format!("skipping {}", damage.in_file(path))),
            }
        }
        Ok(None)
    }

    pub(crate) fn save_if_due(&mut self, state: &TrainingState<'_>) -> Result<()> {
        let (n_rounds, n_saved) = (self.n_rounds(state), self.n_saved.unwrap_or(0));
        let is_time = || Instant::now() >= self.next_time;
        let is_due = match self.options.frequency {
            Frequency::Time => is_time(),
            Frequency::Rounds(period) => n_rounds.is_multiple_of(period),
            Frequency::Growth => n_rounds >= n_saved + n_saved / 10 || is_time(),
        };
        if is_due { self.save(state) } else { Ok(()) }
    }

    /// Saves the `state`, unless it has run no round since it was last saved.
    pub(crate) fn save(&mut self, state: &TrainingState<'_>) -> Result<()> {
        let (n_rounds, started) = (self.n_rounds(state), Instant::now());
        if n_rounds == self.n_saved.unwrap_or(0) {
            return Ok(());
        }
        let _phase = profile::enter("checkpoints");
        let bytes = match self.model_format {
            Some(format) => {
                let mut model = state.to_model_checkpoint()?;
                store_identity(&mut model, &self.identities[0])?;
                model.to_bytes_as(format)?
            }
            None => CHECKPOINT.encode(&SavedState::of(state, &self.identities)?)?,
        };
        lock(&self.options.store).add(n_rounds, &bytes, self.n_saved)?;
        self.n_saved = Some(n_rounds);
        let interval = match self.options.frequency {
            Frequency::Growth => LONG_INTERVAL,
            _ => INTERVAL,
        };
        self.next_time = Instant::now() + interval.max(started.elapsed() * TRAINING_PER_SAVING);
        Ok(())
    }

    /// A model counts all its rounds, and hedgerow's own checkpoint those of its job.
    fn n_rounds(&self, state: &TrainingState<'_>) -> usize {
        if self.model_format.is_some() { state.history().rounds().end } else { state.n_rounds() }
    }
}

impl Drop for Checkpointer {
    fn drop(&mut self) {
        lock(&self.options.store).close();
    }
}

/// The newest of the workers' `own` checkpoints, on every worker.
fn newest_of_all(own: Option<Found>, context: &Context) -> Result<Option<Found>> {
    let describe = |one: &Found| (one.n_rounds, one.path.display().to_string(), one.is_model);
    let offers = context.exchange(own.as_ref().map(describe))?.into_iter().enumerate();
    let newest = offers.filter_map(|(rank, offer)| Some((offer?, rank))).max();
    let Some(((n_rounds, path, is_model), rank)) = newest else { return Ok(None) };
    let bytes = own.map(|found| found.bytes).unwrap_or_default();
    let bytes = context.collective().broadcast(bytes, rank)?;
    Ok(Some(Found { n_rounds, path: path.into(), is_model, bytes }))
}
