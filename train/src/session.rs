//! One model in training: checked once, then advanced a round at a time.
//!
//! The margins of the training rows and of each watched set are cached, so no tree is applied to
//! the same rows twice. Each file in `session/` adds one group of methods.

mod first_model;
mod reconfigure;
mod round;
mod saved;
mod scoring;
mod training_rows;
mod watched;

use std::ops::Range;

use hedgerow_core::data::AlignedFeatures;
use hedgerow_core::gradients::GradientPair;
use hedgerow_core::params::{ParamReader, Settings};
use hedgerow_core::plugin::{BoosterTrainer, RowSet, SavedBooster, check_capabilities};
use hedgerow_core::{
    Constraints, Context, Dataset, Model, ModelMetadata, NamedMetric, Params, Planes, Result,
    named_metrics,
};
use hedgerow_support::threads;

use crate::config::SessionConfig;
use crate::early_stopping::Best;
use crate::history::Series;
use crate::model_checkpoint;
use crate::params::{DefaultParams, GeneralParams, ParamRewriter, Strictness, report_unread};
pub(crate) use saved::{Identity, SavedSession};
use training_rows::TrainingRows;
use watched::WatchedSet;

/// Where the training rows' margins are up to date.
#[derive(Clone, Copy, PartialEq)]
enum MarginsAt {
    Host,
    Device,
    Both,
}

pub(crate) struct Session<'a> {
    metadata: ModelMetadata,
    trainer: Box<dyn BoosterTrainer>,
    rows: TrainingRows<'a>,
    /// The margins and the derivatives of `rows`. Call `fetch_margins` before reading the margins.
    margins: Planes<f32>,
    margins_at: MarginsAt,
    gradients: Planes<GradientPair>,
    /// The validation sets, and then any others. A set that is no longer watched leaves a `None`.
    watched: Vec<Option<WatchedSet<'a>>>,
    /// Each validation set's name and scores: those of `metrics`, and then a metric function's.
    validation: Vec<(String, Vec<Series>)>,
    metrics: Vec<NamedMetric>,
    rounds: Range<usize>,
    /// Whether the trainer has begun the next round.
    is_in_round: bool,
    context: Context,
    general: GeneralParams,
    /// The parameters as they were given, in today's spellings.
    given: Params,
    /// The values that the plugins read from `given`.
    settings: Settings,
    /// The parameters that have had new values since.
    changed: Params,
    strictness: Strictness,
    /// Whether the trainer revises the model's rounds one by one, as under `process_type=update`.
    revises: bool,
    /// The booster at the bookmark, if the trainer that set the bookmark has been replaced.
    inherited_bookmark: Option<Box<dyn SavedBooster>>,
    /// The best round of the job that this one resumes.
    inherited_best: Option<Best>,
}

impl<'a> Session<'a> {
    pub(crate) fn new(config: &SessionConfig<'a>, data: &Dataset<'a>) -> Result<Self> {
        let (given, notes) = ParamRewriter::apply(&config.params)?;
        let schema = config.start.as_ref().map_or(data.schema(), Model::schema);
        let given = Constraints::renumber(given, schema);
        let mut params = ParamReader::new(given.clone(), config.warnings.clone());
        if config.start.is_none() {
            params.add_fallbacks(&DefaultParams::choose(&given, data));
        }
        let general: GeneralParams = params.read()?;
        let warnings = general.warnings(&config.warnings);
        notes.iter().for_each(|note| warnings.warn(note));
        params.set_warnings(warnings.clone());
        let context = data.context().with_warnings(warnings);
        threads::install(general.n_threads(), || {
            Self::set_up(config, data, given, params, general, context)
        })
    }

    fn set_up(
        config: &SessionConfig<'a>,
        data: &Dataset<'a>,
        given: Params,
        mut params: ParamReader,
        general: GeneralParams,
        context: Context,
    ) -> Result<Self> {
        training_rows::check_trainable(data, &context)?;
        let model = first_model::choose(config, data, &params, &general, &context)?;
        let (mut metadata, booster) = model.into_parts();
        let rows = match config.start {
            Some(_) => TrainingRows::to_continue(data, &mut metadata, &context)?,
            None => TrainingRows::new(data, data.clone(), &mut metadata)?,
        };
        params.add_fallbacks(&metadata.objective.param_defaults());
        params.add_fallbacks(&metadata.constraints.to_params());
        let trainer = booster.trainer(&params, metadata.shape())?;
        check_capabilities(&*trainer, &rows.data, &context)?;
        let unused = params.unused();
        let taken = given.iter().filter(|(name, _)| !unused.contains(name));
        metadata.constraints.update(&taken.collect());

        let own = config.training_rows_name.iter().map(|name| (name, data));
        let sets: Vec<_> =
            own.chain(config.validation.iter().map(|(name, set)| (name, set))).collect();
        let wants_default =
            !general.disable_default_eval_metric && (config.is_stepped || !sets.is_empty());
        let metrics = match !general.eval_metric.is_empty() || wants_default {
            true => named_metrics(&*metadata.objective, &general.eval_metric, &mut params)?,
            false => Vec::new(),
        };
        let strictness =
            Strictness { unknown: config.unknown_params, warns: general.validate_parameters };
        report_unread(params.unused(), &params, strictness)?;
        data.own_columns().warn_of_precision_loss(context.warnings());

        let first_round = trainer.booster().n_rounds();
        let checkpoint = config.start.as_ref().filter(|_| config.resumes);
        let stored = checkpoint.map(model_checkpoint::stored_best).transpose()?.flatten();
        let (inherited_best, inherited_bookmark) = stored.unzip();
        let mut session = Self {
            margins: Planes::zeros(0, 0)?,
            margins_at: MarginsAt::Host,
            gradients: rows.zero_gradients(&metadata)?,
            revises: first_round < booster.n_rounds(),
            metadata,
            trainer,
            rows,
            watched: Vec::new(),
            validation: Vec::new(),
            metrics,
            rounds: first_round..first_round,
            is_in_round: false,
            context,
            general,
            given,
            settings: params.settings(),
            changed: Params::new(),
            strictness,
            inherited_bookmark: inherited_bookmark.flatten(),
            inherited_best,
        };
        session.restart_margins()?;
        if !session.metrics.is_empty() || config.has_metric_fn {
            for (name, set) in sets {
                session.add_validation_set(name, config.describe_set(name), set)?;
            }
        }
        Ok(session)
    }

    /// Drops every cached margin, and computes those of the training rows again.
    fn restart_margins(&mut self) -> Result<()> {
        self.watched.iter_mut().flatten().for_each(WatchedSet::drop_margins);
        self.is_in_round = false;
        self.compute_margins()
    }

    fn compute_margins(&mut self) -> Result<()> {
        self.margins = self.metadata.starting_margins(&self.rows.targets)?;
        self.margins_at = MarginsAt::Host;
        let features = AlignedFeatures::as_is(&self.rows.data);
        self.trainer.start_margins(RowSet::Training, &features, &mut self.margins)
    }

    /// Brings the training rows' margins back from a device, or from the model if that lost them.
    fn fetch_margins(&mut self) -> Result<()> {
        if self.margins_at == MarginsAt::Device {
            if !self.trainer.read_device_margins(&mut self.margins) {
                return self.compute_margins();
            }
            self.margins_at = MarginsAt::Both;
        }
        Ok(())
    }

    pub(crate) fn metadata(&self) -> &ModelMetadata {
        &self.metadata
    }

    /// The training rows as the caller gave them.
    pub(crate) fn training_data(&self) -> &Dataset<'a> {
        &self.rows.given
    }

    pub(crate) fn n_threads(&self) -> usize {
        self.general.n_threads()
    }

    pub(crate) fn context(&self) -> &Context {
        &self.context
    }

    /// The rounds that it has trained, numbered as in the model.
    pub(crate) fn rounds(&self) -> Range<usize> {
        self.rounds.clone()
    }

    pub(crate) fn inherited_best(&self) -> Option<Best> {
        self.inherited_best
    }

    /// A copy of the model so far.
    pub(crate) fn model(&self) -> Model {
        Model::from_parts(self.metadata.clone(), self.trainer.booster().clone_box())
    }

    /// Marks the round just trained as the one to go back to.
    pub(crate) fn bookmark(&mut self) {
        self.trainer.bookmark();
        self.inherited_bookmark = None;
    }

    /// The booster as it was at the bookmark, if dropping its later rounds would not give that.
    pub(crate) fn bookmarked_booster(&self) -> Result<Option<Box<dyn SavedBooster>>> {
        match &self.inherited_bookmark {
            Some(booster) => Ok(Some(booster.clone())),
            None => self.trainer.bookmarked(),
        }
    }

    /// A model whose rounds up to the bookmark are as they were then. It may have later ones.
    pub(crate) fn bookmarked_model(&self) -> Result<Model> {
        let with_metadata = |booster| Model::from_parts(self.metadata.clone(), booster);
        Ok(self.bookmarked_booster()?.map_or_else(|| self.model(), with_metadata))
    }

    /// Fits what a `model` of this session can learn only once its last round is known.
    pub(crate) fn finalize(&self, model: &mut Model) -> Result<()> {
        model.finalize(&self.rows.data, &self.context)
    }
}
