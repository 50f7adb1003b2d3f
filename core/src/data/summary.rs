//! A summary of one part of a table, and the rules for merging the summaries of workers or batches.

use serde::{Deserialize, Serialize};

use super::dataset::Dataset;
use crate::schema::{Categories, LevelType, Levels, Schema};
use crate::{Error, Result};

#[derive(Serialize, Deserialize)]
pub(super) struct DatasetSummary {
    has_rows: bool,
    pub(super) schema: Schema,
    pub(super) is_sparse: bool,
    pub(super) targets: TargetKinds,
    pub(super) feature_weights: Option<Vec<f32>>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct TargetKinds {
    pub(super) n_labels: usize,
    pub(super) n_base_margins: Option<usize>,
    pub(super) has_weights: bool,
    pub(super) has_groups: bool,
    pub(super) has_time_bounds: bool,
}

impl DatasetSummary {
    pub(super) fn of(data: &Dataset<'_>) -> Self {
        let targets = data.targets();
        Self {
            has_rows: data.n_rows() > 0,
            schema: data.schema().clone(),
            is_sparse: data.features.is_sparse(),
            targets: TargetKinds {
                n_labels: targets.labels().n_outputs(),
                n_base_margins: targets.base_margin().map(|margins| margins.n_outputs()),
                has_weights: targets.weights().is_some(),
                has_groups: targets.groups().is_some(),
                has_time_bounds: targets.time_bounds().is_some(),
            },
            feature_weights: data.feature_weights().map(<[f32]>::to_vec),
        }
    }

    /// The summary of the whole table, from the workers' `shares` in rank order.
    pub(super) fn merge_all(shares: Vec<Self>) -> Result<Self> {
        let any_has_rows = shares.iter().any(|share| share.has_rows);
        let mut shares =
            shares.into_iter().enumerate().filter(|(_, one)| one.has_rows == any_has_rows);
        let (first_rank, mut merged) =
            shares.next().ok_or_else(|| Error::data("no worker has data"))?;
        for (rank, share) in shares.filter(|_| any_has_rows) {
            if let Some(what) = merged.difference(&share) {
                return Err(Error::data(format!(
                    "workers {first_rank} and {rank} differ in {what}; all need the same columns"
                )));
            }
            merged.include(share);
        }
        merged.schema.check()?;
        Ok(merged)
    }

    pub(super) fn difference(&self, other: &Self) -> Option<String> {
        let (own, theirs) = (&self.schema, &other.schema);
        let narrower = if own.n_features < theirs.n_features { self } else { other };
        let mut names = own
            .feature_names()
            .into_iter()
            .flatten()
            .zip(theirs.feature_names().into_iter().flatten());
        if let Some((a, b)) = names.find(|(a, b)| a != b) {
            return Some(format!("a column's name, {a:?} or {b:?}"));
        }
        // Trailing columns may be absent from sparse rows only because none has a value there.
        if own.n_features != theirs.n_features && !(narrower.is_sparse && own.names.is_none()) {
            return Some(format!(
                "the number of features, {} or {}",
                own.n_features, theirs.n_features
            ));
        }
        let (a, b) = (&self.targets, &other.targets);
        let differences = [
            (own.names.is_some() != theirs.names.is_some(), "whether the features have names"),
            (own.absent_is_zero() != theirs.absent_is_zero(), "whether absent values are zero"),
            (own.classes.is_some() != theirs.classes.is_some(), "whether the labels are text"),
            (
                own.positive_class != theirs.positive_class && self.names_other_class(other),
                "their positive class",
            ),
            (own.missing != theirs.missing, "their markers of a missing value"),
            (a.n_labels != b.n_labels, "the number of labels"),
            (a.n_base_margins != b.n_base_margins, "their base margins"),
            (a.has_weights != b.has_weights, "whether the rows have weights"),
            (a.has_groups != b.has_groups, "whether the rows have groups"),
            (a.has_time_bounds != b.has_time_bounds, "whether the rows have survival times"),
            (self.feature_weights != other.feature_weights, "their feature weights"),
        ];
        differences.into_iter().find(|&(differs, _)| differs).map(|(_, what)| what.to_owned())
    }

    /// Whether the two parts name different positive classes. A part with both classes uses their
    /// exact text, and any other uses the text that the user gave, so the names are compared by
    /// lookup.
    fn names_other_class(&self, other: &Self) -> bool {
        let agrees = |own: &Schema, theirs: &Schema| {
            let code = |schema: &Schema| own.find_class(schema.named_positive_class()?);
            code(own).is_some() && code(own) == code(theirs)
        };
        !agrees(&self.schema, &other.schema) && !agrees(&other.schema, &self.schema)
    }

    pub(super) fn include(&mut self, other: Self) {
        let schema = &mut self.schema;
        if other.schema.n_features > schema.n_features {
            (schema.n_features, self.is_sparse) = (other.schema.n_features, other.is_sparse);
        }
        if let (Some(classes), Some(more)) = (&mut *schema.classes, other.schema.class_levels()) {
            schema.class_type = merge(classes, schema.class_type, more);
        }
        for (feature_idx, categories) in other.schema.categorical_features() {
            let own_type = schema.level_type(feature_idx);
            if stays_ordered(schema, &other.schema, feature_idx) {
                schema.ordered.insert(feature_idx);
            } else {
                schema.ordered.remove(&feature_idx);
            }
            let own = schema.categorical.entry(feature_idx).or_insert(Categories::Codes);
            let Some(more) = other.schema.levels(feature_idx) else { continue };
            let level_type = match own {
                Categories::Named(names) => merge(names, own_type, more),
                Categories::Codes => {
                    own.clone_from(categories);
                    more.level_type
                }
            };
            schema.set_level_type(feature_idx, level_type);
        }
    }
}

/// Whether a feature is ordered in the union of two parts: those that list any levels list the same
/// ones, and declare them ordered.
fn stays_ordered(own: &Schema, other: &Schema, feature_idx: usize) -> bool {
    let lists = [own, other].into_iter().filter_map(|schema| {
        let names = schema.levels(feature_idx)?.names;
        (!names.is_empty()).then(|| (schema.ordered.contains(&feature_idx), names))
    });
    let lists: Vec<_> = lists.collect();
    lists.first().is_some_and(|first| first.0 && lists.last() == Some(first))
}

/// Adds `more` to `names`, and returns their common type. The order is kept only while all
/// non-empty lists are equal.
fn merge(names: &mut Vec<String>, own_type: LevelType, more: Levels<'_>) -> LevelType {
    if more.names.is_empty() {
        return own_type;
    }
    if names.is_empty() {
        *names = more.names.to_vec();
        return more.level_type;
    }
    let level_type = own_type.join(more.level_type);
    if names != more.names {
        names.extend_from_slice(more.names);
        level_type.sort(names);
        names.dedup();
    }
    level_type
}
