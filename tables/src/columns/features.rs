//! Finds the features: every spare column for a new model, and its own for one that exists.

use hedgerow_core::data::{Categories, Schema};
use hedgerow_core::{Error, Result};
use rustc_hash::FxHashSet;

use super::labels::trained_labels;
use super::{Column, Heading, Role, is_positional, is_same_name};
use crate::piece::Kind;
use crate::reader::Request;

impl Heading {
    /// Every column that has no other role.
    pub(super) fn new_features<'a>(
        &self,
        mut is_taken: Vec<bool>,
        request: Request<'a>,
    ) -> Result<Vec<Column<'a>>> {
        for given in &request.options.ignored {
            if !self.take(given, &mut is_taken) {
                return Err(self.lacks(given, "for --ignore"));
            }
        }
        let mut columns = Vec::new();
        // The columns after the last name come from delimiters at the ends of the lines.
        for position in (0..self.n_to_last_name()).filter(|&position| !is_taken[position]) {
            if is_nameless(&self.names[position]) {
                let problem = "so it is left out; name it to make it a feature";
                request.options.warnings.warn(format!("column {position} has no name, {problem}"));
            } else {
                self.by_name(&self.names[position])?;
                columns.push(self.column(position, Role::Feature, Kind::Unknown));
            }
        }
        Ok(columns)
    }

    pub(super) fn model_features<'a>(
        &self,
        schema: &'a Schema,
        is_taken: Vec<bool>,
        request: Request<'a>,
    ) -> Result<Vec<Column<'a>>> {
        let names = schema.feature_names();
        let has_same_places =
            |names: &[String]| names.iter().all(|n| self.positions.contains_key(n));
        let positions = match names {
            Some(names)
                if has_same_places(names) || (self.has_header && !is_positional(schema)) =>
            {
                self.features_by_name(schema, names)?
            }
            _ => self.features_in_order(schema, is_taken, request)?,
        };
        let column = |(feature_idx, position)| {
            let mut column = self.column(position, Role::Feature, Kind::Numbers);
            if let Some(names) = names {
                column.name.clone_from(&names[feature_idx]);
            }
            if let Some(Categories::Named(known)) = schema.categories(feature_idx) {
                (column.kind, column.known) = (Kind::Text, known.into());
            }
            column
        };
        Ok(positions.into_iter().enumerate().map(column).collect())
    }

    /// Where names are no help, the columns that are left must be exactly the features.
    fn features_in_order(
        &self,
        schema: &Schema,
        mut is_taken: Vec<bool>,
        request: Request<'_>,
    ) -> Result<Vec<usize>> {
        let labels = request.options.labels().map(|(_, given)| given);
        for given in request.options.ignored.iter().map(String::as_str).chain(labels) {
            self.take(given, &mut is_taken);
        }
        let is_left = |&position: &usize| {
            let name = self.names[position].as_str();
            let was_label =
                trained_labels(Some(schema)).any(|(_, label)| is_same_name(label, name));
            !is_taken[position] && !is_nameless(name) && !was_label
        };
        let positions: Vec<usize> = (0..self.n_columns()).filter(is_left).collect();
        let (n_given, n_needed) = (positions.len(), schema.n_features());
        if n_given != n_needed {
            let advice = if n_given > n_needed { "; name the others with --ignore" } else { "" };
            return Err(Error::data(format!(
                "it has {n_given} columns that could be features, with no names to match them by, \
                 and the model has {n_needed}{advice}"
            )));
        }
        Ok(positions)
    }

    /// The position of each of a model's features.
    fn features_by_name(&self, schema: &Schema, names: &[String]) -> Result<Vec<usize>> {
        // Where a model has both `x` and `X`, neither stands in for the other.
        let labels = trained_labels(Some(schema)).map(|(_, name)| name);
        let known: FxHashSet<&str> = names.iter().map(String::as_str).chain(labels).collect();
        let mut is_used = vec![false; self.n_columns()];
        let position = |name: &String| {
            let is_own = |&position: &usize| {
                let own = self.names[position].as_str();
                own == name
                    || !known.contains(own) && !std::mem::replace(&mut is_used[position], true)
            };
            self.by_name(name)?.filter(is_own).ok_or_else(|| self.lacks(name, "for the model"))
        };
        names.iter().map(position).collect()
    }
}

/// Whether this is how pandas or R heads the row numbers that it adds to a file.
fn is_nameless(name: &str) -> bool {
    name.is_empty() || name == "__index_level_0__"
}
