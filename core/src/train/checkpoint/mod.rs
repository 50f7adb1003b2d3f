//! Saving a job as it goes, so that the same job started again ends with the same bytes.
//!
//! `docs/checkpoints.md` describes the file. One saved by any release must open in every later one.

mod folder;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::job::Job;
use super::session::{Identity, SavedSession};
use crate::envelope::Envelope;
use crate::{Error, Result};
use folder::Folder;

const CHECKPOINT: Envelope = Envelope { noun: "checkpoint", magic: b"HEDGECKP", version: 1 };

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
    /// Takes charge of the folder, and brings a `job` that has run no round up to the newest sound
    /// checkpoint there, which may have at most `n_rounds`.
    pub(super) fn resume(
        checkpoints: &Checkpoints,
        job: &mut Job<'_>,
        n_rounds: usize,
    ) -> Result<Option<Self>> {
        if !job.sessions().iter().all(|session| session.can_resume()) {
            job.context().warn("no checkpoints are kept, since the job revises a model's rounds");
            return Ok(None);
        }
        let settings = job.settings();
        let identities = job.sessions().iter().map(|session| session.identify(&settings));
        let mut keeper = Self {
            folder: Folder::open(&checkpoints.folder)?,
            period: checkpoints.period,
            identities: identities.collect::<Result<_>>()?,
            n_saved: None,
            next_time: Instant::now(),
        };
        for path in keeper.folder.list()?.into_iter().map(|count| keeper.folder.file(count)) {
            let bytes = std::fs::read(&path).map_err(|error| Error::from(error).in_file(&path))?;
            match CHECKPOINT.verify(&bytes) {
                Err(damage) => job.context().warn(format!("skipping {}", damage.in_file(path))),
                Ok(file) => {
                    let restore = |saved| keeper.restore(job, saved, n_rounds);
                    CHECKPOINT.decode(&file).and_then(restore).map_err(|e| e.in_file(path))?;
                    break;
                }
            }
        }
        keeper.n_saved = Some(job.n_rounds()).filter(|&n_rounds| n_rounds > 0);
        Ok(Some(keeper))
    }

    fn restore(&self, job: &mut Job<'_>, saved: SavedJob, max_rounds: usize) -> Result<()> {
        let n_rounds = saved.seconds.len();
        let mut pairs = job.sessions().iter().zip(&self.identities).zip(&saved.sessions);
        let difference = if saved.sessions.len() != self.identities.len() {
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
        let sessions = job.sessions_mut().iter_mut().zip(&self.identities);
        for ((session, identity), saved) in sessions.zip(saved.sessions) {
            session
                .restore(identity, saved, n_rounds)
                .map_err(|cause| CHECKPOINT.damaged(cause))?;
        }
        saved.seconds.into_iter().for_each(|seconds| job.record_round(seconds));
        Ok(())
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
        self.folder.add(job.n_rounds(), &CHECKPOINT.seal(&saved)?, self.n_saved)?;
        self.n_saved = Some(job.n_rounds());
        self.next_time = Instant::now() + MIN_INTERVAL.max(started.elapsed() * TRAINING_PER_SAVING);
        Ok(())
    }
}
