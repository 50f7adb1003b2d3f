//! Models that double as checkpoints, for platforms that expect a checkpoint to be a model.
//!
//! Such a model has every round so far, and early stopping's state among its attributes: the best
//! round and score and, if cutting it there would not give that round's model, that model in hex.

use hedgerow_core::plugin::SavedBooster;
use hedgerow_core::{Error, Model, Result};

use crate::early_stopping::Best;

const BEST_MODEL: &str = Model::BEST_MODEL;

pub(crate) fn store_best_model(model: &mut Model, best: &Model) -> Result<()> {
    model.attributes_mut().insert(BEST_MODEL.to_owned(), hex::encode(best.to_bytes()?));
    Ok(())
}

/// A best round, and the booster as it was then, if dropping later rounds would not give that.
type Bookmark = (Best, Option<Box<dyn SavedBooster>>);

/// The best round that `model` stores, if the model can be taken back to that round.
pub(crate) fn stored_best(model: &Model) -> Result<Option<Bookmark>> {
    let Some(best) = Best::stored_in(model).filter(|best| best.round < model.n_rounds()) else {
        return Ok(None);
    };
    let Some(text) = model.attributes().get(BEST_MODEL) else {
        return Ok(model.booster().has_separate_rounds().then_some((best, None)));
    };
    let booster = hex::decode(text).map_err(Error::other).and_then(|bytes| {
        let own = Model::from_bytes(&bytes)?;
        own.booster().check(model.metadata().shape())?;
        Ok(own.into_parts().1)
    });
    let damaged = |cause| Error::model(format!("its attribute {BEST_MODEL} is damaged: {cause}"));
    Ok(Some((best, Some(booster.map_err(damaged)?))))
}
