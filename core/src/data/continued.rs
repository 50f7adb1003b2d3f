//! Converts data to an existing model's columns and codes, to continue training it.

use std::collections::HashSet;
use std::sync::Arc;

use super::aligned::{AlignedFeatures, SchemaMismatches, match_columns};
use super::dataset::Dataset;
use super::features::Features;
use crate::schema::{Categories, Schema};
use crate::{Error, Result};

impl Dataset<'_> {
    /// Returns the data in the form needed to continue training a `model`, and the model's new
    /// schema, which has any new levels appended. Every worker must call this together.
    ///
    /// The features are copied only if their columns, codes or missing values need to change.
    pub fn for_continued_training(&self, model: &Schema) -> Result<(Self, Schema)> {
        model.check_positive_class_of(&self.schema)?;
        let sources = match_columns(self, model)?;
        let source = |idx: usize| sources.as_ref().map_or(idx, |sources| sources[idx]);
        self.check_columns_of(model, sources.as_deref())?;
        let schema = self.extend(model, source)?;

        let mut mismatches = SchemaMismatches::default();
        let aligned = AlignedFeatures::with_mismatches(self, &schema, &mut mismatches)?;
        if aligned.fills_zeros() {
            return Err(Error::data(
                "the model reads what a sparse row leaves out as zero, and training reads it as \
                 missing; to continue it, give the data as a dense table, or with absent as zero",
            ));
        }
        if let Some(unseen) = mismatches.describe_unseen(&schema) {
            return Err(Error::data(format!(
                "some numbers are none of the model's categories: {unseen}; to add them, give the \
                 column as named categories"
            )));
        }
        let is_undeclared = |&(idx, _): &(usize, _)| {
            source(idx) < self.n_features() && self.schema.categories(source(idx)).is_none()
        };
        let undeclared = model.categorical_features().find(is_undeclared);
        if let (Some((idx, _)), Some(_)) = (undeclared, self.prebinned_max_bin()) {
            let column = model.describe_feature(idx);
            let problem = "is categorical in the model; declare it so before binning the data";
            return Err(Error::data(format!("{column} {problem}")));
        }
        let applied = self.schema.missing_numbers();
        let is_ready = aligned.is_identity()
            && undeclared.is_none()
            && schema.markers(self.is_sparse()).iter().all(|marker| applied.contains(marker));
        if !self.context.everyone().any(!is_ready)? {
            return Ok((self.clone().with_levels_of(&schema), schema));
        }

        let features = Features::new(aligned.to_store(schema.n_features())?);
        let mut data = self.with_rows(features, self.targets_for(&schema)?);
        data.schema = Arc::new(schema.clone().with_absent_as_zero(self.schema.absent_is_zero()));
        data.feature_weights = self.feature_weights().map(|weights| {
            let weight = |idx| weights.get(source(idx)).copied().unwrap_or(0.0);
            Arc::new((0..schema.n_features()).map(weight).collect())
        });
        match self.prebinned_max_bin() {
            // Each bin has become one value, so binning again finds the same cuts.
            Some(max_bin) => Ok((data.to_binned(max_bin, rayon::current_num_threads())?, schema)),
            None => Ok((data, schema)),
        }
    }

    /// The same codes with the `model`'s parts of dates, and its levels and their order, which a
    /// monotone constraint follows. The data may list only the first of them.
    fn with_levels_of(mut self, model: &Schema) -> Self {
        if (&self.schema.categorical, &self.schema.ordered) != (&model.categorical, &model.ordered)
        {
            let own = Arc::make_mut(&mut self.schema);
            own.categorical = model.categorical.clone();
            own.level_types.clone_from(&model.level_types);
            own.ordered.clone_from(&model.ordered);
        }
        if self.schema.date_parts != model.date_parts {
            Arc::make_mut(&mut self.schema).date_parts.clone_from(&model.date_parts);
        }
        self
    }

    /// Fails if the data has a column that the model lacks, or too few columns.
    fn check_columns_of(&self, model: &Schema, sources: Option<&[usize]>) -> Result<()> {
        let (n_given, n_needed) = (self.n_features(), model.n_features());
        let used: HashSet<usize> = sources.into_iter().flatten().copied().collect();
        let is_new = |&(idx, name): &(usize, &String)| {
            let mut others = model.left_out.values().chain(&model.offset_columns);
            sources.is_some() && !used.contains(&idx) && others.all(|other| other != name)
        };
        let problem = match (self.schema.feature_names(), model.feature_names()) {
            _ if sources.is_some() && self.context.column_share().is_some() => {
                "under a column split, the workers need them in the model's order".to_owned()
            }
            (Some(names), Some(_)) => match names.iter().enumerate().find(is_new) {
                Some((_, name)) => format!("it has no column {name:?}"),
                None => return Ok(()),
            },
            _ if n_given <= n_needed && (n_given == n_needed || self.is_sparse()) => return Ok(()),
            _ if n_given == model.n_original_columns() && !self.is_sparse() => return Ok(()),
            _ => format!("it has {n_needed}, and the data has {n_given}"),
        };
        Err(Error::data(format!(
            "to continue a model, the data needs the model's columns; {problem}"
        )))
    }

    /// The `model`'s schema, extended with this data's new levels and markers. `source` maps a
    /// feature of the model to a column of the data.
    fn extend(&self, model: &Schema, source: impl Fn(usize) -> usize) -> Result<Schema> {
        let mut schema = model.clone();
        schema.add_missing(self.schema.missing.iter().cloned());
        if !self.schema.offset_columns.is_empty() && self.targets.base_margin.is_some() {
            schema.offset_columns.clone_from(&self.schema.offset_columns);
        }
        for (feature_idx, _) in model.categorical_features() {
            let (given, known) =
                (self.schema.levels(source(feature_idx)), model.levels(feature_idx));
            let Some((given, known)) = given.zip(known) else { continue };
            let is_new = |name: &&String| known.find(name).is_none() && !schema.is_marker(name);
            let new: Vec<String> = given.names.iter().filter(is_new).cloned().collect();
            let level_type = new.iter().fold(known.level_type, |own, name| own.widened_for(name));
            schema.set_level_type(feature_idx, level_type);
            if !new.is_empty() {
                schema.ordered.remove(&feature_idx);
            }
            if let Some(Categories::Named(names)) = schema.categorical.get_mut(&feature_idx) {
                names.extend(new);
            }
            schema.check_categories(feature_idx)?;
        }
        if schema.zero_is_absent || schema.is_one_based {
            let sparsity = self.sparsity()?;
            schema.zero_is_absent &= sparsity.is_none_or(|stored| !stored.has_zero);
            schema.is_one_based &= sparsity.is_some_and(|stored| !stored.has_first_column);
        }
        Ok(schema)
    }
}
