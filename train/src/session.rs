//! A model in training: checked once, then advanced a round at a time.
//!
//! Margins are cached for the training and validation rows, so a round scores only its own trees.

mod changes;
mod round;
mod saved;
mod start;
mod validation;

use std::ops::Range;

pub(super) use saved::{Identity, SavedSession};

use super::general::{DefaultParams, General, Respell, Strictness, report_unread};
use super::{Best, Plan, Series, resume};
use hedgerow_core::data::{AlignedFeatures, Targets};
use hedgerow_core::gradients::GradientPair;
use hedgerow_core::params::{ParamReader, Settings};
use hedgerow_core::plugin::{BoosterTrainer, Metric, RowSet, SavedBooster};
use hedgerow_core::random::RandomKey;
use hedgerow_core::{Constraints, ModelMetadata, named_metrics};
use hedgerow_core::{Context, Dataset, Model, Params, Planes, Result, Warnings};
use hedgerow_support::threads;
use validation::Validation;

pub(super) struct Session<'a> {
    metadata: ModelMetadata,
    trainer: Box<dyn BoosterTrainer>,
    /// In the model's columns and codes.
    data: Dataset<'a>,
    /// As the caller has it, by which a set to score is known to be the training rows.
    given_data: Dataset<'a>,
    targets: Targets,
    margins: Planes<f32>,
    gradients: Planes<GradientPair>,
    validation: Vec<Validation<'a>>,
    metrics: Vec<(String, Box<dyn Metric>)>,
    rounds: Range<usize>,
    /// Whether the trainer has begun the next round.
    is_in_round: bool,
    /// Set by set, and within a set metric by metric.
    series: Vec<Series>,
    key: RandomKey,
    n_threads: usize,
    context: Context,
    /// The parameters as they were given, in today's spellings.
    given: Params,
    /// What the plugins made of them.
    settings: Settings,
    /// The parameters that have had new values since.
    changed: Params,
    strictness: Strictness,
    /// Whether the trainer has set the model's rounds aside, to revise them one by one.
    revises: bool,
    /// The booster at the bookmark, if the trainer that made that has since been replaced.
    inherited_bookmark: Option<Box<dyn SavedBooster>>,
    /// The best round of the job that this one resumes.
    inherited_best: Option<Best>,
}

impl<'a> Session<'a> {
    pub(super) fn new(plan: &Plan<'a>, data: &Dataset<'a>) -> Result<Self> {
        let (given, notes) = Respell::apply(&plan.params)?;
        let given =
            Constraints::renumber(given, plan.start.as_ref().map_or(data.schema(), Model::schema));
        let mut params = ParamReader::new(given.clone(), plan.warnings.clone());
        if plan.start.is_none() {
            params.add_fallbacks(&DefaultParams::choose(&given, data));
        }
        let general: General = params.read()?;
        let warnings =
            if general.verbosity == 0 { Warnings::silent() } else { plan.warnings.clone() };
        notes.iter().for_each(|note| warnings.warn(note));
        params.set_warnings(warnings.clone());
        let context = data.context().with_warnings(warnings);
        let set_up = || Self::set_up(plan, data, given, params, &general, context);
        threads::install(general.n_threads(), set_up)
    }

    fn set_up(
        plan: &Plan<'a>,
        data: &Dataset<'a>,
        given: Params,
        mut params: ParamReader,
        general: &General,
        context: Context,
    ) -> Result<Self> {
        let (model, recoded) = start::first_model(plan, data, &params, general, &context)?;
        let (mut metadata, booster) = model.into_parts();
        let targets = recoded.targets_for(&metadata.schema)?;
        metadata.check_labels(&targets)?;
        params.add_fallbacks(&metadata.objective.param_defaults());
        params.add_fallbacks(&metadata.constraints.to_params());
        let trainer = booster.trainer(&params, metadata.shape())?;
        hedgerow_core::plugin::check_capabilities(&*trainer, &recoded, &context)?;
        let unused = params.unused();
        let taken = given.iter().filter(|(name, _)| !unused.contains(name));
        metadata.constraints.update(&taken.collect());
        let others = plan.validation.iter().map(|(name, set)| (name, set));
        let own = plan.training_rows_name.iter().map(|name| (name, data));
        let sets: Vec<_> = own.chain(others).collect();
        let wants_default = !general.disable_default_eval_metric && !sets.is_empty();
        let metrics = match !general.eval_metric.is_empty() || wants_default {
            true => named_metrics(&*metadata.objective, &general.eval_metric, &mut params)?,
            false => Vec::new(),
        };
        let strictness =
            Strictness { unknown: plan.unknown_params, warns: general.validate_parameters };
        report_unread(params.unused(), &params, strictness)?;
        data.own_columns().warn_of_precision_loss(context.warnings());

        let (mut validation, mut series) = (Vec::new(), Vec::new());
        for (name, set) in sets.into_iter().filter(|_| !metrics.is_empty()) {
            let description = plan.describe_set(name);
            validation.push(Validation::new(description, set, data, &metadata, &context)?);
            series.extend(metrics.iter().map(|(metric_name, metric)| Series {
                set: name.clone(),
                metric: metric_name.clone(),
                direction: metric.direction(),
                values: Vec::new(),
            }));
        }
        let first_round = trainer.booster().n_rounds();
        let resumed = plan.start.as_ref().filter(|_| plan.resumes);
        let noted = resumed.map(resume::noted_best).transpose()?.flatten();
        let (inherited_best, inherited_bookmark) = noted.unzip();
        let mut session = Self {
            margins: Planes::zeros(0, 0)?,
            gradients: Planes::zeros_within(
                data.n_rows(),
                metadata.shape().n_outputs,
                targets.budget(),
            )?,
            revises: first_round < booster.n_rounds(),
            metadata,
            trainer,
            data: recoded,
            given_data: data.clone(),
            targets,
            validation,
            metrics,
            rounds: first_round..first_round,
            is_in_round: false,
            series,
            key: RandomKey::new(general.seed as u64),
            n_threads: general.n_threads(),
            context,
            given,
            settings: params.settings(),
            changed: Params::new(),
            strictness,
            inherited_bookmark: inherited_bookmark.flatten(),
            inherited_best,
        };
        session.start_margins()?;
        Ok(session)
    }

    /// Computes every set's margins afresh, for a trainer that has yet to see them.
    fn start_margins(&mut self) -> Result<()> {
        for (set_idx, set) in self.validation.iter_mut().enumerate() {
            set.start_margins(set_idx, &self.metadata, &mut *self.trainer)?;
        }
        self.is_in_round = false;
        self.margins = self.metadata.starting_margins(&self.targets)?;
        let features = AlignedFeatures::as_is(&self.data);
        self.trainer.start_margins(RowSet::Training, &features, &mut self.margins)
    }

    pub(super) fn metadata(&self) -> &ModelMetadata {
        &self.metadata
    }

    pub(super) fn n_threads(&self) -> usize {
        self.n_threads
    }

    pub(super) fn context(&self) -> &Context {
        &self.context
    }

    pub(super) fn rounds(&self) -> Range<usize> {
        self.rounds.clone()
    }

    pub(super) fn series(&self) -> &[Series] {
        &self.series
    }

    pub(super) fn inherited_best(&self) -> Option<Best> {
        self.inherited_best
    }

    /// Notes that the round just trained is the best so far.
    pub(super) fn bookmark(&mut self) {
        self.trainer.bookmark();
        self.inherited_bookmark = None;
    }

    /// The booster as it was at the bookmark, if dropping its later rounds would not give that.
    pub(super) fn bookmarked(&self) -> Result<Option<Box<dyn SavedBooster>>> {
        match &self.inherited_bookmark {
            Some(booster) => Ok(Some(booster.clone())),
            None => self.trainer.bookmarked(),
        }
    }

    fn latest(&self) -> Box<dyn SavedBooster> {
        self.trainer.booster().clone_box()
    }

    /// The model so far. If `at_bookmark`, its rounds up to the bookmark are as they were then,
    /// and it may have later ones.
    pub(super) fn model(&self, at_bookmark: bool) -> Result<Model> {
        let bookmarked = if at_bookmark { self.bookmarked()? } else { None };
        Ok(Model::from_parts(self.metadata.clone(), bookmarked.unwrap_or_else(|| self.latest())))
    }

    /// Has a `model` of this session learn what it can only once its last round is known.
    pub(super) fn conclude(&self, model: &mut Model) -> Result<()> {
        threads::install(self.n_threads, {
            let (data, context) = (&self.data, &self.context);
            || model.finalize(data, context)
        })
    }
}
