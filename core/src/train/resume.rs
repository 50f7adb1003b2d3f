//! Models that double as checkpoints, for platforms that expect a checkpoint to be a model.
//!
//! Such a model has every round so far, and early stopping's state among its attributes: the best
//! round and score and, if cutting it there would not give that round's model, that model in hex.

use super::early_stopping::Best;
use crate::plugin::SavedBooster;
use crate::{Error, Model, Result};

pub(super) const BEST_MODEL: &str = "hedgerow_best_model";

pub(super) fn note_best_model(model: &mut Model, best: &Model) -> Result<()> {
    let digits = best.to_bytes()?.into_iter().flat_map(|byte| [byte >> 4, byte & 15]);
    let text = digits.filter_map(|digit| char::from_digit(digit.into(), 16)).collect();
    model.attributes_mut().insert(BEST_MODEL.to_owned(), text);
    Ok(())
}

/// A best round, and the booster as it was then, if dropping later rounds would not give that.
type Bookmark = (Best, Option<Box<dyn SavedBooster>>);

/// The best round that `model` notes, if it can be gone back to.
pub(super) fn noted_best(model: &Model) -> Result<Option<Bookmark>> {
    let Some(best) = Best::noted_in(model).filter(|best| best.round < model.n_rounds()) else {
        return Ok(None);
    };
    let Some(text) = model.attributes().get(BEST_MODEL) else {
        return Ok(model.booster().has_separate_rounds().then_some((best, None)));
    };
    let byte = |digits| u8::from_str_radix(str::from_utf8(digits).ok()?, 16).ok();
    let bytes: Option<Vec<u8>> = text.as_bytes().chunks(2).map(byte).collect();
    let booster = Model::from_bytes(&bytes.unwrap_or_default()).and_then(|own| {
        own.booster.check(model.head.shape())?;
        Ok(own.booster)
    });
    let damaged = |cause| Error::model(format!("its attribute {BEST_MODEL} is damaged: {cause}"));
    Ok(Some((best, Some(booster.map_err(damaged)?))))
}
