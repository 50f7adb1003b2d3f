//! A set of rows whose margins a session caches: a validation set, or one that its caller predicts
//! or trains on now and then.

use hedgerow_core::data::{AlignedFeatures, Targets};
use hedgerow_core::plugin::{BoosterTrainer, RowSet};
use hedgerow_core::{Context, Dataset, Error, ModelMetadata, Planes, Result, Warnings};

use super::training_rows::TrainingRows;

pub(super) struct WatchedSet<'a> {
    /// The set as messages name it.
    pub(super) description: String,
    pub(super) data: Dataset<'a>,
    pub(super) context: Context,
    /// Whether these are the training rows, whose margins the session has anyway.
    pub(super) is_training_rows: bool,
    /// The rows as they were last trained on, if they have been.
    pub(super) training_rows: Option<TrainingRows<'a>>,
    /// In the model's class codes. Made when first scored, since a set to predict needs no labels.
    targets: Option<Targets>,
    cache: Option<MarginCache<'a>>,
}

pub(super) struct MarginCache<'a> {
    pub(super) features: AlignedFeatures<'a>,
    pub(super) margins: Planes<f32>,
    /// How many rounds the model had when `margins` were last brought up to date.
    n_rounds: usize,
}

impl<'a> WatchedSet<'a> {
    pub(super) fn new(description: String, data: &Dataset<'a>, warnings: &Warnings) -> Self {
        Self {
            description,
            data: data.clone(),
            context: data.context().with_warnings(warnings.clone()),
            is_training_rows: false,
            training_rows: None,
            targets: None,
            cache: None,
        }
    }

    /// Takes other data, and keeps whatever still holds for it.
    pub(super) fn replace(&mut self, data: &Dataset<'a>) {
        let mut new =
            Self::new(std::mem::take(&mut self.description), data, self.context.warnings());
        if data.shares_features_with(&self.data) {
            new.training_rows = self.training_rows.take();
            if data.targets().base_margin() == self.data.targets().base_margin() {
                new.cache = self.cache.take();
            }
        }
        *self = new;
    }

    /// Notes whether these are the `training` rows. The set's workers must call this together.
    pub(super) fn compare_with(&mut self, training: &TrainingRows<'a>) -> Result<()> {
        let differs = !self.data.shares_margins_with(&training.given);
        self.is_training_rows = !self.context.everyone().any(differs)?;
        if self.data.shares_features_with(&training.given) {
            self.training_rows = Some(training.clone());
        }
        Ok(())
    }

    pub(super) fn drop_margins(&mut self) {
        self.cache = None;
    }

    /// The labels and weights to score it by.
    pub(super) fn targets(&mut self, metadata: &ModelMetadata) -> Result<Targets> {
        if let Some(targets) = &self.targets {
            return Ok(targets.clone());
        }
        let check = || {
            let data = self.data.with_offsets_of(&metadata.schema, self.context.warnings())?;
            let targets = data.targets_for(&metadata.schema)?;
            metadata.check_labels(&targets)?;
            if self.data.prebinned_max_bin().is_some() && self.training_rows.is_none() {
                return Err(Error::data(
                    "it holds only bins of its own, which would blur its values; give it unbinned",
                ));
            }
            Ok(targets)
        };
        let targets = check().map_err(|error| self.named_in(error))?;
        Ok(self.targets.insert(targets).clone())
    }

    /// Its margins, brought up to the rounds that `trainer` has now.
    pub(super) fn cache(
        &mut self,
        set_idx: usize,
        metadata: &ModelMetadata,
        trainer: &mut dyn BoosterTrainer,
    ) -> Result<&MarginCache<'a>> {
        let (set, n_rounds) = (RowSet::Validation(set_idx), trainer.booster().n_rounds());
        // Taken out, so that a failure leaves no margins that are half updated.
        let mut cache = match self.cache.take() {
            Some(cache) => cache,
            None => {
                let (schema, warnings) = (&metadata.schema, self.context.warnings());
                let features = AlignedFeatures::new(&self.data, schema, warnings)?;
                let data = self.data.with_offsets_of(schema, warnings)?;
                let mut margins = metadata.starting_margins(data.targets())?;
                trainer.start_margins(set, &features, &mut margins)?;
                MarginCache { features, margins, n_rounds }
            }
        };
        if cache.n_rounds < n_rounds {
            trainer.advance_margins(set, &cache.features, cache.n_rounds, &mut cache.margins)?;
            cache.n_rounds = n_rounds;
        }
        cache.features.check_reads()?;
        Ok(self.cache.insert(cache))
    }

    /// The same error, with the set's name before it.
    pub(super) fn named_in(&self, error: Error) -> Error {
        Error::data(format!("{}: {error}", self.description))
    }
}

pub(super) fn find<'s, 'a>(
    sets: &'s mut [Option<WatchedSet<'a>>],
    set_idx: usize,
) -> Result<&'s mut WatchedSet<'a>> {
    let set = sets.get_mut(set_idx).and_then(Option::as_mut);
    set.ok_or_else(|| Error::data(format!("set {set_idx} is not watched")))
}
