//! Compares what a training job needs with the [`Capabilities`] of its plugins.
//!
//! This module words every such refusal. A refusal names the plugin and the need, then the plugins
//! of this build that would work, and then how to do without the need.

use super::capabilities::{Capabilities, Capability};
use super::registry::{Kind, Plugin};
use crate::{Context, Dataset, Error, Result};

/// The capabilities that one training job needs from each of its plugins.
#[derive(Clone, Copy, Debug)]
pub struct Needs<'a> {
    required: Capabilities,
    pub(super) data: &'a Dataset<'a>,
    pub(super) context: &'a Context,
}

impl<'a> Needs<'a> {
    /// The needs of a job that trains on `data`.
    pub fn new(data: &'a Dataset<'a>, context: &'a Context) -> Self {
        Self { required: Capabilities::NONE, data, context }
            .with_if(Capability::RowSplit, !context.is_solo())
            .with_if(Capability::ColumnSplit, context.column_share().is_some())
            .with_if(Capability::Pages, data.is_paged())
            .with_if(Capability::Prebinned, data.prebinned_max_bin().is_some())
            .with_if(Capability::Categorical, data.schema().categorical_features().next().is_some())
    }

    /// These needs, plus `capability` if it `is_needed`. A booster adds what follows from its own
    /// parameters, such as vector leaves.
    #[must_use]
    pub fn with_if(self, capability: Capability, is_needed: bool) -> Self {
        if is_needed { Self { required: self.required.with(capability), ..self } } else { self }
    }

    /// Refuses the plugin `name` of kind `T` unless `supported` covers these needs.
    pub fn check<T: Kind + ?Sized>(&self, name: &str, supported: Capabilities) -> Result<()> {
        let Some(unmet) = self.first_unmet(supported) else { return Ok(()) };
        let alternative = self.alternatives::<T>(T::PARAM);
        Err(Error::param(T::PARAM, self.refusal(name, unmet, alternative)))
    }

    pub(super) fn first_unmet(&self, supported: Capabilities) -> Option<Capability> {
        self.required.iter().find(|&need| !supported.contains(need))
    }

    pub(super) fn are_met_by<T: ?Sized>(&self, plugin: &Plugin<T>) -> bool {
        plugin.capabilities().is_some_and(|supported| self.first_unmet(supported).is_none())
    }

    /// Advice to set `param` to a plugin of kind `T` that meets these needs, if the build has one.
    pub(super) fn alternatives<T: Kind + ?Sized>(&self, param: &str) -> Option<String> {
        let suitable = T::plugins().filter(|plugin| self.are_met_by(plugin));
        use_one_of(param, suitable.map(Plugin::name).collect())
    }

    /// The whole message for a `plugin` that lacks `unmet`.
    pub(super) fn refusal(
        &self,
        plugin: &str,
        unmet: Capability,
        alternative: Option<String>,
    ) -> String {
        let remedy = match unmet {
            Capability::RowSplit => "train on one worker",
            Capability::ColumnSplit => "split the rows instead",
            Capability::Pages => "drop the limit",
            Capability::Prebinned => "give the data unbinned",
            Capability::Categorical => "give a column for each category",
            Capability::VectorLeaves => "set multi_strategy=one_output_per_tree",
        };
        let alternative = alternative.map(|advice| advice + ", or ").unwrap_or_default();
        format!("{}; {alternative}{remedy}", self.problem(plugin, unmet))
    }

    /// The first part of a [`refusal`](Self::refusal), without advice.
    pub(super) fn problem(&self, plugin: &str, unmet: Capability) -> String {
        let need = match unmet {
            Capability::RowSplit => "with rows split among several workers",
            Capability::ColumnSplit => "under a column split",
            Capability::Pages => "under a memory limit",
            Capability::Prebinned => "with data that holds only bins",
            Capability::Categorical => "with categorical features",
            Capability::VectorLeaves => "with vector leaves",
        };
        let schema = self.data.schema();
        let example = schema.categorical_features().find(|_| unmet == Capability::Categorical);
        let example = example.map(|(idx, _)| format!(", such as {}", schema.describe_feature(idx)));
        format!("{plugin} cannot work {need}{}", example.unwrap_or_default())
    }
}

/// Advice such as "use booster=dart or gbtree", unless there are no `values`.
pub(super) fn use_one_of(param: &str, mut values: Vec<&str>) -> Option<String> {
    values.sort_unstable();
    Some(match values.split_last()? {
        (only, []) => format!("use {param}={only}"),
        (last, others) => format!("use {param}={} or {last}", others.join(", ")),
    })
}
