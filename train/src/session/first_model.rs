//! The model that a session starts from: a new one, or one to continue.

use hedgerow_core::data::Schema;
use hedgerow_core::params::ParamReader;
use hedgerow_core::plugin::{self, SavedBooster, SavedObjective, Structure, Task};
use hedgerow_core::{Context, Dataset, Error, Model, Result};
use hedgerow_core::{ModelMetadata, check_classes};

use crate::config::SessionConfig;
use crate::params::GeneralParams;

pub(super) fn choose(
    config: &SessionConfig<'_>,
    data: &Dataset<'_>,
    params: &ParamReader,
    general: &GeneralParams,
    context: &Context,
) -> Result<Model> {
    match &config.start {
        Some(model) => continued_model(model.clone(), params, general, context),
        None => new_model(config, data, params, general, context),
    }
}

/// A model of no rounds: the chosen plugins and the intercept.
fn new_model(
    config: &SessionConfig<'_>,
    data: &Dataset<'_>,
    params: &ParamReader,
    general: &GeneralParams,
    context: &Context,
) -> Result<Model> {
    let (objective, booster) = general.plugin_names()?;
    let mut objective = plugin::create::<dyn SavedObjective>(objective, params)?;
    let booster = plugin::create::<dyn SavedBooster>(booster, params)?;

    let schema = match &config.shared {
        Some((_, schema)) => schema.clone(),
        None => new_schema(data, objective.task(), &*booster)?,
    };
    let targets = &data.targets_for(&schema)?;
    match &config.shared {
        Some((shared, _)) => objective.clone_from(shared),
        None => objective.prepare(targets, schema.classes().map(<[String]>::len), context)?,
    }
    let n_labels = targets.labels().n_outputs();
    if n_labels == 0 && objective.task() != Task::Survival {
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
    if general.base_score.is_some() && targets.base_margin().is_some() {
        context.warn("parameter base_score: unused, since the rows start from their base margins");
    }
    let intercept = objective.link(&base_score)?;
    let metadata = ModelMetadata::new(schema, objective, n_labels, base_score, intercept);
    metadata.check()?;
    Ok(Model::from_parts(metadata, booster))
}

/// What a new model for a `task` remembers of its training `data`.
fn new_schema(data: &Dataset<'_>, task: Task, booster: &dyn SavedBooster) -> Result<Schema> {
    let mut schema = data.schema_with_sparsity()?.with_date_parts(Vec::new());
    if matches!(booster.structure(), Structure::Linear(_)) {
        // A zero adds as little to its margin as a missing value does.
        schema = schema.with_zero_as_absent(false);
    }
    schema.normalize_classes(matches!(task, Task::Binary | Task::Multiclass))?;
    match data.targets().base_margin() {
        Some(_) => Ok(schema),
        None => Ok(schema.with_offset_columns(Vec::new())),
    }
}

/// A trained model, checked against the parameters that it is to go on with.
fn continued_model(
    mut model: Model,
    params: &ParamReader,
    general: &GeneralParams,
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
    model.forget_best();
    model.clear_fitted_state();
    let (mut metadata, booster) = model.into_parts();
    metadata.objective.reconfigure(params)?;
    metadata.check()?;
    Ok(Model::from_parts(metadata, booster))
}
