//! Counts what some data holds that a model does not know, for one warning of each kind.

use std::collections::BTreeMap;

use hedgerow_support::threads::blocks;

use super::{AlignedFeatures, Recoding, Selection};
use crate::Warnings;
use crate::data::Schema;

const BLOCK_ROWS: usize = 4096;

/// The extra columns and unseen categories of the data counted so far.
#[derive(Debug, Default)]
pub(crate) struct Strays {
    /// The most columns of any data that was matched by position.
    n_columns: usize,
    has_short_rows: bool,
    /// For a feature, how many of its values were unseen in training, and the first of them.
    unseen: BTreeMap<usize, (usize, String)>,
}

impl Strays {
    /// Adds those of `features`, whose `own` schema is the data's.
    pub(super) fn count(&mut self, features: &AlignedFeatures<'_>, own: &Schema, model: &Schema) {
        if features.sources.is_none() {
            self.n_columns = self.n_columns.max(own.n_features());
        }
        let is_short = features.sources.is_some() && own.n_features() < model.n_features();
        self.has_short_rows |= is_short && own.feature_names().is_none();
        let is_held = |&(&feature_idx, _): &(&usize, _)| features.holds(feature_idx as u32);
        for (&feature_idx, recoding) in features.recodings.iter().filter(is_held) {
            let names = own.levels(features.source(feature_idx)).map(|levels| levels.names);
            match (names, recoding) {
                (Some(_), Recoding::Codes(_)) => continue,
                (_, Recoding::Table(codes)) if !codes.iter().any(|code| code.is_nan()) => continue,
                _ => {}
            }
            let name = |value: f32| names?.get(value as usize);
            let is_marker = |value: f32| match name(value) {
                Some(name) => model.is_marker(name),
                None => features.markers.contains(&value),
            };
            let show =
                |value: f32| name(value).map_or(value.to_string(), |name| format!("{name:?}"));
            let (store, stored) = (&features.features.store, features.stored(feature_idx));
            let codes = Selection::new(store, vec![stored], BTreeMap::new(), &[], f32::NAN);
            for rows in blocks(features.n_rows(), BLOCK_ROWS) {
                codes.for_each_value(rows, |_, _, code| {
                    if !code.is_nan() && recoding.apply(code).is_nan() && !is_marker(code) {
                        self.unseen.entry(feature_idx).or_insert_with(|| (0, show(code))).0 += 1;
                    }
                });
            }
        }
    }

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
        if let Some(findings) = self.describe_unseen(model) {
            warnings
                .warn(format!("categories unseen in training are scored as missing: {findings}"));
        }
    }

    /// How many values of each feature were unseen in training, if any were.
    pub(crate) fn describe_unseen(&self, model: &Schema) -> Option<String> {
        let finding = |(&feature_idx, (count, example)): (&usize, &(usize, String))| {
            format!("{count} in {} (such as {example})", model.describe_feature(feature_idx))
        };
        let findings: Vec<String> = self.unseen.iter().map(finding).collect();
        (!findings.is_empty()).then(|| findings.join(", "))
    }
}
