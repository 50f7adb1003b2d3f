//! What each worker says of its share of a table, and the one outline that all then take.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::data::{Categories, Dataset, Schema};
use crate::{Error, Result};

#[derive(Serialize, Deserialize)]
pub(in crate::data) struct Outline {
    has_rows: bool,
    pub(in crate::data) schema: Schema,
    pub(in crate::data) is_sparse: bool,
    pub(in crate::data) targets: TargetKinds,
    pub(in crate::data) feature_weights: Option<Vec<f32>>,
}

#[derive(Serialize, Deserialize)]
pub(in crate::data) struct TargetKinds {
    pub(in crate::data) n_labels: usize,
    pub(in crate::data) n_base_margins: Option<usize>,
    pub(in crate::data) has_weights: bool,
    pub(in crate::data) has_groups: bool,
    pub(in crate::data) has_time_bounds: bool,
}

impl Outline {
    pub(in crate::data) fn of(data: &Dataset<'_>) -> Self {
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

    /// The outline of the whole table, from those of its `shares` in rank order.
    pub(in crate::data) fn agree(shares: Vec<Self>) -> Result<Self> {
        let any_has_rows = shares.iter().any(|share| share.has_rows);
        let mut shares =
            shares.into_iter().enumerate().filter(|(_, one)| one.has_rows == any_has_rows);
        let (first_rank, mut agreed) =
            shares.next().ok_or_else(|| Error::data("no worker has data"))?;
        for (rank, share) in shares.filter(|_| any_has_rows) {
            if let Some(what) = agreed.difference(&share) {
                return Err(Error::data(format!(
                    "workers {first_rank} and {rank} differ in {what}; all need the same columns"
                )));
            }
            agreed.include(share);
        }
        agreed.schema.check()?;
        Ok(agreed)
    }

    pub(in crate::data) fn difference(&self, other: &Self) -> Option<String> {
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
            (a.n_labels != b.n_labels, "the number of labels"),
            (a.n_base_margins != b.n_base_margins, "their base margins"),
            (a.has_weights != b.has_weights, "whether the rows have weights"),
            (a.has_groups != b.has_groups, "whether the rows have groups"),
            (a.has_time_bounds != b.has_time_bounds, "whether the rows have survival times"),
            (self.feature_weights != other.feature_weights, "their feature weights"),
        ];
        differences.into_iter().find(|&(differs, _)| differs).map(|(_, what)| what.to_owned())
    }

    pub(in crate::data) fn include(&mut self, other: Self) {
        let schema = &mut self.schema;
        if other.schema.n_features > schema.n_features {
            (schema.n_features, self.is_sparse) = (other.schema.n_features, other.is_sparse);
        }
        if let (Some(classes), Some(more)) = (&mut schema.classes, other.schema.classes) {
            merge_names(classes, more);
        }
        for (feature_idx, more) in other.schema.categorical {
            match (schema.categorical.entry(feature_idx).or_insert(Categories::Codes), more) {
                (Categories::Named(names), Categories::Named(more)) => merge_names(names, more),
                (codes @ Categories::Codes, more) => *codes = more,
                (Categories::Named(_), Categories::Codes) => {}
            }
        }
    }
}

/// An order is kept only while every list that has any names is the same.
fn merge_names(names: &mut Vec<String>, more: Vec<String>) {
    if names.is_empty() {
        *names = more;
    } else if !more.is_empty() && *names != more {
        *names = names.drain(..).chain(more).collect::<BTreeSet<_>>().into_iter().collect();
    }
}
