//! Reads and writes an objective as XGBoost saves it: a name, and objects of parameters whose keys
//! end in `_param`.

use std::collections::BTreeMap;
use std::fmt;

use hedgerow_core::plugin::SavedObjective;
use hedgerow_core::{Params, Result};
use serde::de::{self, IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::position_bias;
use super::version::Version;
use crate::models::common::create_objective;
use crate::models::syntax::Value;

/// The first release that sorts each row's quantiles.
const SORTS_QUANTILES: Version = [3, 4, 0];

/// The only parameter of these objectives that XGBoost lacks.
const CROSSING: &str = "quantile_crossing";

#[derive(Default)]
pub(super) struct Objective {
    pub(super) name: String,
    pub(super) params: Params,
    /// Unbiased LambdaMART's `ti+` and `tj-`.
    pub(super) propensities: [Vec<f64>; 2],
}

impl Objective {
    /// Creates the objective that predicts as this one did in XGBoost `version`.
    pub(super) fn create(
        &self,
        n_outputs: usize,
        version: Version,
    ) -> Result<Box<dyn SavedObjective>> {
        let name = match self.name.strip_prefix("gpu:").unwrap_or(&self.name) {
            "reg:linear" => "reg:squarederror",
            name => name,
        };
        let may_cross = version < SORTS_QUANTILES && n_outputs > 1;
        let params = self.params.clone().set("num_class", n_outputs);
        let objective = create_objective(name, params.set(CROSSING, may_cross))?;
        position_bias::restore(objective, &self.propensities)
    }

    /// Whether this is `binary:logitraw` from a release that treated its `base_score` as a
    /// probability.
    pub(super) fn takes_logit_of_base_score(&self, version: Version) -> bool {
        self.name == "binary:logitraw" && ([1, 0, 0]..=[1, 3, 0]).contains(&version)
    }
}

impl<'de> Deserialize<'de> for Objective {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de> Visitor<'de> for Objective {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an objective")
    }

    fn visit_map<M: MapAccess<'de>>(mut self, mut map: M) -> Result<Self, M::Error> {
        while let Some(key) = map.next_key::<String>()? {
            if key == "name" {
                self.name = map.next_value()?;
            } else if let Some(side) = position_bias::KEYS.iter().position(|&own| own == key) {
                self.propensities[side] = map.next_value()?;
            } else if key.ends_with("_param") {
                self.params.extend(map.next_value::<BTreeMap<String, String>>()?);
            } else {
                map.next_value::<IgnoredAny>()?;
            }
        }
        if self.name.is_empty() { Err(de::Error::missing_field("name")) } else { Ok(self) }
    }
}

/// The objective as XGBoost saves it, if XGBoost has it.
pub(super) fn to_value(objective: &dyn SavedObjective) -> Option<Value<'_>> {
    // Some releases require a parameter object that others ignore, even if it is empty.
    let groups: &[&str] = match objective.name() {
        "binary:hinge" | "reg:absoluteerror" | "survival:cox" => &[],
        "binary:logistic" | "binary:logitraw" | "reg:gamma" | "reg:logistic" => &["reg_loss_param"],
        "reg:squarederror" | "reg:squaredlogerror" => &["reg_loss_param"],
        "count:poisson" => &["poisson_regression_param"],
        "multi:softmax" | "multi:softprob" => &["softmax_multiclass_param"],
        "rank:map" | "rank:ndcg" | "rank:pairwise" => &["lambdarank_param", "lambda_rank_param"],
        "reg:expectileerror" => &["expectile_loss_param"],
        "reg:pseudohubererror" => &["pseudo_huber_param"],
        "reg:quantileerror" => &["quantile_loss_param"],
        "reg:tweedie" => &["tweedie_regression_param"],
        "survival:aft" => &["aft_loss_param"],
        _ => return None,
    };
    let mut params = objective.params();
    params.retain(|param| param.name != CROSSING && !param.default.is_empty());
    let mut entries = vec![("name", Value::text(objective.name()))];
    if is_on(objective, "lambdarank_unbiased") {
        entries.extend(
            position_bias::KEYS.into_iter().zip(position_bias::of(objective).map(Value::Floats)),
        );
    }
    for group in groups {
        let params = params.drain(..).map(|param| match &*param.default {
            "true" => (param.name, Value::text("1")),
            "false" => (param.name, Value::text("0")),
            _ => (param.name, Value::text(param.default)),
        });
        entries.push((group, Value::object(params)));
    }
    Some(Value::object(entries))
}

/// Whether a model's quantiles may cross. `None` unless it has several quantiles.
pub(super) fn quantiles_may_cross(objective: &dyn SavedObjective) -> Option<bool> {
    let has_several = objective.name() == "reg:quantileerror" && objective.n_outputs(1) > 1;
    has_several.then(|| is_on(objective, CROSSING))
}

fn is_on(objective: &dyn SavedObjective, name: &str) -> bool {
    objective.params().iter().any(|param| param.name == name && param.default == "true")
}
