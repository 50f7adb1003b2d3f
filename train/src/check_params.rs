//! Checking parameters before there is any data.

use hedgerow_core::named_metrics;
use hedgerow_core::params::ParamReader;
use hedgerow_core::plugin::{self, SavedBooster, SavedObjective, Shape};
use hedgerow_core::{Dataset, Params, Result, Warnings};
use ndarray::Array2;

use crate::params::{DefaultParams, GeneralParams, ParamRewriter, check_param_names};

/// Makes the checks of `params` that need no data, and gives the objective that they choose for
/// numeric labels. Training makes the same checks, and gives the warnings.
pub fn check_params(params: &Params) -> Result<Box<dyn SavedObjective>> {
    check_param_names(params)?;
    let given = ParamRewriter::apply(params)?.0;
    let defaults = DefaultParams::choose(&given, &Dataset::new(Array2::<f32>::zeros((0, 0)))?);
    let mut params = ParamReader::new(given, Warnings::silent());
    params.add_fallbacks(&defaults);
    let general: GeneralParams = params.read()?;
    let (objective, booster) = general.plugin_names()?;
    let objective = plugin::create::<dyn SavedObjective>(objective, &params)?;
    let shape = Shape::new(1, objective.n_outputs(1).max(1));
    if let Some(&[score]) = general.base_score.as_deref() {
        objective.link(&vec![score; shape.n_outputs])?;
    }
    params.add_fallbacks(&objective.param_defaults());
    plugin::create::<dyn SavedBooster>(booster, &params)?.trainer(&params, shape)?;
    named_metrics(&*objective, &general.eval_metric, &mut params)?;
    Ok(objective)
}
