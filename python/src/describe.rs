//! A model's importances and dumps.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use hedgerow::formats::dump::{Dump, FeatureMap};
use hedgerow::{Model, Result};

use crate::errors::parse_choice;

/// The arguments that `get_dump` and `dump_model` share: a feature map's file, whether to show
/// statistics, and the format.
pub(crate) type DumpStyle = (Option<PathBuf>, bool, String);

/// Passes the dump of `model` in this style to `take`.
pub(crate) fn dump<T>(
    model: &Model,
    (map_path, has_statistics, format): &DumpStyle,
    take: impl FnOnce(Dump<'_>) -> Result<T>,
) -> Result<T> {
    let dump = Dump::new(model).format(parse_choice("dump_format", format)?);
    let map = map_path.as_deref().map(FeatureMap::read).transpose()?;
    take(map.iter().fold(dump.statistics(*has_statistics), Dump::feature_map))
}

/// The importance of each feature that has one, after its name.
pub(crate) fn importance(
    model: &Model,
    measure: &str,
    map_path: Option<&Path>,
) -> Result<Vec<(String, Vec<f64>)>> {
    let scores: BTreeMap<_, _> = model.importance(parse_choice("importance_type", measure)?)?;
    let map = map_path.map(FeatureMap::read).transpose()?;
    let mapped: Vec<&str> = map.iter().flat_map(FeatureMap::names).collect();
    let own = model.schema().feature_names().unwrap_or_default();
    let column_of = |idx: usize| {
        let left_out = model.schema().left_out().keys();
        left_out.fold(idx, |column, &skipped| column + usize::from(skipped <= column))
    };
    let name = |idx: usize| {
        let known = mapped.get(idx).copied().or(own.get(idx).map(String::as_str));
        known.map_or_else(|| format!("f{}", column_of(idx)), str::to_owned)
    };
    Ok(scores.into_iter().map(|(idx, score)| (name(idx), score)).collect())
}
