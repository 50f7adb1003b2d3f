//! Maps each LightGBM objective to one that predicts the same, and is the closest for further
//! training.

use hedgerow_core::plugin::SavedObjective;
use hedgerow_core::{Error, Params, Result};
use hedgerow_support::quoted;

use super::sections::{Fields, Footer};
use crate::models::common::{create_objective, parse_number};

/// Returns the objective, and the factor by which LightGBM scales a margin before its link
/// function.
pub(super) fn create(
    header: &Fields<'_>,
    footer: Footer<'_>,
    n_outputs: usize,
) -> Result<(Box<dyn SavedObjective>, f64)> {
    let items = || header.items("objective");
    let unmatched = |what| Error::model(format!("no objective here predicts as {what} does"));
    if items().any(|item| item == "sqrt") {
        return Err(unmatched("reg_sqrt".to_owned()));
    }
    let name = match items().next().unwrap_or("custom") {
        "regression" | "custom" => "reg:squarederror",
        "regression_l1" | "mape" => "reg:absoluteerror",
        "huber" | "fair" => "reg:pseudohubererror",
        "quantile" => "reg:quantileerror",
        "poisson" => "count:poisson",
        "gamma" => "reg:gamma",
        "tweedie" => "reg:tweedie",
        // One-vs-all is a binary output for each class.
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
        params.extend(footer.param(theirs).map(|value| (ours, value)));
    }
    let sigmoid = items().find_map(|item| item.strip_prefix("sigmoid:"));
    let scale = sigmoid.map_or(Ok(1.0), |text| parse_number("sigmoid", text))?;
    Ok((create_objective(name, params)?, scale))
}
