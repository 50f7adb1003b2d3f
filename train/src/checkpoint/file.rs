//! hedgerow's own checkpoint file, which holds a job's whole state, and the part of it that a
//! checkpoint in a model's format carries too.

use hedgerow_core::{Error, Model, Result};
use hedgerow_support::envelope::Envelope;
use serde::{Deserialize, Serialize};

use crate::session::{Identity, SavedSession};
use crate::state::TrainingState;

pub(super) const CHECKPOINT: Envelope =
    Envelope { noun: "checkpoint", magic: b"HEDGECKP", version: 2 };

/// The attribute in which a checkpoint that is a model keeps its job's [`Identity`], in hex.
const IDENTITY: &str = "hedgerow_job";

pub(super) fn store_identity(model: &mut Model, identity: &Identity) -> Result<()> {
    model.set_attribute(IDENTITY, Some(&hex::encode(CHECKPOINT.encode(identity)?)));
    Ok(())
}

/// Takes the identity out of `model`, and fails unless it is `own`. XGBoost's checkpoints have none.
pub(super) fn check_identity(mut model: Model, own: &Identity) -> Result<Model> {
    let Some(text) = model.attributes_mut().remove(IDENTITY) else { return Ok(model) };
    let bytes = hex::decode(text).map_err(|cause| CHECKPOINT.damaged(cause))?;
    match own.difference(&CHECKPOINT.decode(&CHECKPOINT.verify(&bytes)?)?) {
        Some(difference) => Err(of_another_job(&difference)),
        None => Ok(model),
    }
}

fn of_another_job(difference: &str) -> Error {
    Error::model(format!(
        "the checkpoint is of a job with {difference}; to start afresh, empty its folder or choose \
         another"
    ))
}

#[derive(Serialize, Deserialize)]
pub(super) struct SavedState {
    /// How long each round took. Early stopping's state follows from the sessions' scores.
    seconds: Vec<f64>,
    pub(super) sessions: Vec<SavedSession>,
}

impl SavedState {
    /// `identities` has one for each of the state's models.
    pub(super) fn of(state: &TrainingState<'_>, identities: &[Identity]) -> Result<Self> {
        let models = state.models().iter().zip(identities);
        let sessions = models.map(|(model, identity)| model.lock().save(identity));
        let seconds = state.history().seconds().to_vec();
        Ok(Self { seconds, sessions: sessions.collect::<Result<_>>()? })
    }

    pub(super) fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let file = CHECKPOINT.verify(bytes)?;
        let mut state: Self = CHECKPOINT.decode(&file)?;
        if file.version == 1 {
            state.sessions.iter_mut().for_each(|one| one.metadata.schema.mark_format_1());
        }
        Ok(state)
    }

    /// Brings a `state` that has run no round up to this one, unless it is of another job.
    pub(super) fn restore(
        self,
        state: &mut TrainingState<'_>,
        identities: &[Identity],
    ) -> Result<()> {
        if let Some(difference) = self.difference(state, identities) {
            return Err(of_another_job(&difference));
        }
        let n_rounds = self.seconds.len();
        for ((model, identity), saved) in state.models().iter().zip(identities).zip(self.sessions) {
            let restored = model.with_session(|session| session.restore(identity, saved, n_rounds));
            restored.map_err(|cause| CHECKPOINT.damaged(cause))?;
        }
        self.seconds.into_iter().for_each(|seconds| state.record_round(seconds));
        Ok(())
    }

    fn difference(&self, state: &TrainingState<'_>, identities: &[Identity]) -> Option<String> {
        if self.sessions.len() != identities.len() {
            return Some("another number of folds".to_owned());
        }
        let (n_rounds, max_rounds) = (self.seconds.len(), state.max_rounds());
        let excess = || format!("{n_rounds} rounds done, where this one asks for {max_rounds}");
        let mut all = state.models().iter().zip(identities).zip(&self.sessions);
        all.find_map(|((model, identity), saved)| model.lock().difference(identity, saved))
            .or_else(|| (n_rounds > max_rounds).then(excess))
    }
}
