//! A session as a checkpoint holds it.
//!
//! Margins are a function of the model and draws of the round's number, so neither is saved.

use hedgerow_core::ModelMetadata;
use hedgerow_core::data::AlignedFeatures;
use hedgerow_core::params::Settings;
use hedgerow_core::plugin::SavedBooster;
use hedgerow_core::{Error, Result};
use serde::{Deserialize, Serialize};

use super::Session;
use crate::agreement::first_difference;
use crate::fingerprint::{self, Fingerprint};

/// All that a session's model is a function of, but for the number of rounds.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Identity {
    settings: Settings,
    rows: Fingerprint,
    /// These two stand for the model that it continues.
    first_round: usize,
    first_margins: Fingerprint,
    /// Nothing for the training rows.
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
}

impl Session<'_> {
    /// Whether a trainer made from the model so far would carry on where this one is.
    pub(crate) fn can_resume(&self) -> bool {
        !self.revises
    }

    /// Who it is, if called before any round. `more_settings` are those of its job.
    pub(crate) fn identify(&self, more_settings: &Settings) -> Result<Identity> {
        let (context, n_features) = (&self.context, self.data.n_features());
        let of_rows = |features: &AlignedFeatures<'_>, targets: &_, context: &_| {
            fingerprint::of_rows(features, n_features, targets, context)
        };
        let of_set = |set: &super::Validation<'_>| {
            set.cache
                .as_ref()
                .map(|(features, _)| of_rows(features, &set.targets, &set.context))
                .transpose()
        };
        let rows = of_rows(&AlignedFeatures::as_is(&self.data), &self.targets, context);
        Ok(Identity {
            settings: self.settings.clone().into_iter().chain(more_settings.clone()).collect(),
            rows: rows?.with(self.data.feature_weights().unwrap_or_default()),
            first_round: self.rounds.start,
            first_margins: fingerprint::of_margins(&self.margins, context)?,
            validation: self.validation.iter().map(of_set).collect::<Result<_>>()?,
        })
    }

    pub(crate) fn save(&self, identity: &Identity) -> Result<SavedSession> {
        let sets = self.series.chunks(self.metrics.len().max(1));
        Ok(SavedSession {
            identity: identity.clone(),
            metadata: self.metadata.clone(),
            booster: self.latest(),
            bookmarked: self.bookmarked()?,
            changed: self.changed.iter().map(|(name, value)| (name.into(), value.into())).collect(),
            scores: sets.map(|set| set.iter().map(|one| one.values.clone()).collect()).collect(),
        })
    }

    /// How the job that saved a session differs from this one, if it does.
    pub(crate) fn difference(&self, own: &Identity, saved: &SavedSession) -> Option<String> {
        let other = &saved.identity;
        let held_out =
            |identity: &Identity| identity.validation.iter().flatten().copied().collect();
        let held_out: [Vec<Fingerprint>; 2] = [own, other].map(held_out);
        if own.rows != other.rows || !self.metadata.schema.has_codes_of(&saved.metadata.schema) {
            return Some("other training data".to_owned());
        }
        let other_start = Some("another model to start from".to_owned());
        if own.first_round != other.first_round {
            return other_start;
        }
        if let Some((name, values)) = first_difference(&other.settings, &own.settings) {
            let [theirs, ours] = values.map(|value| match value {
                Some(value) => format!("{name}={value}"),
                None => format!("{name} at its default"),
            });
            return Some(format!("{theirs}, where this one has {ours}"));
        }
        let is_watched = own.settings.contains_key("early_stopping_rounds");
        if held_out[0] != held_out[1]
            || (is_watched && own.validation.last() != other.validation.last())
        {
            return Some("other validation data".to_owned());
        }
        other_start.filter(|_| own.first_margins != other.first_margins)
    }

    /// Becomes a `saved` session with the same identity, which had run `n_rounds`.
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
        {
            return Err(Error::model("its parts disagree on the number of rounds or outputs"));
        }
        let n_metrics = self.metrics.len().max(1);
        for (set, series) in own.validation.iter().zip(self.series.chunks_mut(n_metrics)) {
            // Only the training rows can be new to the job, and their past scores are unknown.
            let set_idx = saved.identity.validation.iter().position(|other| other == set);
            for (metric_idx, series) in series.iter_mut().enumerate() {
                let values = set_idx.and_then(|idx| saved.scores.get(idx)?.get(metric_idx));
                series.values = values.cloned().unwrap_or_else(|| vec![f64::NAN; n_rounds]);
            }
        }
        // Only the objective changes in training. A job that has been read as its checkpoint of
        // format 1 was also goes on to predict as that release's model would have.
        match self.metadata.schema.is_format_1() && saved.metadata.schema.is_format_1() {
            true => {
                let own = std::mem::replace(&mut self.metadata, saved.metadata);
                self.metadata.constraints = own.constraints;
            }
            false => self.metadata.objective = saved.metadata.objective,
        }
        self.inherited_bookmark = saved.bookmarked;
        self.changed = saved.changed.into_iter().collect();
        let params = self.reconfigure_objective()?;
        self.replace_trainer(&*saved.booster, &params)
    }
}
