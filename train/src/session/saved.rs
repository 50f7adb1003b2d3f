//! A session as a checkpoint holds it.
//!
//! Margins follow from the model, and random numbers from the round, so neither is saved.

use hedgerow_core::ModelMetadata;
use hedgerow_core::data::AlignedFeatures;
use hedgerow_core::params::Settings;
use hedgerow_core::plugin::SavedBooster;
use hedgerow_core::{Error, Result};
use serde::{Deserialize, Serialize};

use super::{Session, watched};
use crate::fingerprint::{self, Fingerprint};
use crate::history::Series;
use crate::params::first_difference;

/// What a session's model depends on, besides the number of rounds. A checkpoint resumes only a
/// session with the same.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Identity {
    settings: Settings,
    rows: Fingerprint,
    /// The first round and the first margins identify the model that is continued.
    first_round: usize,
    first_margins: Fingerprint,
    /// One for each validation set, with `None` for the training rows.
    validation: Vec<Option<Fingerprint>>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct SavedSession {
    identity: Identity,
    #[serde(rename = "head")]
    pub(crate) metadata: ModelMetadata,
    booster: Box<dyn SavedBooster>,
    bookmarked: Option<Box<dyn SavedBooster>>,
    changed: Vec<(String, String)>,
    /// For each validation set and each metric, the value after each round.
    scores: Vec<Vec<Vec<f64>>>,
    /// For each validation set, the scores of a metric function.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    function_scores: Vec<Vec<Series>>,
}

impl Identity {
    /// How the `other` job differs from this one, if it does.
    pub(crate) fn difference(&self, other: &Self) -> Option<String> {
        let held_out =
            |identity: &Identity| identity.validation.iter().flatten().copied().collect();
        let held_out: [Vec<Fingerprint>; 2] = [self, other].map(held_out);
        if self.rows != other.rows {
            return Some("other training data".to_owned());
        }
        let other_start = Some("another model to start from".to_owned());
        if self.first_round != other.first_round {
            return other_start;
        }
        if let Some((name, values)) = first_difference(&other.settings, &self.settings) {
            let [theirs, ours] = values.map(|value| match value {
                Some(value) => format!("{name}={value}"),
                None => format!("{name} at its default"),
            });
            return Some(format!("{theirs}, where this one has {ours}"));
        }
        let is_watched = self.settings.contains_key("early_stopping_rounds");
        if held_out[0] != held_out[1]
            || (is_watched && self.validation.last() != other.validation.last())
        {
            return Some("other validation data".to_owned());
        }
        other_start.filter(|_| self.first_margins != other.first_margins)
    }
}

impl Session<'_> {
    /// Whether a trainer made from the model so far would carry on where this one is.
    pub(crate) fn can_resume(&self) -> bool {
        !self.revises
    }

    /// Must be called before any round. `job_settings` are added to the session's own.
    pub(crate) fn identify(&mut self, job_settings: &Settings) -> Result<Identity> {
        let (context, data) = (&self.context, &self.rows.data);
        let mut validation = Vec::new();
        for set_idx in 0..self.validation.len() {
            let set = watched::find(&mut self.watched, set_idx)?;
            let (targets, context) = (set.targets(&self.metadata)?, set.context.clone());
            validation.push(if set.is_training_rows {
                None
            } else {
                let features = &set.cache(set_idx, &self.metadata, &mut *self.trainer)?.features;
                Some(fingerprint::of_rows(features, data.n_features(), &targets, &context)?)
            });
        }
        let features = AlignedFeatures::as_is(data);
        let rows = fingerprint::of_rows(&features, data.n_features(), &self.rows.targets, context)?;
        Ok(Identity {
            settings: self.settings.clone().into_iter().chain(job_settings.clone()).collect(),
            rows: rows.with(data.feature_weights().unwrap_or_default()),
            first_round: self.rounds.start,
            first_margins: fingerprint::of_margins(&self.margins, context)?,
            validation,
        })
    }

    pub(crate) fn save(&self, identity: &Identity) -> Result<SavedSession> {
        let (mut scores, mut function_scores) = (Vec::new(), Vec::new());
        for (_, series) in &self.validation {
            let (of_metrics, of_function) = series.split_at(self.metrics.len());
            scores.push(of_metrics.iter().map(|one| one.values.clone()).collect());
            function_scores.push(of_function.to_vec());
        }
        if function_scores.iter().all(Vec::is_empty) {
            function_scores.clear();
        }
        Ok(SavedSession {
            identity: identity.clone(),
            metadata: self.metadata.clone(),
            booster: self.trainer.booster().clone_box(),
            bookmarked: self.bookmarked_booster()?,
            changed: self.changed.iter().map(|(name, value)| (name.into(), value.into())).collect(),
            scores,
            function_scores,
        })
    }

    /// How the job that saved a session differs from this one, if it does.
    pub(crate) fn difference(&self, own: &Identity, saved: &SavedSession) -> Option<String> {
        if !self.metadata.schema.has_codes_of(&saved.metadata.schema) {
            return Some("other training data".to_owned());
        }
        own.difference(&saved.identity)
    }

    /// Takes the state of a `saved` session with the same identity, which had run `n_rounds`.
    pub(crate) fn restore(
        &mut self,
        own: &Identity,
        saved: SavedSession,
        n_rounds: usize,
    ) -> Result<()> {
        saved.metadata.check()?;
        let shape = self.metadata.shape();
        saved.booster.check(shape)?;
        saved.bookmarked.as_ref().map(|booster| booster.check(shape)).transpose()?;
        self.rounds.end += n_rounds;
        let is_whole = |values: &Vec<f64>| values.len() == n_rounds;
        if saved.metadata.shape() != shape
            || saved.booster.n_rounds() != self.rounds.end
            || !saved.scores.iter().flatten().all(is_whole)
            || !saved.function_scores.iter().flatten().all(|series| is_whole(&series.values))
        {
            return Err(Error::model("its parts disagree on the number of rounds or outputs"));
        }
        for (set, (name, series)) in own.validation.iter().zip(&mut self.validation) {
            // Only the training rows can be new to the job, and their past scores are unknown.
            let set_idx = saved.identity.validation.iter().position(|other| other == set);
            for (metric_idx, series) in series.iter_mut().enumerate() {
                let values = set_idx.and_then(|idx| saved.scores.get(idx)?.get(metric_idx));
                series.values = values.cloned().unwrap_or_else(|| vec![f64::NAN; n_rounds]);
            }
            let of_function =
                set_idx.and_then(|idx| saved.function_scores.get(idx)).into_iter().flatten();
            series.extend(of_function.map(|one| Series { set: name.clone(), ..one.clone() }));
        }
        // Only the objective changes in training. But a job whose tables were read with the schema
        // of a format 1 checkpoint takes all its metadata, to predict as that release would have.
        match self.metadata.schema.is_format_1() && saved.metadata.schema.is_format_1() {
            true => {
                let own = std::mem::replace(&mut self.metadata, saved.metadata);
                self.metadata.constraints = own.constraints;
            }
            false => self.metadata.objective = saved.metadata.objective,
        }
        self.inherited_bookmark = saved.bookmarked;
        self.changed = saved.changed.into_iter().collect();
        let params = self.reread_params()?;
        self.replace_trainer(&*saved.booster, &params)
    }
}
