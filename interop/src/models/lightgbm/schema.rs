//! Reads a LightGBM model's feature names and categories.

use std::collections::{BTreeMap, BTreeSet};

use hedgerow_core::data::{Categories, LevelType, Reading, Schema};
use hedgerow_core::{Error, Result};
use hedgerow_support::limits;
use serde_json::Value;

use super::alignment::{FeatureRange, positions};
use super::sections::{Fields, Footer};
use super::tree::SourceTree;
use crate::models::syntax::json;

/// The memory limit for copies of category lists that each fit several features.
const MAX_COPIED_BYTES: usize = 1 << 24;

pub(super) fn read(
    header: &Fields<'_>,
    footer: Footer<'_>,
    trees: &[SourceTree],
) -> Result<Schema> {
    let n_features = header.number::<u32>("max_feature_idx")? as usize + 1;
    limits::check("features", n_features, limits::MAX_FEATURES)?;
    let names: Vec<String> = header.list("feature_names", n_features)?;
    let are_made_up = (0..).zip(&names).all(|(idx, name)| *name == format!("Column_{idx}"));

    let candidates = candidates(header, footer, trees, n_features);
    let coded = candidates
        .iter()
        .filter(|(_, feature_range)| matches!(feature_range, FeatureRange::Categorical(_)));
    let mut categorical: BTreeMap<_, _> = coded.map(|(&idx, _)| (idx, Categories::Codes)).collect();
    let (mut level_types, mut spare_bytes) = (BTreeMap::new(), MAX_COPIED_BYTES);
    // The code of each category name, by feature. It is `None` where two lists disagree.
    let mut codes: BTreeMap<&String, BTreeMap<String, Option<u32>>> = BTreeMap::new();
    let lists = frame_categories(footer)?;
    let (feature_indices, feature_range): (Vec<usize>, Vec<FeatureRange>) =
        candidates.into_iter().unzip();
    let sizes: Vec<usize> = lists.iter().map(|list| list.names.len()).collect();
    let positions =
        positions(&sizes, &feature_range).ok_or_else(|| unmatched("fit none of its features"))?;
    for (list, positions) in lists.into_iter().zip(positions) {
        match positions[..] {
            [at] => {
                categorical.insert(feature_indices[at], Categories::Named(list.names));
                level_types.insert(feature_indices[at], list.level_type);
            }
            // The list fits several features, so each of them reads its names as codes. Numeric
            // cells are unaffected.
            _ if list.names.iter().zip(0..).all(|(name, code)| is_safe_as_code(name, code))
                && positions.len().saturating_mul(list.n_bytes()) <= spare_bytes =>
            {
                spare_bytes -= positions.len() * list.n_bytes();
                for at in positions {
                    let name = &names[feature_indices[at]];
                    let known = codes.entry(name).or_default();
                    for (level, code) in list.names.iter().zip(0..) {
                        let agreed = known.entry(level.clone()).or_insert(Some(code));
                        *agreed = agreed.filter(|&agreed| agreed == code);
                    }
                }
            }
            _ => {
                let fitting =
                    positions.iter().map(|&at| format!("{:?}", names[feature_indices[at]]));
                let fitting = fitting.take(3).collect::<Vec<_>>().join(" and ");
                return Err(unmatched(&format!("fit {fitting} alike")));
            }
        }
    }
    let reading = |(name, codes): (&String, BTreeMap<String, Option<u32>>)| {
        let mut reading = Reading::default();
        reading.codes.extend(codes.into_iter().filter_map(|(level, code)| Some((level, code?))));
        (name.clone(), reading)
    };
    let readings = codes.into_iter().map(reading).collect();
    let schema = Schema::numeric(n_features).with_categorical(categorical).with_readings(readings);
    let schema = schema.with_level_types(level_types).with_absent_as_zero(true);
    Ok(schema.with_feature_names(Some(names).filter(|_| !are_made_up)))
}

/// Whether a category's name is either not a number, or a number equal to its code.
fn is_safe_as_code(name: &str, code: u32) -> bool {
    let name = match name {
        "false" => "0",
        "true" => "1",
        name => name,
    };
    !name.parse().is_ok_and(|number: f64| number != f64::from(code))
}

fn unmatched(problem: &str) -> Error {
    Error::model(format!(
        "pandas_categorical does not say which column each list of categories is for, and some \
         {problem}; delete that line, and give those columns as codes"
    ))
}

/// The features that may have held category codes, by index.
///
/// In `feature_infos`, a numeric feature has its range as `[low:high]`, and a categorical one its
/// codes. An unused feature has `none`, and only the training parameters tell which kind it was.
fn candidates(
    header: &Fields<'_>,
    footer: Footer<'_>,
    trees: &[SourceTree],
    n_features: usize,
) -> BTreeMap<usize, FeatureRange> {
    let declared = footer.param("categorical_feature").unwrap_or_default().split(',');
    let declared: BTreeSet<usize> = declared.filter_map(|idx| idx.parse().ok()).collect();
    let fractional: BTreeSet<usize> =
        trees.iter().flat_map(SourceTree::fractional_features).collect();
    let feature_range = |idx: usize, info: &str| match info.strip_prefix('[') {
        None if info != "none" => {
            let codes = info.split(':').filter_map(|code| code.parse::<u32>().ok());
            Some(FeatureRange::Categorical(codes.max().map_or(0, |code| u64::from(code) + 1)))
        }
        _ if declared.contains(&idx) => Some(FeatureRange::Categorical(0)),
        None => Some(FeatureRange::Unused),
        Some(_) if fractional.contains(&idx) => None,
        Some(range) => {
            let (low, high) = range.strip_suffix(']')?.split_once(':')?;
            Some(FeatureRange::Integers(low.parse().ok()?, high.parse().ok()?))
        }
    };
    let infos = header.items("feature_infos").chain(std::iter::repeat("none"));
    (0..n_features)
        .zip(infos)
        .filter_map(|(idx, info)| Some((idx, feature_range(idx, info)?)))
        .collect()
}

/// The categories of one column of the training frame.
struct Levels {
    names: Vec<String>,
    level_type: LevelType,
}

fn frame_categories(footer: Footer<'_>) -> Result<Vec<Levels>> {
    let text = footer.line("pandas_categorical:").unwrap_or("null");
    let lists: Option<Vec<Vec<Value>>> = json::parse(text.as_bytes())
        .map_err(|cause| Error::model(format!("pandas_categorical is damaged: {cause}")))?;
    Ok(lists.unwrap_or_default().into_iter().map(Levels::of).collect())
}

impl Levels {
    fn n_bytes(&self) -> usize {
        self.names.iter().map(|name| size_of::<String>() + name.len()).sum()
    }

    fn of(values: Vec<Value>) -> Self {
        let level_type = match values.iter() {
            all if all.clone().all(Value::is_string) => LevelType::Text,
            all if all.clone().all(Value::is_boolean) => LevelType::Boolean,
            all if all.clone().all(|value| value.is_i64() || value.is_u64()) => LevelType::Integer,
            all if all.clone().all(Value::is_number) => LevelType::Float,
            _ => LevelType::Text,
        };
        let name = |value: Value| match (value.as_f64().filter(|_| value.is_f64()), value) {
            (Some(number), _) => number.to_string(),
            (_, Value::String(text)) => text,
            (_, other) => other.to_string(),
        };
        Self { names: values.into_iter().map(name).collect(), level_type }
    }
}
