//! Saving a job as it goes, so that the same job started again ends with the same bytes.
//!
//! Every worker with a folder of its own keeps whole checkpoints there, so any one of them is enough
//! to resume from, with any number of workers.
//!
//! `docs/checkpoints.md` describes the file. One saved by any release must open in every later one.

mod folder;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use hedgerow_core::data::Schema;
use hedgerow_core::{Context, Error, Result};
use hedgerow_support::envelope::Envelope;
use serde::{Deserialize, Serialize};

use super::job::Job;
use super::session::{Identity, SavedSession};
use folder::Folder;

const CHECKPOINT: Envelope = Envelope { noun: "checkpoint", magic: b"HEDGECKP", version: 2 };

/// Unless told otherwise, a job trains this long between checkpoints, and at least
/// `TRAINING_PER_SAVING` times as long as the last one took to save.
const MIN_INTERVAL: Duration = Duration::from_secs(1);
const TRAINING_PER_SAVING: u32 = 50;

/// Where a job keeps its checkpoints, and how often it saves one.
#[derive(Clone, Debug)]
#[must_use]
pub struct Checkpoints {
    folder: PathBuf,
    period: Option<usize>,
}

impl Checkpoints {
    /// In this folder, after the first round and the last, and between them about once a second,
    /// or less often if saving would take more than 2% of the time.
    pub fn in_folder(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into(), period: None }
    }

    /// Saves after every `n_rounds` rounds instead, and after the last.
    pub fn every(self, n_rounds: usize) -> Self {
        Self { period: Some(n_rounds.max(1)), ..self }
    }

    /// The schema of the job that the newest sound checkpoint is of, if there is one. A job of
    /// [format 1](Schema::is_format_1) resumes only on tables that are read with it.
    pub fn schema(&self) -> Option<Schema> {
        let read = |n_rounds| std::fs::read(folder::file(&self.folder, n_rounds)).ok();
        let mut files = folder::list(&self.folder).ok()?.into_iter().filter_map(read);
        let job = files.find_map(|bytes| SavedJob::from_bytes(&bytes).ok())?;
        Some(job.sessions.into_iter().next()?.metadata.schema)
    }
}

impl<P: AsRef<Path>> From<P> for Checkpoints {
    fn from(folder: P) -> Self {
        Self::in_folder(folder.as_ref())
    }
}

#[derive(Serialize, Deserialize)]
struct SavedJob {
    /// How long each round took. Early stopping's state follows from the sessions' scores.
    seconds: Vec<f64>,
    sessions: Vec<SavedSession>,
}

impl SavedJob {
    fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let file = CHECKPOINT.verify(bytes)?;
        let mut job: Self = CHECKPOINT.decode(&file)?;
        if file.version == 1 {
            job.sessions.iter_mut().for_each(|one| one.metadata.schema.mark_format_1());
        }
        Ok(job)
    }
}

/// [`Checkpoints`] at work.
pub(super) struct Keeper {
    folder: Folder,
    period: Option<usize>,
    identities: Vec<Identity>,
    /// The rounds of the newest checkpoint that is known to be sound.
    n_saved: Option<usize>,
    next_time: Instant,
}

impl Keeper {
    /// Brings a `job` that has run no round up to the newest sound checkpoint that any worker has,
    /// which may have at most `n_rounds`. Gives a keeper if this worker is to save more.
    pub(super) fn resume(
        checkpoints: Option<&Checkpoints>,
        job: &mut Job<'_>,
        n_rounds: usize,
    ) -> Result<Option<Self>> {
        let context = job.context();
        if !job.sessions().iter().all(|session| session.can_resume()) {
            context.warn("no checkpoints are kept, since the job revises a model's rounds");
            return Ok(None);
        }
        let settings = job.settings();
        let identities = job.sessions().iter().map(|session| session.identify(&settings));
        let identities = identities.collect::<Result<Vec<_>>>()?;
        let folder = take_folder(checkpoints, &context)?;
        let own = folder.as_ref().map(|folder| newest(folder, &context)).transpose()?.flatten();
        let n_saved = own.as_ref().map(|found| found.n_rounds);
        if let Some((path, bytes)) = newest_of_all(own, &context)? {
            let saved = SavedJob::from_bytes(&bytes);
            let restored = saved.and_then(|saved| restore(job, &identities, saved, n_rounds));
            restored.map_err(|error| error.in_file(path))?;
        }
        let (period, next_time) = (checkpoints.and_then(|one| one.period), Instant::now());
        Ok(folder.map(|folder| Self { folder, period, identities, n_saved, next_time }))
    }

    pub(super) fn is_due(&self, job: &Job<'_>) -> bool {
        match self.period {
            Some(period) => job.n_rounds().is_multiple_of(period),
            None => Instant::now() >= self.next_time,
        }
    }

    /// Saves the `job`, unless it has run no round since it was last saved.
    pub(super) fn save(&mut self, job: &Job<'_>) -> Result<()> {
        if job.n_rounds() == self.n_saved.unwrap_or(0) {
            return Ok(());
        }
        let started = Instant::now();
        let sessions = job.sessions().iter().zip(&self.identities);
        let saved = SavedJob {
            seconds: job.history().seconds().to_vec(),
            sessions: sessions.map(|(one, identity)| one.save(identity)).collect::<Result<_>>()?,
        };
        self.folder.add(job.n_rounds(), &CHECKPOINT.encode(&saved)?, self.n_saved)?;
        self.n_saved = Some(job.n_rounds());
        self.next_time = Instant::now() + MIN_INTERVAL.max(started.elapsed() * TRAINING_PER_SAVING);
        Ok(())
    }
}

/// This worker's folder, unless it has none or another worker has taken the same one.
fn take_folder(checkpoints: Option<&Checkpoints>, context: &Context) -> Result<Option<Folder>> {
    let rank = context.collective().rank();
    let open = |is_turn: bool| {
        let path = checkpoints.filter(|_| is_turn).map(|checkpoints| &checkpoints.folder);
        path.map_or(Ok(None), |path| Folder::open(path, rank))
    };
    // Worker 0 goes first, so that it is the one to keep a folder that all can see.
    let first = open(rank == 0)?;
    context.any(false)?;
    let folder = first.or(open(rank > 0)?);
    if !context.any(folder.is_some())? {
        let problem =
            "another job is keeping its checkpoints here; wait for it, or choose another folder";
        let path = checkpoints.map_or(Path::new("the checkpoints' folder"), |one| &one.folder);
        return Err(Error::other(problem).in_file(path));
    }
    Ok(folder)
}

/// A checkpoint whose checksum is right.
struct Found {
    n_rounds: usize,
    path: PathBuf,
    bytes: Vec<u8>,
}

fn newest(folder: &Folder, context: &Context) -> Result<Option<Found>> {
    for n_rounds in folder.list()? {
        let path = folder.file(n_rounds);
        let bytes = std::fs::read(&path).map_err(|error| Error::from(error).in_file(&path))?;
        match CHECKPOINT.verify(&bytes) {
            Ok(_) => return Ok(Some(Found { n_rounds, path, bytes })),
            Err(damage) => context.warn(format!("skipping {}", damage.in_file(path))),
        }
    }
    Ok(None)
}

/// The name and the bytes of the newest of the workers' `own` checkpoints.
fn newest_of_all(own: Option<Found>, context: &Context) -> Result<Option<(String, Vec<u8>)>> {
    let offer = own.as_ref().map(|found| (found.n_rounds, found.path.display().to_string()));
    let offers = context.exchange(offer)?.into_iter().enumerate();
    let newest = offers.filter_map(|(rank, offer)| Some((offer?, rank))).max();
    let Some(((_, path), rank)) = newest else { return Ok(None) };
    let bytes = own.map(|found| found.bytes).unwrap_or_default();
    Ok(Some((path, context.collective().broadcast(bytes, rank)?)))
}

fn restore(
    job: &mut Job<'_>,
    identities: &[Identity],
    saved: SavedJob,
    max_rounds: usize,
) -> Result<()> {
    let n_rounds = saved.seconds.len();
    let mut pairs = job.sessions().iter().zip(identities).zip(&saved.sessions);
    let difference = if saved.sessions.len() != identities.len() {
        Some("another number of folds".to_owned())
    } else {
        pairs.find_map(|((session, identity), saved)| session.difference(identity, saved))
    };
    let excess = || format!("{n_rounds} rounds done, where this one asks for {max_rounds}");
    if let Some(difference) = difference.or_else(|| (n_rounds > max_rounds).then(excess)) {
        return Err(Error::model(format!(
            "the checkpoint is of a job with {difference}; to start afresh, empty its folder \
                 or choose another"
        )));
    }
    let sessions = job.sessions_mut().iter_mut().zip(identities);
    for ((session, identity), saved) in sessions.zip(saved.sessions) {
        session.restore(identity, saved, n_rounds).map_err(|cause| CHECKPOINT.damaged(cause))?;
    }
    saved.seconds.into_iter().for_each(|seconds| job.record_round(seconds));
    Ok(())
}
