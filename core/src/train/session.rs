//! A model in training: checked once, then advanced a round at a time.
//!
//! Margins are cached for the training and validation rows, so a round scores only its own trees.

use super::early_stopping::forget_best;
use super::general::{DefaultParams, General, report_unread};
use super::{History, Plan, Series};
use crate::data::{AlignedFeatures, Targets};
use crate::gradients::GradientPair;
use crate::model::{Head, check_classes, named_metrics, scores};
use crate::params::ParamReader;
use crate::plugin::{
    self, BoosterTrainer, GradientJob, Metric, Round, SavedBooster, SavedObjective,
};
use crate::random::RandomKey;
use crate::{Context, Dataset, Error, Model, Planes, Result, Warnings, sum_rows, threads};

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
}

struct Validation<'a> {
    /// The set as messages name it.
    description: String,
    targets: Targets,
    /// Nothing for the training rows, whose margins are kept anyway.
    cache: Option<(AlignedFeatures<'a>, Planes<f32>)>,
}

impl<'a> Session<'a> {
    pub(super) fn new(plan: Plan<'a>, data: &Dataset<'a>) -> Result<Self> {
        let mut params = ParamReader::new(plan.params.clone(), plan.warnings.clone());
        if plan.start.is_none() {
            params.add_fallbacks(&DefaultParams::choose(&plan.params, data));
        }
        let general: General = params.read()?;
        let warnings =
            if general.verbosity == 0 { Warnings::silent() } else { plan.warnings.clone() };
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
        let trainer = model.booster.trainer(&params, model.head.shape())?;
        let wants_default = !general.disable_default_eval_metric && !plan.validation.is_empty();
        let metrics = match !general.eval_metric.is_empty() || wants_default {
            true => named_metrics(model.objective(), &general.eval_metric, &mut params)?,
            false => Vec::new(),
        };
        report_unread(&params, general, plan.unknown_params)?;
        data.warn_of_losses(context.warnings());

        let mut history =
            History { rounds: model.n_rounds()..model.n_rounds(), series: Vec::new() };
        let mut validation = Vec::new();
        for (name, set) in plan.validation.iter().filter(|_| !metrics.is_empty()) {
            validation.push(Validation::new(name, set, data, &model, &context)?);
            history.series.extend(metrics.iter().map(|(metric_name, metric)| Series {
                set: name.clone(),
                metric: metric_name.clone(),
                direction: metric.direction(),
                values: Vec::new(),
            }));
        }
        Ok(Self {
            margins: margins_so_far(&model, &AlignedFeatures::as_is(data), &targets)?,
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
        })
    }

    pub(super) fn n_threads(&self) -> usize {
        self.n_threads
    }

    pub(super) fn history(&self) -> &History {
        &self.history
    }

    /// Trains one round and records its metrics.
    pub(super) fn train_round(&mut self) -> Result<()> {
        let (key, context) = (self.key.child(self.history.rounds.end as u64), &self.context);
        let job = GradientJob::new(&self.margins, &self.targets, key.named("objective"), context);
        self.head.objective.gradients(&job, &mut self.gradients)?;
        let weights = self.targets.weights().filter(|_| !self.head.objective.applies_weights());
        let round = Round::new(&self.data, &self.gradients, weights, key, context);
        self.trainer.boost(&round, &mut self.margins)?;
        self.history.rounds.end += 1;

        let mut values = Vec::new();
        for Validation { description, targets, cache } in &mut self.validation {
            if let Some((features, margins)) = cache {
                self.trainer.advance(features, margins)?;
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

    pub(super) fn finish(self) -> (Model, History) {
        (Model { head: self.head, booster: self.trainer.booster().clone_box() }, self.history)
    }
}

impl<'a> Validation<'a> {
    fn new(
        name: &str,
        set: &Dataset<'a>,
        training: &Dataset<'a>,
        model: &Model,
        context: &Context,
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
            let margins = margins_so_far(model, &features, &targets)?;
            Ok((targets, Some((features, margins))))
        };
        let (targets, cache) =
            prepare().map_err(|error| Error::data(format!("{description}: {error}")))?;
        Ok(Self { description, targets, cache })
    }
}

fn margins_so_far(
    model: &Model,
    features: &AlignedFeatures<'_>,
    targets: &Targets,
) -> Result<Planes<f32>> {
    let mut margins = model.head.starting_margins(targets)?;
    model.booster.add_margins(features, 0..model.n_rounds(), margins.view_mut())?;
    Ok(margins)
}

fn check_trainable(data: &Dataset<'_>, context: &Context) -> Result<()> {
    let targets = data.targets();
    let [n_rows, weight] = sum_rows(data.n_rows(), context, |row| [1.0, targets.weight(row)])?;
    let lacking = match () {
        _ if n_rows == 0.0 => "rows",
        _ if data.n_features() == 0 => "feature columns",
        _ if targets.labels().n_outputs() == 0 => "labels",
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
    let head =
        Head { schema, objective, n_labels, base_score, intercept, attributes: Default::default() };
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
    for (param, given, own) in [
        ("objective", &general.objective, model.objective().name()),
        ("booster", &general.booster, model.booster().name()),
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
