//! An objective as XGBoost saves it: a name, and objects of parameters whose keys end in `_param`.

use std::collections::BTreeMap;
use std::fmt;

use hedgerow_core::plugin::SavedObjective;
use hedgerow_core::{Params, Result};
use serde::de::{self, IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::learner::Version;
use crate::models::create_objective;

/// The first release that sorts each row's quantiles.
const SORTS_QUANTILES: Version = [3, 4, 0];

#[derive(Default)]
pub(super) struct Objective {
    pub(super) name: String,
    pub(super) params: Params,
}

impl Objective {
    /// The objective that predicts as this one did in the release of `version`.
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
        create_objective(name, params.set("quantile_crossing", may_cross))
    }

    /// Whether it is a `binary:logitraw` from when that took its `base_score` as a probability.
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
            } else if key.ends_with("_param") {
                self.params.extend(map.next_value::<BTreeMap<String, String>>()?);
            } else {
                map.next_value::<IgnoredAny>()?;
            }
        }
        if self.name.is_empty() { Err(de::Error::missing_field("name")) } else { Ok(self) }
    }
}
