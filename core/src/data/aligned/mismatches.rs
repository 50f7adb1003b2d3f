//! Counts what a dataset holds that a model does not know, so that each kind of mismatch draws one
//! warning.

use std::collections::{BTreeMap, BTreeSet};

use crate::Warnings;
use crate::schema::Schema;

/// The extra columns and unseen categories of the data counted so far.
#[derive(Debug, Default)]
pub(crate) struct SchemaMismatches {
    /// The width of the widest batch that was matched by position.
    pub(super) n_columns: usize,
    pub(super) has_short_rows: bool,
    /// For each feature, the number of values that were unseen in training, and the first one.
    pub(super) unseen: BTreeMap<usize, (usize, String)>,
    /// The features that have an origin in the model, and became 32-bit floats without it.
    pub(super) rounded: BTreeSet<usize>,
}

impl SchemaMismatches {
    pub(crate) fn warn(&self, model: &Schema, warnings: &Warnings) {
        let (n_given, n_needed) = (self.n_columns, model.n_features());
        if n_given > n_needed {
            warnings.warn(format!(
                "the data has {n_given} columns; the model knows the first {n_needed} and ignores \
                 the rest"
            ));
        }
        if self.has_short_rows {
            model.warn_of_short_rows(warnings);
        }
        for &feature_idx in &self.rounded {
            warnings.warn(format!(
                "{} came as 32-bit floats, which merge values that the model tells apart; give it \
                 in a table or a frame, and read that for this model",
                model.describe_feature(feature_idx)
            ));
        }
        if let Some(findings) = self.describe_unseen(model) {
            warnings
                .warn(format!("categories unseen in training are scored as missing: {findings}"));
        }
    }

    /// A description of the unseen categories of each feature, or `None` if there were none.
    pub(crate) fn describe_unseen(&self, model: &Schema) -> Option<String> {
        let finding = |(&feature_idx, (count, example)): (&usize, &(usize, String))| {
            format!("{count} in {} (such as {example})", model.describe_feature(feature_idx))
        };
        let findings: Vec<String> = self.unseen.iter().map(finding).collect();
        (!findings.is_empty()).then(|| findings.join(", "))
    }
}
