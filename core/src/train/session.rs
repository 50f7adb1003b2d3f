//! A model in training: checked once, then advanced a round at a time.
//!
//! Margins are cached for the training and validation rows, so a round scores only its own trees.

mod changes;

use super::early_stopping::forget_best;
use super::general::{DefaultParams, General, Respell, Strictness, report_unread};
use super::{History, Plan, Series};
use crate::data::{AlignedFeatures, Targets};
use crate::gradients::GradientPair;
use crate::model::{Head, check_classes, named_metrics, scores};
use crate::params::ParamReader;
use crate::plugin::{
    self, BoosterTrainer, GradientJob, Metric, Round, RowSet, SavedBooster, SavedObjective,
};
use crate::random::RandomKey;
use crate::{Context, Dataset, Error, Model, Params, Planes, Result, Warnings, sum_rows, threads};

pub(super) struct Session<'a> {
    head: Head,
    trainer: Box<dyn BoosterTrainer>,
    data: Dataset<'a>,
    targets: Targets,
    margins: Planes<f32>,
    gradients: Planes<GradientPair>,
    validation: Vec<Validation<'a>>,
    metrics: Vec<(String, Box<dyn Metric>)>,
    history: History,
    key: RandomKey,
    n_threads: usize,
    context: Context,
    /// The parameters as they stand, in today's spellings.
    given: Params,
    strictness: Strictness,
    /// The booster at the bookmark, if the trainer that made that has since been replaced.
    inherited_bookmark: Option<Box<dyn SavedBooster>>,
}

struct Validation<'a> {
    /// The set as messages name it.
    description: String,
    targets: Targets,
    /// Nothing for the training rows, whose margins are kept anyway.
    cache: Option<(AlignedFeatures<'a>, Planes<f32>)>,
}

impl<'a> Session<'a> {
    pub(super) fn new(mut plan: Plan<'a>, data: &Dataset<'a>) -> Result<Self> {
        let notes;
        (plan.params, notes) = Respell::apply(&plan.params)?;
        let mut params = ParamReader::new(plan.params.clone(), plan.warnings.clone());
        if plan.start.is_none() {
            params.add_fallbacks(&DefaultParams::choose(&plan.params, data));
        }
        let general: General = params.read()?;
        let warnings =
            if general.verbosity == 0 { Warnings::silent() } else { plan.warnings.clone() };
        notes.iter().for_each(|note| warnings.warn(note));
        params.set_warnings(warnings.clone());
        let n_threads = general.nthread.max(0) as usize;
        let context = Context::solo(warnings);
        threads::install(n_threads, || Self::set_up(plan, data, params, &general, context))
    }

    fn set_up(
        plan: Plan<'a>,
        data: &Dataset<'a>,
        mut params: ParamReader,
        general: &General,
        context: Context,
    ) -> Result<Self> {
        check_trainable(data, &context)?;
        let model = match plan.start {
            Some(model) => continued_model(model, data, &params, general, &context)?,
            None => new_model(data, &params, general, &context)?,
        };
        let targets = data.targets_for(model.schema())?;
        model.head.check_labels(&targets)?;
        params.add_fallbacks(&model.objective().param_defaults());
        let mut trainer = model.booster.trainer(&params, model.head.shape())?;
        let wants_default = !general.disable_default_eval_metric && !plan.validation.is_empty();
        let metrics = match !general.eval_metric.is_empty() || wants_default {
            true => named_metrics(model.objective(), &general.eval_metric, &mut params)?,
            false => Vec::new(),
        };
        let strictness =
            Strictness { unknown: plan.unknown_params, warns: general.validate_parameters };
        report_unread(params.untaken(), &params, strictness)?;
        data.warn_of_losses(context.warnings());

        // A trainer that revises the model's rounds starts with none.
        let first_round = trainer.booster().n_rounds();
        let mut history = History { rounds: first_round..first_round, series: Vec::new() };
        let mut validation = Vec::new();
        for (name, set) in plan.validation.iter().filter(|_| !metrics.is_empty()) {
            let row_set = RowSet::Validation(validation.len());
            let start = |features: &AlignedFeatures<'_>, margins: &mut _| {
                trainer.start_margins(row_set, features, margins)
            };
            validation.push(Validation::new(name, set, data, &model, &context, start)?);
            history.series.extend(metrics.iter().map(|(metric_name, metric)| Series {
                set: name.clone(),
                metric: metric_name.clone(),
                direction: metric.direction(),
                values: Vec::new(),
            }));
        }
        let mut margins = model.head.starting_margins(&targets)?;
        trainer.start_margins(RowSet::Training, &AlignedFeatures::as_is(data), &mut margins)?;
        Ok(Self {
            margins,
            gradients: Planes::zeros(data.n_rows(), model.n_outputs())?,
            head: model.head,
            trainer,
            data: data.clone(),
            targets,
            validation,
            metrics,
            history,
            key: RandomKey::new(general.seed as u64),
            n_threads: general.nthread.max(0) as usize,
            context,
            given: plan.params,
            strictness,
            inherited_bookmark: None,
        })
    }

    pub(super) fn n_threads(&self) -> usize {
        self.n_threads
    }

    pub(super) fn context(&self) -> &Context {
        &self.context
    }

    pub(super) fn history(&self) -> &History {
        &self.history
    }

    /// Trains one round and records its metrics.
    pub(super) fn train_round(&mut self) -> Result<()> {
        let (key, context) = (self.key.child(self.history.rounds.end as u64), &self.context);
        self.trainer.begin_round(&self.data, key, &mut self.margins)?;
        let job = GradientJob::new(&self.margins, &self.targets, key.named("objective"), context);
        self.head.objective.gradients(&job, &mut self.gradients)?;
        let weights = self.targets.weights().filter(|_| !self.head.objective.applies_weights());
        let round = Round::new(&self.data, &self.gradients, weights, key, context);
        self.trainer.boost(&round, &mut self.margins)?;
        self.history.rounds.end += 1;

        let mut values = Vec::new();
        for (set_idx, set) in self.validation.iter_mut().enumerate() {
            let Validation { description, targets, cache } = set;
            if let Some((features, margins)) = cache {
                self.trainer.advance_margins(RowSet::Validation(set_idx), features, margins)?;
            }
            let margins = cache.as_ref().map_or(&self.margins, |(_, margins)| margins);
            values.extend(scores(
                &self.head,
                &self.metrics,
                margins,
                targets,
                description,
                context,
            )?);
        }
        self.history.series.iter_mut().zip(values).for_each(|(series, x)| series.values.push(x));
        Ok(())
    }

    /// Notes that the round just trained is the best so far.
    pub(super) fn bookmark(&mut self) {
        self.trainer.bookmark();
        self.inherited_bookmark = None;
    }

    /// A booster whose rounds up to the bookmark are as they were then. It may have later ones.
    fn take_bookmarked(&mut self) -> Result<Box<dyn SavedBooster>> {
        match self.inherited_bookmark.take() {
            Some(booster) => Ok(booster),
            None => Ok(self.trainer.bookmarked()?.unwrap_or_else(|| self.latest())),
        }
    }

    fn latest(&self) -> Box<dyn SavedBooster> {
        self.trainer.booster().clone_box()
    }

    pub(super) fn finish(mut self, at_bookmark: bool) -> Result<(Model, History)> {
        let booster = if at_bookmark { self.take_bookmarked()? } else { self.latest() };
        Ok((Model { head: self.head, booster }, self.history))
    }
}

impl<'a> Validation<'a> {
    fn new(
        name: &str,
        set: &Dataset<'a>,
        training: &Dataset<'a>,
        model: &Model,
        context: &Context,
        start_margins: impl FnOnce(&AlignedFeatures<'_>, &mut Planes<f32>) -> Result<()>,
    ) -> Result<Self> {
        let description = format!("the validation set {name:?}");
        let prepare = || {
            let targets = set.targets_for(model.schema())?;
            model.head.check_labels(&targets)?;
            if set.has_margins_of(training) {
                return Ok((targets, None));
            }
            if set.prebinned_max_bin().is_some() {
                return Err(Error::data(
                    "it holds only bins of its own, which would blur its values; give it unbinned",
                ));
            }
            let features = AlignedFeatures::new(set, model.schema(), context.warnings())?;
            let mut margins = model.head.starting_margins(&targets)?;
            start_margins(&features, &mut margins)?;
            Ok((targets, Some((features, margins))))
        };
        let (targets, cache) =
            prepare().map_err(|error| Error::data(format!("{description}: {error}")))?;
        Ok(Self { description, targets, cache })
    }
}

fn check_trainable(data: &Dataset<'_>, context: &Context) -> Result<()> {
    let targets = data.targets();
    let [n_rows, weight] = sum_rows(data.n_rows(), context, |row| [1.0, targets.weight(row)])?;
    let lacking = match () {
        _ if n_rows == 0.0 => "rows",
        _ if data.n_features() == 0 => "feature columns",
        _ if !targets.is_labelled() => "labels",
        _ if weight == 0.0 => "rows of weight above 0",
        _ => return Ok(()),
    };
    Err(Error::data(format!("the training data has no {lacking}")))
}

/// A model of no rounds: the chosen plugins and the intercept.
fn new_model(
    data: &Dataset<'_>,
    params: &ParamReader,
    general: &General,
    context: &Context,
) -> Result<Model> {
    let unnamed = |param| Error::param(param, "name one, since this build has no default");
    let objective = general.objective.as_deref().ok_or_else(|| unnamed("objective"))?;
    let booster = general.booster.as_deref().ok_or_else(|| unnamed("booster"))?;
    let mut objective = plugin::create::<dyn SavedObjective>(objective, params)?;
    let booster = plugin::create::<dyn SavedBooster>(booster, params)?;

    let (schema, targets) = (data.schema().clone(), data.targets());
    objective.prepare(targets, schema.classes().map(<[String]>::len), context)?;
    let n_labels = targets.labels().n_outputs();
    if n_labels == 0 && objective.task() != plugin::Task::Survival {
        let problem =
            format!("{} needs labels, but the data has only time bounds", objective.name());
        return Err(Error::param("objective", problem));
    }
    let n_outputs = objective.n_outputs(n_labels);
    check_classes(&*objective, n_outputs, &schema)?;
    objective.check_labels(targets)?;
    let base_score = match general.base_score.as_deref() {
        None => objective.base_score(targets, context)?,
        Some(&[score]) => vec![score; n_outputs],
        Some(scores) if scores.len() == n_outputs => scores.to_vec(),
        Some(scores) => {
            let problem = format!(
                "got {} numbers; expected 1, or 1 for each of {n_outputs} outputs",
                scores.len()
            );
            return Err(Error::param("base_score", problem));
        }
    };
    let intercept = objective.link(&base_score)?;
    let head = Head::new(schema, objective, n_labels, base_score, intercept);
    head.check()?;
    Ok(Model { head, booster })
}

/// A trained model, checked against the data and parameters that it is to go on with.
fn continued_model(
    mut model: Model,
    data: &Dataset<'_>,
    params: &ParamReader,
    general: &General,
    context: &Context,
) -> Result<Model> {
    let booster = general.booster.clone().filter(|name| !model.booster().continues_as(name));
    for (param, given, own) in [
        ("objective", &general.objective, model.objective().name()),
        ("booster", &booster, model.booster().name()),
    ] {
        if let Some(given) = given.as_ref().filter(|&given| given != own) {
            return Err(Error::param(
                param,
                format!("got {given:?}, but the model to continue has {own}"),
            ));
        }
    }
    let is_own =
        |scores: &Vec<f32>| scores.iter().cycle().zip(model.base_score()).all(|(a, b)| a == b);
    if !general.base_score.as_ref().is_none_or(is_own) {
        context.warn("parameter base_score: unused, since a continued model keeps its own");
    }
    let aligned = AlignedFeatures::new(data, model.schema(), &Warnings::silent())?;
    if aligned.fills_zeros() {
        return Err(Error::data(
            "the model reads what a sparse row leaves out as zero, and training reads it as \
             missing; to continue it, give the data as a dense table",
        ));
    }
    let is_categorical = |schema: &crate::data::Schema, idx| schema.categories(idx).is_some();
    let same_kind = |idx| is_categorical(data.schema(), idx) == is_categorical(model.schema(), idx);
    let n_features = data.n_features();
    if !aligned.is_as_is()
        || n_features > model.schema().n_features()
        || !(0..n_features).all(same_kind)
    {
        return Err(Error::data(
            "to continue a model, the data needs the model's columns and categories, in their order",
        ));
    }
    model.head.objective.reconfigure(params)?;
    model.head.check()?;
    forget_best(&mut model);
    Ok(model)
}
