//! For each of LightGBM's objectives, one that predicts the same and is the nearest to train with.

use hedgerow_core::plugin::SavedObjective;
use hedgerow_core::{Error, Params, Result};

use super::{Fields, Tail};
use crate::models::{create_objective, parse_number};
use hedgerow_support::quoted;

/// The objective, and what LightGBM multiplies a margin by before its link.
pub(super) fn create(
    header: &Fields<'_>,
    tail: Tail<'_>,
    n_outputs: usize,
) -> Result<(Box<dyn SavedObjective>, f64)> {
    let words = || header.words("objective");
    let unmatched = |what| Error::model(format!("no objective here predicts as {what} does"));
    if words().any(|word| word == "sqrt") {
        return Err(unmatched("reg_sqrt".to_owned()));
    }
    let name = match words().next().unwrap_or("custom") {
        "regression" | "custom" => "reg:squarederror",
        "regression_l1" | "mape" => "reg:absoluteerror",
        "huber" | "fair" => "reg:pseudohubererror",
        "quantile" => "reg:quantileerror",
        "poisson" => "count:poisson",
        "gamma" => "reg:gamma",
        "tweedie" => "reg:tweedie",
        // One against all is a yes-or-no output for each class.
        "binary" | "multiclassova" => "binary:logistic",
        "multiclass" => "multi:softprob",
        "cross_entropy" | "xentropy" => "reg:logistic",
        "lambdarank" | "rank_xendcg" => "rank:ndcg",
        other => return Err(unmatched(format!("its objective {}", quoted(other)))),
    };
    let mut params = Params::new().set("num_class", n_outputs).set("quantile_alpha", 0.9);
    for (theirs, ours) in [
        ("alpha", "quantile_alpha"),
        ("poisson_max_delta_step", "max_delta_step"),
        ("tweedie_variance_power", "tweedie_variance_power"),
    ] {
        params.extend(tail.param(theirs).map(|value| (ours, value)));
    }
    let sigmoid = words().find_map(|word| word.strip_prefix("sigmoid:"));
    let scale = sigmoid.map_or(Ok(1.0), |text| parse_number("sigmoid", text))?;
    Ok((create_objective(name, params)?, scale))
}
